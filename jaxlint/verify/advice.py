"""A row of the compile table in words: why it repeats, why it is slow, and the cure."""

import re
from collections import Counter, defaultdict

from jaxlint.verify.agent.events import Change, ChangeKind, Constant, Program
from jaxlint.verify.agent.witnesses.judgements import duration
from jaxlint.verify.table import Row

_REUSE = "make it once and reuse it; pass what varies as a traced argument"
_JIT_AROUND = "outside jit each operation compiles by itself, so jit the code around this"
_CURES: dict[ChangeKind, str] = {
    "shape": "pad or bucket the arrays to a few fixed shapes",
    "dtype": "give it one dtype on every call",
    "weak-type": "give it an explicit dtype on every call, as in `jnp.asarray(x, jnp.float32)`",
    "sharding": "place it alike on every call, with `jax.device_put` or the jit's `in_shardings`",
    "structure": "give it the same structure on every call",
    "static-value": "pass what changes as a traced array, or keep to a few values",
    "new-object": _REUSE,
    "new-library-function": _REUSE,
    "new-function": "build it once and reuse it, or jit the function around this call",
    "made-by-library": "call it from a jitted function, so that what it makes is traced once",
    "made-by-jax": "put the call inside a jitted function",
    "call-style": "pass each argument in the same way at every call",
    "setting": "make every call under the same settings and transformations",
    "mesh": "make every call, any warm-up included, under the same mesh",
    "jit-option": "jit it once, with one set of options",
    "cleared": "keep the compiled code: do not clear JAX's caches between calls",
    "unknown": "check `__eq__` of what is static, or turn on `jax_explain_cache_misses`",
}
_DRIFT_CURES: dict[ChangeKind, str] = {
    "weak-type": "start {} with the dtype that it keeps, as in `jnp.asarray(0, dtype)`",
    "dtype": "start {} with the dtype that it keeps, or cast the result back with `astype`",
    "shape": "start {} with the shape that it keeps, as in `jnp.zeros(shape)`",
    "sharding": "before the first call, `jax.device_put` {} with the sharding that it keeps",
    "structure": "start {} with the structure that it keeps: zeros for what is None or missing",
}
_ARGUMENT = re.compile(r"\w+(?=$|[.\[])")
_SLOW_SECONDS = 1.0
_SOME_EQUATIONS, _MANY_EQUATIONS = 200, 500
_NOTABLE_BYTES = 10**6
_MANY_OPERATIONS = 20


def summarise_causes(row: Row, most: int) -> list[str]:
    """The commonest causes, with all the changes within one argument told as one."""
    by_argument: dict[str, Counter[Change]] = defaultdict(Counter)
    for change, count in row.causes.items():
        root = _ARGUMENT.match(change.subject) if not row.is_operations else None
        by_argument[root[0] if root else change.subject or change.text][change] = count
    ranked = sorted(by_argument.items(), key=lambda item: -item[1].total())
    lines = []
    for argument, changes in ranked[:most]:
        first, count = next(iter(changes.items()))
        others = changes.total() - count
        more = f", and {others} more change{'s' * (others > 1)}" if others else ""
        within = f" within `{argument}`" * any(each.subject != first.subject for each in changes)
        lines.append(f"{first}{f' ({count} times)' if count > 1 else ''}{more}{within}")
    if len(ranked) > most:
        lines[-1] += f"; and {len(ranked) - most} more"
    return lines


def cure_for_drift(change: Change) -> str:
    return _DRIFT_CURES[change.kind].format(f"`{change.subject}`")


def cure(row: Row) -> str:
    """What would stop the row's commonest cause, or failing that make it quicker. May be empty."""
    if not row.causes:
        return _cure_for_slowness(row)
    change = row.causes.most_common(1)[0][0]
    if change.is_fed_back and not row.keeps_compiling:
        return cure_for_drift(change)
    if row.is_operations and not row.keeps_compiling:
        return _JIT_AROUND + "; if its shapes keep changing, pad them" * (change.kind == "shape")
    if row.is_operations and change.kind in ("shape", "static-value", "unknown"):
        return f"{_CURES['shape']}, or do this step in NumPy"
    if row.is_settled and change.kind == "shape":
        return f"keep these programs in JAX's persistent cache, or {_CURES['shape']}"
    return _CURES[change.kind]


def _cure_for_slowness(row: Row) -> str:
    program = row.largest_program
    if row.is_operations and row.compiles >= _MANY_OPERATIONS:
        return _JIT_AROUND
    if program and program.constant_bytes >= _NOTABLE_BYTES:
        return "pass the arrays as arguments"
    if program and _is_unrolled(program):
        return "use `jax.lax.scan` or `jax.lax.fori_loop` for the loop"
    if _is_slow_to_trace(row):
        return "move slow Python out of the function, or profile its first call"
    return ""


def slowness(row: Row) -> list[str]:
    """Why one of the row's programs is slow to make, where that shows."""
    reasons, program = [], row.largest_program
    is_slow = max(build.seconds for build in row.builds) >= _SLOW_SECONDS
    if _is_slow_to_trace(row):
        reasons.append(f"its Python took {duration(row.seconds_in('trace'))} to trace")
    if program and program.equations >= (_SOME_EQUATIONS if is_slow else _MANY_EQUATIONS):
        text = f"{program.equations:,} equations"
        if program.loop and _is_unrolled(program):
            loop = program.loop
            text += f", {program.loop_equations:,} of them unrolled from the Python loop at {loop}"
        reasons.append(text)
    if program and program.constant_bytes >= _NOTABLE_BYTES:
        named = ", ".join(map(describe_constant, program.constants))
        reasons.append(f"{megabytes(program.constant_bytes)} of arrays are compiled in: {named}")
    return reasons


def _is_unrolled(program: Program) -> bool:
    return program.equations >= _SOME_EQUATIONS and 2 * program.loop_equations >= program.equations


def _is_slow_to_trace(row: Row) -> bool:
    slowest = max(build.seconds_in("trace") for build in row.builds)
    return slowest >= _SLOW_SECONDS / 2 and 2 * row.seconds_in("trace") > row.seconds


def describe_constant(constant: Constant) -> str:
    if constant.name:
        return f"`{constant.name}` ({constant.array_type})"
    where = f" used at {constant.where}" if constant.where else ""
    return f"an array of {constant.array_type}{where}"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 10**7 else f"{size / 1e6:.2g} MB"
