"""JIT202: a parameter with a default is traced when passed, and the body needs its value."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import Concretized
from jaxlint.analysis.model.values import Option
from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import finding, make_static, name_of, trace_site


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(Concretized):
        option = needs.blamed_option(event)
        place = _reported_at(analysis, option) if option and not option.misses_spec else None
        if option is None or place is None:
            continue
        jitted, name = option.jitted, option.parameter.name
        yield finding(
            "JIT202",
            place,
            f"{name_of(jitted)} raises when `{name}` is passed: "
            f"it is not static, and {event.consumer} needs its value",
            label="only the default works",
            notes=[
                (jitted.place, f"`{name}` is not static here"),
                (event.place, "its value is needed here"),
                (option.argument.place if option.argument else None, "passed here"),
            ],
            help=f"add it to `{jitted.wrapper.static_names or jitted.wrapper.static_positions}`",
            claim=Raises("traced-option"),
            certainty="proven" if option.argument else "latent",
            site=trace_site(event.region, event.place, name),
            remedy=make_static(jitted, name),
        )


def _reported_at(analysis: Analysis, option: Option) -> Place | None:
    parameter, jitted = option.parameter.place, option.jitted
    if option.argument is None:
        # With no caller passing it, only a jit that others can reach promises that they may.
        is_offered = jitted.born.kind == "module" or jitted.is_kept
        return parameter if is_offered and analysis.owns(parameter) else None
    written = option.argument.place if analysis.owns(jitted.place) else None
    return next(filter(analysis.owns, (parameter, written)), None)
