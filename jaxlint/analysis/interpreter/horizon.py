"""How far calls are followed into other files.

Each file gets a check of its own, so others are entered only for what this one brings to them: its
callables, its keys and its tracers. That keeps the work for a file from growing with the project.
"""

from __future__ import annotations

from jaxlint.analysis.index import relevance
from jaxlint.analysis.index.facts import Block
from jaxlint.analysis.index.relevance import Effect
from jaxlint.analysis.index.symbols import returned_by
from jaxlint.analysis.interpreter.frame import Frame, Session
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.layouts import function_in
from jaxlint.analysis.model.values import Function, Object, Value, identity_of, is_traced

FARTHEST = 5
"""How many functions of other files may be running at once."""
_FARTHEST_CONSTRUCTOR = 3
_MOST_VISITS = 3
_STEPS_FOR_A_PROGRAM = 1000
_WORTH_THE_WAY = Effect.COMPILES | Effect.CONSUMES_KEY


def is_within(frame: Frame, function: Function, call: Call) -> bool:
    session, definition = frame.session, function.definition
    if session.is_whole_program:
        return session.tally.steps < _STEPS_FOR_A_PROGRAM
    values = [argument.value for argument in call.arguments]
    if definition.filename == session.filename or any(_is_ours(session, v) for v in values):
        return True
    is_under_trace = frame.region.traced is not None
    if session.is_in_tests and is_under_trace:
        return False  # Were there a fault, the test would fail by itself.
    if frame.distance == 0 or definition.rows is None:
        return True
    if values and isinstance(values[0], Instance) and values[0].state == "building":
        return frame.distance < _FARTHEST_CONSTRUCTOR
    if frame.distance >= FARTHEST or not (is_under_trace or _may_tell(frame, function)):
        return False
    is_spent = any(identity_of(value) in session.used_keys for value in values)
    # What a rehearsal makes anew proves nothing, so it must not use up the later pass's visit.
    setting = is_under_trace, frame.is_muted, frame.region.is_rehearsal and not is_under_trace
    visit = definition, setting, is_spent, *map(is_traced, values)
    session.visits[visit] += 1
    count = session.visits[visit]
    return count == 1 or (
        count <= _MOST_VISITS
        and (_may_consume(frame, function) or _gives_a_closure(frame, function))
    )


def _may_consume(frame: Frame, function: Function) -> bool:
    """Each pass of a loop brings a new key, and a second use of it shows only after a first."""
    is_looped = any(each.loop for each in frame.region.outward())
    block = frame.session.block_of(function.definition) if is_looped else None
    return bool(block and relevance.reach(frame.session.project, block) & Effect.CONSUMES_KEY)


def _is_ours(session: Session, value: Value) -> bool:
    """Whether it is a callable that the checked file made."""
    if isinstance(value, Instance) and not (value.is_stand_in or value.cls.library_bases):
        value = traits.member(value.cls, "__call__") or value
    is_plain_callable = isinstance(value, Object) and not isinstance(value, Instance)
    function = function_in(value) if is_plain_callable else None
    return function is not None and function.definition.filename == session.filename


def _may_tell(frame: Frame, function: Function) -> bool:
    """Whether an eager function may compile, use up a key, or give a new function."""
    project, block = frame.session.project, frame.session.block_of(function.definition)
    is_busy = block and (block.body.children or relevance.reach(project, block) & _WORTH_THE_WAY)
    return bool(is_busy) or _gives_a_closure(frame, function)


def _gives_a_closure(frame: Frame, function: Function) -> bool:
    block = frame.session.block_of(function.definition)
    results = returned_by(frame.session.project, block) if block else ()
    parents = (each.parent for each in results if isinstance(each, Block))
    return any(each and each.kind == "function" for each in parents)
