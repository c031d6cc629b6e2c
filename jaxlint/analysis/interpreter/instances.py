"""Making instances, and learning how their class takes them apart as a pytree."""

from __future__ import annotations

from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call, call_with
from jaxlint.analysis.model.events import Reconverted
from jaxlint.analysis.model.lattice import give_away, leaves
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import UNKNOWN, Class, Instance, Leaf, Sequence, Value


def construct(frame: Frame, cls: Class, call: Call) -> Value:
    if traits.member(cls, "__new__") or any(base.is_enum for base in cls.library_bases):
        for argument in call.arguments:
            give_away(argument.value)
        return UNKNOWN
    instance = Instance(call.place, frame.region, cls)
    _initialise(frame, instance, call)
    return instance


def specimen(cls: Class) -> Instance:
    """Any instance of `cls`. Its constructor runs when an attribute is first needed."""
    if cls.specimen is None:
        cls.specimen = Instance(None, Region("once", None), cls, state="unbuilt", is_specimen=True)
    return cls.specimen


def build(frame: Frame, instance: Instance) -> None:
    """Give a specimen, or a traced copy of one, the attributes that its constructor sets."""
    original = specimen(instance.cls)
    if original.state == "unbuilt" and (place := original.cls.place):
        aside = frame.aside(place.fragment, frame.scope)
        aside.depth, aside.foreign_depth, aside.is_guarded = 0, 0, False
        fuel = frame.session.fuel
        _initialise(aside, original, Call(place, [], {}, True, True, is_supposed=True))
        frame.session.fuel = fuel
    if instance is not original:
        instance.attributes = original.attributes | instance.attributes
        instance.state = "built"


def _initialise(frame: Frame, instance: Instance, call: Call) -> None:
    cls, receiver = instance.cls, Argument(instance)
    instance.state = "building"
    maker = next((c for c in cls.lineage if "__init__" in c.members or c.fields is not None), None)
    if maker and "__init__" in maker.members:
        frame.call(maker.members["__init__"], call.after(receiver))
    elif maker:
        _assign_fields(instance, call)
        for hook in ("__post_init__", *(["setup"] if _has_setup_hook(cls) else [])):
            if method := traits.member(cls, hook):
                frame.call(method, Call(call.place, [receiver], {}, more_positional=True))
    else:
        for argument in call.arguments:
            give_away(argument.value)
    instance.state = "built"


def _has_setup_hook(cls: Class) -> bool:
    return any(base.runs_call for base in cls.library_bases)


def _assign_fields(instance: Instance, call: Call) -> None:
    cls = instance.cls
    has_hidden_fields = traits.is_opaque(cls) or any(b.static_fields for b in cls.library_bases)
    parameters = [(name, f) for name, f in traits.fields(cls).items() if f.is_parameter]
    for position, (name, field) in enumerate(parameters):
        argument = call.argument(None if has_hidden_fields else position, name)
        value = argument.value if argument else field.default
        is_certain = argument or not (call.is_open or has_hidden_fields)
        instance.attributes[name] = value if value and is_certain and field.is_plain else UNKNOWN


def split(frame: Frame, cls: Class) -> tuple[list[str], list[str]]:
    """The attributes that are certainly a pytree's children, and those that are static data."""
    if cls.split is None:
        cls.split = ([], [])
        if traits.flattening(cls) == "fields":
            static = [name for name in traits.fields(cls) if traits.is_static_field(cls, name)]
            cls.split = (traits.leaf_fields(cls), static)
        elif parts := _flatten_probe(frame, cls):
            children, static = (
                [leaf.name for leaf in leaves(part) if isinstance(leaf, Leaf)] for part in parts
            )
            cls.split = (children, static)
    return cls.split


def _flatten_probe(frame: Frame, cls: Class) -> list[Value] | None:
    if cls.flatten is None or cls.place is None:
        return None
    aside = frame.aside(cls.place.fragment, frame.scope)
    probe = Instance(None, aside.region, cls, state="probe")
    result = aside.call(cls.flatten, call_with(cls.place, probe))
    is_pair = isinstance(result, Sequence) and len(result.items or ()) == 2
    return result.items if isinstance(result, Sequence) and is_pair else None


def check_round_trip(frame: Frame, cls: Class) -> None:
    """Flatten and unflatten a probe, and record each attribute that comes back changed."""
    if cls.unflatten is None or cls.place is None:
        return
    if cls.unflatten is cls:
        sent = [Leaf(name) for name, field in traits.fields(cls).items() if field.is_parameter]
        call = Call(cls.place, [], {leaf.name: Argument(leaf) for leaf in sent})
    elif parts := _flatten_probe(frame, cls):
        sent = [leaf for part in parts for leaf in leaves(part) if isinstance(leaf, Leaf)]
        call = call_with(cls.place, *reversed(parts))
    else:
        return
    unchanged = {leaf.name for leaf in sent if leaf.changed_at is None}
    result = frame.aside(cls.place.fragment, frame.scope).call(cls.unflatten, call)
    if isinstance(result, Instance) and result.place:
        for name, value in result.attributes.items():
            if isinstance(value, Leaf) and value.changed_at and value.name == name in unchanged:
                frame.record(Reconverted(value.changed_at, cls, name, result.place))
