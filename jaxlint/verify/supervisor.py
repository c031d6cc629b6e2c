"""Run a command, and end all that it started: `python supervisor.py REPORT_FD COMMAND...`.

Everything is killed when the command exits, or when our stdin closes, as it does however the
verifier ends. Two lines go to REPORT_FD: the command's process id, or minus the error number if it
cannot start, and then its exit status. This is a script, and imports the standard library only.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

_PR_SET_CHILD_SUBREAPER = 36


def _adopt_orphans() -> None:
    """On Linux, a descendant whose parent has gone becomes our child, wherever it has hidden."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> list[int]:
    children = []
    for name in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else ()):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(name))
    return children


def _kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)  # A gentler signal could be ignored.


def _kill_when_abandoned(pid: int) -> None:
    os.read(0, 1)
    _kill_group(pid)


def _kill_descendants() -> None:
    """Each child that dies leaves its own children to us."""
    beyond_our_rights: set[int] = set()
    while children := set(_children()) - beyond_our_rights:
        for pid in children:
            try:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            except OSError:
                beyond_our_rights.add(pid)


def main(report_descriptor: int, command: list[str]) -> None:
    def report(number: int) -> None:
        with contextlib.suppress(OSError):
            os.write(report_descriptor, b"%d\n" % number)

    _adopt_orphans()
    try:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        report(-(error.errno or 1))
        return
    report(process.pid)
    threading.Thread(target=_kill_when_abandoned, args=[process.pid], daemon=True).start()
    while (ended := os.wait())[0] != process.pid:
        continue
    _kill_group(process.pid)
    _kill_descendants()
    report(os.waitstatus_to_exitcode(ended[1]))
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
