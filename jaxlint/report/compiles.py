"""The compile table, for people and as JSON."""

from collections.abc import Sequence

from jaxlint.findings import Span
from jaxlint.report.machine import dumped
from jaxlint.report.text import counted, paint, printable, shown_path
from jaxlint.verify.table import Row, summarise_causes

Table = Sequence[tuple[Span | None, Row]]

_JSON_VERSION = 1
_MOST_CAUSES = 3
_MOST_OPERATIONS = 3
_HEADER = ("seconds", "compiles", "calls")


def as_text(table: Table, most_rows: int, colour: bool) -> str:
    """The `most_rows` costliest call sites, or all of them if that is 0."""
    if not table:
        return "\nNothing was compiled.\n"
    shown = table[: most_rows or None]
    rest = table[len(shown) :]
    cells = [
        (f"{row.seconds:.2f}", f"{row.compiles:,}", "-" if row.calls is None else f"{row.calls:,}")
        for _, row in shown
    ]
    widths = [max(map(len, column)) for column in zip(_HEADER, *cells, strict=True)]

    def numbers(texts: Sequence[str]) -> str:
        return "".join(f"{text:>{width}}  " for text, width in zip(texts, widths, strict=True))

    lines = ["", paint(f"Where the time went: {_total(table)}", "bold", colour)]
    lines.append(paint(f"{numbers(_HEADER)}call site, function and cause", "dim", colour))
    indent = " " * (len(numbers(_HEADER)) + 2)
    for (span, row), texts in zip(shown, cells, strict=True):
        site = f"{shown_path(span.filename)}:{span.start.row}" if span else "(no call site)"
        codes = paint(f"  [{', '.join(row.codes)}]" if row.codes else "", "yellow", colour)
        lines.append(f"{numbers(texts)}{paint(site, 'bold', colour)}  {_what(row)}{codes}")
        lines += [indent + printable(cause) for cause in summarise_causes(row, _MOST_CAUSES)]
        if context := _context(row):
            lines.append(indent + paint(printable(context), "dim", colour))
    if rest:
        lines.append(paint(f"... and {_total(rest)} (`--top 0` lists all)", "dim", colour))
    return "\n".join(lines) + "\n"


def _total(table: Table) -> str:
    seconds = sum(row.seconds for _, row in table)
    compiles = counted(sum(row.compiles for _, row in table), "compile")
    return f"{seconds:.2f} s in {compiles} at {counted(len(table), 'call site')}"


def _what(row: Row) -> str:
    names = [name for name, _ in row.functions.most_common()]
    listed = ", ".join(names[:_MOST_OPERATIONS]) + ", ..." * (len(names) > _MOST_OPERATIONS)
    text = f"eager {listed}" if row.is_operations else f"`{listed}`"
    return printable(f"{text} inside {row.library}" if row.library else text)


def _context(row: Row) -> str:
    """Where repeated compiles came from."""
    if row.compiles < 2 or row.is_operations:
        return ""
    parts = [f"spread over {row.tests} tests"] if row.tests > 1 else []
    if callers := row.entered_from.most_common():
        others = f" and {counted(len(callers) - 1, 'other place')}" if len(callers) > 1 else ""
        parts.append(f"reached from {callers[0][0]}{others}")
    return ", ".join(parts)


def as_json(table: Table, jax_version: str | None) -> str:
    sites = [
        {
            "filename": span and span.filename,
            "location": span and span.start._asdict(),
            "end_location": span and span.end._asdict(),
            "functions": [name for name, _ in row.functions.most_common()],
            "eager_operations": row.is_operations,
            "inside": row.library or None,
            "reached_from": [caller for caller, _ in row.entered_from.most_common()],
            "tests": row.tests,
            "calls": row.calls,
            "compiles": row.compiles,
            "compile_seconds": row.seconds,
            "causes": [{"cause": str(each), "count": n} for each, n in row.causes.most_common()],
            "codes": list(row.codes),
        }
        for span, row in table
    ]
    return dumped({"version": _JSON_VERSION, "jax_version": jax_version, "sites": sites})
