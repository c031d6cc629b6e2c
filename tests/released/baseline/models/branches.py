import jax


@jax.jit
def clip(x):
    if x > 1:
        return x / 2
    return x


@jax.jit
def wrapped(x):
    if (
        x > 1
    ):
        return x / 2
    return x


@jax.jit
def continued(x):
    if x > \
        1:
        return x / 2
    return x


class Model:
    @staticmethod
    @jax.jit
    def clip(x):
        if x > 1:  # the same line as above, in another scope
            return x / 2
        return x
