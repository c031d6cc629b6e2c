import jax


@jax.jit
def clip(x):
    if x > 1:  # jaxlint: ignore[JIT401]
        return x / 2
    return x


@jax.jit
def wrapped(x):
    if (
        x > 1  # jaxlint: ignore[JIT401]
    ):
        return x / 2
    return x


@jax.jit
def continued(x):
    if x > \
        1:  # jaxlint: ignore[JIT401]
        return x / 2
    return x


class Model:
    @staticmethod
    @jax.jit
    def clip(x):
        if x > 1:  # the same line as above, in another scope  # jaxlint: ignore[JIT401]
            return x / 2
        return x
