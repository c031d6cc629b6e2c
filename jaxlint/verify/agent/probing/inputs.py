"""Invent arguments, as a `Guess` directs."""

from __future__ import annotations

import collections
import importlib.util
import inspect
import itertools
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from .. import files, internals, values
from .annotations import SIZE, Hint
from .entries import TREE
from .examples import Examples
from .guessing import Form, Guess
from .hints import Usage, from_name

_PASSES = 12
"""Enough passes of a loop for any rule's evidence."""
_DEEPEST = 3
_SHAPES: dict[Form, tuple[int, ...]] = {"vector": (SIZE,), "matrix": (SIZE, SIZE), "scalar": ()}
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_seeds = itertools.count(1000)


class Arguments(NamedTuple):
    args: list[Any]
    kwargs: dict[str, Any]
    text: str


def first_argument(*args: Any, **kwargs: Any) -> Any:
    return args[0] if args else 1.0


def sum_of_first_argument(*args: Any, **kwargs: Any) -> Any:
    return sum(leaf.sum() for leaf in internals.jax().tree_util.tree_leaves(args[:1]))


class Inventor:
    def __init__(self, guess: Guess, examples: Examples, settings: Mapping[str, object]) -> None:
        """`settings` are the values that parameters need for the finding's branch to be taken."""
        self._guess, self._examples, self._settings = guess, examples, settings
        self._lessons = dict(guess.lessons)
        self.choices = 0
        """How many parameters were left to the guess. With none, other guesses are no different."""
        self.invented: list[object] = []
        self.names: list[str] = []
        """The parameters and members that were invented, and so may be to blame for an error."""
        self.omitted: list[str] = []
        """The parameters that were left at None."""
        self.examples = 0
        """The most that any function had to choose from."""
        self.sources: list[str] = []
        """Where the examples that were used stand."""

    def arguments(self, function: Any, depth: int = 0) -> Arguments:
        """Values for the parameters of `function` that have no default, or need another value."""
        usage, args, kwargs, texts = Usage(function), list[Any](), dict[str, Any](), list[str]()
        given, source = self._from_example(function)
        is_by_name = False
        parameters = inspect.signature(function).parameters
        extras = {name: value for name, value in given.items() if name not in parameters}
        for name, parameter in parameters.items():
            if parameter.kind in _VARIADIC:
                is_star = parameter.kind == parameter.VAR_POSITIONAL
                taken = {n: value for n, value in extras.items() if n.startswith("*") == is_star}
                if is_star and not (kwargs or is_by_name):
                    args += taken.values()
                    texts += map(values.label, taken.values())
                elif not is_star:
                    kwargs |= taken
                    texts += (f"{n}={values.label(value)}" for n, value in taken.items())
                continue
            hint, is_required = usage.hint(parameter), parameter.default is parameter.empty
            if self._settings.get(name) is TREE and is_required and self._guess.example < 0:
                value, text = self._value(Hint("mapping", ("first", "second")), name, depth)
            elif name in self._settings and _is_setting(parameter, self._settings[name]):
                value, text = self._value(Hint("constant", detail=self._settings[name]), "", depth)
            elif name in given and hint.kind != "key" and name not in self._lessons:
                value, text = self._value(Hint("constant", detail=given[name]), name, depth)
            elif is_required or name in given or name in self._lessons:
                value, text = self._value(hint, name, depth)
            else:
                is_by_name = True
                self.omitted += [name] * (parameter.default is None)
                continue
            if is_by_name or not is_required or parameter.kind == parameter.KEYWORD_ONLY:
                kwargs[name] = value
            else:
                args.append(value)
            texts.append(f"{name}={text}")
        if given:
            self.sources.append(source)
        return Arguments(args, kwargs, ", ".join(texts))

    def _from_example(self, function: Any) -> tuple[dict[str, Any], str]:
        examples = self._examples.of(function)
        self.examples = max(self.examples, len(examples))
        if self._guess.example < 0 or not examples:
            return {}, ""
        example = examples[min(self._guess.example, len(examples) - 1)]
        return example.arguments(function), example.source

    def instance(self, cls: Any, depth: int = 0) -> tuple[Any, str]:
        if inspect.isabstract(cls) or self._lessons.get("self") == "subclass":
            cls = _simplest_subclass(cls) or cls
        args, kwargs, text = self.arguments(cls, depth + 1)
        return cls(*args, **kwargs), f"{cls.__name__}({text})"

    def _value(self, hint: Hint, name: str, depth: int) -> tuple[Any, str]:
        lesson = None if self._lessons.get(name) == "given" else self._lessons.get(name)
        if name:
            self.names.append(name)
        if hint.kind == "instance" and depth < _DEEPEST and lesson in (None, "subclass"):
            cls = _simplest_subclass(hint.detail) if lesson else None
            return self.instance(cls or hint.detail, depth)
        if name == "rngs" and "flax.nnx" in sys.modules:
            return sys.modules["flax.nnx"].Rngs(0), "Rngs(0)"
        if hint.kind == "optimizer" and importlib.util.find_spec("optax"):
            return importlib.import_module("optax").sgd(0.1), "optax.sgd(0.1)"
        value: Any
        if lesson is None and hint.kind in ("mapping", "record", "tuple", "items"):
            value, text = self._container(hint, depth)
        else:
            value = self._leaf(hint) if lesson is None else _of_form(lesson)
            is_ours = value is first_argument or value is sum_of_first_argument
            text = "<function>" if is_ours else values.label(value)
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
        fixed = {"count": _PASSES, "size": SIZE, "number": 0.5, "flag": True, "text": "a"}
        if hint.kind in fixed:
            return fixed[hint.kind]
        if hint.kind == "shape":
            return (SIZE,)
        if hint.kind == "constant":
            return hint.detail
        if hint.kind == "shaped":
            return _array(*hint.detail)
        if hint.kind in ("key", "reducer"):
            return _of_form(hint.kind)
        is_odd = self.choices == self._guess.odd_one
        form = self._guess.odd_form if is_odd else self._guess.form
        self.choices += 1
        if hint.kind == "function":
            form = "function" if form in ("vector", "matrix") else "reducer"
        return _of_form(form)


def _of_form(form: Form) -> Any:
    jax = internals.jax()
    fixed = {"function": first_argument, "reducer": sum_of_first_argument, "integer": 2}
    if form in fixed:
        return fixed[str(form)]
    if form == "key":
        return jax.random.PRNGKey(next(_seeds))  # Equal keys would pass for a reused one.
    if form == "indices":
        return jax.device_put(sys.modules["numpy"].arange(SIZE, dtype="int32"))
    shape = form if isinstance(form, tuple) else _SHAPES.get(form)
    return None if shape is None else _array(shape, "float32")


def _array(shape: tuple[int, ...], dtype: str) -> Any:
    return internals.jax().device_put(sys.modules["numpy"].full(shape, 0.5).astype(dtype))


def _is_setting(parameter: inspect.Parameter, value: object) -> bool:
    """A test of truth says what to pass only if the parameter is a flag."""
    is_flag = isinstance(parameter.default, bool) or parameter.annotation in (bool, "bool")
    is_default = type(parameter.default) is type(value) and parameter.default == value
    return value is not TREE and not is_default and (is_flag or not isinstance(value, bool))


def _simplest_subclass(cls: type) -> type | None:
    """One of the project's own that needs the fewest arguments."""
    family: list[type] = [cls]
    for each in family:
        children: list[type] = type.__subclasses__(each)
        family += [child for child in children if child not in family]

    def needs(child: type) -> int:
        parameters = inspect.signature(child).parameters.values()
        return sum(each.default is each.empty and each.kind not in _VARIADIC for each in parameters)

    def is_usable(child: type) -> bool:
        module = sys.modules.get(child.__module__)
        is_current = getattr(module, child.__name__, None) is child
        is_users = files.is_users(getattr(module, "__file__", None) or "<unknown>")
        return is_current and is_users and not inspect.isabstract(child)

    return min(filter(is_usable, family[1:]), key=needs, default=None)
