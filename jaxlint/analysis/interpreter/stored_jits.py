"""A jit that a method such as `compile` stores, as the other methods find it when they call it."""

from __future__ import annotations

from dataclasses import replace

from jaxlint.analysis.index import mutability
from jaxlint.analysis.interpreter import instances
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.values import UNKNOWN, Bound, Function, Unknown, Value, Wrapped


def as_callee(frame: Frame, owner: Instance, name: str, held: Unknown) -> Value:
    """For an attribute of a stand-in that is called, and so has been set by now."""
    session, known = frame.session, owner.cls.stored_jits
    is_assigned = name in instances.assigned_attributes(session, owner.cls)[0]
    setter = _setter(frame, owner, name) if is_assigned else None
    if setter is None or setter in session.active or owner.traced:
        return held
    if name not in known:
        known[name] = UNKNOWN
        known[name] = _run(frame, setter, owner).get(name, UNKNOWN)
    jitted = known[name]
    if not (isinstance(jitted, Wrapped) and jitted.wrapper.cache):
        return held
    stored = session.part(owner, name, Unknown())  # Each store starts a new cache.
    function = jitted.function
    if isinstance(function, Bound) and getattr(function.receiver, "cls", None) is owner.cls:
        function = replace(function, receiver=owner)  # It was bound to the copy.
    return session.part(stored, "jit", replace(jitted, function=function, traces={}))


def _setter(frame: Frame, owner: Instance, name: str) -> Function | None:
    session, cls = frame.session, frame.session.block_of_class(owner.cls)
    block = mutability.only_maker_of_a_jit(session.project, cls, name)
    method = traits.member(owner.cls, block.name) if block else None
    is_that_one = isinstance(method, Function) and session.block_of(method.definition) is block
    return method if isinstance(method, Function) and is_that_one else None


def _run(frame: Frame, setter: Function, owner: Instance) -> dict[str, Value]:
    """The attributes that it leaves on a copy."""
    trial = replace(owner, attributes=dict(owner.attributes), last_stores={})
    trial.state, place = "building", setter.definition.place
    with instances.apart(frame, place) as aside:
        aside.call(setter, Call(place, [Argument(trial)], {}, True, True, is_supposed=True))
    trial.state = "built"
    return {name: held for name, (held, _) in trial.latest_callables.items()}
