"""Fails when the installed JAX exports a function of a callable that no table has heard of."""

import importlib
import inspect
import pkgutil
import re

import jax
import pytest

from jaxlint.knowledge import opaque
from jaxlint.knowledge.libraries import STRUCTURAL_NAMES
from tests.facts.samples import is_installed

pytestmark = pytest.mark.filterwarnings("ignore")

# For those who extend JAX itself, or test it.
INTERNAL = re.compile(
    r"\._|^jax\.(api_util|cloud_tpu_init|collect_profile|core|extend|interpreters|lib|test_util"
    r"|tools|util|example_libraries|pallas\.\w+)\b"
)
# The other experimental modules export whatever they import, or need an accelerator.
EXPERIMENTAL = "checkify compute_on custom_partitioning jet ode pallas pjit sparse sparse.linalg"

CALLABLE_NAME = re.compile(r"body|callback|f|fn|fun|func|kernel|matvec|pyfunc|\w+_(fn|fun|func)")
CALLABLE_TYPE = re.compile(r"Callable|^~?F\b|Fn\b")


def modules_in(package):
    yield package
    is_searched = package.__name__ != "jax.experimental"
    for found in pkgutil.iter_modules(getattr(package, "__path__", ()), f"{package.__name__}."):
        if is_searched and not INTERNAL.search(found.name):
            yield from modules_in(importlib.import_module(found.name))


def public_modules():
    experimental = [f"jax.experimental.{name}" for name in EXPERIMENTAL.split()]
    return [*modules_in(jax), *map(importlib.import_module, filter(is_installed, experimental))]


def takes_a_callable(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return False
    return any(
        CALLABLE_TYPE.search(str(each.annotation))
        or (CALLABLE_NAME.fullmatch(each.name) and "Array" not in str(each.annotation))
        for each in parameters
        if each.name != "is_leaf" and not each.name.startswith("_")
    )


def exports(module):
    """A module that holds its own source also shows what it imports, which is left out."""
    members = {name: getattr(module, name) for name in dir(module) if not name.startswith("_")}
    homes = {name: getattr(value, "__module__", None) or "" for name, value in members.items()}
    has_source = module.__name__ in homes.values() and not hasattr(module, "__path__")
    home = module.__name__ if has_source else "jax"
    return {name: value for name, value in members.items() if homes[name].startswith(home)}


@pytest.fixture(scope="module")
def takers():
    return {
        f"{module.__name__}.{name}"
        for module in public_modules()
        for name, value in exports(module).items()
        if takes_a_callable(value)
    }


def test_the_search_finds_the_transformations(takers):
    assert {"jax.jit", "jax.lax.scan", "jax.experimental.ode.odeint"} <= takers
    assert not {"jax.numpy.sum", "jax.numpy.gradient", "jax.experimental.ode.tree_map"} & takers


def test_every_function_of_a_callable_has_been_heard_of(takers):
    """Give a new one a row, or else say in `knowledge/opaque.py` why it has none."""
    assert " ".join(sorted(takers - STRUCTURAL_NAMES - opaque.WITHOUT_A_ROW)) == ""


def test_a_function_is_opaque_only_if_it_has_no_row():
    assert not opaque.WITHOUT_A_ROW & STRUCTURAL_NAMES
