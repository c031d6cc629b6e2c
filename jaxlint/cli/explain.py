"""`jaxlint explain FILE:LINE`."""

import re
from argparse import Namespace

from jaxlint.cli.errors import UsageError
from jaxlint.cli.options import Parser, configs_from, lint_parser
from jaxlint.cli.output import Output
from jaxlint.engine import Checker, apply_baseline
from jaxlint.findings import Finding, Position, Span
from jaxlint.report.explanation import render
from jaxlint.source import Document, Suppressions, Unreadable
from jaxlint.source.paths import absolute

_DESCRIPTION = """\
Show what jaxlint knows at one line: how the function is called, what its values are,
and why each rule spoke or kept quiet. In a notebook, write `FILE:cell N:LINE`."""
_LOCATION = re.compile(r"(.+?)(?::cell (\d{1,9}))?:(\d{1,9})(?::\d+)?:?")


def make_parser() -> Parser:
    result = lint_parser("jaxlint explain", _DESCRIPTION)
    result.usage = "%(prog)s [OPTIONS] FILE:LINE"
    return result


def main(argv: list[str]) -> int:
    arguments = make_parser().parse_intermixed_args(argv)
    name, cell, row = _location(arguments)
    checker, filename = Checker(configs_from(arguments)), absolute(name)
    try:
        document = checker.document(filename)
        code = _line(document, name, cell, row)
        flat = document.flatten(Span(filename, Position(row, 1), Position(row, 1), cell))
        explanation = checker.explain(filename, flat.start.row)
    except Unreadable as error:
        raise UsageError(f"{name}: {error.message}") from None
    output = Output(arguments.output_file)
    colour = output.wants_colour(arguments.color)
    output.write(render(explanation, code, lambda found: _why_hidden(checker, found), colour))
    return 0


def _location(arguments: Namespace) -> tuple[str, int | None, int]:
    match = _LOCATION.fullmatch(arguments.paths[0]) if len(arguments.paths) == 1 else None
    if match is None:
        raise UsageError("`explain` takes one FILE:LINE, such as `train.py:42`")
    return match[1], int(match[2]) if match[2] else None, int(match[3])


def _line(document: Document, name: str, cell: int | None, row: int) -> str:
    if cell not in document.sources:
        form = f"`{name}:cell N:LINE`, for a cell of code" if document.is_notebook else "no cell"
        raise UsageError(f"{name} takes {form}")
    lines = document.lines(cell)
    count = len(lines) - (not lines[-1])
    if not 1 <= row <= count:
        raise UsageError(f"{name} has no line {row}: {'the cell' if cell else 'it'} has {count}")
    return lines[row - 1]


def _why_hidden(checker: Checker, finding: Finding) -> str | None:
    filename = finding.span.filename
    settings, document = checker.configs.settings_for(filename), checker.document(filename)
    row = document.flatten(finding.span).start.row
    if finding.code not in settings.codes_for(filename):
        return "the rule is not selected"
    if finding.certainty not in settings.certainties:
        return f"that takes `--certainty {finding.certainty}`"
    if not checker.configs.ignore_noqa and Suppressions(document).covering(finding.code, row):
        return "a comment silences it"
    return None if apply_baseline([finding], checker) else "the baseline records it"
