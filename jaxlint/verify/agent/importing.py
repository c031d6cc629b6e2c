"""Act the moment that the program has imported a module, and not before."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def when_imported(
    name: str, then: Callable[[], None], if_missing: Callable[[], object] = bool
) -> None:
    if name in sys.modules:
        then()
    else:
        sys.meta_path.insert(0, _Finder(name, then, if_missing))


class _Finder:
    def __init__(
        self, name: str, then: Callable[[], None], if_missing: Callable[[], object]
    ) -> None:
        self._name, self._then, self._if_missing = name, then, if_missing
        self._is_searching = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        if spec is None or spec.origin is None:
            self._if_missing()
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_then_act(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                self._then()

        loader.exec_module = execute_then_act
        return spec
