"""The agent's records: JSON lines, written at once so that they outlive a killed process."""

from __future__ import annotations

import contextlib
import json
import os
from typing import Any


class Journal:
    def __init__(self, directory: str) -> None:
        self._directory = directory

    def write(self, kind: str, **fields: Any) -> None:
        line = json.dumps({"kind": kind, "pid": os.getpid(), **fields}) + "\n"
        # Opened anew each time, since the program may fork or close descriptors it does not know.
        path = os.path.join(self._directory, f"{os.getpid()}.jsonl")
        with contextlib.suppress(OSError):
            descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, line.encode())
            finally:
                os.close(descriptor)
