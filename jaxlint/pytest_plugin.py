"""The `compile_budget` marker.

Pytest loads this on every run in the environment. So it imports nothing until it is used, and
keeps to what old versions of pytest and pluggy have too, which rules out `hookimpl(wrapper=True)`.
"""

from __future__ import annotations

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


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Put the budget round `runtest`, which pytest's own implementation of this hook then calls."""
    if (marker := item.get_closest_marker(_MARKER)) is None:
        return
    from jaxlint.testing import CompileBudgetExceeded, compile_budget

    runtest = item.runtest

    def within_budget() -> None:
        __tracebackhide__ = True
        vars(item)["runtest"] = runtest  # A test that is run again comes through this hook again.
        try:
            with compile_budget(*marker.args, **marker.kwargs):
                runtest()
        except CompileBudgetExceeded as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    vars(item)["runtest"] = within_budget
