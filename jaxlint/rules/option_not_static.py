"""JIT202: a parameter with a default is traced when passed, and the body needs its value."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import (
    Concretized,
)
from jaxlint.analysis.model.layouts import layout_of
from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.findings import Finding
from jaxlint.rules.evidence import (
    finding,
    make_static,
    name_of,
    trace_site,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(Concretized):
        option = needs.blamed_option(event)
        if option is None or option.misses_spec:
            continue
        jitted, parameter, argument = option.jitted, option.parameter, option.argument
        # A jit made inside a function has only the callers that are in sight.
        is_offered = jitted.born.kind == "module" or jitted.is_kept
        if analysis.owns(parameter.place) and (argument or is_offered):
            place = parameter.place
        elif (
            argument
            and argument.place
            and analysis.owns(argument.place)
            and analysis.owns(jitted.place)
        ):
            place = argument.place
        else:
            continue
        signature = layout_of(jitted).signature
        yield finding(
            "JIT202",
            place,
            f"{name_of(jitted)} raises when `{parameter.name}` is passed: "
            f"it is not static, and {event.consumer} needs its value",
            label="only the default works",
            notes=[
                (jitted.place, f"`{parameter.name}` is not static here"),
                (event.place, "its value is needed here"),
                (argument.place if argument else None, "passed here"),
            ],
            help=f"add `{parameter.name}` to `{jitted.wrapper.static_names or jitted.wrapper.static_positions}`",
            site=trace_site(event.region, event.place, parameter.name),
            remedy=make_static(
                jitted, parameter.name, signature.position(parameter.name) if signature else None
            ),
        )
