"""The settings that exist, and the values that each may take."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from jaxlint.catalog import CERTAINTIES
from jaxlint.config.globs import translate
from jaxlint.config.selection import codes_of, rule_suggestion, suggestion
from jaxlint.version import __version__

OUTPUT_FORMATS = (
    *("full", "concise", "grouped", "json", "json-lines", "junit"),
    *("github", "gitlab", "azure", "pylint", "rdjson", "sarif"),
)
LINT_EXCLUDE = "lint.exclude"


class ConfigError(Exception):
    """A setting, or the file that holds it, is wrong. The message says where and how."""


class Layer(NamedTuple):
    """The valid settings of one file, or of the command line."""

    root: str
    """The folder that its paths and patterns are relative to."""
    values: Mapping[str, Any]
    origin: str = ""


def validated(table: Mapping[str, object], root: str, origin: str = "") -> Layer:
    """Check `table`, which was read from the file `origin` if there is one."""
    where = f"{origin}: " if origin else ""
    values = {}
    # A version that is too old is the reason why other settings are unknown, so it comes first.
    for key, value in sorted(table.items(), key=lambda item: item[0] != "required-version"):
        if key not in SETTINGS:
            hint = suggestion(key, SETTINGS) or f"; the settings are {', '.join(sorted(SETTINGS))}"
            raise ConfigError(f"{where}unknown setting `{key}`{hint}")
        try:
            values[key] = SETTINGS[key](value)
        except ValueError as error:
            raise ConfigError(f"{where}`{key}` {error}") from None
    return Layer(root, values, origin)


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"must be true or false, not {value!r}")
    return value


def _size(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not value > 0:
        raise ValueError(f"must be a number above 0, not {value!r}")
    return value


def _path(value: object) -> str:
    if not (isinstance(value, str) and value and "\0" not in value):
        raise ValueError(f"must be a path, not {value!r}")
    return value


def _strings(value: object) -> list[str]:
    if not (isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)):
        raise ValueError(f"must be a list of strings, not {value!r}")
    return list(value)


def _selectors(value: object) -> list[str]:
    selectors = [each.strip() for each in _strings(value)]
    for selector in selectors:
        if not codes_of(selector):
            raise ValueError(f"names an unknown rule `{selector}`{rule_suggestion(selector)}")
    return selectors


def _patterns(value: object) -> list[str]:
    patterns = _strings(value)
    for pattern in patterns:
        try:
            translate(pattern)
        except re.error:
            raise ValueError(f"has an invalid pattern `{pattern}`") from None
    return patterns


def _ignores(value: object) -> dict[str, list[str]]:
    if not isinstance(value, Mapping):
        raise ValueError(f"must be a table from patterns to lists of rules, not {value!r}")
    return {pattern: _selectors(value[pattern]) for pattern in _patterns(list(value))}


def _one_of(choices: tuple[str, ...]) -> Callable[[object], str]:
    def check(value: object) -> str:
        if value not in choices:
            hint = suggestion(str(value), choices)
            raise ValueError(f"must be one of {', '.join(choices)}, not {value!r}{hint}")
        return str(value)

    return check


def _paths(value: object) -> list[str]:
    return [_path(each) for each in _strings(value)]


def _required_version(value: object) -> str:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    text = value.strip() if isinstance(value, str) else "not text"
    try:
        wanted = SpecifierSet("==" * text[:1].isdigit() + text)
    except InvalidSpecifier:
        raise ValueError(f'must be a version or a range, such as ">=0.1", not {value!r}') from None
    if not wanted.contains(__version__, prereleases=True):
        raise ValueError(f"is `{wanted}`, but this is jaxlint {__version__}")
    return text


def _wrappers(value: object) -> dict[str, str]:
    from jaxlint.knowledge.wrappers import WRAPPERS

    wrappers = dict(value) if isinstance(value, Mapping) else None
    wrappers = dict.fromkeys(_strings(value), "jax.jit") if wrappers is None else wrappers
    for name, model in wrappers.items():
        if isinstance(model, Mapping):
            raise ValueError(f'needs quotes round a dotted name: "{name}.{next(iter(model), "")}"')
        if "." not in name or not all(part.isidentifier() for part in name.split(".")):
            raise ValueError(f"takes full dotted names, such as `mylib.utils.jit`, not `{name}`")
        if not isinstance(model, str) or model not in WRAPPERS:
            hint = suggestion(str(model), WRAPPERS)
            raise ValueError(f"likens `{name}` to an unknown wrapper `{model}`{hint}")
    return wrappers


SETTINGS: dict[str, Callable[[object], object]] = {
    "baseline": _path,
    "cache-dir": _path,
    "certainty": _one_of(CERTAINTIES),
    "exclude": _patterns,
    "extend": _path,
    "extend-exclude": _patterns,
    "extend-fixable": _selectors,
    "extend-ignore": _selectors,
    "extend-include": _patterns,
    "extend-per-file-ignores": _ignores,
    "extend-select": _selectors,
    "extend-unfixable": _selectors,
    "fix": _switch,
    "fix-only": _switch,
    "fixable": _selectors,
    "force-exclude": _switch,
    "ignore": _selectors,
    "include": _patterns,
    "jit-wrappers": _wrappers,
    "large-constant-mb": _size,
    LINT_EXCLUDE: _patterns,
    "output-format": _one_of(OUTPUT_FORMATS),
    "per-file-ignores": _ignores,
    "required-version": _required_version,
    "respect-gitignore": _switch,
    "select": _selectors,
    "show-fixes": _switch,
    "src": _paths,
    "unfixable": _selectors,
    "unsafe-fixes": _switch,
}
