"""Read JAX's own stack frames, which alone show the call that a compile serves.

Lists of frames here are outermost first.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import Any, NamedTuple

from . import internals

Frames = Sequence[FrameType]

_JITS = {
    "jax/_src/pjit.py": ("cache_miss", "jit_lower", "jit_trace", "lower", "trace", "eval_shape")
}
"""The frames that receive the arguments of `jax.jit`'s function just as its caller wrote them."""
_WRAPPERS = {
    "jax/_src/api.py": ("cache_miss", "lower"),
    "jax/_src/pmap.py": ("wrapped", "lower"),
    "equinox/_jit.py": ("__call__", "lower"),
    "flax/nnx/transforms/compilation.py": ("__call__", "jit_wrapper", "lower", "trace"),
}
"""The same for `pmap`, and for the libraries' wrappers of jit."""
_PASS_THROUGH = ("traceback_util.py", "profiler.py", "graph.py", "graphlib.py")
_RUNS_A_FUNCTION = {
    *("scan", "while", "cond", "custom_linear_solve", "pallas_call", "call_exported"),
    *("pure_callback", "io_callback", "debug_callback"),
}
"""The primitives that are a program of the caller's, and no mere array operation."""
_JIT_OPTIONS = {
    "in_shardings": "in_shardings_leaves",
    "out_shardings": "out_shardings_leaves",
    "compiler_options": "compiler_options_kvs",
    **{name: name for name in ("static_argnums", "static_argnames", "donate_argnums")},
    **{name: name for name in ("device", "backend", "keep_unused", "inline")},
}
_NEAR = 16


class Dispatch(NamedTuple):
    function: object
    args: tuple[object, ...]
    kwargs: dict[str, object]
    static: frozenset[int | str]
    leaves_are_static: bool
    options: dict[str, object]
    is_wrapped: bool
    """Whether this is `pmap` or a library's wrapper, and not `jax.jit` itself."""


def _is(frame: FrameType, file: str, *names: str) -> bool:
    code = frame.f_code
    return code.co_name in names and code.co_filename.replace(os.sep, "/").endswith(file)


def _local(frames: Frames, file: str, function: str, name: str) -> Any:
    """A variable of the innermost frame of `function`, or None."""
    found = (frame for frame in reversed(frames) if _is(frame, file, function))
    frame = next(found, None)
    return frame and frame.f_locals.get(name)


def is_pass_through(frame: FrameType) -> bool:
    return frame.f_code.co_filename.endswith(_PASS_THROUGH)


def is_jit(frame: FrameType) -> bool:
    return any(_is(frame, file, *names) for file, names in _JITS.items())


def is_wrapper(frame: FrameType) -> bool:
    return any(_is(frame, file, *names) for file, names in _WRAPPERS.items())


def is_nameless(frame: FrameType) -> bool:
    """Whether a frame serves any operator or method, and so says nothing by its name."""
    code = frame.f_code
    return code.co_name[0] == "<" or code.co_filename.endswith(
        ("array_methods.py", "_src/core.py", "ufunc_api.py")
    )


def is_indexing(frame: FrameType) -> bool:
    return _is(frame, "jax/_src/array.py", "__getitem__")


def is_eager_shard_map(frame: FrameType) -> bool:
    return _is(frame, "shard_map.py", "_shard_map_impl")


def is_explicit_trace(frame: FrameType | None) -> bool:
    """Whether a trace event comes from `jitted.trace(...)`, whose lowering may come later."""
    names: list[str] = []
    while frame is not None and len(names) < _NEAR:
        names.append(frame.f_code.co_name)
        frame = frame.f_back
    return ("jit_trace" in names or "trace" in names) and "eval_shape" not in "".join(names)


def innermost_jit(frames: Frames) -> int | None:
    """The position of the jit that is being served. Its `lower` calls its own `trace`."""
    depth = next((n for n in reversed(range(len(frames))) if is_jit(frames[n])), None)
    while depth and is_jit(frames[depth - 1]):
        depth -= 1
    return depth


def anchor(frames: Frames) -> FrameType | None:
    """A frame that lasts from the tracing of one program to its compile, and serves no other."""
    if (depth := innermost_jit(frames)) is not None:
        return frames[depth]
    found = (f for f in reversed(frames) if _is(f, "pjit.py", "_pjit_call_impl_python"))
    return next(found, None) or next(filter(is_wrapper, frames), None)


def primitive(frames: Frames) -> str:
    """The name of the primitive that is run by itself, outside jit, if that is what compiles."""
    depth = innermost_jit(frames)
    if depth and _is(frames[depth - 1], "dispatch.py", "apply_primitive"):
        return str(frames[depth - 1].f_locals["prim"].name)
    return ""


def runs_a_function(primitive: str) -> bool:
    return primitive in _RUNS_A_FUNCTION


def exported(frames: Frames) -> Any:
    """The `jax.export.Exported` that is being called, or None."""
    return (_local(frames, "dispatch.py", "apply_primitive", "params") or {}).get("exported")


def read(frames: Frames) -> Dispatch:
    """Read the call that the jit or wrapper `frames[0]` is serving."""
    names = frames[0].f_locals
    wrapper = names.get("self")
    pmap = {**_closure(names.get("infer_params")), **names}
    depth = innermost_jit(frames)
    inner = {} if depth is None else frames[depth].f_locals
    info = inner.get("jit_info") or getattr(inner.get("jit_func"), "_jit_info", None)
    if wrapper is not None:
        function = wrapper.__wrapped__
    elif depth == 0:
        function = getattr(info, "fun", None) or getattr(names.get("jit_func"), "_fun", None)
        function = names.get("fun") if function is None else function
    else:
        function = pmap.get("fun") or getattr(pmap.get("wrapped_fun"), "f", None)
        info = None
    leaves_are_static = internals.holds_leaves_static(wrapper)
    static = set(pmap.get("static_broadcasted_tuple", ()))
    if info is not None and not leaves_are_static:
        static |= {*info.static_argnums, *info.static_argnames}
    args, kwargs = tuple(names["args"]), dict(names["kwargs"])
    static = {each + len(args) if isinstance(each, int) and each < 0 else each for each in static}
    options = {option: getattr(info, field, None) for option, field in _JIT_OPTIONS.items()}
    return Dispatch(
        function, args, kwargs, frozenset(static), leaves_are_static, options, depth != 0
    )


def _closure(function: Callable[..., object] | None) -> Mapping[str, Any]:
    cells = getattr(function, "__closure__", None)
    if function is None or not cells:
        return {}
    names = function.__code__.co_freevars
    return {name: cell.cell_contents for name, cell in zip(names, cells, strict=True)}


def running_name(frames: Frames) -> str:
    """JAX's name for the program that is about to run."""
    return str(_local(frames, "pjit.py", "_pjit_call_impl_python", "name") or "")


def running_program(frames: Frames) -> tuple[Any, Sequence[Any]]:
    """The program that is about to run, or None, and its flat arguments."""
    program = _local(frames, "pjit.py", "_pjit_call_impl_python", "jaxpr")
    return program, _local(frames, "pjit.py", "_pjit_call_impl_python", "args") or ()


def name_of_executable(caller: FrameType) -> str:
    """JAX's name for the ahead-of-time program that the frame `caller` has just run."""
    return str(caller.f_locals["self"]._executable.unsafe_call.name)


def stage(frames: Frames) -> Any:
    """The `Traced` that is being lowered ahead of time, or the `Lowered` that is being compiled."""
    found = (frame for frame in frames if _is(frame, "jax/_src/stages.py", "lower", "compile"))
    frame = next(found, None)
    return frame and frame.f_locals.get("self")


def traced_program(frames: Frames) -> Any:
    """During a trace event, the program that has been traced."""
    return _timed(frames).get("jaxpr")


def lowered_program(frames: Frames) -> tuple[Any, bool]:
    """During a lowering event, the program, and whether its large constants are arguments."""
    names = _timed(frames)
    return names.get("closed_jaxpr"), bool(names.get("num_const_args"))


def module(frames: Frames) -> Any:
    """During a lowering or compile event, the StableHLO module that it concerns."""
    names = _timed(frames)
    if "lowering_result" in names:
        return names["lowering_result"].module
    return names.get("computation", names.get("hlo"))


def _timed(frames: Frames) -> Mapping[str, Any]:
    """The variables of the function whose work an event has timed."""
    timers = (
        n for n, f in enumerate(frames) if _is(f, "dispatch.py", "log_elapsed_time", "__exit__")
    )
    depth = max(timers, default=0)
    return frames[depth - 1].f_locals if depth else {}
