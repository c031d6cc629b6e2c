from functools import partial

import jax


@partial(jax.jit, static_argnums=0)
def apply(fn, x):
    return fn(x)
