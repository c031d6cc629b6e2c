"""JIT202: a parameter with a default is traced when passed, and the body needs its value."""

from collections.abc import Iterator

from jaxlint.analysis.model.values import Option
from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.traces import about_option
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import finding, make_static, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import consumer_of, name_of


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event, tracer in needs.of_tracers(analysis):
        option = needs.blamed_option(event, tracer)
        place = _reported_at(analysis, option) if option and not option.misses_spec else None
        if option is None or place is None:
            continue
        if not (certainty := weigh(place, about_option(analysis, event, option))):
            continue
        jitted, name = option.jitted, option.parameter.name
        yield finding(
            "JIT202",
            place,
            f"{name_of(jitted)} raises when `{name}` is passed: "
            f"it is not static, and {consumer_of(event.consumer)} needs its value",
            label="only the default works",
            notes=[
                (jitted.place, f"`{name}` is not static here"),
                (event.place, "its value is needed here"),
                (option.argument.place if option.argument else None, "passed here"),
            ],
            help=f"add it to `{jitted.wrapper.static_names or jitted.wrapper.static_positions}`",
            certainty=certainty,
            claim=Raises("traced-option"),
            site=trace_site(event.region, event.place, name),
            remedy=make_static(jitted, name),
        )


def _reported_at(analysis: Analysis, option: Option) -> Place | None:
    parameter, jitted = option.parameter.place, option.jitted
    if option.argument is None:
        return parameter if analysis.owns(parameter) else None
    written = option.argument.place if analysis.owns(jitted.place) else None
    return next(filter(analysis.owns, (parameter, written)), None)
