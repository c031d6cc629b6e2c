"""The language server. It never runs the user's code: a verification goes to a child process."""

import gc
import logging
import sys
from contextlib import redirect_stdout

from jaxlint.engine.faults import describe_exception

__all__ = ["serve"]


class _OneLine(logging.Formatter):
    """pygls logs a traceback for every message that it cannot read."""

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        return f"jaxlint: {record.getMessage()}{f': {describe_exception(error)}' if error else ''}"


def serve() -> int:
    """Speak the Language Server Protocol on standard input and output. Returns the exit code."""
    from jaxlint.server.handlers import create_server

    log = logging.StreamHandler()
    log.setFormatter(_OneLine())
    logging.basicConfig(level=logging.ERROR, handlers=[log])
    # pygls objects to the ranged changes of notebook cells, which `Buffer` applies by itself.
    logging.getLogger("pygls.workspace.text_document").disabled = True
    server = create_server()
    # A check makes many objects, and at the default pace collections are a quarter of its time.
    # Rarer ones have to reach the old objects sooner, or garbage piles up between them.
    gc.freeze()
    gc.set_threshold(50_000, 2, 2)
    gc.enable()
    protocol_stream = sys.stdout.buffer
    with redirect_stdout(sys.stderr):
        server.start_io(stdout=protocol_stream)
    return 0 if server.was_shut_down else 1
