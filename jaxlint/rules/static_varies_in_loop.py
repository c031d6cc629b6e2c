"""JIT104: a number that is new on every pass is part of a cache key."""

from collections.abc import Iterator

from jaxlint.analysis.model.values import Scalar
from jaxlint.analysis.queries import keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import running_loop
from jaxlint.claims import Recompiles
from jaxlint.findings import Finding
from jaxlint.rules.evidence import call_site, callee, finding, loop_note, static_note


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, passed, part in keys.key_parts(analysis):
        value = part.value
        # A value of unknown type may be an array, which `filter_jit` would trace.
        if not isinstance(value, Scalar) or (passed.role == "filtered" and value.kind is None):
            continue
        loop = running_loop(analysis, value.drift, event.region)
        place = keys.origin_of(analysis, event, passed)
        if loop is None or place is None or event.wrapped.born.pass_of(loop):
            continue
        yield finding(
            "JIT104",
            place,
            f"{callee(event)} compiles again on every pass of the loop: "
            f"`{passed.name}` is static and keeps changing",
            label="a new cache key each time",
            notes=[static_note(event, passed), loop_note(loop)],
            help="pass it as an array, such as `jnp.asarray(value)`"
            if passed.role == "filtered"
            else "let it be traced, or pass only what the program's shape depends on",
            claim=Recompiles("value", needs_its_loop=True),
            site=call_site(event, passed),
        )
