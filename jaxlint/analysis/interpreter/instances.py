"""Making instances, and learning how their class takes them apart as a pytree."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jaxlint.analysis.index import mutability
from jaxlint.analysis.index.facts import Group
from jaxlint.analysis.interpreter import escapes
from jaxlint.analysis.interpreter.frame import Frame, Session
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call, call_with
from jaxlint.analysis.model.classes import Class, Instance, Split
from jaxlint.analysis.model.events import Reconverted
from jaxlint.analysis.model.lattice import leaves
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    LibraryObject,
    Marker,
    Sequence,
    Unknown,
    Value,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.python import CONSTRUCTORS


def construct(frame: Frame, cls: Class, call: Call) -> Value:
    if cls.may_reuse_instances or traits.member(cls, "__new__") or traits.is_enum(cls):
        return escapes.call_unknown(frame, call)
    if (record := traits.library_record(cls)) and record.kind == "variable":
        return LibraryObject(call.place, frame.region, record, cls.name)
    instance = Instance(call.place, frame.region, cls)
    _initialise(frame, instance, call)
    return instance


def stand_in(cls: Class) -> Instance:
    """Any instance of `cls`. Its constructor runs when an attribute is first needed."""
    if cls.stand_in is None:
        cls.stand_in = Instance(None, Region("once", None), cls, state="unbuilt", is_stand_in=True)
    return cls.stand_in


def assigned_attributes(session: Session, cls: Class) -> tuple[frozenset[str], frozenset[str]]:
    """The attributes that any method may assign, and those that one besides a constructor may."""
    if cls.assigned is None:
        ever, later = set[str](), set[str]()
        for method in traits.methods(cls):
            if block := session.block_of(method.definition):
                names = mutability.assigned_attributes(session.project, block)
                ever |= names
                later |= set() if block.name in (*CONSTRUCTORS, "setup") else names
        cls.assigned = frozenset(ever), frozenset(later)
    return cls.assigned


def set_by_subclasses(session: Session, cls: Class) -> frozenset[str]:
    """The attributes that those in sight define or assign."""
    count, names = cls.overridden
    for subclass in cls.subclasses[count:]:
        blocks = filter(None, (session.block_of(each.definition) for each in subclass.methods))
        assigned = (mutability.assigned_attributes(session.project, each) for each in blocks)
        names = names.union(subclass.members, *assigned)
    cls.overridden = len(cls.subclasses), names
    return names


def is_only_replaced_alike(session: Session, cls: Class, name: str) -> bool:
    """Whether methods assign nothing but displays and comprehensions to an attribute."""
    later = mutability.rebindings(session.project, session.block_of_class(cls), name)
    return all(isinstance(each.statement.value, Group) for each in later)


def build(frame: Frame, instance: Instance) -> None:
    """Give a stand-in, or a copy of one, the attributes that its constructor sets."""
    original = stand_in(instance.cls)
    if original.state == "unbuilt" and (place := original.cls.place):
        with apart(frame, place) as aside:
            _initialise(aside, original, Call(place, [], {}, True, True, is_supposed=True))
    if instance is not original:
        own = {
            name: _another(held) if is_unknown(held) else held
            for name, held in original.attributes.items()
        }
        instance.attributes, instance.state = own | instance.attributes, "built"


@contextmanager
def apart(frame: Frame, place: Place) -> Iterator[Frame]:
    """For what set an object up earlier. It takes nothing from the bounds of the running call."""
    session, aside = frame.session, frame.aside(place.fragment, frame.scope)
    aside.depth, aside.distance, aside.guard = 0, 0, None
    saved = session.step_limit - session.tally.steps, session.tally.effects, session.active
    session.active = []
    yield aside
    remaining, session.tally.effects, session.active = saved
    session.step_limit = session.tally.steps + remaining


def _another(value: Unknown) -> Unknown:
    return Unknown(value.annotation, value.parameter, is_numeric=value.is_numeric)


def _initialise(frame: Frame, instance: Instance, call: Call) -> None:
    cls, receiver = instance.cls, Argument(instance)
    instance.state = "building"
    maker = next((c for c in cls.lineage if "__init__" in c.members or c.fields is not None), None)
    if maker and "__init__" in maker.members:
        frame.call(maker.members["__init__"], call.after(receiver))
    elif maker:
        _assign_fields(frame, instance, call)
        for hook in ("__post_init__", *(["setup"] if _has_setup_hook(cls) else [])):
            if method := traits.member(cls, hook):
                frame.call(method, Call(call.place, [receiver], {}, more_positional=True))
    else:
        escapes.call_unknown(frame, call)
    instance.state = "built"
    for hook in (name for base in cls.library_bases for name in base.checks):
        if frame.region.traced and (method := traits.member(cls, hook)):
            frame.call(method, Call(call.place, [receiver], {}))


def _has_setup_hook(cls: Class) -> bool:
    return any(base.runs_call for base in cls.library_bases)


def _assign_fields(frame: Frame, instance: Instance, call: Call) -> None:
    cls = instance.cls
    has_hidden_fields = traits.is_opaque(cls) or traits.library_record(cls) is not None
    parameters = [(name, f) for name, f in traits.fields(cls).items() if f.is_parameter]
    for position, (name, field) in enumerate(parameters):
        argument = call.argument(None if has_hidden_fields else position, name)
        is_required = not (argument or field.default or field.factory or has_hidden_fields)
        if is_required and (tracer := frame.session.unpacked_tracer(call)):
            argument = Argument(tracer)
        value = argument.value if argument else field.default
        is_certain = argument or not (call.is_open or has_hidden_fields)
        if field.factory and is_certain and not argument:
            value = frame.call(field.factory, call_with(field.place))
        if not (value and is_certain and field.is_plain) or value is UNKNOWN:
            value = Unknown((field.annotation, field.scope) if field.annotation else None)
        instance.attributes[name] = value


def split(frame: Frame, cls: Class) -> Split:
    """The attributes that are certainly a pytree's children, and those that are static data."""
    if cls.split is None:
        cls.split = Split([], {})
        if traits.flattening(cls) == "fields":
            fields = traits.fields(cls).items()
            static = {n: f.static_at for n, f in fields if traits.is_static_field(cls, n)}
            cls.split = Split(traits.leaf_fields(cls), static)
        elif parts := _flatten_probe(frame, cls):
            children, rest = ([m for m in leaves(part) if isinstance(m, Marker)] for part in parts)
            cls.split = Split([m.name for m in children], {m.name: m.read_at for m in rest})
    return cls.split


def _flatten_probe(frame: Frame, cls: Class) -> list[Value] | None:
    if cls.flatten is None or cls.place is None:
        return None
    aside = frame.aside(cls.place.fragment, frame.scope)
    aside.depth = aside.distance = 0  # The answer is kept, so it must not depend on who asks first.
    probe = Instance(None, aside.region, cls, state="probe")
    result = aside.call(cls.flatten, call_with(cls.place, probe))
    is_pair = isinstance(result, Sequence) and len(result.items or ()) == 2
    return result.items if isinstance(result, Sequence) and is_pair else None


def check_round_trip(frame: Frame, cls: Class) -> None:
    """Flatten and unflatten a probe, and record each attribute that comes back changed."""
    if cls.unflatten is None or cls.place is None:
        return
    if cls.unflatten is cls:
        sent = [Marker(name) for name, field in traits.fields(cls).items() if field.is_parameter]
        call = Call(cls.place, [], {leaf.name: Argument(leaf) for leaf in sent})
    elif parts := _flatten_probe(frame, cls):
        sent = [leaf for part in parts for leaf in leaves(part) if isinstance(leaf, Marker)]
        call = call_with(cls.place, *reversed(parts))
    else:
        return
    unchanged = {leaf.name for leaf in sent if leaf.changed_at is None}
    result = frame.aside(cls.place.fragment, frame.scope).call(cls.unflatten, call)
    if isinstance(result, Instance) and result.place:
        for name, value in result.attributes.items():
            if isinstance(value, Marker) and value.changed_at and value.name == name in unchanged:
                frame.record(Reconverted(value.changed_at, cls, name, result.place))
