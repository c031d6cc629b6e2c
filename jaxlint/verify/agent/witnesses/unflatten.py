"""Does an object come back changed from being flattened and unflattened?"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from .. import internals, values
from ..rewrite import Hook
from .base import Judgement, Witness, confirmed, refuted

_SAMPLE = 3
"""Unlike 0 and 1, it is a fixed point of few functions."""


class RoundTrip(Witness):
    def hooks(self) -> Iterator[Hook]:
        return self._hooks("value", self.target.fault or self.target.span)

    def see(self, role: str, value: Any) -> Any:
        self.count("reached")
        if not (self.counts["changed"] or self.counts["kept"]):
            with internals.jax().ensure_compile_time_eval():
                self._try_round_trip(value)
        return value

    def _try_round_trip(self, instance: object) -> None:
        """The real leaves may be tracers, so the trip is made with numbers of the same shapes."""
        trees, numpy = internals.jax().tree_util, sys.modules["numpy"]
        leaves, structure = trees.tree_flatten(instance)
        if not all(values.is_array(leaf) or isinstance(leaf, (int, float)) for leaf in leaves):
            return  # JAX also unflattens placeholders.
        samples = [internals.jax().numpy.full_like(leaf, _SAMPLE) for leaf in leaves]
        # Two trips, because a constructor that only normalises its arguments does no harm.
        first, structure = trees.tree_flatten(trees.tree_unflatten(structure, samples))
        second = trees.tree_leaves(trees.tree_unflatten(structure, first))
        for before, after in zip(map(numpy.ravel, first), map(numpy.ravel, second), strict=True):
            if before.shape != after.shape or not numpy.allclose(before, after, 1e-4, 0, True):
                self.count("changed")
                self.tell("change", f"{before[0]:.4g} into {after[0]:.4g}")
                self.tell("class", type(instance).__name__)
                return
        self.count("kept")

    def weigh(self) -> Judgement | None:
        if self.counts["changed"]:
            name, change = self.facts["class"], self.facts["change"]
            return confirmed(f"flattening and unflattening a `{name}` turned a leaf of {change}")
        if self.counts["kept"]:
            return refuted("flattening and unflattening left every leaf as it was")
        return None
