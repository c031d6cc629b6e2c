"""Read a jaxpr: its equations, where they were written, and its constants."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import internals
from .files import Instruction


def opened(program: Any) -> Any:
    """The `Jaxpr` inside a `ClosedJaxpr`."""
    return getattr(program, "jaxpr", program)


def address(program: Any) -> int:
    """What a program shares with the copies that JAX makes of it before lowering: a variable."""
    body = opened(program)
    return id(next(iter((*body.invars, *body.outvars)), body))


def inner_programs(equation: Any) -> list[Any]:
    options = equation.params.values()
    items = (each for item in options for each in (item if type(item) is tuple else (item,)))
    return [each for each in items if hasattr(each, "eqns")]


def all_programs(program: Any) -> list[Any]:
    """A program and those inside it, each once, and each after those that it calls."""
    found: dict[int, Any] = {}
    _collect(program, found)
    return list(found.values())


def _collect(program: Any, found: dict[int, Any]) -> None:
    if id(program) not in found:
        for equation in program.eqns:
            for inner in inner_programs(equation):
                _collect(inner, found)
        found[id(program)] = program


def sized_equations(program: Any) -> Iterator[tuple[Any, int]]:
    """Each equation with the number of simple ones that it stands for. `program`'s come last."""
    sizes: dict[int, int] = {}
    for each in all_programs(program):
        sizes[id(each)] = 0
        for equation in each.eqns:
            size = sum(sizes[id(inner)] for inner in inner_programs(equation)) or 1
            sizes[id(each)] += size
            yield equation, size


def size_of(program: Any) -> int:
    sizes = [size for _, size in sized_equations(program)]
    return sum(sizes[len(sizes) - len(program.eqns) :])


def frames_of(equation: Any) -> tuple[Instruction, ...]:
    """The instructions within the trace that recorded an equation, innermost first."""
    traceback = equation.source_info.traceback
    codes, offsets = traceback.raw_frames() if traceback is not None else ((), ())
    # Older releases go on past the trace, to the start of the thread.
    starts = (n for n in reversed(range(len(codes))) if internals.starts_staging(codes[n]))
    return tuple(zip(codes, offsets, strict=True))[: next(starts, None)]


def constants_of(program: Any) -> Iterator[tuple[Any, Any]]:
    """The arrays that are part of one program, each with an equation that uses it or None."""
    values = dict(zip(opened(program).constvars, getattr(program, "consts", ()), strict=False))
    for equation in program.eqns:
        for operand in equation.invars:
            if is_literal(operand):
                yield operand.val, equation
            elif operand in values:
                yield values.pop(operand), equation
    for value in values.values():
        yield value, None


def all_constants(program: Any) -> Iterator[Any]:
    """Every array and number that is part of a program, or of one inside it."""
    for each in all_programs(program):
        yield from (value for value, _ in constants_of(each))
        yield from (result.val for result in opened(each).outvars if is_literal(result))


def is_literal(operand: Any) -> bool:
    return type(operand).__name__ == "Literal"


def scan_layout(equation: Any) -> tuple[int, int]:
    """How many operands of a `scan` are constant, and how many are carried. The rest are sliced."""
    body = opened(equation.params["jaxpr"])

    def unsliced(outer: list[Any], inner: list[Any]) -> int:
        return sum(a.aval.ndim == b.aval.ndim for a, b in zip(outer, inner, strict=True))

    carried = unsliced(equation.outvars, body.outvars)
    return unsliced(equation.invars, body.invars) - carried, carried
