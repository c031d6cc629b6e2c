"""The settings that hold for a file: its config's, overridden by the command line's."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from jaxlint.catalog import CERTAINTIES, RULES
from jaxlint.config.globs import Globs
from jaxlint.config.schema import Layer
from jaxlint.config.selection import codes_of, selected

DEFAULT_EXCLUDES = (
    *(".bzr", ".direnv", ".eggs", ".git", ".git-rewrite", ".hg", ".ipynb_checkpoints"),
    *(".jaxlint_cache", ".mypy_cache", ".nox", ".pants.d", ".pyenv", ".pytest_cache", ".pytype"),
    *(".ruff_cache", ".svn", ".tox", ".venv", ".vscode", "__pypackages__", "_build", "buck-out"),
    *("dist", "node_modules", "site-packages", "venv"),
)
_DEFAULTS = {
    "cache-dir": ".jaxlint_cache",
    "certainty": "latent",
    "exclude": DEFAULT_EXCLUDES,
    "fix": False,
    "force-exclude": False,
    "jit-wrappers": {},
    "large-constant-mb": 4,
    "output-format": "full",
    "per-file-ignores": {},
    "respect-gitignore": True,
    "unsafe-fixes": False,
}


class Settings:
    def __init__(self, root: str, layers: Sequence[Layer]) -> None:
        self.root = root
        """The config's folder, or the working directory if there is no config."""
        self._layers = [Layer(root, _DEFAULTS), *layers]
        self.fix: bool = self._value("fix")
        self.unsafe_fixes: bool = self._value("unsafe-fixes")
        self.force_exclude: bool = self._value("force-exclude")
        self.respect_gitignore: bool = self._value("respect-gitignore")
        self.output_format: str = self._value("output-format")
        self.jit_wrappers: dict[str, str] = self._value("jit-wrappers")
        self.large_constant_mb: float = self._value("large-constant-mb")
        self.certainties = CERTAINTIES[: CERTAINTIES.index(self._value("certainty")) + 1]
        """The levels that are reported."""
        self.cache_dir = self._path("cache-dir") or root
        self.baseline = self._path("baseline")
        self.exclude = Globs(
            (root, pattern) for root, patterns in self._extended("exclude") for pattern in patterns
        )
        self._codes = self._selection()
        self._ignores = [
            (Globs([(root, pattern.removeprefix("!"))]), pattern.startswith("!"), selectors)
            for root, table in self._extended("per-file-ignores")
            for pattern, selectors in table.items()
        ]

    def codes_for(self, filename: str) -> frozenset[str]:
        codes = self._codes
        for globs, negated, selectors in self._ignores:
            if globs.match(filename) != negated:
                codes = codes.difference(*map(codes_of, selectors))
        return codes

    def _last(self, key: str) -> int:
        return max((n for n, layer in enumerate(self._layers) if key in layer.values), default=0)

    def _value(self, key: str) -> Any:
        return self._layers[self._last(key)].values[key]

    def _path(self, key: str) -> str | None:
        root, values = self._layers[self._last(key)]
        if key not in values:
            return None
        return os.path.normpath(os.path.join(root, os.path.expanduser(values[key])))

    def _extended(self, key: str) -> Iterator[tuple[str, Any]]:
        yield self._layers[self._last(key)].root, self._value(key)
        for root, values in self._layers:
            if f"extend-{key}" in values:
                yield root, values[f"extend-{key}"]

    def _selection(self) -> frozenset[str]:
        codes = frozenset(RULES)
        for _, values in self._layers:
            if "select" in values:
                codes &= {"JIT001"}  # A file that went unchecked is news whatever was selected.
            added = [*values.get("select", ()), *values.get("extend-select", ())]
            codes = selected(codes, added, values.get("ignore", ()))
        return codes
