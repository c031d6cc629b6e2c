"""Show how far a long run has got."""

import sys
import time

from jaxlint.cli.output import Output
from jaxlint.cli.run import Run


class Progress:
    """One line that is redrawn on a terminal. Elsewhere, a new one now and then."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._is_terminal = bool(sys.stderr and sys.stderr.isatty() and not run.arguments.quiet)
        self._interval = 0.5 if self._is_terminal else 10.0
        self._started = self._shown = time.monotonic()

    def __enter__(self) -> "Progress":
        return self

    def show(self, text: str) -> None:
        now = time.monotonic()
        if now - self._shown >= self._interval:
            self._shown = now
            line = f"{text} ({now - self._started:.0f} s)"
            if self._is_terminal:
                self._draw(line)
            else:
                self._run.note(line)
                self._interval = min(2 * self._interval, 60)

    def __exit__(self, *exception: object) -> None:
        if self._is_terminal:
            self._draw("")

    def _draw(self, line: str) -> None:
        Output(stream=sys.stderr).write(f"\r\x1b[K{line}")
