"""Python's built-in functions on objects, and the parts of its library that wrap callables."""

from __future__ import annotations

from jaxlint.analysis.index.imports import library_named
from jaxlint.analysis.interpreter import (
    attribute_stores,
    constants,
    containers,
    effects,
    escapes,
    forgetting,
    host,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.interpreter.handlers import handles, short_name
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Class, Instance, Super
from jaxlint.analysis.model.lattice import children, is_number, named
from jaxlint.analysis.model.values import (
    FALSE,
    SOME_BOOL,
    TRACER_CLASS,
    TRUE,
    UNKNOWN,
    Bound,
    Descriptor,
    Dict,
    Function,
    Imported,
    Partial,
    Scalar,
    Sequence,
    Value,
    Wrapped,
    Zipped,
    constant_of,
    is_traced,
)
from jaxlint.knowledge.contracts import TRACER_TYPES
from jaxlint.knowledge.python import (
    CONTAINER_TYPES,
    HOST_TYPE_TESTS,
    HOST_TYPES,
    IMPORTERS,
    NUMBER_TYPES,
)
from jaxlint.knowledge.wrappers import PARTIALS, PYTREE_PARTIALS

_CALLABLES = (Function, Bound, Partial, Wrapped, Class)
_PYTHON_TYPES = {f"builtins.{t.__name__}": t for t in (int, float, bool, str, tuple, list, dict)}


@handles("str", "repr", "format")
def _text(frame: Frame, callee: Imported, call: Call) -> Value:
    return host.formatted(frame, [call.value(0)])


@handles(*IMPORTERS)
def _import(frame: Frame, callee: Imported, call: Call) -> Value:
    library = library_named(constant_of(call.value(0)))
    return Imported(library) if library else UNKNOWN


@handles("dict", "collections.OrderedDict")
def _dict(frame: Frame, callee: Imported, call: Call) -> Value:
    entries = {name: argument.value for name, argument in call.keywords.items()}
    given = [UNKNOWN] if call.is_open else [each.value for each in call.positional]
    return containers.merged(frame, call.place, *given, Dict(None, frame.region, entries))


@handles("builtins.dict.fromkeys")
def _from_keys(frame: Frame, callee: Imported, call: Call) -> Value:
    names, value = call.value(0), named(call.value(1))
    values = Sequence(None, frame.region, "tuple", [value for _ in children(names)])
    return containers.merged(frame, call.place, Zipped([names, values]))


@handles("dataclasses.asdict")
def _as_dict(frame: Frame, callee: Imported, call: Call) -> Value:
    record = call.value(0)
    if not (isinstance(record, Instance) and frame.region.traced) or call.keywords:
        escapes.call_unknown(frame, call)
        return UNKNOWN if call.keywords or call.is_open else Dict(call.place, frame.region, None)
    fields = {n: frame.attribute(record, n, call.place) for n in traits.fields(record.cls)}
    entries: dict[str, Value] = {
        name: held if is_traced(held) else UNKNOWN for name, held in fields.items()
    }
    return Dict(call.place, frame.region, None if traits.is_opaque(record.cls) else entries)


@handles("collections.Counter")
def _counter(frame: Frame, callee: Imported, call: Call) -> Value:
    escapes.call_unknown(frame, call)
    return Dict(call.place, frame.region, None)


@handles("collections.defaultdict")
def _defaultdict(frame: Frame, callee: Imported, call: Call) -> Value:
    factory = call.value(0)
    name = factory.name.dotted if isinstance(factory, Imported) else None
    if name in NUMBER_TYPES and frame.region.traced and len(call.arguments) == 1:
        return Dict(call.place, frame.region, {}, Scalar(float))
    element = Sequence(call.place, frame.region, "list", None, has_shrunk=True)
    return Dict(call.place, frame.region, None, element if name == "builtins.list" else UNKNOWN)


@handles("isinstance")
def _isinstance(frame: Frame, callee: Imported, call: Call) -> Value:
    value, types = call.value(0), call.value(1)
    options = list(children(types)) or [types]
    names = [t.name.dotted if isinstance(t, Imported) else "" for t in options]
    if not TRACER_TYPES.isdisjoint(names):
        return host.check_for_tracers(frame)
    if is_traced(value) and CONTAINER_TYPES.issuperset(names):
        return FALSE if value.is_single else SOME_BOOL
    if is_traced(value) and HOST_TYPES.issuperset(names):
        return FALSE
    if isinstance(value, Instance) and any(option in value.cls.lineage for option in options):
        return TRUE
    if not all(name in _PYTHON_TYPES for name in names):
        return UNKNOWN
    kind = value.kind if isinstance(value, Scalar) else None
    if isinstance(value, Instance) and traits.is_text(value.cls):
        kind = str
    if isinstance(value, Sequence | Dict):
        kind = dict if isinstance(value, Dict) else _PYTHON_TYPES.get(f"builtins.{value.kind}")
    if kind and (not is_number(value) or isinstance(constant_of(value), kind)):
        return TRUE if issubclass(kind, tuple(_PYTHON_TYPES[name] for name in names)) else FALSE
    return FALSE if isinstance(value, _CALLABLES) else UNKNOWN


@handles("callable")
def _callable(frame: Frame, callee: Imported, call: Call) -> Value:
    value = call.value(0)
    if isinstance(value, Scalar | Sequence | Dict):
        return FALSE
    return TRUE if isinstance(value, _CALLABLES) else UNKNOWN


@handles("getattr")
def _getattr(frame: Frame, callee: Imported, call: Call) -> Value:
    owner, name = call.value(0), constant_of(call.value(1))
    is_there = isinstance(owner, Instance) and (
        name in traits.fields(owner.cls)
        or isinstance(traits.member(owner.cls, name), Function | Wrapped | Descriptor)
    )
    is_plain = isinstance(name, str) and (len(call.positional) == 2 or is_there)
    return frame.attribute(owner, name, call.place) if is_plain else UNKNOWN


@handles("setattr", "builtins.object.__setattr__")
def _setattr(frame: Frame, callee: Imported, call: Call) -> Value:
    name = constant_of(key := call.value(1))
    if not isinstance(name, str):
        for each in constants.each_key(frame, key):
            effects.note_write(frame, call.value(0), each, UNKNOWN, call.place)
        possible = key.each_of if isinstance(key, Scalar) else ()  # Even under a test.
        forgetting.forget(frame, call.value(0), possible or None)
        frame.session.tally.refusals += frame.session.is_whole_program  # It may swap any part.
        return escapes.call_unknown(frame, call)
    attribute_stores.store(frame, call.value(0), name, call.value(2), call.place, call.place)
    return UNKNOWN


@handles("builtins.object.__new__")
def _new(frame: Frame, callee: Imported, call: Call) -> Value:
    cls = call.value(0)
    return Instance(call.place, frame.region, cls) if isinstance(cls, Class) else UNKNOWN


@handles("type")
def _type(frame: Frame, callee: Imported, call: Call) -> Value:
    value = call.value(0) if len(call.positional) == 1 else UNKNOWN
    if is_traced(value):
        return TRACER_CLASS
    return value.cls if isinstance(value, Instance) else UNKNOWN


@handles(*HOST_TYPE_TESTS)
def _is_of_a_host_type(frame: Frame, callee: Imported, call: Call) -> Value:
    return FALSE if is_traced(call.value(0)) else SOME_BOOL


@handles("super")
def _super(frame: Frame, callee: Imported, call: Call) -> Value:
    after, receiver = call.value(0), call.value(1)
    if not call.positional and frame.function and frame.function.owner:
        parameters = frame.function.definition.signature.positional
        after = frame.function.owner
        receiver = frame.scope.variables.get(parameters[0].name, UNKNOWN) if parameters else UNKNOWN
    return Super(receiver, after) if isinstance(after, Class) else UNKNOWN


@handles(*PARTIALS, *PYTREE_PARTIALS)
def _partial(frame: Frame, callee: Imported, call: Call) -> Value:
    if not call.positional:
        return UNKNOWN
    bound = call.having(call.positional[1:], call.keywords)
    is_pytree = callee.name.dotted in PYTREE_PARTIALS
    return Partial(call.place, frame.region, call.value(0), bound, is_pytree)


@handles(
    "staticmethod",
    "classmethod",
    "property",
    "functools.cached_property",
    "contextlib.contextmanager",
)
def _descriptor(frame: Frame, callee: Imported, call: Call) -> Value:
    return Descriptor(call.place, frame.region, short_name(callee), call.value(0))


@handles("functools.cache", "functools.lru_cache")
def _cache(frame: Frame, callee: Imported, call: Call) -> Value:
    if constant_of(call.value(0, "maxsize")) == 0:
        return UNKNOWN  # It keeps nothing.
    if not call.positional or isinstance(call.value(0), Scalar):
        return callee
    return Descriptor(call.place, frame.region, "cache", call.value(0))


@handles("functools.wraps")
def _wraps(frame: Frame, callee: Imported, call: Call) -> Value:
    update = Imported(callee.name._replace(dotted="functools.update_wrapper"))
    wrapped = call.argument(0, "wrapped")
    return Partial(
        call.place, frame.region, update, call.having([], {"wrapped": wrapped} if wrapped else {})
    )


@handles("functools.update_wrapper")
def _update_wrapper(frame: Frame, callee: Imported, call: Call) -> Value:
    wrapper = call.value(0)
    if not isinstance(wrapper, Function):
        return wrapper if isinstance(wrapper, Wrapped) else escapes.call_unknown(frame, call)
    wrapper.advertises = call.value(1, "wrapped")
    return wrapper


@handles("typing.cast")
def _cast(frame: Frame, callee: Imported, call: Call) -> Value:
    return call.value(1)
