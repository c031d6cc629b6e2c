"""Library bases, decorators and registrations: how they make a class hash and flatten."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from jaxlint.knowledge.environments import BRAX_CLASSES, GYMNAX_CLASSES
from jaxlint.knowledge.names import within
from jaxlint.knowledge.objects import TRAIN_STATE, VARIABLE, VARIABLE_TYPES, Maker
from jaxlint.knowledge.state import VARIABLE_METHODS

Hashing = Literal["identity", "fields", "unhashable", "custom", "unknown"]
Flattening = Literal["leaf", "fields", "attributes", "custom", "static", "unknown"]
"""`attributes`: those that hold arrays, variables or modules are children, and the rest static."""


class Base(NamedTuple):
    """What a class gets by inheriting from a library class."""

    hashing: Hashing | None = None
    """None: the base leaves it as it is."""
    flattening: Flattening | None = None
    has_fields: bool = False
    """Whether annotations in the class body become the constructor's parameters."""
    record: Maker | None = None
    """The fields that it brings itself, which its `create` fills in."""
    is_enum: bool = False
    is_integer: bool = False
    """Whether an instance is also an `int`, as which it is traced and compared."""
    is_text: bool = False
    """Whether an instance is also a `str`, and equal to it."""
    is_tuple: bool = False
    """Whether an instance is also the tuple of its fields."""
    runs_call: tuple[str, ...] = ()
    """Methods that pass all their arguments but the first on to `__call__`."""
    reads_variables: tuple[str, ...] = ()
    """Methods that give a part of what those were given first."""
    checks: tuple[str, ...] = ()
    """Methods that it runs once an instance is built."""
    seeds_layers: bool = False
    """Whether the layers that its constructor builds each take a `key` for their weights."""
    freezes: bool = False
    """Whether a list or a dict that an instance is assigned becomes hashable."""
    guards_state: bool = False
    """Whether changing a captured instance under jit raises."""
    traced_methods: Mapping[str, int] = {}
    """Those written to run under a trace, each with how many of its inputs are surely traced."""


_NEUTRAL = Base()
_CALL = {"__call__": 0}
_ENUM = Base("custom", "leaf", is_enum=True)
NAMED_TUPLE = Base("fields", "fields", has_fields=True, is_tuple=True)

BASES: dict[str, Base] = {
    "builtins.object": _NEUTRAL,
    "builtins.str": Base("custom", "leaf", is_text=True),
    "abc.ABC": _NEUTRAL,
    "typing.Generic": _NEUTRAL,
    "typing.Protocol": _NEUTRAL,
    "typing_extensions.Protocol": _NEUTRAL,
    "typing.NamedTuple": NAMED_TUPLE,
    "typing_extensions.NamedTuple": NAMED_TUPLE,
    "enum.Enum": _ENUM,
    "enum.Flag": _ENUM,
    "enum.StrEnum": _ENUM._replace(is_text=True),
    **dict.fromkeys(
        within("enum", "IntEnum IntFlag"), Base("custom", "unknown", is_enum=True, is_integer=True)
    ),
    "equinox.Module": Base(
        "fields",
        "fields",
        has_fields=True,
        checks=("__check_init__",),
        seeds_layers=True,
        traced_methods=_CALL,
    ),
    "flax.struct.PyTreeNode": Base("fields", "fields", has_fields=True),
    "flax.training.train_state.TrainState": Base(
        "fields", "fields", has_fields=True, record=TRAIN_STATE
    ),
    "flax.linen.Module": Base(
        "fields",
        "leaf",
        has_fields=True,
        runs_call=("apply", "init"),
        reads_variables=tuple(VARIABLE_METHODS),
        freezes=True,
        traced_methods=_CALL,
    ),
    "flax.nnx.Module": Base("unknown", "attributes", guards_state=True, traced_methods=_CALL),
    "flax.nnx.Pytree": Base("unknown", "attributes", guards_state=True),
    **dict.fromkeys(VARIABLE_TYPES, Base("unknown", "unknown", record=VARIABLE)),
    "haiku.Module": Base("unknown", "leaf", traced_methods=_CALL),
    **dict.fromkeys(BRAX_CLASSES, Base(traced_methods={"reset": 1, "step": 2})),
    **dict.fromkeys(GYMNAX_CLASSES, Base(traced_methods={"reset_env": 1, "step_env": 3})),
}

NOT_FIELDS = (
    within("typing typing_extensions", "ClassVar")
    | within("equinox equinox.internal", "AbstractClassVar AbstractVar")
    | {"dataclasses.KW_ONLY"}
)
"""Annotations that make no field of a name in a class body."""

NEUTRAL_METACLASSES = frozenset({"abc.ABCMeta"})


class Record(NamedTuple):
    """A decorator in the manner of `dataclasses.dataclass`."""

    frozen: bool = False
    """The default of its `frozen` option."""
    flattening: Flattening | None = None
    hashing: Hashing | None = None
    """None: as the `eq`, `frozen` and `unsafe_hash` options decide for a dataclass."""


RECORDS: dict[str, Record] = {
    "dataclasses.dataclass": Record(),
    "flax.struct.dataclass": Record(frozen=True, flattening="fields"),
    "chex.dataclass": Record(flattening="fields", hashing="unknown"),
}

FIELD_SPECIFIERS: dict[str, tuple[str, bool]] = {
    "dataclasses.field": ("static", True),
    "equinox.field": ("static", True),
    "jax.tree.static": ("static", True),
    "flax.struct.field": ("pytree_node", False),
}
"""The option, or key of `metadata`, and the value of it that make a field static."""
STATIC_SPECIFIERS = frozenset({"jax.tree.static"})
"""Those that make it static without being told."""

REGISTRATIONS: dict[str, Literal["methods", "functions", "fields", "static"]] = {
    "jax.tree_util.register_pytree_node_class": "methods",
    "jax.tree_util.register_pytree_with_keys_class": "methods",
    "jax.tree_util.register_pytree_node": "functions",
    "jax.tree_util.register_pytree_with_keys": "functions",
    "jax.tree_util.register_dataclass": "fields",
    "chex.register_dataclass_type_with_jax_tree_util": "fields",
    "jax.tree_util.register_static": "static",
}

ARRAY_TYPES = frozenset(
    {"jax.Array", "jax.numpy.ndarray", "jax.typing.ArrayLike", "numpy.ndarray"}
    | {"chex.Array", "chex.Numeric", "chex.Scalar", "chex.PRNGKey"}
    | within(
        "jaxtyping",
        """Array ArrayLike BFloat16 Bool Complex Float Float16 Float32 Float64 Inexact Int Int32
        Int64 Integer Num Real Scalar ScalarLike Shaped UInt UInt8 UInt32""",
    )
)
"""Annotations that say a traced value is one array, not a container."""

MAYBE_NUMBER_TYPES = frozenset(
    {"jax.typing.ArrayLike", "chex.Numeric", "chex.Scalar"}
    | within("jaxtyping", "ArrayLike Scalar ScalarLike")
)
"""Those that a Python number meets too."""

TRANSPARENT_DECORATORS = frozenset(
    {"abc.abstractmethod", "flax.linen.compact", "flax.linen.nowrap"}
    | {"typing.final", "typing.override", "typing.no_type_check"}
    | {"typing_extensions.final", "typing_extensions.override"}
)

NOT_IDEMPOTENT = frozenset(
    f"{module}.{name}"
    for module in ("jax.numpy", "numpy")
    for name in (
        *("exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "square", "reciprocal"),
        *("sin", "cos", "tanh", "deg2rad", "rad2deg", "radians", "degrees", "cumsum"),
        *("linalg.inv", "linalg.cholesky"),
    )
) | {"jax.nn.softplus", "jax.nn.sigmoid", "jax.nn.softmax"}
"""Functions for which `f(f(x))` differs from `f(x)`."""

FIELD_SETTERS = frozenset({"equinox.tree_at"})
"""`(where, pytree, replace)` gives a copy in which the field that `where` picks is replaced."""
