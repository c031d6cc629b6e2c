"""Keys that are consumed twice, and lookalikes. `KEY` is typed, and `RAW` is a `PRNGKey`."""

import time

import jax
import jax.numpy as jnp
from jax import lax
from jax.random import fold_in, normal, split, uniform

KEY, RAW = jax.random.key(1), jax.random.PRNGKey(2)


def two_draws_outside_jit():
    return uniform(RAW), normal(RAW)


def two_keys_outside_jit():
    first, second = split(KEY)
    return uniform(first), normal(second)


def loop_outside_jit():
    return [normal(KEY) for _ in range(3)]


def loop_that_splits():
    key = RAW
    for _ in range(3):
        key, now = split(key)
        normal(now)


def loop_of_one_pass():
    return [normal(KEY) for _ in range(1)]


def two_draws_under_jit():
    jax.jit(lambda key: (uniform(key), normal(key)))(KEY)


def two_draws_from_a_derived_raw_key():
    @jax.jit
    def reset(key):
        keys = split(key)
        return uniform(keys[1]), normal(keys[1])

    reset(RAW)


def two_keys_under_jit():
    @jax.jit
    def reset(key):
        keys = split(key)
        return uniform(keys[0]), normal(keys[1])

    reset(RAW)


def two_draws_under_eager_vmap():
    jax.vmap(lambda key: (uniform(key), normal(key)))(split(KEY))


def two_draws_under_jit_of_vmap_of_grad():
    def loss(w, key):
        return w * uniform(key) + w * w * normal(key)

    jax.jit(jax.vmap(jax.grad(loss), (None, 0)))(1.0, split(KEY, 64))


def first_draw_outside_and_second_inside():
    uniform(KEY)
    jax.jit(lambda key: normal(key))(KEY)


def same_key_for_each_call():
    propose = jax.jit(lambda key, x: x + normal(key))
    for _ in range(3):
        propose(RAW, 0.0)


def same_key_folded_with_the_step():
    propose = jax.jit(lambda key, step: normal(fold_in(key, step)))
    for step in range(3):
        propose(KEY, step)


def key_is_captured_by_a_jit():
    step = jax.jit(lambda x: x + normal(KEY))
    for x in (1.0, 2.0):
        step(x)


def key_is_captured_by_a_scan():
    lax.scan(lambda x, _: (x + normal(RAW), None), 0.0, length=3)


def key_is_carried_unchanged():
    def body(key, _):
        return key, normal(split(key)[0])

    jax.jit(lambda key: lax.scan(body, key, length=3)[1])(KEY)


def key_is_used_and_carried():
    def body(key, _):
        key, pick = split(key)
        return key, (split(key, 3), normal(pick))

    lax.scan(body, KEY, length=3)


def scan_splits_its_key():
    def body(key, _):
        key, now = split(key)
        return key, normal(now)

    lax.scan(body, KEY, length=3)


def scan_runs_over_keys():
    lax.scan(lambda _, key: (None, normal(key)), None, split(KEY, 3))


def scan_of_one_pass():
    lax.scan(lambda x, _: (x + normal(RAW), None), 0.0, length=1)


def fori_loop_folds_in_its_index():
    jax.jit(lambda n: lax.fori_loop(0, n, lambda i, x: x + normal(fold_in(KEY, i)), 0.0))(3)


def arms_of_a_cond():
    jax.jit(lambda flag, key: lax.cond(flag, lambda: uniform(key), lambda: normal(key)))(True, KEY)


def arms_of_a_cond_under_vmap():
    def draw(flag, key):
        return lax.cond(flag, lambda: uniform(key), lambda: normal(key))

    jax.jit(jax.vmap(draw))(jnp.array([True, False]), split(KEY))


def checkpoint_draws_again_on_purpose():
    noisy = jax.checkpoint(lambda w, key: jnp.sin(w * normal(key)))
    jax.jit(jax.value_and_grad(noisy))(1.0, KEY)


# The clock.


@jax.jit
def wait_for(x):
    return lax.fori_loop(0, 60, lambda _, y: jnp.tanh(y @ y), x)


def prepared():
    return jax.block_until_ready(wait_for(jnp.eye(400)))


def clock_is_read_at_once():
    x, start = prepared(), time.perf_counter()
    wait_for(x)
    return time.perf_counter() - start


def clock_is_read_after_a_long_loop():
    x, start = prepared(), time.perf_counter()
    for step in [jax.jit(jnp.positive)] * 60 + [wait_for]:
        x = step(x)
    return time.perf_counter() - start


def timeit_only_dispatches():
    import timeit

    x = prepared()
    return timeit.timeit(lambda: wait_for(x), number=2)


def result_is_waited_for():
    x, start = prepared(), time.perf_counter()
    wait_for(x).block_until_ready()
    return time.perf_counter() - start
