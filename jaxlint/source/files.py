"""Reading and writing that cannot hang on a device or leave half a file behind."""

import errno
import os
import stat
import time
from contextlib import suppress

from jaxlint.source.positions import Unreadable

MAX_FILE_BYTES = 200_000_000  # A notebook's outputs can dwarf its code.
_PAUSES = (0.01, 0.05, 0.15, 0.3)
_IN_USE = (5, 32)  # Windows's ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.


def read_bytes(filename: str) -> bytes:
    """Return the content of a regular file, or raise `Unreadable`."""
    try:
        status = os.stat(filename)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("cannot read the file: it is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise Unreadable(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        with open(filename, "rb", buffering=0) as file:
            return file.read()
    except (OSError, ValueError) as error:
        raise Unreadable(f"cannot read the file: {reason(error)}") from None


def reason(error: Exception) -> str:
    """The cause of an error, without the number and the path that `OSError` adds."""
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)


def write_atomically(filename: str, data: bytes) -> None:
    """Write a file whole or not at all, keeping its mode, its owner and the links to it."""
    target = os.path.realpath(filename)
    try:
        status = os.stat(target)
    except FileNotFoundError:
        status = None
    if status and not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only", filename)
    if status and status.st_nlink > 1:
        _overwrite(target, data, status)
    else:
        replace_file(target, data, like=status)


def _overwrite(filename: str, data: bytes, status: os.stat_result) -> None:
    """A new file would part from the other hard links. A copy of the old one outlives a crash."""
    old, backup = read_bytes(filename), f"{filename}.{os.urandom(4).hex()}.orig"
    replace_file(backup, old, like=status)
    try:
        _write_in_place(filename, data)
    except BaseException:
        _write_in_place(filename, old)
        os.unlink(backup)
        raise
    os.unlink(backup)


def _write_in_place(filename: str, data: bytes) -> None:
    with open(filename, "r+b") as file:
        file.write(data)
        file.truncate()


def replace_file(filename: str, data: bytes, like: os.stat_result | None = None) -> None:
    """Put a new file in the place of `filename`. A link there is replaced, never followed."""
    scratch = os.path.join(os.path.dirname(filename), f".jaxlint-{os.urandom(8).hex()}.tmp")
    try:
        with open(scratch, "xb") as file:
            if like:
                with suppress(OSError, AttributeError):
                    os.chown(scratch, like.st_uid, like.st_gid)
                os.chmod(scratch, stat.S_IMODE(like.st_mode))
            file.write(data)
        _move(scratch, filename)
    finally:
        with suppress(OSError):
            os.unlink(scratch)


def _move(source: str, target: str) -> None:
    """Windows replaces no file that is open, and scanners and indexers open new ones briefly."""
    pauses = list(_PAUSES)
    while True:
        try:
            return os.replace(source, target)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
        if not pauses:
            cause = "another program has it open, or it may not be replaced"
            raise PermissionError(errno.EACCES, cause, target)
        time.sleep(pauses.pop(0))
