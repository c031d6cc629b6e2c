"""The language server. Checks and verifications run in child processes, so it never blocks."""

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


def _is_news(record: logging.LogRecord) -> bool:
    """Bad parameters get an error in reply, and pygls would log a whole traceback as well."""
    return not str(record.msg).startswith("Unable to deserialize")


def serve() -> int:
    """Speak the Language Server Protocol on standard input and output. Returns the exit code."""
    from jaxlint.server.handlers import create_server

    log = logging.StreamHandler()
    log.setFormatter(_OneLine())
    logging.basicConfig(level=logging.ERROR, handlers=[log])
    # pygls objects to the ranged changes of notebook cells, which `Buffer` applies by itself.
    logging.getLogger("pygls.workspace.text_document").disabled = True
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_news)
    server = create_server()
    protocol_stream = sys.stdout.buffer
    try:
        with redirect_stdout(sys.stderr):
            server.start_io(stdout=protocol_stream)
    finally:
        server.session.stop()
    return 0 if server.protocol.was_shut_down else 1
