"""The form of a row that describes an object which a library makes."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from jaxlint.knowledge.higher_order import HigherOrder

ObjectKind = Literal[
    "callable",  # A function that equals no other.
    "transformation",  # A named tuple of such functions.
    "pytree",
    "layer",  # Called with a tracer, it returns one array. It may be a pytree too.
    "module",  # Its `apply` and `init` are methods, which run code that is out of sight.
    "ref",  # A mutable array, which may be changed under any trace.
    "variable",  # A mutable array, which only the trace that it was passed to may change.
    "spec",  # It says that an argument is split among devices.
    "namespace",  # Neither hashable nor a pytree.
    "parser",  # Its `parse_args` returns a namespace.
    "generator",  # It draws random numbers on the host.
    "sentinel",  # It is only there to be compared with.
    "logger",
    "field",
    "other",
]


class Maker(NamedTuple):
    """A class or function of a library, and the object that it returns."""

    kind: ObjectKind
    parameters: tuple[str, ...] = ()
    """The leading parameters, in order. The object keeps each argument under its name."""
    static: tuple[str, ...] = ()
    """The parameters that are part of the pytree's structure."""
    leaves: tuple[str, ...] = ()
    """The parameters that are leaves of the pytree, whether or not they are arrays."""
    arrays: Mapping[str, bool] = {}
    """The attributes that are traced with it, and whether each is one array."""
    methods: Mapping[str, HigherOrder] = {}
    """The methods that run a callable, which `self.name` picks."""
    mutators: tuple[str, ...] = ()
    """The methods that change its variables."""
    keeps: tuple[str, ...] = ()
    """The methods that store their argument in it."""
    trains: tuple[str, ...] = ()
    """The methods that change the weights of `model`: its own, unless the call gives one."""
    draws: tuple[str, ...] = ()
    """The methods that compute one array, which under jit is a tracer."""
    streams: Mapping[str, str] = {}
    """Of those, the ones that take the next key of a stream, and the stream that each takes."""
    samplers: tuple[str, ...] = ()
    """The methods that draw from the key which they are given first, or as `sampler_key`."""
    sampler_key: str = "key"
    steps: tuple[str, ...] = ()
    """The methods that advance a sampler, with the key that they are given first."""
    copies: tuple[str, ...] = ()
    """The methods that return one like it, with the parts that their keywords name replaced."""
    traces: tuple[str, ...] = ()
    """The parameters that take a callable which it only ever runs under a trace."""
    flags: Mapping[str, int | None] = {}
    """The parameters of a layer's call that must be concrete, each with its position if any."""
    scans: bool = False
    """Whether each call of it hands a new closure to `scan`."""
    holds_function: bool = False
    """Whether one of its leaves is a function even by default, so that plain jit refuses it."""
    is_leaf: bool = False
    """Whether a layer is no pytree, so that jit refuses it unless it is static."""
    key: str | None = None
    """The keyword whose PRNG key it uses up."""
    key_depth: int = 1
    """How often that key is split on the way to the first weights."""
    call_key: str | None = None
    """The same for a call of the layer, unless a flag is set or its first parameter is 0."""
    switches: tuple[str, ...] = ()
    """Options that change how the `methods` compile. Their rows hold only if none is given."""

    @property
    def uses_keys(self) -> bool:
        return bool(self.key or self.call_key or self.samplers or self.steps or self.streams)
