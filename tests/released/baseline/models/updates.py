import jax


@jax.jit
def reset(x):
    y = jax.numpy.zeros(3)
    y[0] = float(x)
    return y
