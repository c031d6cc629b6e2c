"""Showing on stderr that a long run is getting on."""

import sys
import time
from typing import Self

from jaxlint.cli.output import Output, note


class Progress:
    """One line that is redrawn on a terminal. Elsewhere, a new one now and then."""

    def __init__(self, quiet: bool, terminal_only: bool = False) -> None:
        self._output = Output(stream=sys.stderr)
        self._is_terminal = bool(sys.stderr) and self._output.is_terminal()
        self._is_off = quiet or (terminal_only and not self._is_terminal)
        self._interval = 0.5 if self._is_terminal else 10.0
        self._started = self._shown = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def show(self, text: str) -> None:
        now = time.monotonic()
        if now - self._shown >= self._interval and not self._is_off:
            self._shown = now
            line = f"{text} ({now - self._started:.0f} s)"
            if self._is_terminal:
                self._draw(line)
            else:
                note(line)
                self._interval = min(2 * self._interval, 60)

    def __exit__(self, *exception: object) -> None:
        if self._is_terminal and self._shown != self._started:
            self._draw("")

    def _draw(self, line: str) -> None:
        self._output.write(f"\r\x1b[K{line}")
