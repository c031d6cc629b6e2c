"""jaxlint: a linter for the pitfalls of `jax.jit`."""
