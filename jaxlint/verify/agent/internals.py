"""Every use of JAX's private parts, for the few questions that its public API cannot answer.

Each has a neutral fallback. Compiles are counted without any of them.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from types import FrameType
from typing import Any, NamedTuple

_DISPATCHERS = {
    ("jax/_src/pjit.py", "cache_miss"),
    ("jax/_src/api.py", "cache_miss"),
    ("jax/_src/pmap.py", "wrapped"),
    ("equinox/_jit.py", "__call__"),
    ("flax/nnx/transforms/compilation.py", "__call__"),
    ("flax/nnx/transforms/compilation.py", "jit_wrapper"),
}
"""The frames that receive the arguments of a jitted function just as its caller wrote them."""

MACHINERY = (
    "/jax/_src/",
    "/jax/experimental/",
    "/jaxlib/",
    "/equinox/_jit.py",
    "/equinox/_ad.py",
    "/equinox/_vmap_pmap.py",
    "/equinox/_module",
    "/flax/nnx/transforms/",
)
"""Files that transform or dispatch a call on behalf of whoever made it."""

PASS_THROUGH = ("traceback_util.py", "profiler.py", "ufunc_api.py")

_KEYED_OPTIONS = (
    "jax_enable_x64",
    "jax_default_matmul_precision",
    "jax_default_device",
    "jax_numpy_rank_promotion",
    "jax_numpy_dtype_promotion",
)


def jax() -> Any:
    """The user's JAX, which has to be imported already."""
    return sys.modules["jax"]


def is_tracer(value: object) -> bool:
    return "jax" in sys.modules and isinstance(value, jax().core.Tracer)


def is_jit_off() -> bool:
    return "jax" in sys.modules and bool(jax().config.jax_disable_jit)


def is_tracing() -> bool:
    is_clean = getattr(sys.modules.get("jax._src.core"), "trace_state_clean", None)
    return is_clean is not None and not is_clean()


def keyed_options() -> dict[str, object]:
    """The settings that are part of every cache key."""
    return {name: getattr(jax().config, name, None) for name in _KEYED_OPTIONS}


def is_committed(array: Any) -> bool:
    return not is_tracer(array) and bool(getattr(array, "_committed", False))


def module_of(value: object) -> str:
    """The module of a value's type. Some of jaxlib's have none."""
    return getattr(type(value), "__module__", "")


def is_jitted(value: object) -> bool:
    """Whether `value` is a wrapper whose cache belongs to the function inside it."""
    return type(value).__name__ in ("PjitFunction", "PmapFunction")


def holds_leaves_static(callee: object) -> bool:
    """Whether every leaf that is not an array is static, as under `equinox.filter_jit`."""
    return module_of(callee).startswith("equinox.")


class Dispatch(NamedTuple):
    function: object
    args: tuple[object, ...]
    kwargs: dict[str, object]
    static: frozenset[int | str]
    leaves_are_static: bool


def is_dispatcher(frame: FrameType) -> bool:
    code = frame.f_code
    path = code.co_filename.replace(os.sep, "/")
    return any(code.co_name == name and path.endswith(file) for file, name in _DISPATCHERS)


def is_nameless(frame: FrameType) -> bool:
    """Whether a frame serves any operator or method, and so says nothing by its name."""
    code = frame.f_code
    return code.co_name[0] == "<" or code.co_filename.endswith(("array_methods.py", "/core.py"))


def read_dispatch(frames: list[FrameType]) -> Dispatch:
    """Read the call that the dispatcher `frames[0]` is serving. The others lie within it."""
    names = frames[0].f_locals
    info, wrapper = names.get("jit_info"), names.get("self")
    pmap = {**_closure(names.get("infer_params")), **names}
    function = getattr(wrapper, "__wrapped__", None) or getattr(info, "fun", None)
    function = function or pmap.get("fun") or getattr(pmap.get("wrapped_fun"), "f", None)
    if wrapper is not None:
        info = next(filter(None, (frame.f_locals.get("jit_info") for frame in frames)), None)
    leaves_are_static = holds_leaves_static(wrapper)
    static = set(pmap.get("static_broadcasted_tuple", ()))
    if info is not None and not leaves_are_static:
        static |= {*info.static_argnums, *info.static_argnames}
    args, kwargs = tuple(names["args"]), dict(names["kwargs"])
    static = {each + len(args) if isinstance(each, int) and each < 0 else each for each in static}
    return Dispatch(function, args, kwargs, frozenset(static), leaves_are_static)


def _closure(function: Callable[..., object] | None) -> Mapping[str, Any]:
    cells = getattr(function, "__closure__", None)
    if function is None or not cells:
        return {}
    names = function.__code__.co_freevars
    return {name: cell.cell_contents for name, cell in zip(names, cells, strict=True)}


def program_size(frames: Iterable[FrameType]) -> int | None:
    """The number of equations in the program that `frames` are compiling."""
    programs = (frame.f_locals.get("jaxpr") for frame in frames)
    return max((_equations(each) for each in programs if hasattr(each, "eqns")), default=None)


def _equations(program: Any) -> int:
    total = 0
    for equation in program.eqns:
        options = equation.params.values()
        inner = (each for item in options for each in (item if type(item) is tuple else (item,)))
        total += sum(_equations(each) for each in inner if hasattr(each, "eqns")) or 1
    return total
