"""A child process that can be ended, with all that it started, whatever it is doing."""

import contextlib
import os
import signal
import subprocess
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

_MARKER = "JAXLINT_CHILD"
_CHUNK = 1 << 16
_TAIL_LINES = 20
_LONGEST_LINE = 300


class Child:
    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        echo: Callable[[bytes], object] | None = None,
    ) -> None:
        self._marker = uuid.uuid4().hex
        self._tail: deque[bytes] = deque(maxlen=2 * _TAIL_LINES)
        self._process = subprocess.Popen(
            command,
            env={**environment, _MARKER: self._marker},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self.pid = self._process.pid
        self._reader = threading.Thread(target=self._drain, args=[echo], daemon=True)
        self._reader.start()

    def _drain(self, echo: Callable[[bytes], object] | None) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            while chunk := os.read(pipe.fileno(), _CHUNK):
                self._tail.append(chunk)
                if echo is not None:
                    with contextlib.suppress(OSError):
                        echo(chunk)

    def wait(self, seconds: float) -> int | None:
        """The exit status, negative for a signal, or None if it is still running."""
        try:
            return self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def end(self) -> None:
        """Kill it and its descendants. A gentler signal could be ignored."""
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.wait()
        for _ in range(10):  # A descendant may fork while we look.
            if not (strays := list(self._strays())):
                break
            for pid in strays:
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
        self._reader.join(1)

    def _strays(self) -> Iterator[int]:
        """Descendants that left the process group. On Linux, their environment gives them away."""
        for environ in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if f"{_MARKER}={self._marker}".encode() in environ.read_bytes():
                    yield int(environ.parent.name)

    def resident_bytes(self) -> int:
        """The memory that it uses, or 0 where the system does not say."""
        try:
            pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        except (OSError, IndexError):
            return 0
        return pages * os.sysconf("SC_PAGE_SIZE")

    def last_lines(self) -> list[str]:
        lines = b"".join(self._tail).decode(errors="replace").rstrip().splitlines()
        return [line[:_LONGEST_LINE] for line in lines[-_TAIL_LINES:]]


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"
