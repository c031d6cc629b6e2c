"""JIT105: static or donated numbers and names that the signature does not have."""

from collections.abc import Iterator
from difflib import get_close_matches

import libcst as cst

from jaxlint.analysis.model.events import (
    WrapperMade,
)
from jaxlint.analysis.model.layouts import function_in, layout_of, listed
from jaxlint.analysis.model.values import (
    Wrapped,
)
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place, Signature
from jaxlint.analysis.syntax.names import walk
from jaxlint.findings import Finding
from jaxlint.rules.evidence import (
    finding,
    jit_site,
    name_of,
    remedy,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(WrapperMade):
        jitted, row = event.wrapped, event.wrapped.wrapper
        keywords = (
            row.static_positions,
            row.static_names,
            row.donated_positions,
            row.donated_names,
        )
        for keyword, option in (jitted.options or {}).items():
            if keyword not in keywords or not analysis.owns(event.place) or row.lifted:
                continue
            signature = layout_of(jitted).visible
            place = option.place if option.place and analysis.owns(option.place) else event.place
            for item in listed(option.value) or () if signature else ():
                if signature and (found := _mismatch(jitted, signature, keyword, item, place)):
                    yield found


def _mismatch(
    jitted: Wrapped, signature: Signature, keyword: str, item: object, place: Place
) -> Finding | None:
    names, count = [parameter.name for parameter in signature.named], len(signature.positional)
    function, cure = function_in(jitted), None
    if isinstance(item, str) and keyword.endswith("names"):
        if item in names or signature.keywords:
            return None
        problem = f"names `{item}`, which is not a parameter of {name_of(jitted)}"
        advice = f"its parameters are {', '.join(f'`{name}`' for name in names) or 'none'}"
        for nearest in get_close_matches(item, names, 1):
            advice = f"did you mean `{nearest}`?"
            strings = (n for n in walk(place.node) if isinstance(n, cst.SimpleString))
            literal = next((place.at(n) for n in strings if n.raw_value == item), None)
            cure = remedy("rename", literal, nearest)
    elif isinstance(item, int) and not signature.rest and not -count <= item < count:
        problem = f"has {item}, but {name_of(jitted)} takes {count} by position"
        advice = "positions count from 0, without a `self` that is already bound"
    else:
        return None
    return finding(
        "JIT105",
        place,
        f"`{keyword}` {problem}",
        notes=[(function.definition.place if function else None, "defined here")],
        help=advice,
        site=jit_site(jitted, jitted.place, str(item)),
        remedy=cure,
    )
