"""The flake8 plugin: the same check, with flake8 choosing the files and printing the findings."""

from __future__ import annotations

import ast
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from jaxlint.config import ConfigError, Configs
from jaxlint.engine import Checker, apply_baseline
from jaxlint.engine.faults import unreadable
from jaxlint.findings import Finding
from jaxlint.report.text import printable
from jaxlint.source import Document, Unreadable
from jaxlint.source.paths import absolute


@cache
def _checker(ignore_noqa: bool) -> Checker:
    return Checker(Configs(ignore_noqa=ignore_noqa, noqa_prefixes=True))


class Plugin:
    ignore_noqa = False

    def __init__(self, tree: ast.AST, filename: str, lines: list[str]) -> None:
        """flake8 passes what these are named after, and runs once a file what asks for `tree`."""
        self._document = Document.from_text(absolute(filename), "".join(lines))

    @classmethod
    def parse_options(cls, options: Namespace) -> None:
        cls.ignore_noqa = options.disable_noqa

    def run(self) -> Iterator[tuple[int, int, str, type[Plugin]]]:
        try:
            findings = self._findings(_checker(self.ignore_noqa))
        except ConfigError as error:
            findings = [unreadable(self._document.filename, Unreadable(str(error)))]
        for finding in findings:
            row, column = finding.span.start
            yield row, column - 1, f"{finding.code} {printable(finding.message)}", type(self)

    def _findings(self, checker: Checker) -> list[Finding]:
        filename, is_saved = self._document.filename, False
        with suppress(Unreadable):
            is_saved = checker.document(filename).text == self._document.text
        if not is_saved:  # It came from stdin.
            checker.overlay(self._document)
        return apply_baseline(checker.check(filename).findings, checker)
