"""Loaded into the server and its workers: a word in a file decides what its check does."""

import contextlib
import ctypes
import os
import sys
from dataclasses import replace
from pathlib import Path

from jaxlint.engine import Checker

real_check, real_forget = Checker.check, Checker.forget


def check(self, filename, fixes=False):
    text, folder = self.document(filename).text, Path(filename).parent
    if "HANG" in text:
        Path(f"{filename}.pid").write_text(f"{os.getpid()}\n")
        while True:
            pass
    if "CRASH" in text:
        with open(f"{filename}.crashes", "a") as log:
            log.write("x")
        ctypes.string_at(0)
    checked = real_check(self, filename, fixes)
    if "CALLERS" in text:  # As many findings as files beside it that call it.
        names = {*map(str, folder.glob("*.py")), *self.workspace.overlays}
        calls = sum("call()" in text_of(self, name) for name in names)
        return checked._replace(findings=checked.findings * calls)
    if "SUSPECT" in text:
        return checked._replace(findings=[replace(checked.findings[0], certainty="suspect")])
    return checked


remembered = {}


def text_of(checker, filename):
    """Like an index, this knows a file as it was until it is told to forget it."""
    if filename not in remembered:
        remembered[filename] = checker.document(filename).text
    return remembered[filename]


def forget(self, filename):
    remembered.pop(filename, None)
    real_forget(self, filename)


Checker.check, Checker.forget = check, forget

with contextlib.suppress(ImportError):
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

if sys.orig_argv[-1] == "server":
    from jaxlint.server import handlers, pool

    pool._START_SECONDS, pool._PATIENCE_SECONDS, pool._GRACE_SECONDS = 0.5, 0.2, (0.2, 5.0)
    pool.TIME_LIMIT_SECONDS = float(os.environ.get("TIME_LIMIT", 1000))
    handlers.REQUEST_SECONDS = float(os.environ.get("REQUEST_SECONDS", 1000))
