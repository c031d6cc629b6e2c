"""Does an object come back changed from being flattened and unflattened?"""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterator
from typing import Any

from .. import internals, keys, values
from ..journal import Journal
from ..plan import Target
from ..rewrite import Hook
from .base import Witness
from .judgements import Judgement, confirmed, refuted, unverified

_SCALES = (1.0, 1e-6)
"""Of the samples. Only small ones show that a jitter is added again."""
_ROUNDING = 1e-4
_MOST_TRIPS = 10
_MOST_SEEN = 200


class RoundTrip(Witness):
    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self._tried: set[Hashable] = set()

    def hooks(self) -> Iterator[Hook]:
        return self._hooks("value", self.target.fault or self.target.span)

    def see(self, role: str, value: Any) -> None:
        """The conversion may depend on a static field, so each kind of instance makes the trip."""
        self.count("reached")
        if self.counts["changed"] or self.counts["too many"] or self.counts["reached"] > _MOST_SEEN:
            return
        kind = keys.digest(keys.of_tree(value, leaves_are_static=False))
        if kind not in self._tried and len(self._tried) >= _MOST_TRIPS:
            self.count("too many")
        elif kind not in self._tried:
            self._tried.add(kind)
            with internals.jax().ensure_compile_time_eval():
                self._try_round_trips(value)

    def _try_round_trips(self, instance: object) -> None:
        """The real leaves may be tracers, so the trips are made with numbers of the same shapes."""
        leaves, structure = internals.jax().tree_util.tree_flatten(instance)
        if not all(values.is_array(leaf) or isinstance(leaf, (int, float)) for leaf in leaves):
            return  # JAX also unflattens placeholders.
        for scale in _SCALES:
            outcome = self._travel(structure, [_sample(leaf, scale) for leaf in leaves])
            if outcome != "kept":
                break
        self.tell("class", type(instance).__name__)
        self.count(outcome)

    def _travel(self, structure: Any, samples: list[Any]) -> str:
        trees, numpy = internals.jax().tree_util, sys.modules["numpy"]
        # Two trips, because a constructor that only normalises its arguments does no harm.
        first, structure = trees.tree_flatten(trees.tree_unflatten(structure, samples))
        second, later_structure = trees.tree_flatten(trees.tree_unflatten(structure, first))
        if later_structure != structure:
            return "restructured"
        for before, after in zip(map(numpy.ravel, first), map(numpy.ravel, second), strict=True):
            if not numpy.isfinite(before).all():
                return "out of range"
            rounding = _ROUNDING * numpy.abs(before).max(initial=0)
            is_alike = before.shape == after.shape
            moved = (
                numpy.flatnonzero(~numpy.isclose(before, after, 0, rounding)) if is_alike else [0]
            )
            if len(moved):
                self.tell("change", f"{before[moved[0]]:.4g} into {after[moved[0]]:.4g}")
                return "changed"
        return "kept"

    def weigh(self) -> Judgement | None:
        if self.counts["changed"]:
            name, change = self.facts["class"], self.facts["change"]
            return confirmed(f"flattening and unflattening a `{name}` turned a leaf of {change}")
        if self.counts["restructured"] or self.counts["too many"]:
            return unverified("no leaf changed, but the static fields of its instances differ")
        if self.counts["out of range"]:
            return unverified("no inputs: the constructor gave no finite numbers for the samples")
        if self.counts["kept"]:
            return refuted("flattening and unflattening left every leaf as it was")
        return None


def _sample(leaf: Any, scale: float) -> Any:
    """Numbers from 3 up. Unlike 0, 1 or equal ones, they are a fixed point of few functions."""
    jnp = internals.jax().numpy
    like = jnp.zeros_like(leaf)
    numbers = 3 + jnp.arange(like.size).reshape(like.shape) % 7
    return (numbers * scale if jnp.issubdtype(like.dtype, jnp.inexact) else numbers).astype(
        like.dtype
    )
