"""What `--show-settings` prints."""

import json

from jaxlint.config import Configs
from jaxlint.report.text import printable


def as_toml(filename: str, configs: Configs) -> str:
    settings = configs.settings_for(filename)
    lines = [f"# Resolved settings for: {printable(filename)}"]
    lines += [f"# Config: {printable(each)}" for each in settings.files] or ["# Config: none"]
    if configs.excludes(filename):
        lines.append("# `exclude` matches this file")
    values = settings.resolved_for(filename) | {"baseline": configs.baseline_for(filename)}
    lines += (f"{key} = {_toml(values[key])}" for key in sorted(values) if values[key] is not None)
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(value[key])}" for key in value) + "}"
    if isinstance(value, list) and value:
        return "[\n" + "".join(f"    {_toml(each)},\n" for each in value) + "]"
    return json.dumps(value, ensure_ascii=False)
