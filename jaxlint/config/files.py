"""Reading settings from TOML."""

import os
from typing import Any

from jaxlint.config.schema import LINT_EXCLUDE, ConfigError, Layer, validated
from jaxlint.source.decoding import decode
from jaxlint.source.files import read_bytes
from jaxlint.source.positions import Unreadable, with_line_feeds

CONFIG_NAMES = (".jaxlint.toml", "jaxlint.toml", "pyproject.toml")


def layers_in(folder: str) -> list[Layer]:
    """The settings of the config file that stands in `folder`, if one does."""
    for name in CONFIG_NAMES:
        filename = os.path.join(folder, name)
        if os.path.isfile(filename) and (layers := read_layers(filename, folder)):
            return layers
    return []


def read_layers(filename: str, root: str, extending: tuple[str, ...] = ()) -> list[Layer]:
    """The settings of a file, after those of the files that it extends."""
    if os.path.realpath(filename) in extending:
        raise ConfigError(f"{filename}: `extend` leads back to this file")
    table = _read_table(filename)
    if table is None:
        return []
    layer = validated(table, root, filename)
    if "extend" not in layer.values:
        return [layer]
    base = os.path.join(os.path.dirname(filename), os.path.expanduser(layer.values["extend"]))
    base, extending = os.path.normpath(base), (*extending, os.path.realpath(filename))
    return [*read_layers(base, os.path.dirname(base), extending), layer]


def parse_settings(text: str, origin: str, *, pyproject: bool = False) -> dict[str, Any] | None:
    """The table of settings in some TOML, or None for a pyproject.toml that has none."""
    import tomli

    try:
        table = tomli.loads(with_line_feeds(text))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{origin}: invalid TOML: {error}{_culprit(error)}") from None
    tools = table.get("tool")
    if isinstance(tools, dict) and "jaxlint" in tools and (pyproject or len(table) == 1):
        table = tools["jaxlint"]
    elif pyproject:
        return None
    if not isinstance(table, dict):
        raise ConfigError(f"{origin}: `tool.jaxlint` must be a table")
    if isinstance(table.get("lint"), dict):  # Where ruff keeps the same settings.
        lint = table.pop("lint")
        table |= {LINT_EXCLUDE if key == "exclude" else key: lint[key] for key in lint}
    return table


def _culprit(error: Exception) -> str:
    """Name the character at fault if it only looks right, as those pasted from the web do."""
    from unicodedata import name

    character = getattr(error, "doc", "")[getattr(error, "pos", 0) :][:1]
    if character.isascii():
        return ""
    return f": found U+{ord(character):04X} {name(character, '')}".rstrip()


def _read_table(filename: str) -> dict[str, Any] | None:
    pyproject = os.path.basename(filename) == "pyproject.toml"
    try:
        data = read_bytes(filename)
        if pyproject and b"jaxlint" not in data.replace(b"\0", b""):
            return None  # It is not ours to judge, even if it is broken.
        text, _ = decode(data)
    except Unreadable as error:
        line = f":{error.position.row}" * (error.position != (1, 1))
        advice = f"; {error.help}" * bool(error.help)
        raise ConfigError(f"{filename}{line}: {error.message}{advice}") from None
    return parse_settings(text, filename, pyproject=pyproject)
