"""Recognise the exception that a claim predicts, and see where it came from."""

from __future__ import annotations

import dis
import inspect
import re
from collections.abc import Iterator
from types import TracebackType

from .. import files
from ..plan import Place

_NEEDS_CONCRETE = (
    r"ConcretizationTypeError|Tracer\w+ConversionError|NonConcreteBooleanIndexError"
    r"|Shapes must be 1D sequences of concrete|[Ss]lice (indices|entries) must .*static"
    r"|unhashable type: '\w*Tracer'"
)
_NAMES_A_TRACER = re.compile(r"Traced<|Tracer\b")
_NOT_AN_ARRAY = r"TypeError.*(as an abstract array|not a valid JAX type)"
_UNHASHABLE = r"Non-hashable static arguments|unhashable type"

_PATTERNS = {
    "unhashable": _UNHASHABLE + r"|metadata fields|truth value of an array|equality of",
    "bad-option": r"(ValueError|TypeError).*(static|donate)_(broadcasted_)?arg(nums|names)",
    "bad-argument": _NOT_AN_ARRAY,
    "bad-result": r"TypeError.*not a valid J(AX|ax) type|" + _NOT_AN_ARRAY,
    "unwrappable": r"TypeError.*(static ?method|callable|unhashable|weak reference)|" + _UNHASHABLE,
    "needs-keyword": rf"TypeError.*takes .*positional argument|{_NEEDS_CONCRETE}|{_NOT_AN_ARRAY}",
    "needs-position": (
        r"(TypeError|ValueError).*(argnums|in_axes|requested to map its argument"
        rf"|inconsistent sizes|keyword arguments|kwargs)|{_NEEDS_CONCRETE}|{_NOT_AN_ARRAY}"
    ),
    "traced-option": f"{_NEEDS_CONCRETE}|{_NOT_AN_ARRAY}",
    "truth": r"ConcretizationTypeError",
    "concrete": _NEEDS_CONCRETE,
    "immutable": r"TypeError.*(immutable|does not support item (assignment|deletion))",
    "deleted": r"(RuntimeError|ValueError).*(has been deleted|deleted or donated|[Dd]onat)",
    "trace-level": r"TraceContextError|UnexpectedTracerError|JaxTransformError",
}
"""For each `Raises` claim, a pattern for an exception's classes followed by its message."""


def is_predicted(kind: str, error: BaseException) -> bool:
    classes = " ".join(each.__name__ for each in type(error).__mro__)
    if re.search(_PATTERNS[kind], f"{classes}: {error}", re.DOTALL):
        return True
    return _NEEDS_CONCRETE in _PATTERNS[kind] and _refuses_a_tracer(error)


def _refuses_a_tracer(error: BaseException) -> bool:
    """Python and JAX refuse tracers in many words. Others' checks merely show the values given."""
    *_, last = None, *_entries(error)
    if last is None or type(error) not in (TypeError, ValueError, IndexError):
        return False
    code = last.tb_frame.f_code
    is_raised_by_hand = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    if is_raised_by_hand and not files.is_machinery(code.co_filename):
        return False
    return _NAMES_A_TRACER.search(str(error).partition("\n")[0]) is not None


def _entries(error: BaseException) -> Iterator[TracebackType]:
    entry = error.__traceback__
    while entry is not None:
        yield entry
        entry = entry.tb_next


def places_of(error: BaseException) -> list[Place]:
    """An exception's traceback, outermost first. JAX rebuilds it, and keeps only the rows true."""

    def place(entry: TracebackType) -> Place:
        code = entry.tb_frame.f_code
        found, row = files.place_of((code, entry.tb_lasti)), files.row_of(code, entry.tb_lineno)
        return found if row.is_in_rows_of(found) else row

    return list(map(place, _entries(error)))


def passes_through(error: BaseException, fault: Place) -> bool:
    places = places_of(error)
    if places and places[0].column < 0 and places[0].filename == fault.filename:
        # Python 3.10 gives only the line on which the failing expression starts. The first frame is
        # that of the guarded statement, which may start above the fault.
        return places[0].row <= fault.end_row
    return any(_overlap(place, fault) for place in places)


def _overlap(a: Place, b: Place) -> bool:
    if a.column < 0:
        return a.is_in_rows_of(b)
    return a.filename == b.filename and a[1:3] < b[3:] and b[1:3] < a[3:]


def is_raised_in_users_code(error: BaseException) -> bool:
    return any(files.is_users(each.tb_frame.f_code.co_filename) for each in _entries(error))


def only_forwards(error: BaseException) -> bool:
    """Whether the user's frames in a traceback are wrappers that pass their arguments on."""
    codes = (entry.tb_frame.f_code for entry in _entries(error))
    return all(c.co_flags & inspect.CO_VARARGS for c in codes if files.is_users(c.co_filename))
