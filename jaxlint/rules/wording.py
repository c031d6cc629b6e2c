"""The words that findings share."""

from __future__ import annotations

from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.drift import Drift
from jaxlint.analysis.model.events import Consumer, WrapperCalled
from jaxlint.analysis.model.layouts import function_in, layers
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    Bound,
    Function,
    Imported,
    LibraryObject,
    Object,
    Obtained,
    Partial,
    Routine,
    Value,
    Wrapped,
)
from jaxlint.analysis.queries.repetition import Repeat
from jaxlint.analysis.syntax.names import dotted

_CONSUMERS = {
    "chained-comparison": "a chained comparison",
    "comparison": "a comparison",
    "format": "a format",
    "repetition": "repeating a Python list or tuple",
    "slice": "a slice bound",
    "dict-key": "a dict's key",
    "sequence-index": "indexing a Python list or tuple",
    "numpy-index": "indexing a NumPy array",
    "numpy-store": "storing into a NumPy array",
    "mask": "a boolean mask",
    "static-argument": "a static argument of an inner jit",
}
_LIKE_JAX_FUNCTIONS = frozenset({"all", "any", "max", "min"})


def consumer_of(consumer: Consumer) -> str:
    kind, name, parameter = consumer
    if kind == "method":
        words = f"`.{name}()`"
    elif kind != "function":
        words = _CONSUMERS.get(kind, f"`{kind}`")
    elif not name.startswith("builtins."):
        words = f"`{name.replace('jax.numpy.', 'jnp.').replace('numpy.', 'np.')}`"
    elif short(name) in _LIKE_JAX_FUNCTIONS:
        words = f"Python's `{short(name)}`"
    else:
        words = "`range`" if name == "builtins.range" else f"`{short(name)}()`"
    return f"`{parameter}` of {words}" if parameter else words


def name_of(value: Value) -> str:
    """The user's name for a callable, in backticks, or else a few words for it."""
    function, innermost = function_in(value), layers(value)[-1]
    if function and function.definition.name == "__call__" and function.owner:
        return f"`{function.owner.name}.__call__`"
    if function and function.definition.name:
        return f"`{function.definition.name}`"
    if isinstance(innermost, Routine):
        return f"`{'.'.join(innermost.name.split('.')[-2:])}`"
    if isinstance(innermost, Imported):
        return f"`{short(innermost.name.dotted)}`"
    method = next((layer for layer in layers(value) if isinstance(layer, Bound)), None)
    if method and method.place and not function:
        return f"`{method.place.quote}`"
    subject = next((v.subject for v in layers(value)[::-1] if isinstance(v, Wrapped)), None)
    if subject and not function and dotted(subject.node):
        return f"`{subject.quote}`"
    return "the lambda" if function else "the function"


def callee(event: WrapperCalled) -> str:
    """What a call calls, as the call spells it, unless `scan` or the like makes that call."""
    written = dotted(getattr(event.place.node, "func", None))
    around = event.region.traced.trace if event.region.traced else None
    is_a_body = around is not None and around.place == event.place
    return f"`{written}`" if written and not is_a_body else name_of(event.wrapped)


def kind_of(value: Object) -> str:
    """What was made anew, as in "a new ..."."""
    if isinstance(value, Function):
        name = value.definition.name
        return f"`{name}` function" if name else "lambda"
    if isinstance(value, Bound):
        return "bound method"
    if isinstance(value, Obtained):
        return "bound method" if value.is_a_method else "function"
    if isinstance(value, Partial):
        return "`Partial`" if value.is_pytree else "`partial`"
    if isinstance(value, Wrapped):
        return f"`{short(value.name)}` wrapper"
    if isinstance(value, Class):
        return f"`{value.name}` class"
    if isinstance(value, Instance):
        return f"`{value.cls.name}`"
    return f"`{value.name}`" if isinstance(value, LibraryObject) else "generator"


def short(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def how_often(repeat: Repeat) -> str:
    if repeat.owner.function:
        return f"on every call of {name_of(repeat.owner.function)}"
    return "on every pass of the loop"


def traced_name(region: Region) -> str:
    traced = region.compiled or region.staged or region.traced
    return name_of(traced.trace.function) if traced and traced.trace else "the function"


def why_rebuilt(jitted: Wrapped, fresh: Object, is_on_demand: bool = False) -> str:
    if is_on_demand:
        return "it is cached, but the cache or its key is new each time"
    if isinstance(jitted.function, Routine):
        return "it makes a jit of its own, which is not kept"
    if fresh is jitted:
        return f"`{jitted.name.partition('.')[2]}` keeps no cache from one wrapping to the next"
    return f"`{short(jitted.name)}` gets a new {kind_of(fresh)} each time"


def how_to_keep(repeat: Repeat, where: str) -> str:
    if repeat.is_on_demand:
        return f"make the object that holds the cache, or that is its key, once, {where}"
    return f"jit once, {where}, and pass what varies as arguments"


def new_key_label(drift: Drift) -> str:
    return "part of the cache key" if drift.source.decided_at else "a new cache key each time"
