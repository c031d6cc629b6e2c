"""JIT201: a keyword parameter of a jitted function is passed by position."""

from collections.abc import Iterator

from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.events import WrapperCalled
from jaxlint.analysis.model.layouts import layout_of
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.styles import CallStyles, is_written_in_call
from jaxlint.analysis.silence.repeats import about_call_style
from jaxlint.analysis.silence.traces import about_error
from jaxlint.claims import Misbehaves, Raises
from jaxlint.findings import Finding, Span
from jaxlint.rules.evidence import Note, call_site, finding, remedy
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import callee


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    styles = CallStyles(analysis)
    for event in analysis.jit_calls():
        signature = layout_of(event.wrapped).signature
        if signature is None or not analysis.owns(event.place) or event.call.more_positional:
            continue
        written = [
            p for p in event.passed if isinstance(p.slot, int) and is_written_in_call(event, p)
        ]
        extra = len(event.call.positional) - len(signature.positional)
        if extra > 0:
            names = [p.name for p in signature.keyword_only if p.name not in event.call.keywords]
            if not signature.rest and extra <= min(len(names), len(written)):
                yield from _keyword_only(weigh, event, written[-extra], names[:extra])
            continue
        nameable = styles.nameable_tail(event, written)
        found = (_cost(styles, weigh, event, nameable[index:]) for index in range(len(nameable)))
        costs = [cost for cost in found if cost]
        if costs:
            yield max(costs, key=lambda cost: cost.severity == "error")


def _keyword_only(
    weigh: Weigh, event: WrapperCalled, passed: Passed, names: list[str]
) -> Iterator[Finding]:
    place = passed.argument.place or event.place
    if not (certainty := weigh(place, about_error(event))):
        return
    yield finding(
        "JIT201",
        place,
        f"{callee(event)} raises: `{names[0]}` is keyword-only, but is passed by position",
        notes=[(event.wrapped.place, "jitted here")],
        help=f"write `{names[0]}=...`",
        certainty=certainty,
        claim=Raises("needs-keyword"),
        site=call_site(event, passed)._replace(subject=names[0]),
        remedy=remedy("name-arguments", event.place, *names),
        severity="error",
    )


def _cost(
    styles: CallStyles, weigh: Weigh, event: WrapperCalled, tail: list[Passed]
) -> Finding | None:
    """What it costs that the first of `tail` is passed by position, if anything."""
    passed, jitted = tail[0], event.wrapped
    name, function = passed.name, callee(event)
    has_default = passed.parameter is not None and passed.parameter.default is not None
    needed_at, other = styles.needed_at(passed.parameter), styles.call_naming(event, passed)
    raises = styles.raises_by_position(event, passed)
    advice = f"write `{name}=...`"
    other_calls: tuple[Span, ...] = ()
    notes: list[Note] = [(jitted.place, "jitted here")]
    if raises:
        reason = "is static only when passed by keyword" if passed.misses_spec else "is not static"
        message = f"{function} raises: `{name}` {reason}, and is passed by position"
        advice = advice if passed.misses_spec else f"make `{name}` static, and {advice}"
        notes.append((needed_at, "its value is needed here"))
    elif not styles.splits_cache(event):
        return None
    elif other:
        message = (
            f"{function} compiles twice: `{name}` goes by position here, and by keyword elsewhere"
        )
        notes.append((other.place, f"this call names `{name}`"))
        other_calls = (other.place.span,)
    elif has_default:
        message = (
            f"{function} will compile twice once any caller names `{name}`, "
            "which goes by position here"
        )
    else:
        return None
    place = passed.argument.place or event.place
    reasons = () if raises else about_call_style(styles.analysis, event, other is not None)
    if not (certainty := weigh(place, reasons)):
        return None
    return finding(
        "JIT201",
        place,
        message,
        label=f"this is `{name}`",
        notes=[
            *notes,
            *((later.argument.place, f"and this is `{later.name}`") for later in tail[1:]),
        ],
        help=advice,
        certainty=certainty,
        claim=Raises("needs-keyword") if raises else Misbehaves("splits-cache"),
        site=call_site(event, passed)._replace(other_calls=other_calls),
        remedy=remedy("name-arguments", event.place, *(later.name for later in tail)),
        severity="error" if raises else "warning",
        cause=passed.parameter.place if passed.parameter else None,
    )
