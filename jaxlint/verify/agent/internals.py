"""JAX's private state, for the few questions that its public API cannot answer.

This module, `dispatch` and `jaxprs` hold every use of JAX's private parts. Each use has a neutral
fallback, and compiles are counted and timed without any of them.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

MACHINERY = (
    "/jax/_src/",
    "/jax/experimental/",
    "/jaxlib/",
    "/equinox/_jit.py",
    "/equinox/_ad.py",
    "/equinox/_vmap_pmap.py",
    "/equinox/_module",
    "/flax/nnx/transforms/",
    "/flax/nnx/graph.py",
    "/flax/nnx/graphlib.py",
)
"""Files that transform or dispatch a call on behalf of whoever made it."""

_KEYED_OPTIONS = (
    "jax_enable_x64",
    "jax_default_matmul_precision",
    "jax_default_device",
    "jax_numpy_rank_promotion",
    "jax_numpy_dtype_promotion",
    "jax_threefry_partitionable",
    "jax_random_seed_offset",
    "jax_debug_key_reuse",
)
"""For a JAX that does not name the settings in its cache keys."""
_EVICTORS = ("jit_evict_fn", "_cpp_pjit_evict_fn")
_EAGER_TRACERS = {"BatchTracer": "val", "JVPTracer": "primal", "LinearizeTracer": "primal"}


def jax() -> Any:
    """The user's JAX, which has to be imported already."""
    return sys.modules["jax"]


def _private(module: str, name: str) -> Any:
    return getattr(sys.modules.get(f"jax._src.{module}"), name, None)


def is_tracer(value: object) -> bool:
    return "jax" in sys.modules and isinstance(value, jax().core.Tracer)


def beneath_tracers(value: Any) -> Any:
    """The array that `vmap` or `grad` outside jit has wrapped. Any other value as it is."""
    while is_tracer(value) and (attribute := _EAGER_TRACERS.get(type(value).__name__)):
        value = getattr(value, attribute)
    return value


def is_jit_off() -> bool:
    return "jax" in sys.modules and bool(jax().config.jax_disable_jit)


def is_tracing() -> bool:
    """Whether any transformation is under way, be it only `grad` of concrete values."""
    is_clean = _private("core", "trace_state_clean")
    return is_clean is not None and not is_clean()


def is_staging() -> bool:
    """Whether operations are being recorded into a program, as under jit and `scan`."""
    frame: FrameType | None = sys._getframe(1) if is_tracing() else None
    while frame is not None and not starts_staging(frame.f_code):
        frame = frame.f_back
    return frame is not None


def starts_staging(code: Any) -> bool:
    name: str = code.co_name
    is_tracing = name.startswith("trace_to_") and "nounits" not in name
    return is_tracing and code.co_filename.endswith("partial_eval.py")


def keyed_options() -> dict[str, object]:
    """The settings that are part of every cache key, apart from the mesh."""
    try:
        names, context = (
            _private("config", "trace_context_names"),
            _private("config", "trace_context"),
        )
        options = dict(zip(names(), context(), strict=True))
    except (TypeError, ValueError, NotImplementedError):
        return {name: getattr(jax().config, name, None) for name in _KEYED_OPTIONS}
    return {
        name: options[name] for name in options if "mesh_c" not in name and "axis_e" not in name
    }


def current_meshes() -> dict[str, Any]:
    """The meshes in force, by what has set them. None where there is none."""
    getters = (_private("mesh", name) for name in ("get_concrete_mesh", "get_abstract_mesh"))
    environment = getattr(_private("mesh", "thread_resources"), "env", None)
    candidates = {
        "with mesh": [getattr(environment, "physical_mesh", None)],
        "jax.set_mesh": [get() for get in getters if get],
    }
    return {
        name: next((mesh for mesh in meshes if not getattr(mesh, "empty", True)), None)
        for name, meshes in candidates.items()
    }


def is_committed(array: Any) -> bool:
    return not is_tracer(array) and bool(getattr(array, "_committed", False))


def creation_frames(array: Any) -> list[tuple[Any, int]]:
    """The instructions that were running when an array was made, innermost first."""
    try:
        return list(zip(*getattr(array, "_base_array", array).traceback.raw_frames(), strict=True))
    except Exception:  # NumPy's, traced, deleted, or made with tracebacks off.
        return []


def module_of(value: object) -> str:
    """The module of a value's type. Some of jaxlib's have none."""
    return getattr(type(value), "__module__", "")


def is_jitted(value: object) -> bool:
    """Whether `value` is a wrapper whose cache belongs to the function inside it."""
    return type(value).__name__ in ("PjitFunction", "PmapFunction")


def holds_leaves_static(callee: object) -> bool:
    """Whether every leaf that is not an array is static, as under `equinox.filter_jit`."""
    return module_of(callee).startswith("equinox.")


def after_clearing_one_cache(then: Callable[[object], None]) -> None:
    """Call `then` with the function inside a jit, whenever that jit's `clear_cache` has run."""
    for name in _EVICTORS:
        if (evict := _private("pjit", name)) is not None:

            @functools.wraps(evict)
            def clear_cache(jitted: Any, evict: Any = evict) -> None:
                evict(jitted)
                then(getattr(jitted, "__wrapped__", None))

            # JAX puts this on the class of jitted functions each time that it makes one.
            setattr(sys.modules["jax._src.pjit"], name, clear_cache)
            type(jax().jit(bool)).clear_cache = clear_cache


def swap_call_hook(hook: Callable[..., None] | None) -> Callable[..., None] | None:
    """Have `hook(jitted, args, kwargs, result)` run after each call that finds its compiled code.

    Returns the hook that was there. This is the slot through which `jax_debug_nans` works.
    """
    previous: Callable[..., None] | None = None
    if (setting := _private("api", "_post_hook_state")) is not None:
        previous = setting.get_global()
        setting.set_global(hook)
    elif get_state := getattr(_private("api", "jax_jit"), "global_state", None):
        previous, get_state().post_hook = get_state().post_hook, hook
    return previous


def unmask_call_hook() -> None:
    """JAX's own `with debug_nans(False)` leaves "no hook" in its thread, which hides ours."""
    setting = _private("api", "_post_hook_state")
    if setting is not None and setting.get_local() is None:
        setting.set_local(_private("config", "config_ext").unset)


def after_slow_calls(then: Callable[[FrameType], None]) -> None:
    """Call `then` with the dispatcher's frame after each call of a jit that goes through Python.

    Those miss the hook above: first calls, calls under `grad`, and functions with callbacks.
    """
    if (original := _private("pjit", "_get_fastpath_data")) is not None:

        def get_fastpath_data(*args: object, **kwargs: object) -> object:
            then(sys._getframe(1))
            return original(*args, **kwargs)

        sys.modules["jax._src.pjit"]._get_fastpath_data = get_fastpath_data  # type: ignore[attr-defined]
