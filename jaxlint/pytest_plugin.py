"""The `compile_budget` marker. Pytest loads this on every run, so it imports nothing until used."""

from collections.abc import Generator
from importlib import import_module

import pytest

_MARKER = "compile_budget"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{_MARKER}(limit, *, eager_operations=False): "
        "fail if more than `limit` JAX calls compile in the test, and say why they did",
    )


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if any(item.get_closest_marker(_MARKER) for item in items):
        import_module("jaxlint.testing")  # It has to hear the compiles of fixtures, too.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    __tracebackhide__ = True
    marker = item.get_closest_marker(_MARKER)
    if marker is None:
        return (yield)
    from jaxlint.testing import CompileBudgetExceeded, compile_budget

    try:
        with compile_budget(*marker.args, **marker.kwargs):
            return (yield)
    except CompileBudgetExceeded as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
