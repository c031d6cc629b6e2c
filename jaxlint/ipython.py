"""The `%%jaxlint` cell magic, which `%load_ext jaxlint` adds to IPython.

An ordinary cell magic would have to run the cell itself. This one turns its own line into a comment
and works before and after the cell, so that values, errors and `await` are as in any other cell.
"""

import argparse
import contextlib
import os
import shlex
import sys
from typing import Any, NoReturn

from jaxlint.config import ConfigError, Configs
from jaxlint.engine import Checker
from jaxlint.engine.spans import map_spans
from jaxlint.findings import Finding, Span
from jaxlint.in_process import Run, read_document, recorded
from jaxlint.report import compiles, formats
from jaxlint.source import Document
from jaxlint.source.files import reason
from jaxlint.verify.agent import files

_MAGIC = "%%jaxlint"
_USAGE = f"{_MAGIC} [--top N] [--html FILE]"
_SESSION = "session.ipynb"
"""The name under which the cells so far are linted, in the working directory."""


class _CellRun(Run):
    _all_rows = f"`{_MAGIC} --top 0`"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def _parse(line: str) -> argparse.Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--top", type=int, default=compiles.DEFAULT_ROWS)
    parser.add_argument("--html")
    options = parser.parse_args(shlex.split(line, comments=True))
    if options.top < 0:
        raise ValueError("argument --top: must be a whole number")
    return options


def _options_of(cell: str) -> argparse.Namespace | None:
    """None unless the cell starts with the magic, and its arguments are right."""
    name, *rest = cell.lstrip().partition("\n")[0].split(maxsplit=1) or [""]
    with contextlib.suppress(ValueError):
        return _parse("".join(rest)) if name == _MAGIC else None
    return None


class _Extension:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._depth = 0
        """How many cells are running: `%%capture` and the like run one within another."""
        self._watching: tuple[int, Run, argparse.Namespace] | None = None
        self._exits = contextlib.ExitStack()

    def magic(self, line: str, cell: str) -> None:
        """Lint this cell with the earlier ones, run it, and show where its time went.

        %%jaxlint [--top N] [--html FILE]

        --top N      rows of the compile table (10; 0 for all)
        --html FILE  also write the run as one page, with a timeline
        """
        try:
            _parse(line)
        except ValueError as error:
            raise sys.modules["IPython.core.error"].UsageError(
                f"{error}; usage: {_USAGE}"
            ) from None
        self._shell.run_cell(f"{_MAGIC} {line}\n{cell}")

    def transform(self, lines: list[str]) -> list[str]:
        if not lines or _options_of(lines[0]) is None:
            return lines
        is_another_magic = "".join(lines[1:2]).startswith("%%")  # That has to come first.
        return lines[1:] if is_another_magic else [f"# {lines[0]}", *lines[1:]]

    def before(self, info: Any) -> None:
        self._depth += 1
        if self._watching or (options := _options_of(info.raw_cell)) is None:
            return
        try:
            configs = Configs()
            findings = self._lint(info.raw_cell, configs)
            run = _CellRun(findings, configs.for_run.large_constant_mb * 1e6)
        except ConfigError as error:
            print(f"jaxlint: error: {error}", file=sys.stderr)
            findings, run = [], _CellRun()
        print(formats.render(findings, "full", read_document, colour=False), end="")
        self._watching = self._depth, self._exits.enter_context(recorded(run)), options

    def after(self, result: Any) -> None:
        depth, self._depth = self._depth, max(self._depth - 1, 0)
        if self._watching is None or self._watching[0] != depth:
            return
        (_, run, options), self._watching = self._watching, None
        self._exits.close()
        print(run.as_text(options.top))
        try:
            if options.html:
                with open(options.html, "w", encoding="utf-8") as file:
                    file.write(run.as_html())
        except OSError as error:
            print(f"jaxlint: error: {options.html}: {reason(error)}", file=sys.stderr)

    def _lint(self, cell: str, configs: Configs) -> list[Finding]:
        """The findings that `cell` has a part in. Cells go by their prompts, as in `In[3]`."""
        # IPython counts a cell's rows from its first line that is not blank.
        cells = [
            each.lstrip("\n") for each in (*self._shell.history_manager.input_hist_raw[1:], cell)
        ]
        filename, checker = os.path.abspath(_SESSION), Checker(configs)
        checker.overlay(Document.from_cells(filename, cells))

        def by_prompt(span: Span) -> Span:
            if span.filename != filename or span.cell is None:
                return span
            files.texts[f"In[{span.cell}]"] = cells[span.cell - 1]
            return Span(f"In[{span.cell}]", span.start, span.end)

        def is_in_cell(finding: Finding) -> bool:
            spans = finding.span, *(each.span for each in finding.related)
            return any((span.filename, span.cell) == (filename, len(cells)) for span in spans)

        return map_spans(list(filter(is_in_cell, checker.check(filename).findings)), by_prompt)


_loaded: dict[object, _Extension] = {}


def load_ipython_extension(shell: Any) -> None:
    if shell not in _loaded:
        extension = _loaded[shell] = _Extension(shell)
        shell.register_magic_function(extension.magic, "cell", "jaxlint")
        shell.input_transformers_cleanup.append(extension.transform)
        shell.events.register("pre_run_cell", extension.before)
        shell.events.register("post_run_cell", extension.after)


def unload_ipython_extension(shell: Any) -> None:
    if extension := _loaded.pop(shell, None):
        del shell.magics_manager.magics["cell"]["jaxlint"]
        shell.input_transformers_cleanup.remove(extension.transform)
        shell.events.unregister("pre_run_cell", extension.before)
        shell.events.unregister("post_run_cell", extension.after)
