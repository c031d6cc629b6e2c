"""The settings that hold for a file: its config's, overridden by the command line's."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from jaxlint.catalog import CERTAINTIES, RULES
from jaxlint.config.globs import Globs
from jaxlint.config.schema import LINT_EXCLUDE, Layer
from jaxlint.config.selection import codes_of, selected

CACHE_NAME = ".jaxlint_cache"
DEFAULT_EXCLUDES = (
    *(".bzr", ".direnv", ".eggs", ".git", ".git-rewrite", ".hg", ".ipynb_checkpoints"),
    *(CACHE_NAME, ".mypy_cache", ".nox", ".pants.d", ".pyenv", ".pytest_cache", ".pytype"),
    *(".ruff_cache", ".svn", ".tox", ".venv", ".vscode", "__pypackages__", "_build", "buck-out"),
    *("dist", "node_modules", "site-packages", "venv"),
)
_SUFFIXES = (".py", ".ipynb")
_NOT_PYTHON = (".toml", ".md")  # An `include` that was written for ruff lists these too.
_DEFAULTS = {
    "cache-dir": CACHE_NAME,
    "certainty": "latent",
    "exclude": DEFAULT_EXCLUDES,
    "fix": False,
    "fix-only": False,
    "force-exclude": False,
    "include": tuple(f"*{suffix}" for suffix in _SUFFIXES),
    "jit-wrappers": {},
    "large-constant-mb": 4,
    LINT_EXCLUDE: (),
    "output-format": "full",
    "per-file-ignores": {},
    "respect-gitignore": True,
    "show-fixes": False,
    "src": (),
    "unsafe-fixes": False,
}


class Settings:
    def __init__(self, root: str, layers: Sequence[Layer]) -> None:
        self.root = root
        """The config's folder, or the working directory if there is no config."""
        self.files = [layer.origin for layer in layers if layer.origin]
        """The config files that were read, each after the one that it extends."""
        self._layers = [Layer(root, _DEFAULTS), *layers]
        self.fix_only: bool = self._value("fix-only")
        self.fix: bool = self._value("fix") or self.fix_only
        self.show_fixes: bool = self._value("show-fixes")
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
        self.exclude = self._globs("exclude", LINT_EXCLUDE)
        self._include = self._globs("include")
        self._has_usual_include = not self._last("include")
        # A file that went unchecked is news whatever was selected.
        self._codes = self._selection("select", "ignore", kept={"JIT001"})
        self.fixable = self._selection("fixable", "unfixable", kept=set())
        """The codes whose findings may have a fix."""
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

    def includes(self, filename: str) -> bool:
        """Whether a file that a walk comes across is one to check, `exclude` aside."""
        name = filename.lower()
        if self._has_usual_include and name.endswith(_SUFFIXES):
            return True
        return self._include.match_whole(filename) and not name.endswith(_NOT_PYTHON)

    @cached_property
    def src(self) -> tuple[str, ...]:
        """Absolute folders in which to look for first-party imports, before the usual ones."""
        if not (patterns := self._value("src")):
            return ()
        from glob import glob

        root = self._layers[self._last("src")].root
        return tuple(
            os.path.normpath(os.path.join(root, found))
            for pattern in patterns
            for found in sorted(glob(_expanded(pattern), root_dir=root, recursive=True))
            if os.path.isdir(os.path.join(root, found))
        )

    def resolved_for(self, filename: str) -> dict[str, object]:
        """Every setting, with its `extend-` and its opposite worked in, as it holds for a file."""
        values = {key: self._value(key) for key in _DEFAULTS if key != LINT_EXCLUDE}
        del values["per-file-ignores"]
        return values | {
            "baseline": self.baseline,
            "cache-dir": self.cache_dir,
            "exclude": [pattern for _, pattern in self.exclude.patterns],
            "fix": self.fix,
            "fixable": sorted(self.fixable),
            "include": [pattern for _, pattern in self._include.patterns],
            "select": sorted(self.codes_for(filename)),
            "src": list(self.src),
        }

    def _last(self, key: str) -> int:
        return max((n for n, layer in enumerate(self._layers) if key in layer.values), default=0)

    def _value(self, key: str) -> Any:
        return self._layers[self._last(key)].values[key]

    def _path(self, key: str) -> str | None:
        root, values, _ = self._layers[self._last(key)]
        if key not in values:
            return None
        return os.path.normpath(os.path.join(root, _expanded(values[key])))

    def _extended(self, key: str) -> Iterator[tuple[str, Any]]:
        yield self._layers[self._last(key)].root, self._value(key)
        for root, values, _ in self._layers:
            if f"extend-{key}" in values:
                yield root, values[f"extend-{key}"]

    def _globs(self, *keys: str) -> Globs:
        listed = (each for key in keys for each in self._extended(key))
        return Globs((root, pattern) for root, patterns in listed for pattern in patterns)

    def _selection(self, adding: str, dropping: str, kept: set[str]) -> frozenset[str]:
        codes = frozenset(RULES)
        for _, values, _ in self._layers:
            if adding in values:
                codes &= kept
            added, dropped = (
                [*values.get(key, ()), *values.get(f"extend-{key}", ())]
                for key in (adding, dropping)
            )
            codes = selected(codes, added, dropped)
        return codes


def _expanded(path: str) -> str:
    return os.path.expanduser(os.path.expandvars(path))
