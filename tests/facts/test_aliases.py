"""`jaxlint.knowledge.aliases`, as far as the installed JAX still has the names."""

import sys

import pytest

from jaxlint.knowledge.aliases import ALIASES
from tests.facts.samples import resolve


def test_an_alias_is_the_very_same_function():
    for library in ("flax.linen", "optax"):
        pytest.importorskip(library)
    private = {name: sys.modules.get(name.rpartition(".")[0]) for name in ALIASES}
    found = {n: vars(m).get(n.rpartition(".")[2]) for n, m in private.items() if m}
    present = {name: value for name, value in found.items() if value is not None}
    assert {"jax._src.lax.control_flow.scan", "flax.linen.module.compact"} <= present.keys()
    assert [name for name, value in present.items() if value is not resolve(ALIASES[name])] == []
