"""The child process that checks. It keeps one `Checker`, and so what that has parsed."""

import faulthandler
import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO, NamedTuple

from jaxlint.config import ConfigError, Configs
from jaxlint.engine import Checker
from jaxlint.engine.faults import describe_exception
from jaxlint.source import Document, on_big_stack

COMMAND = sys.executable, "-P", "-c", "from jaxlint.server.worker import main; main()"
"""With -P, the project's own modules cannot stand in for jaxlint's."""
_MOST_FORGOTTEN = 1_000  # Past this, as after a checkout, starting afresh is quicker.


class Request(NamedTuple):
    task: Callable[[Checker, str], object]
    filename: str
    changes: dict[str, Document | None]
    """Since the last request: each buffer's new content, or None to read a file from disk anew."""
    time_limit: float


class Answer(NamedTuple):
    result: object
    fault: str | None = None


class _State:
    def __init__(self) -> None:
        self._checker = Checker()
        self._overlays: dict[str, Document] = {}

    def checker_for(self, request: Request) -> Checker:
        for filename, document in request.changes.items():
            if document:
                self._overlays[filename] = document
            else:
                self._overlays.pop(filename, None)
        configs, name, changes = Configs(), request.filename, request.changes
        if (
            len(changes) > _MOST_FORGOTTEN
            or any(each.endswith(".toml") for each in changes)
            or _settings(configs, name) != _settings(self._checker.configs, name)
        ):  # What a checker remembers may rest on the settings.
            self._checker, changes = Checker(configs), dict(self._overlays)
        for filename, document in changes.items():
            if document:
                self._checker.overlay(document)
            else:
                self._checker.drop_overlay(filename)
        return self._checker


def _settings(configs: Configs, filename: str) -> object:
    try:
        settings = configs.settings_for(filename)
        return settings.root, settings.resolved_for(filename), configs.excludes(filename)
    except ConfigError as error:
        return str(error)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The pipes move off the standard streams, so that nothing else can read or write them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    requests: SimpleQueue[Request] = SimpleQueue()
    threading.Thread(target=_read, args=(incoming, requests), daemon=True).start()
    # A check makes many objects, and at the default pace collections are a quarter of its time.
    # Rarer ones have to reach the old objects sooner, or garbage piles up between them.
    gc.freeze()
    gc.set_threshold(50_000, 2, 2)
    with suppress(OSError):
        on_big_stack(_answer, requests, outgoing, nowhere)
    os._exit(1)


def _read(incoming: BinaryIO, requests: SimpleQueue[Request]) -> None:
    """When the server is gone, end at once, even in the middle of a check."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        os._exit(0)


def _answer(requests: SimpleQueue[Request], outgoing: BinaryIO, nowhere: int) -> None:
    state = _State()
    while request := requests.get():
        # For native code that hangs after the server was killed: this timer needs no GIL.
        faulthandler.dump_traceback_later(2 * request.time_limit, exit=True, file=nowhere)
        try:
            answer = Answer(request.task(state.checker_for(request), request.filename))
        except BaseException as error:  # A panic in libcst's Rust parser is no `Exception`.
            answer = Answer(None, describe_exception(error))
        faulthandler.cancel_dump_traceback_later()
        outgoing.write(pickle.dumps(answer))
        outgoing.flush()
