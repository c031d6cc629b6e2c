"""The language server. It never runs the user's code: a verification goes to a child process."""

import gc
import logging
import sys
from contextlib import redirect_stdout

__all__ = ["serve"]


def serve() -> int:
    """Speak the Language Server Protocol on standard input and output. Returns the exit code."""
    from jaxlint.server.handlers import create_server

    logging.basicConfig(level=logging.ERROR, format="jaxlint: %(message)s")
    # pygls objects to the ranged changes of notebook cells, which `Buffer` applies by itself.
    logging.getLogger("pygls.workspace.text_document").disabled = True
    server = create_server()
    # A check makes many objects, and at the default pace collections are a quarter of its time.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    protocol_stream = sys.stdout.buffer
    with redirect_stdout(sys.stderr):
        server.start_io(stdout=protocol_stream)
    return 0 if server.was_shut_down else 1
