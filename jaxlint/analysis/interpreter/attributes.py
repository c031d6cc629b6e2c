"""`x.name`: modules, instances, classes and arrays."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import (
    arrays,
    constants,
    counters,
    declared,
    donation,
    effects,
    escapes,
    host,
    instances,
    loose_parts,
    modules,
    protocols,
    pytrees,
    tracers,
    variables,
    wrappers,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import call_with
from jaxlint.analysis.model.classes import Class, Instance, Super
from jaxlint.analysis.model.lattice import holds_arrays
from jaxlint.analysis.model.values import (
    FALSE,
    UNKNOWN,
    Array,
    Bound,
    Choice,
    Descriptor,
    Dict,
    Donated,
    Function,
    Imported,
    Indexer,
    LibraryObject,
    Marker,
    Partial,
    Scalar,
    Sequence,
    Unknown,
    Value,
    Wrapped,
    constant,
    identity_of,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted
from jaxlint.knowledge.arrays import (
    ARRAY_METADATA,
    ARRAY_METHODS,
    ARRAY_VIEWS,
    CONCRETIZING_METHODS,
    WORK_WHEN_DELETED,
)
from jaxlint.knowledge.contracts import TRACE_STATES
from jaxlint.knowledge.objects import ARRAY_PARTS, STATIC_PARTS, Maker
from jaxlint.knowledge.wrappers import JIT_OFF_OPTION

_READS_DATA = ARRAY_METHODS | ARRAY_VIEWS | CONCRETIZING_METHODS | {"at"}
_READS_NO_DATA = ARRAY_METADATA | STATIC_PARTS | WORK_WHEN_DELETED
_METHODS_OF_MODULES = ("apply", "init")
_CALLABLE = Maker("callable")


def evaluate_attribute(frame: Frame, node: cst.Attribute) -> Value:
    if held := held_path(frame, node):
        return held
    owner, name = evaluate_owner(frame, node), node.attr.value
    value = attribute(frame, owner, name, frame.at(node))
    if (
        frame.region.keepers
        and loose_parts.has_loose_attributes(owner)
        and name not in ARRAY_METADATA
    ):
        loose_parts.note_read(frame, owner, name, node)
    if frame.session.has_donated:
        donation.note_attribute(frame, owner, value, frame.at(node))
    if changing := counters.held(frame, identity_of(owner) or owner, name):
        return changing
    if value is UNKNOWN and is_unknown(owner) and (identity := identity_of(owner)):
        return frame.session.part(identity, ("attribute", name), Unknown(read_as=name))
    return value


def held_path(frame: Frame, node: cst.Attribute) -> Value | None:
    """What the running function itself is known to have put at `a.b`."""
    held = frame.scope.variables.get(dotted(node) or "") if frame.scope.has_paths else None
    return variables.use_donated(frame, node, held) if isinstance(held, Donated) else held


def evaluate_owner(frame: Frame, node: cst.Attribute) -> Value:
    """The `x` of `x.name`. Reading metadata, a static field or a method leaves its data alone."""
    name = node.attr.value
    donated = variables.donated_at(frame, node.value) if frame.session.has_donated else None
    if name in _READS_DATA:
        reads_data = True
    elif donated:
        value = donated.value
        reads_data = isinstance(value, Instance) and name in traits.leaf_fields(value.cls)
        if isinstance(value, Instance) and donated.jitted.wrapper.arrays_only:
            reads_data &= holds_arrays(value.attributes.get(name, UNKNOWN))
        reads_data |= isinstance(value, LibraryObject) and name in ARRAY_PARTS
    else:
        reads_data = name not in _READS_NO_DATA
    return frame.evaluate(node.value) if reads_data else variables.peek(frame, node.value)


def attribute(frame: Frame, owner: Value, name: str, place: Place) -> Value:
    if type(owner) is Imported:
        if owner.name.dotted in TRACE_STATES:
            host.check_for_tracers(frame)
        if name == JIT_OFF_OPTION and frame.region.compiled:
            return FALSE
        value = modules.imported_member(frame.session, owner.name, name)
        if (
            frame.region.keepers
            and isinstance(value, Scalar | Array | Unknown)
            and (scope := modules.scope_of(frame.session, owner))
        ):
            effects.note_read(frame, scope, name, value, place)
        return value
    if type(owner) is Unknown and (owner.annotation or name in _METHODS_OF_MODULES):
        owner = declared.typed(frame, owner)
    match owner:
        case Instance() | LibraryObject() if name == "__dict__":
            frame.session.tally.refusals += frame.session.is_whole_program  # As for `setattr`.
            escapes.hand_over(frame, owner, place)
        case Instance():
            return _of_instance(frame, owner, name, place)
        case Array():
            return _of_array(frame, owner, name, place)
        case Class():
            return _of_class(frame, owner, name, place)
        case Super(receiver=receiver):
            cls = receiver.cls if isinstance(receiver, Instance) else receiver
            found = traits.member(cls, name, owner.after) if isinstance(cls, Class) else None
            return bind(frame, found, receiver, place) if found else UNKNOWN
        case LibraryObject():
            return _of_library_object(frame, owner, name, place)
        case Choice(options=(Instance(), *_)):
            members = tuple(attribute(frame, each, name, place) for each in owner.options)
            are_methods = all(isinstance(each, Bound) for each in members)
            return Choice(members, owner.is_each) if are_methods else UNKNOWN
        case Wrapped():
            return wrappers.attribute(frame, owner, name, place)
        case Function(advertises=None) if name == "__name__" and owner.definition.name:
            return constant(owner.definition.name)
        case Descriptor(kind="cache") if name == "cache_clear":
            frame.session.warm.add(owner)  # Its author takes care of what is left in it.
        case Descriptor(kind="property") if name == "setter":
            return Descriptor(place, frame.region, "setter", owner)
        case Unknown(is_numeric=True) if name == "value":  # A member of an `IntEnum`.
            return Unknown(is_numeric=True)
        case Unknown() if name == "ndim":
            return Scalar(int, is_rank=True)
        case Unknown() if name == "shape":
            return arrays.shape_at(frame, place)
    return Indexer(UNKNOWN) if name == "at" and is_unknown(owner) else UNKNOWN


def _of_array(frame: Frame, array: Array, name: str, place: Place) -> Value:
    if array.library is None:
        return array if name in ARRAY_VIEWS else UNKNOWN
    if name == "shape":
        return arrays.shape_at(frame, place, array)
    if name in ARRAY_METADATA:
        return Scalar(int, is_rank=name == "ndim") if name in ("ndim", "size") else UNKNOWN
    if name == "at":
        return Indexer(array) if array.library == "jax" else UNKNOWN
    if name in ARRAY_VIEWS and (array.is_single or name == "T"):
        view = Array(array.library, place, array.origin, array.is_single, option=array.option)
        view.drift = array.drift
        return view
    return UNKNOWN if array.is_single else pytrees.field_of(frame, array, name, place)


def _of_library_object(frame: Frame, owner: LibraryObject, name: str, place: Place) -> Value:
    if name in owner.maker.methods or name in owner.maker.steps + owner.maker.samplers:
        born = owner.born if owner.kind == "transformation" else frame.region  # It is a field then.
        return Bound(place, born, LibraryObject(None, owner.born, _CALLABLE, name), owner)
    if owner.kind == "transformation":
        return LibraryObject(owner.place, owner.born, _CALLABLE, f"{owner.name}(...).{name}")
    if owner.kind in ("layer", "module") and name in _METHODS_OF_MODULES:
        return Bound(place, frame.region, LibraryObject(None, owner.born, _CALLABLE, name), owner)
    if owner.traced and name in owner.maker.arrays:
        return tracers.tracer(owner.traced, owner.maker.arrays[name])
    if owner.traced and owner.kind == "variable" and name == "value":
        return tracers.tracer(owner.traced, is_single=False)
    if owner.kind == "variable" and name == effects.CONTENT:
        effects.note_read(frame, owner, name, UNKNOWN, place)
    part = owner.parts.get(name, UNKNOWN)
    is_kept = owner.kind == "namespace" and isinstance(part, Array | Unknown | Wrapped | Function)
    is_kept |= name in owner.maker.leaves and isinstance(part, Wrapped | Function)
    return part if is_kept or name in owner.maker.static or name in owner.data else UNKNOWN


def _of_class(frame: Frame, cls: Class, name: str, place: Place) -> Value:
    cls.looked_up.add(name)
    found = traits.member(cls, name)
    if isinstance(found, Scalar | Unknown | LibraryObject) and traits.is_integer(cls):
        return Unknown(is_numeric=True)
    if member := constants.enum_member(cls, found, place):
        return member
    if isinstance(found, Scalar) and traits.is_opaque(cls):
        return UNKNOWN  # An unknown metaclass may turn it into anything, as an enum's does.
    return bind(frame, found, cls, place) if found else UNKNOWN


def bind(frame: Frame, found: Value, receiver: Value, place: Place) -> Value:
    """Python's descriptor protocol."""
    is_instance = isinstance(receiver, Instance)
    if isinstance(found, Descriptor) and found.kind not in ("cache", "contextmanager"):
        if found.kind == "staticmethod":
            return found.function
        if found.kind == "classmethod":
            cls = receiver.cls if isinstance(receiver, Instance) else receiver
            return Bound(place, frame.region, found.function, cls)
        return frame.call(found, call_with(place, receiver)) if is_instance else UNKNOWN
    is_a_record = isinstance(found, Wrapped) and bool(found.wrapper.members)
    if is_instance and isinstance(found, Function | Wrapped | Descriptor) and not is_a_record:
        return Bound(place, frame.region, found, receiver)
    return found


def _of_instance(frame: Frame, instance: Instance, name: str, place: Place) -> Value:
    cls = instance.cls
    if name == "__class__":
        return cls
    cls.looked_up.add(name)
    ever, later = instances.assigned_attributes(frame.session, cls)
    if instance.state == "unbuilt" and (name in ever or name in traits.fields(cls)):
        instances.build(frame, instance)
    value = instance.attributes.get(name)
    if value is None:
        found = None if name in traits.fields(cls) else traits.member(cls, name)
        if isinstance(found, Function | Wrapped | Descriptor):
            return bind(frame, found, instance, place)
        if instance.state == "probe":
            return Marker(name, read_at=place)
        if any(name in base.runs_call + base.reads_variables for base in cls.library_bases):
            hook = LibraryObject(None, cls.born, _CALLABLE, name)
            return Bound(place, frame.region, hook, instance)
        if isinstance(found, Instance) and traits.member(found.cls, "__get__"):
            return _described(frame, found, instance, place)
        if found is None and name not in ever and _falls_back_on_getattr(instance):
            return protocols.call(frame, instance, "__getattr__", place, constant(name)) or UNKNOWN
        value = found or UNKNOWN
        if isinstance(value, Scalar) and instance.is_stand_in:  # A subclass may override it.
            value = Scalar(value.kind) if value.constant is not None else UNKNOWN
    is_building = instance.state == "building"
    latest = None if is_building else _latest_callable(frame, instance, name)
    value = latest or value
    if frame.region.keepers and (name in later if instance.is_stand_in else not is_building):
        effects.note_read(frame, instance, name, value, place)
    if is_building or (latest and instance is cls.stand_in):
        return value
    if name in later and (instance.is_stand_in or (isinstance(value, Scalar) and not value.clock)):
        value = _changeable(frame, instance, name, value)
    if instance.is_stand_in and isinstance(value, Scalar) and value.kind in (bool, type(None)):
        value = UNKNOWN  # A flag or a placeholder, which code elsewhere may well set.
    if instance.is_stand_in and _may_be_converted(frame, instance, name, value):
        value = UNKNOWN
    if instance.traced:
        return pytrees.attribute_of(frame, instance, name, value, place)
    if is_unknown(value) and value is not UNKNOWN and not value.annotation:
        value.annotation = declared.in_class(cls, name)
    return value


def _may_be_converted(frame: Frame, stand_in: Instance, name: str, value: Value) -> bool:
    """Whether the real object may hold a JAX array in the place of this data of the host's."""
    is_numpy = isinstance(value, Array) and value.library == "numpy"
    if not (is_numpy or isinstance(value, Sequence)):
        return False
    if is_numpy and not stand_in.traced and name in traits.leaf_fields(stand_in.cls):
        return True  # Any trace around the method converts it.
    return name in instances.set_by_subclasses(frame.session, stand_in.cls)


def _changeable(frame: Frame, instance: Instance, name: str, value: Value) -> Value:
    """What methods may have set since. Whatever that is, it stays so until it is set again."""
    is_empty = isinstance(value, Sequence | Dict) and not value.items
    if is_empty and instances.is_only_replaced_alike(frame.session, instance.cls, name):
        return value
    unknown = Unknown(value.annotation if is_unknown(value) else None)
    return frame.session.part(instance, name, unknown) if instance.is_stand_in else UNKNOWN


def _described(frame: Frame, descriptor: Instance, instance: Instance, place: Place) -> Value:
    """The callable that a descriptor gives, unless it may put that on the instance for good."""
    trial = Instance(None, frame.region, instance.cls, state="unbuilt", is_stand_in=True)
    aside = frame.aside(frame.fragment, frame.scope)
    protocols.call(aside, descriptor, "__get__", place, trial, trial.cls)
    if trial.has_unseen_attributes or trial.last_stores:
        return UNKNOWN
    result = protocols.call(frame, descriptor, "__get__", place, instance, instance.cls)
    return result if isinstance(result, Bound | Function | Partial | Wrapped) else UNKNOWN


def _falls_back_on_getattr(instance: Instance) -> bool:
    """Whether it has that hook, and surely no attributes but those that are known."""
    cls = instance.cls
    if not traits.member(cls, "__getattr__") or traits.member(cls, "__setattr__"):
        return False
    is_vague = instance.is_stand_in or instance.traced or instance.has_unseen_attributes
    return instance.state == "built" and not (
        is_vague or traits.is_opaque(cls) or traits.fields(cls)
    )


def _latest_callable(frame: Frame, instance: Instance, name: str) -> Value | None:
    """The one that was stored last, if no way here can have passed that store by."""
    if name not in instance.latest_callables:
        return None
    stored, stored_in = instance.latest_callables[name]
    common = next((each for each in stored_in.outward() if frame.region.is_within(each)), None)
    return stored if common and not stored_in.may_be_skipped(common) else None
