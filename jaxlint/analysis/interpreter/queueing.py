"""Long operations outside jit, which return before they are done, as a jitted call does."""

from __future__ import annotations

from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.events import WrapperCalled
from jaxlint.analysis.model.values import Imported, Wrapped
from jaxlint.knowledge.contracts import LONG_OPERATIONS
from jaxlint.knowledge.wrappers import WRAPPERS


def note_operation(frame: Frame, name: str, call: Call) -> None:
    """Only a timing can tell. A jitted call that is under way is the better one to blame."""
    session = frame.session
    if name not in LONG_OPERATIONS or session.timed is not frame.region.root:
        return
    if not (frame.region.staged or frame.is_muted or session.pending):
        function, module = Imported(ModuleName(name)), frame.module.scope.born
        jitted = Wrapped(call.place, module, "jax.jit", WRAPPERS["jax.jit"], function, {})
        dispatch(frame, WrapperCalled(call.place, jitted, call, [], {}, is_an_operation=True))


def dispatch(frame: Frame, work: WrapperCalled) -> None:
    """For work that is no event of its own."""
    work.region, work.guard = frame.region, frame.guard
    frame.session.pending = work
    frame.session.tally.dispatches += 1
    frame.session.tally.effects += 1
