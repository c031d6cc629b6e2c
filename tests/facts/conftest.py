import jax
import pytest


@pytest.fixture(autouse=True, scope="module")
def thrifty_jax():
    """These tests provoke thousands of errors and compiles, and run each program once or twice."""
    options = {"jax_traceback_filtering": "off", "jax_disable_most_optimizations": True}
    before = {name: jax.config.values[name] for name in options}
    for name, value in options.items():
        jax.config.update(name, value)
    yield
    for name, value in before.items():
        jax.config.update(name, value)
