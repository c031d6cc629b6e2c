"""Objects that libraries make, whose nature the knowledge tables give."""

from __future__ import annotations

from jaxlint.analysis.interpreter import functions, tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.values import UNKNOWN, Class, Foreign, Traced, Value
from jaxlint.knowledge.classes import STATIC_HOLDERS
from jaxlint.knowledge.objects import CACHE_CLEARERS, CONSTRUCTORS


def make_object(frame: Frame, name: str, call: Call) -> Value | None:
    """None if the tables do not say what the function makes."""
    if name in CACHE_CLEARERS:
        frame.session.cache_clearings += 1
    if name in STATIC_HOLDERS:
        return _holder(frame, name, STATIC_HOLDERS[name], call)
    if name not in CONSTRUCTORS:
        return None
    functions.call_unknown(call)
    return Foreign(call.place, frame.region, CONSTRUCTORS[name], name)


def create_holder(frame: Frame, cls: Class, call: Call) -> Value:
    """`create` on a subclass of Flax's `TrainState`."""
    static = dict.fromkeys(name for base in cls.library_bases for name in base.static_fields)
    return _holder(frame, cls.name, static, call)


def _holder(frame: Frame, name: str, static: dict[str, int | None], call: Call) -> Value:
    functions.call_unknown(call)
    parts = {keyword: call.value(position, keyword) for keyword, position in static.items()}
    return Foreign(call.place, frame.region, "holder", name, parts) if parts else UNKNOWN


def call_layer(frame: Frame, call: Call) -> Value:
    inputs = call.value(0)
    return tracers.derived(frame, inputs) if isinstance(inputs, Traced) else UNKNOWN
