"""The kinds of value that matter to a jit, and those that libraries and classes give."""

from __future__ import annotations

import ast
from enum import Flag, auto
from typing import NamedTuple

from jaxlint.analysis.index import hierarchy, relevance
from jaxlint.fixes.code.meanings import decorators_of, library_name, methods
from jaxlint.fixes.code.program import Program, per_program
from jaxlint.knowledge import arrays, classes, host
from jaxlint.knowledge.libraries import RANGES
from jaxlint.knowledge.names import within
from jaxlint.knowledge.objects import DECLARED_OBJECTS, MAKERS


class Kind(Flag):
    NOTHING = 0
    ARRAY = auto()
    """An array, or a pytree of them."""
    FLOAT = auto()
    INT = auto()
    CONSTANT = auto()
    """A string, a bool, a dtype or the like."""
    FUNCTION = auto()
    """A callable or an optimizer, which equals no other."""
    VALUE = auto()
    """An object that hashes by value."""
    OBJECT = auto()
    """An object that hashes by identity."""
    UNHASHABLE = auto()
    EQUINOX = auto()
    NNX = auto()
    REF = auto()
    UNKNOWN = auto()

    # These only qualify the others.
    IN_TUPLE = auto()
    IN_LIST = auto()
    """It is held by a list, a dict or a set."""
    NUMPY = auto()
    MASK = auto()
    """It comes from a comparison."""
    TRANSFORMED = auto()
    """One of JAX's transformations made the function, so it returns arrays."""
    VARYING = auto()
    """A loop keeps giving it new values."""

    NUMBER = FLOAT | INT
    CONTAINER = IN_TUPLE | IN_LIST
    HASHABLE = CONSTANT | FUNCTION | VALUE | OBJECT
    KNOWN = ARRAY | NUMBER | HASHABLE | UNHASHABLE | EQUINOX | NNX | REF


class Origin(NamedTuple):
    """All that an expression may be."""

    kind: Kind = Kind.NOTHING
    makers: frozenset[ast.AST] = frozenset()
    """The `def`s, lambdas, classes and calls that make it, if it has an identity."""
    classes: frozenset[ast.ClassDef] = frozenset()
    """The project's classes of which it may be an instance."""

    def __or__(self, other: Origin) -> Origin:
        if other is self or other == _NOTHING:
            return self
        if self == _NOTHING:
            return other
        return Origin(
            self.kind | other.kind, self.makers | other.makers, self.classes | other.classes
        )

    def plus(self, kind: Kind) -> Origin:
        return self._replace(kind=self.kind | kind)


_NOTHING = Origin()
_OF_MAKERS = {
    "callable": Kind.FUNCTION,
    "transformation": Kind.FUNCTION,
    "module": Kind.VALUE,
    "spec": Kind.VALUE,
    "ref": Kind.REF,
    "variable": Kind.NNX,
    "namespace": Kind.UNHASHABLE,
    "pytree": Kind.ARRAY,
}
_OF_BUILTINS = {
    **dict.fromkeys(within("builtins", "int len") | RANGES, Kind.INT),
    **dict.fromkeys(within("builtins", "complex float"), Kind.FLOAT),
    **dict.fromkeys(within("builtins", "bool bytes isinstance str"), Kind.CONSTANT),
    **dict.fromkeys(within("math", "ceil floor prod"), Kind.INT),
    **dict.fromkeys(within("typing collections.abc", "Callable"), Kind.FUNCTION),
    "optax.GradientTransformation": Kind.FUNCTION,
}
_OF_BASES = {
    "equinox.Module": Kind.EQUINOX,
    "flax.nnx.Module": Kind.NNX,
    "flax.linen.Module": Kind.VALUE,
}
_GIVE_ARRAYS = (*arrays.ARRAY_MODULES, "jax.tree.map", "jax.tree_util.tree_map", "jax.device_")
_REF_MAKERS = ("Ref", "new_ref", "empty_ref", "array_ref", "mutable_array")


def made_by(name: str) -> Kind:
    """What a library's function returns, or what a library's annotation says."""
    package, _, leaf = name.rpartition(".")
    if name in _OF_BUILTINS:
        return _OF_BUILTINS[name]
    if name.startswith("jax.") and leaf in _REF_MAKERS:
        return Kind.REF
    if name.startswith("jax.nn.initializers."):
        return Kind.FUNCTION
    if leaf[:1].isupper():
        for prefix, kind in (("flax.nnx", Kind.NNX), ("flax.linen", Kind.VALUE)):
            if package.startswith(prefix):
                return kind
        if package in ("equinox", "equinox.nn", "diffrax"):
            return Kind.EQUINOX
    if maker := MAKERS.get(name) or DECLARED_OBJECTS.get(name):
        return _OF_MAKERS.get(maker.kind, Kind.OBJECT)
    if name in arrays.METADATA_FUNCTIONS or name in arrays.PYTHON_RESULTS:
        return Kind.CONSTANT
    if name in host.HOST_GENERATORS:
        return Kind.UNHASHABLE
    if name in host.CLOCKS or (package == "random" and name in host.HOST_RANDOM):
        return Kind.FLOAT | Kind.VARYING
    if name.startswith("numpy."):
        return Kind.ARRAY | Kind.NUMPY
    if name.startswith(_GIVE_ARRAYS) or name in arrays.ARRAY_FUNCTIONS | classes.ARRAY_TYPES:
        return Kind.ARRAY
    return Kind.FLOAT if package == "math" else Kind.UNKNOWN


def library_bases(program: Program, cls: ast.ClassDef) -> list[str]:
    block = program.block(cls)
    return hierarchy.library_ancestors(program.project, block) if block else []


def is_pytree(program: Program, cls: ast.ClassDef) -> bool:
    rows = [
        *map(classes.BASES.get, library_bases(program, cls)),
        *(classes.RECORDS.get(name or "") for name in decorators_of(program, cls)),
    ]
    block = program.block(cls)
    return (
        any(row and row.flattening not in (None, "leaf") for row in rows)
        or not classes.REGISTRATIONS.keys().isdisjoint(decorators_of(program, cls))
        or bool(block and relevance.may_be_registered(program.project, block))
    )


def dataclass_options(program: Program, cls: ast.ClassDef) -> dict[str | None, object] | None:
    for written in cls.decorator_list:
        if library_name(program, getattr(written, "func", written)) == "dataclasses.dataclass":
            given = written.keywords if isinstance(written, ast.Call) else ()
            return {each.arg: getattr(each.value, "value", None) for each in given}
    return None


@per_program
def of_instance(program: Program, cls: ast.ClassDef) -> Kind:
    """`IN_TUPLE` and `VALUE` leave it to the fields whether it can be hashed or traced."""
    bases = library_bases(program, cls)
    if found := [_OF_BASES[name] for name in bases if name in _OF_BASES]:
        return found[0]
    if any(name.startswith("enum.") for name in bases):
        return Kind.CONSTANT
    if any(name.endswith(".NamedTuple") for name in bases):
        return Kind.IN_TUPLE
    if is_pytree(program, cls):
        return Kind.ARRAY
    has_hash, has_eq = (bool(methods(program, cls, name)) for name in ("__hash__", "__eq__"))
    options = dataclass_options(program, cls)
    if options is not None and options.get("eq", True):
        has_eq, has_hash = (
            True,
            bool(has_hash or options.get("frozen") or options.get("unsafe_hash")),
        )
    if has_eq:
        return Kind.VALUE if has_hash else Kind.UNHASHABLE
    is_plain = all(name in classes.BASES for name in bases)
    return Kind.OBJECT if is_plain else Kind.UNKNOWN
