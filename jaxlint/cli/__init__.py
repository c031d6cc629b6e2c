"""The `jaxlint` command. `commands` lists its subcommands."""

import gc
import sys

_INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    """Run the command and return its exit code: 0 if clean, 1 for findings, 2 for an error."""
    gc.disable()  # Imports are a third faster so.
    try:
        from jaxlint.cli.errors import reporting_errors

        return reporting_errors(lambda: _run(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        gc.freeze()  # Spares the collection that the interpreter would make on its way out.


def _run(argv: list[str]) -> int:
    from jaxlint.cli.arguments import expanded
    from jaxlint.cli.commands import choose, load

    name, arguments = choose(expanded(argv))
    if name != "check":  # Under which the engine collects when it has to.
        gc.enable()
    return load(name).main(arguments)
