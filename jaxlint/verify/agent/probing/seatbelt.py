"""Keep a probe from changing files or starting programs on invented inputs.

This guards against accidents. Native code is out of its sight, so it is no sandbox.
"""

from __future__ import annotations

import os
import sys
import tempfile
from types import FrameType
from typing import Any

from .. import files

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_PATH_ARGUMENTS = {
    "open": (0,),
    "os.chmod": (0,),
    "os.chown": (0,),
    "os.link": (1,),
    "os.mkdir": (0,),
    "os.remove": (0,),
    "os.rename": (0, 1),
    "os.rmdir": (0,),
    "os.symlink": (1,),
    "os.truncate": (0,),
    "os.utime": (0,),
    "shutil.rmtree": (0,),
    "sqlite3.connect": (0,),
}
_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn")


class Refused(PermissionError):
    pass


def fasten(journal: str) -> None:
    allowed = tuple(os.path.realpath(each) + os.sep for each in (journal, tempfile.gettempdir()))
    caches = os.path.realpath(os.path.expanduser("~/.cache")) + os.sep

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event in _PROGRAMS and not _is_a_library_importing():
            raise Refused("a probe may not start a program")
        if event == "socket.connect" and not _is_a_library_importing():
            raise Refused("a probe may not open a connection")
        if event not in _PATH_ARGUMENTS or (event == "open" and not args[2] & _WRITING):
            return
        if event in ("os.remove", "os.rmdir") and args[1] not in (None, -1):
            return  # Relative to a descriptor, as within `shutil.rmtree`, which was checked.
        for name in (args[position] for position in _PATH_ARGUMENTS[event]):
            if isinstance(name, int) or name in (os.devnull, ":memory:"):
                continue
            path = os.path.realpath(os.fsdecode(name))
            is_harmless = event == "os.mkdir" and os.path.isdir(path)
            is_cache = path.startswith(caches) and _is_a_library_importing()
            if not (path.startswith(allowed) or is_harmless or is_cache):
                raise Refused(f"a probe may not change {os.fsdecode(name)}")

    sys.addaudithook(audit)


def _is_a_library_importing() -> bool:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not files.is_users(frame.f_code.co_filename):
        if frame.f_code.co_name == "<module>" and not files.is_machinery(frame.f_code.co_filename):
            return True
        frame = frame.f_back
    return False
