"""JIT102: a static value cannot be hashed, or an array sits in a static field."""

from collections.abc import Iterator

from jaxlint.analysis.model.values import Dict, Instance, Sequence, Value
from jaxlint.analysis.queries import keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import call_site, callee, finding, remedy, static_note


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, passed, part in keys.key_parts(analysis):
        what, place = keys.unhashable(part.value), keys.origin_of(analysis, event, passed)
        if what is None or place is None or event.is_guarded:
            continue
        built = (getattr(part.value, "place", None), f"{what} is made here")
        if part.role == "hashed":
            holds = "is" if part.value is passed.argument.value else "holds"
            is_list = isinstance(part.value, Sequence) and part.value.kind == "list"
            yield finding(
                "JIT102",
                place,
                f"{callee(event)} raises: static `{passed.name}` {holds} {what}, "
                "which cannot be hashed",
                label="unhashable",
                notes=[static_note(event, passed), built, (event.place, "hashed in this call")],
                help=_advice(part.value),
                claim=Raises("unhashable"),
                site=call_site(event, passed),
                remedy=remedy("use-tuple", keys.written_at(passed) if is_list else None),
            )
        elif keys.is_array(part.value):
            declared = part.field.static_at if part.field else None
            yield finding(
                "JIT102",
                declared if declared and analysis.owns(declared) else place,
                f"static field `{part.attribute}` holds an array, so {callee(event)} "
                "raises when it compares two instances",
                notes=[built, (place, "passed here"), (declared, "declared static here")],
                help="make it a data field, or store a tuple",
                claim=Raises("unhashable"),
                site=call_site(event, passed),
            )


def _advice(value: Value) -> str:
    if keys.is_array(value):
        return "let it be traced, or pass a tuple"
    if isinstance(value, Instance):
        return "use `@dataclass(frozen=True)`, or define `__hash__` beside `__eq__`"
    if isinstance(value, Dict):
        return "pass a frozen dataclass or a tuple of its items, or close over it"
    return "pass a tuple"
