"""Tell from the stack what kind of call needs a program, and read its arguments."""

from __future__ import annotations

import inspect
import re
from collections.abc import Hashable, Mapping, Sequence
from types import CodeType, FrameType, FunctionType
from typing import NamedTuple

from . import captures, dispatch, files, keys, values
from .keys import Key, Part
from .stack import Stack

FUNCTION = ("", "function")
"""The part of a key that holds the identity of the function that is compiled."""


class Call(NamedTuple):
    name: str
    key: Key
    is_operation: bool = False
    is_jit: bool = False
    """Whether the caller made the jit, as opposed to calling a function of JAX's that compiles."""
    code: CodeType | None = None
    """The code of the jitted function, unless that is all JAX's own."""
    parameters: Sequence[str] = ()
    """The names that `key` has for the positional arguments."""
    is_complete: bool = True
    """Whether `parameters` are those that were passed, and not all that could be."""
    wrapping: Hashable = None
    """What sets apart two programs of one function, such as its gradient and itself."""
    jit_name: str = ""
    jit_function: Hashable = None
    """The identity of what `jax.jit` itself was given, which a wrapper of jit has made."""


def read_call(stack: Stack, jax_name: str, jitted_names: set[str]) -> Call:
    """`jitted_names` are JAX's names for the callers' jits so far."""
    frames = stack.machinery
    depth = dispatch.innermost_jit(frames)
    outermost = next((n for n, frame in enumerate(frames) if dispatch.is_wrapper(frame)), depth)
    if stack.is_in_eager_shard_map:
        return _jax_call(frames[0], is_operation=False)._replace(name="shard_map")
    if depth is None and outermost is not None:
        return _jitted_call(dispatch.read(frames[outermost:]))
    if depth is None:
        return _call_of_earlier_trace(frames, jax_name, jitted_names)
    inner = dispatch.read(frames[depth:])
    call = _classify(frames, depth, min(depth, depth if outermost is None else outermost), inner)
    jit_name = str(getattr(inner.function, "__name__", ""))
    return call._replace(jit_name=jit_name, jit_function=values.identity(inner.function))


def _classify(
    frames: list[FrameType], depth: int, outermost: int, inner: dispatch.Dispatch
) -> Call:
    """`depth` is the position of the innermost jit, and `outermost` that of any wrapper of it."""
    primitive = dispatch.primitive(frames)
    if dispatch.runs_a_function(primitive):
        call = _jax_call(frames[0], is_operation=False)
        if (exported := dispatch.exported(frames)) is None:
            return call
        call.key[FUNCTION] = Part("new-function", "`Exported`", values.identity(exported))
        call.key.pop(("self", ""), None)
        return call._replace(name=exported.fun_name)
    serves_another = any(map(dispatch.is_jit, frames[:depth]))
    if not (primitive or serves_another or is_jaxs_own(inner.function)):
        outer = dispatch.read(frames[outermost:]) if outermost < depth else inner
        if outermost == 0 or captures.users_function(outer.function):
            return _jitted_call(outer)
    if dispatch.is_indexing(frames[0]):
        call = _jax_call(frames[0], is_operation=True)._replace(name="indexing")
    elif depth == 0 or serves_another or outermost < depth or dispatch.is_nameless(frames[0]):
        call = _jitted_call(inner)
        key = {where: part for where, part in call.key.items() if where != FUNCTION}
        call = call._replace(key=key, is_jit=False, code=None)
    else:
        call = _jax_call(frames[0], is_operation=True)
    # Such as `jnp.piecewise`, whose jit has the caller's functions for static arguments.
    takes_functions = not primitive and any(map(_holds_function, inner.args))
    return call._replace(is_operation=not takes_functions)


def is_jaxs_own(function: object) -> bool:
    """Whether JAX has jitted `function` itself, and offers the result under the same name."""
    raw = values.origin(function)
    if not (isinstance(raw, FunctionType) and files.is_machinery(raw.__code__.co_filename)):
        return False
    offered = raw.__globals__.get(raw.__name__)
    while offered is not None:
        if (offered := values.wrapped(offered)) is function:
            return True
    return False


def _holds_function(value: object) -> bool:
    items = value if isinstance(value, (tuple, list, frozenset)) else (value,)
    inner = (each for item in items for each in (item if type(item) is tuple else (item,)))
    return any(callable(each) and captures.users_function(each) for each in inner)


def _jitted_call(found: dispatch.Dispatch) -> Call:
    function, args, kwargs = found.function, found.args, found.kwargs
    names = values.positional_names(function, len(args))
    arguments = dict(zip(names, args, strict=True)) | kwargs
    static = {name for slot, name in enumerate(names) if slot in found.static}
    static |= {name for name in kwargs if name in found.static}
    key = keys.of_arguments(arguments, static, found.leaves_are_static)
    for name, option in found.options.items():
        key[name, "jit option"] = Part("jit-option", values.label(option), values.equality(option))
    token, label = values.identity(function), values.label(function)
    if found.leaves_are_static and not isinstance(function, FunctionType):
        token = keys.digest(keys.of_tree(function, leaves_are_static=True))
    code, name = values.code_of(function), values.name_of(function)
    declared = inspect.getargs(code).args if code else []
    if code is None or files.is_machinery(code.co_filename):
        inside, declared = captures.users_function(function), []
        exported = getattr(function, "__self__", None)
        code, name = inside and inside.__code__, getattr(exported, "fun_name", name.strip("_"))
        if inside is not None:
            name, label = values.name_of(inside), f"wrapper of {values.label_of_function(inside)}"
    key[FUNCTION] = Part("new-function", label, token)
    for each in {*declared, *arguments}:
        style = "by position" if each in names else "by keyword" if each in kwargs else "omitted"
        key[each, "style"] = Part("call-style", style, style)
    outermost = function.__code__.co_name if isinstance(function, FunctionType) else None
    wrapping = outermost, found.leaves_are_static, found.is_wrapped
    return Call(name, key, is_jit=True, code=code, parameters=names, wrapping=wrapping)


def arguments_of(frame: FrameType) -> tuple[dict[str, object], list[str], bool]:
    """A frame's arguments, the names of the positional ones, and whether all of those were passed.

    The function may have rebound some by now."""
    code, variables = frame.f_code, frame.f_locals
    signature = inspect.getargs(code)
    arguments = {name: variables[name] for name in signature.args if name in variables}
    positional = list(signature.args[: code.co_argcount])
    rest, keywords = (variables.get(name or "") for name in (signature.varargs, signature.varkw))
    if isinstance(rest, (tuple, list)):
        more = {f"{signature.varargs}[{index}]": each for index, each in enumerate(rest)}
        arguments, positional = arguments | more, [*positional, *more]
    if isinstance(keywords, Mapping):
        arguments |= keywords
    return arguments, positional, bool(rest)


def _jax_call(frame: FrameType, is_operation: bool) -> Call:
    """A call of one of JAX's own functions, or of a wrapper that one of them has made."""
    arguments, positional, is_complete = arguments_of(frame)
    static = {name for name, value in arguments.items() if _is_setting(value)}
    key = keys.of_arguments(arguments, static, leaves_are_static=False)
    variables = frame.f_locals
    captured = (variables.get(name) for name in frame.f_code.co_freevars)
    functions = (captures.users_function(each) for each in captured if callable(each))
    if not is_operation and (function := next(filter(None, functions), None)):
        key[FUNCTION] = Part("new-function", values.label(function), values.identity(function))
    name = re.sub(r"^simple_|_(f|wrapper)$", "", frame.f_code.co_name).strip("_")
    return Call(name, key, is_operation, parameters=positional, is_complete=is_complete)


def _is_setting(value: object) -> bool:
    """A shape, an axis or a length, as opposed to a number to compute with."""
    return all(type(each) is int for each in (value if type(value) is tuple else (value,)))


def _call_of_earlier_trace(frames: list[FrameType], jax_name: str, jitted_names: set[str]) -> Call:
    """A program whose function is not on the stack: a backward pass, or one made ahead of time."""
    if (stage := dispatch.stage(frames)) is not None:
        return Call(plain_name(getattr(stage, "fun_name", jax_name)), {}, is_jit=True)
    name = dispatch.running_name(frames)
    if name in jitted_names:
        return Call(plain_name(name), {}, is_jit=True)
    return _jax_call(frames[0], is_operation=True)


def plain_name(jax_name: str) -> str:
    """`jit(<lambda>)` as `lambda`."""
    return re.sub(r"^p?(jit|map)[(_]|[<>)]", "", jax_name)


def captured_roots(stack: Stack) -> dict[str, object]:
    """The jitted function and its static arguments: all that it can capture an array through."""
    frames = stack.machinery
    starts = (n for n, f in enumerate(frames) if dispatch.is_wrapper(f) or dispatch.is_jit(f))
    if (depth := next(starts, None)) is None:
        return {}
    found = dispatch.read(frames[depth:])
    names = values.positional_names(found.function, len(found.args))
    arguments = dict(zip(names, found.args, strict=True)) | found.kwargs
    static = {name: value for name, value in arguments.items() if not values.is_array(value)}
    return {"": found.function, **static}
