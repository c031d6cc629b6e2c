"""JIT503: traced code changes state that outlives the trace."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import Mutated
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import any_happens_once
from jaxlint.analysis.silence.effects import about_mutation
from jaxlint.claims import Claim, Misbehaves, Raises, Recompiles, RunsOnce
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import traced_name


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(Mutated):
        place = analysis.anchor_under_trace(event)
        if not (place and (certainty := weigh(place, about_mutation(analysis, event)))):
            continue
        target, function = event.target.quote, traced_name(event.region)
        claim: Claim = RunsOnce("mutation")
        label = "happens once, while tracing"
        if event.effect == "raises":
            message = f"{function} raises: it changes `{target}` of a module that it only captured"
            advice, claim = "pass the module as an argument", Raises("trace-level")
        elif event.effect == "lost":
            message = f"the change to `{target}` is lost: {function} works on a copy of the module"
            advice, claim = "use `nnx.jit`, or return the module", Misbehaves("loses-state")
            label = "the caller never sees this"
        elif event.effect == "in vain":
            message = f"the change to `{target}` is lost: {function} works on a copy of it"
            advice, claim = "return the new value, and keep that", Misbehaves("loses-state")
            label = "the caller never sees this"
        elif event.effect == "recompiles":
            message = (
                f"{function} compiles again on every call: it changes `{target}`, which is static"
            )
            advice, claim = "keep it in an `nnx.Variable`", Recompiles("value")
            label = "a new cache key each time"
        elif event.traced:
            message = f"a tracer leaks out of {function} into `{target}`"
            advice = "return the value, and store it outside the trace"
            claim = Misbehaves("leaks-tracer")
            if any_happens_once(analysis, event.region.outward(event.region.staged)):
                advice = "fill it before the trace, or under `jax.ensure_compile_time_eval()`"
        else:
            message = f"`{target}` changes only while {function} is traced, not on every call"
            advice = "pass the state in, and return the new state"
        yield finding(
            "JIT503",
            place,
            message,
            label=label,
            notes=fault_notes(analysis, event, place, event.traced),
            help=advice,
            certainty=certainty,
            claim=claim,
            site=trace_site(event.region, event.place, event.target.code, event.born),
            cause=event.place,
        )
