"""JIT203: an argument goes by keyword where a wrapper counts positions."""

from collections.abc import Iterator
from itertools import islice

from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.events import WrapperCalled
from jaxlint.analysis.model.layouts import layout_of
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.styles import CallStyles, required_positions
from jaxlint.analysis.silence.traces import about_error
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import call_site, finding, remedy
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import name_of, short


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    styles = CallStyles(analysis)
    for event in analysis.events(WrapperCalled):
        if event.call.keywords and not event.call.more_positional and analysis.owns(event.place):
            named = (passed for passed in event.passed if isinstance(passed.slot, str))
            yield from islice(
                filter(None, (_check_keyword(styles, weigh, event, p) for p in named)), 1
            )


def _check_keyword(
    styles: CallStyles, weigh: Weigh, event: WrapperCalled, passed: Passed
) -> Finding | None:
    wrapped, call, written = event.wrapped, event.call, passed.argument.place
    signature = layout_of(wrapped).signature
    position = signature.position(passed.name) if signature else None
    if signature is None or position is None or written is None:
        return None
    required, option = required_positions(wrapped) or (0, "")
    if position < required:
        reason = f"`{option}` counts only the arguments that are passed by position"
    elif passed.misses_spec and styles.raises_when_traced(passed):
        reason = "it is static only when passed by position"
    else:
        return None
    place = written if styles.analysis.owns(written) else event.place
    if not (certainty := weigh(place, about_error(event))):
        return None
    moved = [
        p.name for p in signature.positional[len(call.positional) : max(required, position + 1)]
    ]
    is_movable = all(name in call.keywords for name in moved)
    return finding(
        "JIT203",
        place,
        f"{name_of(wrapped)} raises: `{passed.name}` is passed by keyword, but {reason}",
        notes=[
            (wrapped.place, f"`{short(wrapped.name)}` is applied here"),
            (styles.needed_at(passed.parameter), "its value is needed here"),
        ],
        cause=wrapped.place,
        help=f"pass `{passed.name}` by position",
        certainty=certainty,
        claim=Raises("needs-position"),
        site=call_site(event, passed),
        remedy=remedy("pass-by-position", event.place, *moved) if is_movable else None,
    )
