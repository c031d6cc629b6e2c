"""JIT406: a buffer is used after it was donated."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import DonatedTwice, DonatedUsed
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.donation import about_donation
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import call_site, callers, finding, jit_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import callee, name_of

_REBIND = "rebind the name to the result, or do not donate it"
_KEEP_A_COPY = "keep a copy, made with `jax.tree.map(jnp.copy, ...)`, or do not donate it"


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(DonatedUsed):
        donated = event.donated
        reasons = about_donation(analysis, event)
        if analysis.owns(event.place) and (certainty := weigh(event.place, reasons)):
            again = " on an earlier pass" if donated.argument == event.place else ""
            was = "holds an array that was" if event.is_holder else "was"
            yield finding(
                "JIT406",
                event.place,
                f"`{event.place.quote}` {was} donated to {name_of(donated.jitted)}{again}, "
                "and its buffer is gone",
                label="raises when it is read",
                notes=[
                    (donated.handed_at, "this call donates it"),
                    (donated.argument, "donated here"),
                    (donated.jitted.place, "donation is set up here"),
                ],
                help=_KEEP_A_COPY if donated.kept_in else _REBIND,
                certainty=certainty,
                claim=Raises("deleted"),
                site=jit_site(donated.jitted, event.place, event.place.code)._replace(
                    call=donated.call.place.span, callers=callers(event.region)
                ),
            )
    for twice in analysis.events(DonatedTwice):
        reasons = about_donation(analysis, twice)
        if analysis.owns(twice.place) and (certainty := weigh(twice.place, reasons)):
            names = " and ".join(dict.fromkeys(f"`{p.name}`" for p in (twice.first, twice.second)))
            how = "both donated and read" if twice.is_only_read else "donated twice"
            yield finding(
                "JIT406",
                twice.place,
                f"{callee(twice.call)} raises: one buffer is {how}, in {names}",
                label="reads what it donates" if twice.is_only_read else "donates one buffer twice",
                notes=[(twice.call.wrapped.place, "donation is set up here")],
                help="give one of them a copy, made with `jnp.copy`",
                certainty=certainty,
                claim=Raises("deleted"),
                site=call_site(twice.call)._replace(fault=twice.place.span),
            )
