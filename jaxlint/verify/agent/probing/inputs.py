"""Invent arguments. Each `Guess` is one whole set of choices, and a probe tries them in turn."""

from __future__ import annotations

import collections
import importlib.util
import inspect
import itertools
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import internals, values
from .hints import Hint, Usage, from_name

_PASSES = 12
"""Enough passes of a loop for any rule's evidence."""
_DEEPEST = 3
_FORMS = ("vector", "matrix", "scalar", "integer")
_ODD_FORMS = ("integer", "function", "indices", "scalar")
_MOST_PARAMETERS = 5
_seeds = itertools.count(1000)


class Guess(NamedTuple):
    form: str
    """What the parameters are that nothing else is known of."""
    odd_one: int = -1
    odd_form: str = ""


def guesses() -> Iterator[Guess]:
    yield from map(Guess, _FORMS)
    for form, position in itertools.product(_ODD_FORMS, range(_MOST_PARAMETERS)):
        yield Guess("vector", position, form)


class Arguments(NamedTuple):
    args: list[Any]
    kwargs: dict[str, Any]
    text: str


def first_argument(*args: Any, **kwargs: Any) -> Any:
    return args[0] if args else 1.0


def sum_of_first_argument(*args: Any, **kwargs: Any) -> Any:
    return sum(leaf.sum() for leaf in internals.jax().tree_util.tree_leaves(args[:1]))


class Inventor:
    def __init__(self, guess: Guess) -> None:
        self._guess = guess
        self.choices = 0
        """How many parameters were left to the guess. With none, other guesses are no different."""
        self.invented: list[object] = []

    def arguments(self, function: Any, depth: int = 0) -> Arguments:
        """Values for the parameters of `function` that have no default."""
        usage, args, kwargs, texts = Usage(function), [], {}, []
        for parameter in inspect.signature(function).parameters.values():
            is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if is_variadic or parameter.default is not parameter.empty:
                continue
            value, text = self._value(usage.hint(parameter), parameter.name, depth)
            if parameter.kind == parameter.KEYWORD_ONLY:
                kwargs[parameter.name] = value
            else:
                args.append(value)
            texts.append(f"{parameter.name}={text}")
        return Arguments(args, kwargs, ", ".join(texts))

    def instance(self, cls: Any, depth: int = 0) -> tuple[Any, str]:
        args, kwargs, text = self.arguments(cls, depth + 1)
        return cls(*args, **kwargs), f"{cls.__name__}({text})"

    def _value(self, hint: Hint, name: str, depth: int) -> tuple[Any, str]:
        if hint.kind == "instance" and depth < _DEEPEST and not inspect.isabstract(hint.cls):
            return self.instance(hint.cls, depth)
        if name == "rngs" and "flax.nnx" in sys.modules:
            return sys.modules["flax.nnx"].Rngs(0), "Rngs(0)"
        if hint.kind == "optimizer" and importlib.util.find_spec("optax"):
            return importlib.import_module("optax").sgd(0.1), "optax.sgd(0.1)"
        value: Any
        if hint.kind in ("mapping", "record", "tuple", "items"):
            value, text = self._container(hint, depth)
        else:
            value = self._leaf(hint)
            text = "<function>" if callable(value) else values.label(value)
        self.invented.append(value)
        return value, text

    def _container(self, hint: Hint, depth: int) -> tuple[Any, str]:
        hints = {n: Hint("function") if n in hint.methods else from_name(n) for n in hint.members}
        members = {name: self._value(each, name, depth)[0] for name, each in hints.items()}
        names = ", ".join(members)
        if hint.kind == "mapping":
            return members, f"{{{names}}}"
        if hint.kind == "record":
            return collections.namedtuple("Record", members)(**members), f"Record({names})"
        if hint.kind == "tuple":
            return tuple(members.values()), f"({names})"
        if any(each.kind == "key" for each in hints.values()):
            items = [self._container(hint._replace(kind="tuple"), depth)[0] for _ in range(_PASSES)]
        else:
            items = [tuple(members.values()) or self._leaf(Hint("array"))] * _PASSES
        return items, f"[{_PASSES} items]"

    def _leaf(self, hint: Hint) -> Any:
        jax, numpy = internals.jax(), sys.modules["numpy"]
        fixed = {"count": _PASSES, "size": 4, "number": 0.5, "flag": True, "text": "a"}
        if hint.kind in fixed:
            return fixed[hint.kind]
        if hint.kind == "shape":
            return (4,)
        if hint.kind == "key":
            return jax.random.PRNGKey(next(_seeds))  # Equal keys would pass for a reused one.
        is_odd = self.choices == self._guess.odd_one
        form = self._guess.odd_form if is_odd else self._guess.form
        self.choices += 1
        if hint.kind == "function":
            return first_argument if form in ("vector", "matrix") else sum_of_first_argument
        if form == "function":
            return first_argument
        if form == "integer":
            return 2
        if form == "indices":
            return jax.device_put(numpy.arange(4, dtype="int32"))
        shape = {"vector": (4,), "matrix": (4, 4), "scalar": ()}[form]
        return jax.device_put(numpy.full(shape, 0.5, "float32"))
