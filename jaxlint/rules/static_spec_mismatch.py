"""JIT105: static or donated numbers and names that the signature does not have."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

import libcst as cst

from jaxlint.analysis.model.events import WrapperMade
from jaxlint.analysis.model.layouts import function_in, layout_of, listed, misfits
from jaxlint.analysis.model.values import Wrapped
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.traces import about_signature
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import walk
from jaxlint.claims import Raises
from jaxlint.findings import Finding, Remedy
from jaxlint.rules.evidence import finding, jit_site, remedy
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import name_of


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(WrapperMade):
        for found in _mismatches(analysis, event):
            if certainty := weigh(event.place, about_signature(analysis, event)):
                yield replace(found, certainty=certainty)


def _mismatches(analysis: Analysis, event: WrapperMade) -> Iterator[Finding]:
    jitted, row = event.wrapped, event.wrapped.wrapper
    takes_anything = row.static_names and row.static_names == row.static_positions
    if row.lifted or takes_anything or not analysis.owns(event.place):
        return
    numbers = (row.static_positions, row.donated_positions)
    for keyword, option in (jitted.options or {}).items():
        if keyword in (*numbers, row.static_names, row.donated_names):
            place = option.place if option.place and analysis.owns(option.place) else event.place
            for item in listed(option.value) or ():
                yield from _check_item(jitted, keyword, item, place, keyword in numbers)
    _, visible, static, donated = layout_of(jitted)
    for position in sorted(static.positions & donated.positions) if static and donated else ():
        parameter = visible.parameter(position) if visible else None
        subject = f"`{parameter.name}`" if parameter else f"argument {position}"
        message = f"{subject} is both static and donated"
        yield _report(jitted, event.place, message, "take it out of one of the two options")


def _check_item(
    jitted: Wrapped, keyword: str, item: object, place: Place, wants_number: bool
) -> Iterator[Finding]:
    signature, function = layout_of(jitted).visible, name_of(jitted)
    if isinstance(item, str) and wants_number:
        message = f"`{keyword}` takes positions, but has the name `{item}`"
        yield _report(jitted, place, message, "give the parameter's position, counted from 0")
    elif signature is None or not misfits(signature, item):
        return
    elif isinstance(item, str):
        names = [parameter.name for parameter in signature.named]
        message = f"`{keyword}` names `{item}`, which is not a parameter of {function}"
        advice, cure = f"its parameters are {', '.join(f'`{n}`' for n in names) or 'none'}", None
        for nearest in get_close_matches(item, names, 1):
            strings = (node for node in walk(place.node) if isinstance(node, cst.SimpleString))
            literal = next((place.at(node) for node in strings if node.raw_value == item), None)
            advice, cure = f"did you mean `{nearest}`?", remedy("rename", literal, nearest)
        yield _report(jitted, place, message, advice, cure)
    else:
        count = len(signature.positional)
        message = f"`{keyword}` has {item}, but {function} takes only {count} by position"
        yield _report(jitted, place, message, "count from 0, and leave out a `self` that is bound")


def _report(
    jitted: Wrapped, place: Place, message: str, advice: str, cure: Remedy | None = None
) -> Finding:
    function = function_in(jitted)
    return finding(
        "JIT105",
        place,
        message,
        notes=[(function.definition.place if function else None, "defined here")],
        help=advice,
        certainty="proven",
        claim=Raises("bad-option"),
        site=jit_site(jitted, jitted.place),
        remedy=cure,
    )
