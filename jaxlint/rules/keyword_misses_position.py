"""JIT203: an argument goes by keyword where a wrapper counts positions."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import (
    WrapperCalled,
)
from jaxlint.analysis.model.layouts import layout_of
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.styles import CallStyles, required_positions
from jaxlint.findings import Finding
from jaxlint.rules.evidence import (
    call_site,
    finding,
    name_of,
    remedy,
    short,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    styles = CallStyles(analysis)
    for event in analysis.faults(WrapperCalled):
        wrapped, call = event.wrapped, event.call
        if not call.keywords or call.more_positional or not analysis.owns(event.place):
            continue
        signature = layout_of(wrapped).signature
        required, option = required_positions(wrapped) or (0, "")
        for passed in event.passed if signature else ():
            position = (
                signature.position(passed.slot)
                if signature and isinstance(passed.slot, str)
                else None
            )
            if signature is None or position is None or passed.argument.place is None:
                continue
            if position < required:
                reason = f"`{option}` counts only the arguments that are passed by position"
            elif passed.misses_spec and styles.raises_when_traced(passed):
                reason = "it is static only when passed by position"
            else:
                continue
            moved = signature.positional[len(call.positional) : max(required, position + 1)]
            is_movable = all(parameter.name in call.keywords for parameter in moved)
            yield finding(
                "JIT203",
                passed.argument.place if analysis.owns(passed.argument.place) else event.place,
                f"{name_of(wrapped)} raises: `{passed.name}` is passed by keyword, but {reason}",
                notes=[
                    (wrapped.place, f"`{short(wrapped.name)}` is applied here"),
                    (styles.needed_at(passed.parameter), "its value is needed here"),
                ],
                help=f"pass `{passed.name}` by position",
                site=call_site(event, passed),
                remedy=remedy(
                    "pass-by-position",
                    event.place if is_movable else None,
                    *(p.name for p in moved),
                ),
            )
            break
