"""Keep a probe from changing files or starting programs.

This guards against accidents. Native code is out of its sight, so it is no sandbox.
"""

from __future__ import annotations

import fcntl
import functools
import importlib
import os
import sys
import tempfile
from types import FrameType
from typing import Any

from .. import files

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_PATH_ARGUMENTS: dict[str, dict[int, int | None]] = {
    "open": {0: None},
    "os.chmod": {0: 2},
    "os.chown": {0: 3},
    "os.link": {1: 3},
    "os.mkdir": {0: 2},
    "os.remove": {0: 1},
    "os.rename": {0: 2, 1: 3},
    "os.rmdir": {0: 1},
    "os.symlink": {1: 2},
    "os.truncate": {0: None},
    "os.utime": {0: 3},
    "shutil.rmtree": {0: 1},
    "sqlite3.connect": {0: None},
}
"""For each audit event, the position of each path that it changes, and of that path's `dir_fd`."""
_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.forkpty")
_CONNECTIONS = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")


class Refused(PermissionError):
    pass


def fasten(journal: str) -> None:
    allowed = tuple(os.path.realpath(each) + os.sep for each in (journal, tempfile.gettempdir()))
    caches = os.path.realpath(os.path.expanduser("~/.cache")) + os.sep

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event in _PROGRAMS:
            _refuse("start a program")
        elif event in _CONNECTIONS:
            _refuse("open a connection")
        if event not in _PATH_ARGUMENTS:
            return
        if event == "open" and (isinstance(args[0], int) or not args[2] & _WRITING):
            return
        for position, folder in _PATH_ARGUMENTS[event].items():
            if (name := args[position]) in (os.devnull, ":memory:"):
                continue
            has_folder = folder is not None and folder < len(args)
            path = _located(name, args[folder] if folder and has_folder else None)
            is_harmless = event == "os.mkdir" and os.path.isdir(path)
            is_cache = path.startswith(caches) and _is_a_library_importing()
            if not ((path + os.sep).startswith(allowed) or is_harmless or is_cache):
                shown = path if isinstance(name, int) else os.fsdecode(name)
                raise Refused(f"a probe may not change {shown}")

    sys.addaudithook(audit)
    _guard_unaudited_calls()


def _guard_unaudited_calls() -> None:
    """Python announces neither the processes of `multiprocessing` nor the `dir_fd` of `os.open`."""
    processes: Any = importlib.import_module("_posixsubprocess")
    fork_exec, open_file = processes.fork_exec, os.open

    def fork_exec_unless_refused(*args: Any) -> Any:
        _refuse("start a program")
        return fork_exec(*args)

    @functools.wraps(open_file)
    def open_by_whole_path(
        path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None
    ) -> int:
        if dir_fd is not None and flags & _WRITING:
            return open_file(os.path.join(_path_of(dir_fd), os.fsdecode(path)), flags, mode)
        return open_file(path, flags, mode, dir_fd=dir_fd)

    processes.fork_exec, os.open = fork_exec_unless_refused, open_by_whole_path
    os.supports_dir_fd.add(open_by_whole_path)


def _refuse(action: str) -> None:
    if not _is_a_library_importing():
        raise Refused(f"a probe may not {action}")


def _located(name: Any, folder: int | None) -> str:
    if isinstance(name, int):
        return _path_of(name)
    start = "" if folder is None or folder < 0 else _path_of(folder)
    return os.path.realpath(os.path.join(start, os.fsdecode(name)))


def _path_of(descriptor: int) -> str:
    try:
        if (query := getattr(fcntl, "F_GETPATH", None)) is not None:  # macOS has no /proc.
            return os.fsdecode(fcntl.fcntl(descriptor, query, bytes(1024)).rstrip(b"\0"))
        return os.readlink(f"/proc/self/fd/{descriptor}")
    except OSError:
        raise Refused("a probe may not change a file that it cannot locate") from None


def _is_a_library_importing() -> bool:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not files.is_users(frame.f_code.co_filename):
        if frame.f_code.co_name == "<module>" and not files.is_machinery(frame.f_code.co_filename):
            return True
        frame = frame.f_back
    return False
