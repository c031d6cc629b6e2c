"""The findings that only a run can show, read off the compile table."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from jaxlint.catalog import RULES
from jaxlint.claims import Recompiles
from jaxlint.findings import Finding, Related, Span, Verification
from jaxlint.verify import advice
from jaxlint.verify.agent.plan import Place
from jaxlint.verify.agent.witnesses.judgements import duration, times
from jaxlint.verify.table import Profile, Row

RECOMPILE, DRIFT, LARGE_CONSTANT = "JIT901", "JIT902", "JIT903"
LARGE_CONSTANT_BYTES = 4e6

SpanOf = Callable[[Place], Span]


def observe(profile: Profile, span_of: SpanOf, large_constant_bytes: float) -> list[Finding]:
    """The findings of the rows, which get their codes. A line keeps its costliest of each code."""
    found: dict[object, Finding] = {}
    for row in profile.rows:
        if not (row.span and row.origin.is_users):
            continue
        for finding in _findings_of(row, row.span, span_of, large_constant_bytes):
            assert finding.verification is not None
            verification = finding.verification._replace(jax_version=profile.jax_version)
            line = row.span.filename, row.span.cell, row.span.start.row
            # A function holds its constants whichever call compiles it.
            where = (row.origin.definition or line) if finding.code == LARGE_CONSTANT else line
            found.setdefault((finding.code, where), replace(finding, verification=verification))
            row.codes = (*row.codes, finding.code)
    return list(found.values())


def _accounts_for(finding: Finding, span: Span) -> bool:
    """Whether a static finding says that the call at `span` recompiles."""
    site = finding.site
    if site is None or site.call is None or not isinstance(site.claim, Recompiles):
        return False
    call = site.call
    is_same_text = (call.filename, call.cell) == (span.filename, span.cell)
    # A span covers its whole line where Python gives no columns.
    return is_same_text and call.start.row <= span.end.row and span.start <= call.end <= span.end


def link_by_position(rows: Iterable[Row], findings: Iterable[Finding]) -> None:
    """Give rows the codes of findings that were not watched."""
    findings = list(findings)
    for row in rows:
        codes = {each.code for each in findings if row.span and _accounts_for(each, row.span)}
        row.codes = tuple(sorted({*row.codes, *codes})) if row.causes else row.codes


def _findings_of(row: Row, span: Span, span_of: SpanOf, large_bytes: float) -> Iterator[Finding]:
    where = f" inside {row.library}" if row.library else ""
    function = f"`{row.functions[0]}`{where}"
    if row.keeps_compiling and not row.codes:
        yield _recompile(row, span, function)
    elif not row.keeps_compiling and (drift := _drift(row, span, function, span_of)):
        yield drift
    if constant := _large_constant(row, span, function, span_of, large_bytes):
        yield constant


def _finding(
    code: str, row: Row, span: Span, message: str, label: str, cure: str, details: str
) -> Finding:
    cost = f"compiled {times(row.compiles)}"
    if row.cache_hits:
        cost += f", was traced again and loaded from the persistent cache {times(row.cache_hits)}"
    cost += f", {duration(row.seconds)} tracing and compiling"
    reason = f"{cost} ({details})" if details else cost
    verification = Verification("confirmed", reason, row.calls, row.compiles, row.compile_seconds)
    return Finding(
        code, message, span, RULES[code].severity, cure, label, verification=verification
    )


def _recompile(row: Row, span: Span, function: str) -> Finding:
    causes = "; ".join(advice.summarise_causes(row, most=2))
    if row.compiles > row.cache_hits:
        verb, label = "compiling", f"compiled {times(row.compiles)}"
    else:
        verb, label = "tracing and lowering", f"lowered {times(len(row.builds))}"
    return _finding(
        RECOMPILE, row, span, f"this call kept {verb} {function}", label, advice.cure(row), causes
    )


def _drift(row: Row, span: Span, function: str, span_of: SpanOf) -> Finding | None:
    """A compile counts only if all its causes were fed back: any other would have caused it too."""
    builds = [b for b in row.builds if b.is_lowered and b.causes and not b.origin.is_operation]
    drifts = [build for build in builds if all(cause.is_fed_back for cause in build.causes)]
    # Types soon reach a fixed point. A structure may keep growing, so it has to be seen to stop.
    regrown = Counter(b.scope for b in drifts if any(c.kind == "structure" for c in b.causes))
    if not drifts or (max(regrown.values(), default=0) > 1 and not row.is_settled):
        return None
    changes = list(dict.fromkeys(cause for build in drifts for cause in build.causes))
    first, others = changes[0], len({change.subject for change in changes}) - 1
    more = f", and so do {others} other values" if others > 1 else ", and so does another" * others
    aspect = first.kind.replace("-", " ")
    message = f"{function} compiles again: `{first.subject}` comes back with another {aspect}{more}"
    details = "; ".join(map(str, changes[:3])) + "; ..." * (len(changes) > 3)
    finding = _finding(DRIFT, row, span, message, first.text, advice.cure_for_drift(first), details)
    starts = {each.first_made: each.subject for each in reversed(changes[:3]) if each.first_made}
    related = (Related(span_of(place), f"`{name}` starts here") for place, name in starts.items())
    return replace(finding, related=tuple(related))


def _large_constant(
    row: Row, span: Span, function: str, span_of: SpanOf, large_bytes: float
) -> Finding | None:
    program = row.largest_program
    if program is None or not program.constants or program.constant_bytes < large_bytes:
        return None
    size, largest = advice.megabytes(program.constant_bytes), program.constants[0]
    message = f"{size} of captured arrays are compiled into {function}"
    name = f"`{largest.name}`" if largest.name else "the array"
    message += f", {'among them' if program.constants[1:] else 'namely'} {name}" * bool(
        largest.name
    )
    details = ", ".join(map(advice.describe_constant, program.constants))
    cure = f"pass {name} to the jitted function as an argument"
    finding = _finding(LARGE_CONSTANT, row, span, message, f"{size} of constants", cure, details)
    related = (
        Related(span_of(each.used_at), f"{advice.megabytes(each.size)} are used here")
        for each in program.constants
        if each.used_at
    )
    return replace(finding, related=tuple(each for each in related if each.span != span))
