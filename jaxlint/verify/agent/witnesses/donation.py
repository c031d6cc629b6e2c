"""Is an array used after a call was given it by donation?"""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from typing import Any

from .. import internals, sources, values
from ..journal import Journal
from ..plan import Target
from ..rewrite import Hook
from .base import Execution
from .errors import Raises
from .judgements import Judgement, confirmed, refuted, times, unverified
from .replay import is_deleted

_EXAMINED_READS = 200


class DonatedBuffer(Raises):
    """A deleted array raises only once it is computed with, which may be far from the read.

    One that is still there proves nothing: the CPU keeps a buffer that NumPy has a view of.
    """

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self._passed: set[Hashable] | None = None
        """The arrays that the donating call was given, once it has run."""

    def hooks(self) -> Iterator[Hook]:
        yield from self._hooks("call", self.target.call)
        if self.probing and self.target.jit != self.target.call:
            yield from self._hooks("jit", self.target.jit)
        for kind in ("guard", "value"):
            yield from self._hooks(kind, self._fault)

    def examine(self, execution: Execution) -> None:
        if execution.error is None and not internals.is_tracing():
            self._passed = (self._passed or set()) | _arrays([execution.args, execution.kwargs])

    def see(self, role: str, value: Any) -> None:
        self.count("reached")
        if self.counts["reached"] > _EXAMINED_READS:
            return
        if any(map(is_deleted, internals.jax().tree_util.tree_leaves(value))):
            self.count("handed on" if self._is_an_argument() else "deleted")
        elif self._passed is not None and not (self.is_sated or internals.is_tracing()):
            read = _arrays(value)
            self.count("another array" if read and self._passed.isdisjoint(read) else "kept")

    def _is_an_argument(self) -> bool:
        """A call that does not raise may have read just the shapes."""
        *_, parent, node = None, None, *sources.nodes_at(self._fault or self.target.span)
        return isinstance(parent, ast.Call) and node is not parent.func

    def weigh(self) -> Judgement | None:
        counts = self.counts
        if counts["raised"]:
            return super().weigh()
        if counts["deleted"]:
            return confirmed("this read an array that an earlier call had donated and deleted")
        if counts["handed on"]:
            return unverified(
                "nothing raised: a call took the deleted array",
                "it is sound if that reads only its shape",
            )
        if counts["kept"]:
            return unverified(
                "not donated: the array was still there after the call, as on the CPU when NumPy "
                "has a view of it or no result can use its buffer",
                "on an accelerator it may be gone",
            )
        if counts["another array"] and not counts["raised another"]:
            runs = times(counts["another array"])
            return refuted(f"ran {runs} after the call, and never read an array that it was given")
        if counts["reached"]:
            advice = "run a command that makes the donating call outside jit, and then gets here"
            return unverified("not after the call: this line ran, but nothing was donated", advice)
        return None


def _arrays(value: object) -> set[Hashable]:
    leaves = internals.jax().tree_util.tree_leaves(value)
    return {values.identity(leaf) for leaf in leaves if values.is_array(leaf)}
