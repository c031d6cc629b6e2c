"""A policy draws its gear and its steering from one key."""
# effect: other
import distrax
import jax
import jax.numpy as jnp


def act(logits, key):
    gear, _ = distrax.Categorical(logits=logits).sample_and_log_prob(seed=key)
    steering = distrax.Normal(jnp.zeros(100), 1.0).sample(seed=key)  # expect: JIT601
    return gear, steering


def main(steps):
    return act(jnp.zeros((100, 2)), jax.random.key(0))
