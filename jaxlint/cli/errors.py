"""Errors end in one line on stderr and exit code 2, never in a traceback."""

from collections.abc import Callable

from jaxlint.cli.output import flush, note
from jaxlint.config import ConfigError
from jaxlint.source.files import reason

FAILED = 2


class UsageError(Exception):
    """The command cannot go on, for the reason in the message."""


def reporting_errors(command: Callable[[], int]) -> int:
    try:
        return command()
    except (UsageError, ConfigError) as error:
        note(f"error: {error}")
    except OSError as error:
        note(f"error: {f'{error.filename}: ' if error.filename else ''}{reason(error)}")
    except Exception as error:
        from jaxlint.engine.faults import describe_exception

        note(f"error: jaxlint failed; please report this: {describe_exception(error)}")
    finally:
        flush()
    return FAILED
