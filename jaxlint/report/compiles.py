"""The compile table, for people and as JSON."""

from collections.abc import Iterator, Sequence

from jaxlint.findings import Span
from jaxlint.report.machine import dumped
from jaxlint.report.text import paint, printable, shown_path
from jaxlint.verify import advice
from jaxlint.verify.table import Profile, Row

DEFAULT_ROWS = 10
_JSON_VERSION = 1
_MOST_CAUSES = 3
_MOST_OPERATIONS = 3
_HEADER = ("seconds", "trace", "lower", "XLA", "compiles", "calls")


def as_text(profile: Profile, most_rows: int, colour: bool, all_rows: str = "`--top 0`") -> str:
    """The headline, and the `most_rows` costliest call sites, or all of them if that is 0."""
    if not profile.rows:
        return "Nothing was compiled.\n"
    shown = profile.rows[: most_rows or None]
    rest = profile.rows[len(shown) :]
    cells = list(map(_numbers, shown))
    widths = [max(map(len, column)) for column in zip(_HEADER, *cells, strict=True)]

    def aligned(texts: Sequence[str]) -> str:
        return "".join(f"{text:>{width}}  " for text, width in zip(texts, widths, strict=True))

    lines = [paint(f"Where the time went: {headline(profile)}", "bold", colour), totals(profile)]
    lines.append(paint(f"{aligned(_HEADER)}call site and function", "dim", colour))
    indent = " " * (widths[0] + 2)
    for row, texts in zip(shown, cells, strict=True):
        codes = paint(f"  [{', '.join(row.codes)}]" if row.codes else "", "yellow", colour)
        site = paint(site_of(row.span), "bold", colour)
        lines.append(f"{aligned(texts)}{site}  {printable(function_of(row))}{codes}")
        for title, text in explanations(row):
            lines.append(f"{indent}{paint(f'{title}:', 'cyan', colour)} {printable(text)}")
    if rest:
        seconds, compiles = sum(r.seconds for r in rest), sum(r.compiles for r in rest)
        text = f"... and {seconds:.2f} s in {_compiles_at(compiles, rest)} ({all_rows} lists all)"
        lines.append(paint(text, "dim", colour))
    return "\n".join(lines) + "\n"


def _numbers(row: Row) -> tuple[str, ...]:
    seconds = row.seconds, row.seconds_in("trace"), row.seconds_in("lower"), row.compile_seconds
    calls = "-" if row.calls is None else f"{row.calls:,}"
    return *(f"{each:.2f}" for each in seconds), f"{row.compiles:,}", calls


def headline(profile: Profile) -> str:
    spent = f"{profile.share:.0%} of the {profile.wall_seconds:.1f} s run was tracing and compiling"
    if not round(profile.avoidable_seconds, 2):
        return f"{spent}, none of it avoidable"
    avoidable = f"{profile.avoidable_share:.0%} was avoidable ({profile.avoidable_seconds:.2f} s)"
    return f"{spent}, and {avoidable}"


def totals(profile: Profile) -> str:
    trace, lower = profile.seconds_in("trace"), profile.seconds_in("lower")
    loads = f" and {_counted(profile.cache_hits, 'persistent cache hit')}" * bool(
        profile.cache_hits
    )
    return (
        f"{profile.seconds:.2f} s in {_compiles_at(profile.compiles, profile.rows, loads)}"
        f"{f', on {backend_of(profile)}' if profile.backend else ''}: tracing {trace:.2f} s, "
        f"lowering {lower:.2f} s, XLA {profile.seconds_in('compile', 'cache-hit'):.2f} s"
    )


def backend_of(profile: Profile) -> str:
    return f"{profile.backend}" + f" ({profile.devices} devices)" * (profile.devices > 1)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _compiles_at(compiles: int, rows: Sequence[Row], more: str = "") -> str:
    return f"{_counted(compiles, 'compile')}{more} at {_counted(len(rows), 'call site')}"


def site_of(span: Span | None) -> str:
    if span is None:
        return "(no call site)"
    return (
        f"{shown_path(span.filename)}{f':cell {span.cell}' if span.cell else ''}:{span.start.row}"
    )


def function_of(row: Row) -> str:
    names = row.functions
    listed = ", ".join(names[:_MOST_OPERATIONS]) + ", ..." * (len(names) > _MOST_OPERATIONS)
    text = f"eager {listed}" if row.is_operations else f"`{listed}`"
    return f"{text} inside {row.library}" if row.library else text


def explanations(row: Row) -> Iterator[tuple[str, str]]:
    """What there is to say of a row, each line with a word for its kind."""
    yield from (("cause", text) for text in advice.summarise_causes(row, _MOST_CAUSES))
    yield from (("slow", text) for text in advice.slowness(row))
    if notes := "; ".join(_notes(row)):
        yield "note", notes
    if cure := advice.cure(row):
        yield "cure", cure


def _notes(row: Row) -> Iterator[str]:
    if row.cache_hits:
        yield f"{_counted(row.cache_hits, 'program')} came from the persistent cache"
    elif not row.compiles:
        yield f"only {'lowered' if row.builds[-1].is_lowered else 'traced'}, never compiled"
    if len(row.builds) < 2 or row.is_operations:
        return
    if row.is_settled and len(row.builds) > 2:
        yield "it then settled, and ran from the cache"
    if row.tests > 1:
        yield f"spread over {row.tests} tests"
    if callers := row.entered_from:
        others = f" and {_counted(len(callers) - 1, 'other place')}" if len(callers) > 1 else ""
        yield f"reached from {callers[0]}{others}"


def as_json(profile: Profile) -> str:
    return dumped(
        {
            "version": _JSON_VERSION,
            "jax_version": profile.jax_version,
            "backend": profile.backend,
            "wall_seconds": profile.wall_seconds,
            "sites": list(map(_json_site, profile.rows)),
        }
    )


def _json_site(row: Row) -> dict[str, object]:
    span = row.span
    return {
        "filename": span and span.filename,
        **({"cell": span.cell} if span and span.cell else {}),
        "location": span and span.start._asdict(),
        "end_location": span and span.end._asdict(),
        "functions": row.functions,
        "eager_operations": row.is_operations,
        "inside": row.library or None,
        "reached_from": row.entered_from,
        "tests": row.tests,
        "calls": row.calls,
        "compiles": row.compiles,
        "cache_hits": row.cache_hits,
        "trace_seconds": row.seconds_in("trace"),
        "lower_seconds": row.seconds_in("lower"),
        "compile_seconds": row.compile_seconds,
        "causes": [{"cause": str(each), "count": n} for each, n in row.causes.most_common()],
        "codes": list(row.codes),
    }
