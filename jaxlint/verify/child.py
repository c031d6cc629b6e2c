"""A child process that ends, with all that it started, when it is told to or when we do."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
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
        self._tail: deque[bytes] = deque(maxlen=2 * _TAIL_LINES)
        self._status: int | None = None
        ours, theirs = os.pipe()
        self._reports = open(ours, "rb", buffering=0)  # noqa: SIM115
        try:
            self._supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", _SUPERVISOR, str(theirs), *command],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs],
                start_new_session=True,
            )
        finally:
            os.close(theirs)
        self._reader = threading.Thread(target=self._drain, args=[echo], daemon=True)
        self._reader.start()
        self.pid = int(self._reports.readline() or -1)
        if self.pid < 0:
            self.end()
            raise OSError(-self.pid, os.strerror(-self.pid), command[0])

    def _drain(self, echo: Callable[[bytes], object] | None) -> None:
        assert self._supervisor.stdout is not None
        with self._supervisor.stdout as pipe:
            while chunk := os.read(pipe.fileno(), _CHUNK):
                self._tail.append(chunk)
                if echo is not None:
                    with contextlib.suppress(OSError):
                        echo(chunk)

    def wait(self, seconds: float) -> int | None:
        """The exit status, negative for a signal, or None if it is still running."""
        if self._status is None and select.select([self._reports], [], [], seconds)[0]:
            if report := self._reports.readline():
                self._status = int(report)
            else:  # Something has killed the supervisor.
                with contextlib.suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
                self._status = -signal.SIGKILL
        return self._status

    def end(self) -> None:
        """Kill it and its descendants."""
        assert self._supervisor.stdin is not None
        self._supervisor.stdin.close()
        self._supervisor.wait()
        self._reports.close()
        if self._status is None:
            self._status = -signal.SIGKILL
        self._reader.join(1)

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
