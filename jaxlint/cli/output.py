"""Writing to a terminal, pipe or file that may be closed, or may not take UTF-8."""

import errno
import os
import stat
import sys
from contextlib import suppress
from typing import TextIO

from jaxlint.report.text import printable

_VIRTUAL_TERMINAL = 0x4
_READER_HAS_GONE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


class Output:
    """A file that is created at the first write, or else a standard stream."""

    def __init__(self, filename: str | None = None, stream: TextIO | None = None) -> None:
        self._filename = filename
        self._stream = None if filename else stream or sys.stdout
        self._mode = "wb"

    def wants_colour(self, when: str) -> bool:
        if when != "auto":
            return when == "always"
        if os.environ.get("NO_COLOR") or not self._stream:
            return False
        return self.is_terminal() or bool(os.environ.get("FORCE_COLOR"))

    def is_terminal(self) -> bool:
        """Whether this is a terminal that obeys escape sequences."""
        if not (self._stream and self._stream.isatty()) or os.environ.get("TERM") == "dumb":
            return False
        return _turn_escapes_on(self._stream)

    def is_file(self) -> bool:
        return not self._stream or stat.S_ISREG(os.fstat(self._stream.fileno()).st_mode)

    def write(self, text: str) -> None:
        encoding = self._stream.encoding if self._stream else "utf-8"
        self.write_bytes(text.encode(encoding, "backslashreplace"))

    def write_bytes(self, data: bytes) -> None:
        if self._filename:
            os.makedirs(os.path.dirname(os.path.abspath(self._filename)), exist_ok=True)
            with open(self._filename, self._mode) as file:
                file.write(data)
            self._mode = "ab"
        elif self._stream:
            try:
                self._stream.flush()
                self._stream.buffer.write(data)
                self._stream.buffer.flush()
            except OSError as error:
                if error.errno not in _READER_HAS_GONE:
                    raise


def _turn_escapes_on(stream: TextIO) -> bool:
    """The console of Windows prints escape sequences as text until it is told otherwise."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        console, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
        kernel = ctypes.windll.kernel32
        is_console = kernel.GetConsoleMode(console, ctypes.byref(mode))
        return bool(is_console and kernel.SetConsoleMode(console, mode.value | _VIRTUAL_TERMINAL))
    return True


def note(message: str) -> None:
    """Tell the user something on stderr, in one line."""
    if sys.stderr:
        with suppress(OSError):
            Output(stream=sys.stderr).write(printable(message) + "\n")


def flush() -> None:
    """Discard what a dead stream holds, or the interpreter would complain of it as it exits."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        except ValueError:  # Already closed.
            continue
