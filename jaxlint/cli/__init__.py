"""The `jaxlint` command. Each subcommand is a module with a `main`, imported only if it is run."""

import gc
import sys
from importlib import import_module

_SUBCOMMANDS = ("check", "explain", "rule", "server", "verify")
_INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    """Run the command and return its exit code: 0 if clean, 1 for findings, 2 for an error."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = arguments.pop(0) if arguments and arguments[0] in _SUBCOMMANDS else "check"
    if name == "check":
        gc.disable()  # Imports are a third faster so, and the engine collects when it has to.
    try:
        from jaxlint.cli.errors import reporting_errors

        return reporting_errors(lambda: import_module(f"jaxlint.cli.{name}").main(arguments))
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        gc.freeze()  # Spares the collection that the interpreter would make on its way out.
