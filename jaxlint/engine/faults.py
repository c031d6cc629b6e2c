"""JIT001: the findings that say why a file went unchecked."""

import os

from jaxlint.findings import Finding, Span
from jaxlint.source.positions import START, Unreadable

UNREADABLE = "JIT001"
_INTERNAL = "internal error: "


def unreadable(filename: str, error: Unreadable) -> Finding:
    span = Span(filename, error.position, error.position, error.cell)
    return Finding(UNREADABLE, error.message, span, "error", error.help)


def internal_error(filename: str, what: str) -> Finding:
    advice = "this is a fault of jaxlint: please report it, and exclude the file until it is mended"
    return Finding(UNREADABLE, _INTERNAL + what, Span(filename, START, START), "error", advice)


def crashed(filename: str, error: BaseException) -> Finding:
    return internal_error(filename, describe_exception(error))


def describe_exception(error: BaseException) -> str:
    """One line for a bug report: the exception, and where it was raised."""
    where, trace = "", error.__traceback__
    while trace:
        where = f" (at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno})"
        trace = trace.tb_next
    return f"{type(error).__name__}: {str(error)[:200]}{where}"


def is_internal_error(finding: Finding) -> bool:
    return finding.code == UNREADABLE and finding.message.startswith(_INTERNAL)
