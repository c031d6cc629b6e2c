import jax
import pytest


@pytest.fixture(autouse=True, scope="module")
def unfiltered_tracebacks():
    """These tests provoke thousands of errors, and filtering one costs more than the trace."""
    before = jax.config.jax_traceback_filtering
    jax.config.update("jax_traceback_filtering", "off")
    yield
    jax.config.update("jax_traceback_filtering", before)
