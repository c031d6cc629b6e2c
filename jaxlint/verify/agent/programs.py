"""Say what makes a program slow to compile: its size, an unrolled loop, its constants."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from . import captures, files, jaxprs, sources, values
from .events import Constant, Program
from .files import Instruction
from .plan import Place

_FEW_EQUATIONS = 200
_MANY_PASSES = 10
_SMALL_BYTES = 1000
_NAMED_CONSTANTS = 3


def describe(program: Any, hoists_constants: bool, roots: Mapping[str, object]) -> Program:
    """`roots` are the function and its static arguments, through which constants are captured."""
    size = jaxprs.size_of(program)
    loop, unrolled = _unrolled_loop(program) if size > _FEW_EQUATIONS else (None, 0)
    constants = [] if hoists_constants else _constants(program)
    largest = constants[:_NAMED_CONSTANTS]
    arrays = (
        [pair for pair in captures.reachable(roots) if values.is_array(pair[1])] if largest else []
    )
    named = tuple(_constant(array, equation, arrays) for array, equation in largest)
    total = sum(_bytes(array) for array, _ in constants)
    return Program(size, files.short(loop) if loop else "", min(unrolled, size), total, named)


def _unrolled_loop(program: Any) -> tuple[Place | None, int]:
    """Each pass of a Python loop leaves equations with the very same traceback."""
    passes: Counter[tuple[Instruction, ...]] = Counter()
    sizes: Counter[tuple[Instruction, ...]] = Counter()
    for equation, size in jaxprs.sized_equations(program):
        frames = tuple(f for f in jaxprs.frames_of(equation) if files.is_users(f[0].co_filename))
        passes[frames] += 1
        sizes[frames] += size
    loops: Counter[Place] = Counter()
    for frames in (each for each in passes if passes[each] >= _MANY_PASSES):
        around = (loop for f in reversed(frames) for loop in sources.loops_at(files.place_of(f)))
        loops.update(dict.fromkeys(around, sizes[frames]))
    return loops.most_common(1)[0] if loops else (None, 0)


def _constants(program: Any) -> list[tuple[Any, Any]]:
    """The arrays compiled in, the largest first, each with an equation that uses it."""
    found = {
        id(array): (array, equation)
        for each in jaxprs.all_programs(program)
        for array, equation in jaxprs.constants_of(each)
        if _bytes(array) >= _SMALL_BYTES
    }
    return sorted(found.values(), key=lambda pair: -_bytes(pair[0]))


def _bytes(array: Any) -> int:
    if not values.is_array(array) or values.is_mutable(array):
        return 0
    # An axis that NumPy has broadcast is stored once.
    strides = getattr(array, "strides", [1] * len(array.shape))
    lengths = (length for length, stride in zip(array.shape, strides, strict=True) if stride)
    return int(math.prod(lengths) * values.traced_dtype(array).itemsize)


def _name(constant: Any, arrays: list[tuple[str, Any]]) -> str:
    """JAX may have converted the captured array, so failing its identity, its shape has to do."""
    same = [path for path, array in arrays if array is constant]
    alike = [path for path, array in arrays if array.shape == constant.shape]
    return same[0] if same else alike[0] if len(alike) == 1 else ""


def _constant(array: Any, equation: Any, arrays: list[tuple[str, Any]]) -> Constant:
    frames = jaxprs.frames_of(equation) if equation is not None else ()
    place = next((files.place_of(f) for f in frames if files.is_users(f[0].co_filename)), None)
    where = files.short(place) if place else ""
    return Constant(_name(array, arrays), values.array_type(array), _bytes(array), place, where)
