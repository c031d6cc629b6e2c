"""The one guess from names: what a function is for, when nothing in the project calls it."""

import re
from typing import Literal

from jaxlint.knowledge.names import words

Role = Literal["driver", "set-up"]

_DRIVERS = words("main train fit run bench benchmark demo example experiment profile")
_SETTING_UP = words("init initialize initialise setup build create make load restore compile")
_STEPS = words("step epoch batch iteration update")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def role_by_name(name: str) -> Role | None:
    """Both roles run once, and a driver does so outside any trace. Only whole words count."""
    found = {word.lower() for word in _WORD.findall(name)}
    if found & _STEPS:
        return None
    return "set-up" if found & _SETTING_UP else "driver" if found & _DRIVERS else None
