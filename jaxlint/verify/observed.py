"""JIT901: a call that kept compiling although no static rule said that it would."""

from jaxlint.catalog import RULES
from jaxlint.findings import Finding, Span, Verification
from jaxlint.verify.agent.witnesses.base import duration, times
from jaxlint.verify.table import Row, summarise_causes

CODE = "JIT901"


def observed_recompile(row: Row, span: Span, jax_version: str | None) -> Finding:
    function, causes = next(iter(row.functions)), summarise_causes(row, most=2)
    where = f" inside {row.library}" if row.library else ""
    cost = f"compiled {times(row.compiles)}, {duration(row.seconds)} compiling"
    reason = f"{cost} ({'; '.join(causes)})" if causes else cost
    return Finding(
        CODE,
        f"this call kept compiling `{function}`{where}",
        span,
        RULES[CODE].severity,
        help=_remedy(row),
        label=f"compiled {times(row.compiles)}",
        verification=Verification(
            "confirmed", reason, row.calls, row.compiles, row.seconds, jax_version
        ),
    )


def _remedy(row: Row) -> str:
    cause = row.causes.most_common(1)[0][0].text if row.causes else ""
    if "clear" in cause:
        return "keep the compiled code: do not clear JAX's caches on every step"
    if "a new " in cause and row.library:
        return "call it from a jitted function, so that what the library builds is traced once"
    if "a new " in cause:
        return "build it once and reuse it, or jit the function around this call"
    if " key" in cause or " of " in cause:
        return "give the argument the same structure on every call"
    if "[" in cause or row.is_operations:
        return "pad or bucket the arrays to a few fixed shapes, or do this step in NumPy"
    return "pass what changes as a traced array, and keep the rest the same on every call"
