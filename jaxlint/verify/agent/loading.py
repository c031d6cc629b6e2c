"""Load the flagged files in their rewritten form, and notice when something else loads them."""

from __future__ import annotations

import ast
import importlib.util
import runpy
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from . import files
from .rewrite import HOOKS, Hook, instrument


class Loader:
    def __init__(self, hooks: Iterable[Hook], sources: Mapping[str, str]) -> None:
        self._sources = sources
        self._trees: dict[str, ast.Module] = {}
        self._hooks: dict[str, list[Hook]] = defaultdict(list)
        for hook in hooks:
            self._hooks[hook.place.filename].append(hook)

    def is_flagged(self, filename: str) -> bool:
        return files.real(filename) in self._hooks

    def text(self, filename: str) -> str:
        if (source := self._sources.get(files.real(filename))) is not None:
            return source
        with open(filename, "rb") as file:
            return importlib.util.decode_source(file.read())

    def parse(self, filename: str) -> ast.Module:
        """The file's tree, which callers share and must not change."""
        if filename not in self._trees:
            self._trees[filename] = ast.parse(self.text(filename), filename)
        return self._trees[filename]

    def rewritten(self, filename: str) -> ast.Module:
        tree = ast.parse(self.text(filename), filename)
        return instrument(tree, self._hooks.get(files.real(filename), ()))

    def code(self, filename: str) -> CodeType:
        try:
            return compile(self.rewritten(filename), filename, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError):
            with open(filename, "rb") as file:
                return compile(file.read(), filename, "exec", dont_inherit=True)

    def install(self) -> None:
        """Take over imports and `runpy`. Cached bytecode is neither read nor written for these."""
        get_code = SourceFileLoader.get_code

        def get_rewritten_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            filename = str(loader.get_filename(fullname))
            return self.code(filename) if self.is_flagged(filename) else get_code(loader, fullname)

        def compile_script(source: bytes, filename: str, mode: str) -> Any:
            if self.is_flagged(filename):
                return self.code(filename)
            return compile(source, filename, mode, dont_inherit=True)

        SourceFileLoader.get_code = get_rewritten_code  # type: ignore[assignment]
        vars(runpy)["compile"] = compile_script

    def report_bypasses(self, report: Callable[[str], None]) -> None:
        """Call `report` with each flagged file that is run as it stands on disk."""

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event == "exec" and isinstance(code := args[0], CodeType):
                is_flagged = code.co_name == "<module>" and self.is_flagged(code.co_filename)
                if is_flagged and not _is_rewritten(code):
                    report(files.real(code.co_filename))

        if self._hooks:
            sys.addaudithook(audit)


def _is_rewritten(code: CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return HOOKS in code.co_names or any(map(_is_rewritten, inner))
