"""Load the flagged files in their rewritten form, and notice when something else loads them."""

# No `from __future__ import annotations` here: what others compile through us would inherit it.
import ast
import builtins
import contextlib
import functools
import importlib.util
import os
import runpy
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from . import files
from .importing import when_imported
from .rewrite import HOOKS, Hook, instrument


class Loader:
    def __init__(self, hooks: Iterable[Hook]) -> None:
        self._trees: dict[str, ast.Module] = {}
        self._hooks: dict[str, list[Hook]] = defaultdict(list)
        for hook in hooks:
            self._hooks[hook.place.filename].append(hook)

    def is_flagged(self, filename: str) -> bool:
        return files.real(filename) in self._hooks

    def text(self, filename: str) -> str:
        if (source := files.texts.get(files.real(filename))) is not None:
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

    def rewritten_cell(self, tree: ast.Module, notebook: str, rows_above: int) -> ast.Module:
        def within_cell(hook: Hook) -> Hook:
            row, end_row = hook.place.row - rows_above, hook.place.end_row - rows_above
            return hook._replace(place=hook.place._replace(row=row, end_row=end_row))

        return instrument(tree, map(within_cell, self._hooks.get(notebook, ())))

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
            if not self.is_flagged(filename):
                return get_code(loader, fullname)
            with self._handing_over(filename):
                return loader.source_to_code(loader.get_data(filename), filename)

        def compile_script(source: bytes, filename: str, mode: str) -> Any:
            if self.is_flagged(filename):
                return self.code(filename)
            return compile(source, filename, mode, dont_inherit=True)

        SourceFileLoader.get_code = get_rewritten_code  # type: ignore[assignment]
        vars(runpy)["compile"] = compile_script
        if self._hooks:
            when_imported("_pytest.assertion.rewrite", self._join_pytest)

    def _join_pytest(self) -> None:
        """To explain assertions, pytest loads test files itself."""
        loader = sys.modules["_pytest.assertion.rewrite"].AssertionRewritingHook
        execute = loader.exec_module

        @functools.wraps(execute)
        def execute_rewritten(own: Any, module: ModuleType) -> None:
            __tracebackhide__ = True
            filename = getattr(module.__spec__, "origin", None) or "<unknown>"
            with (
                self._handing_over(filename)
                if self.is_flagged(filename)
                else contextlib.ExitStack()
            ):
                execute(own, module)

        loader.exec_module = execute_rewritten

    @contextlib.contextmanager
    def _handing_over(self, filename: str) -> Iterator[None]:
        """Give our tree to whoever parses the file next, so that their import hook works on it."""
        original, prefix = builtins.compile, sys.pycache_prefix

        def restore() -> None:
            if builtins.compile is compile_ours:
                builtins.compile, sys.pycache_prefix = original, prefix

        def compile_ours(source: Any, *args: Any, **kwargs: Any) -> Any:
            name = args[0] if args else kwargs.get("filename")
            if name == filename and isinstance(source, (str, bytes)):
                restore()
                with contextlib.suppress(SyntaxError, ValueError, RecursionError):
                    return original(self.rewritten(filename), *args, **kwargs)
            return original(source, *args, **kwargs)

        # Under this prefix no bytecode can be found, or written.
        builtins.compile, sys.pycache_prefix = compile_ours, os.devnull
        try:
            yield
        finally:
            restore()

    def _differs(self, filename: str) -> bool:
        """From the file on disk. A hook may find nothing to rewrite."""
        return files.real(filename) in files.texts or _is_rewritten(self.code(filename))

    def report_bypasses(self, report: Callable[[str], None]) -> None:
        """Call `report` with each flagged file that is run as it stands on disk."""

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event == "exec" and isinstance(code := args[0], CodeType):
                is_flagged = code.co_name == "<module>" and self.is_flagged(code.co_filename)
                if is_flagged and not _is_rewritten(code) and self._differs(code.co_filename):
                    report(files.real(code.co_filename))

        if self._hooks:
            sys.addaudithook(audit)


def _is_rewritten(code: CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return HOOKS in code.co_names or any(map(_is_rewritten, inner))
