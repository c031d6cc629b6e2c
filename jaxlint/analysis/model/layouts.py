"""Which parameters a callable has, and which of them a wrapper holds static or donates."""

from __future__ import annotations

from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Call, Layout, Passed, Role, Selection
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.values import (
    NONE,
    UNSET,
    Bound,
    Descriptor,
    Function,
    LibraryObject,
    Partial,
    Sequence,
    Value,
    Wrapped,
    constant_of,
)
from jaxlint.analysis.syntax.fragments import Signature
from jaxlint.knowledge.wrappers import DONATION_MODES

_MAX_LAYERS = 12


def layers(value: Value) -> list[Value]:
    """`value`, and each callable that it hands its arguments to."""
    found = [value]
    while len(found) < _MAX_LAYERS:
        inner: Value | None = None
        if isinstance(value, Wrapped | Bound | Partial | Descriptor):
            inner = value.function
        elif isinstance(value, Function):
            inner = value.forwards_to
        elif isinstance(value, Instance):
            inner = traits.member(value.cls, "__call__")
        if inner is None:
            break
        found.append(value := inner)
    return found


def function_in(value: Value) -> Function | None:
    """The `def` or lambda beneath any wrappers."""
    return next((v for v in reversed(layers(value)) if isinstance(v, Function)), None)


def hands_on_the_result(value: Value) -> bool:
    """Whether calling it gives what the function beneath its wrappers returns."""
    return all(
        each.wrapper.gives == "result" for each in layers(value) if isinstance(each, Wrapped)
    )


def signature_of(value: Value, as_seen_by_jax: bool = False, depth: int = 0) -> Signature | None:
    if depth > _MAX_LAYERS:
        return None
    if isinstance(value, Function):
        inner = value.advertises if as_seen_by_jax else value.forwards_to
        if inner is None:
            return value.definition.signature
    elif isinstance(value, Wrapped | Bound | Partial | Descriptor):
        inner = value.function
    elif isinstance(value, Instance):
        inner = traits.member(value.cls, "__call__")
    else:
        return None
    signature = signature_of(inner, as_seen_by_jax, depth + 1) if inner else None
    if signature and isinstance(value, Bound | Instance):
        return signature._replace(positional=signature.positional[1:])
    if signature and isinstance(value, Wrapped) and value.wrapper.skips:
        return _with_leading(signature, value.wrapper.skips)
    if signature and isinstance(value, Partial):
        return _partly_applied(signature, value.call, as_seen_by_jax)
    return signature


def _with_leading(signature: Signature, count: int) -> Signature | None:
    if not signature.positional:
        return None
    first = signature.positional[0]._replace(default=None, annotation=None, is_positional_only=True)
    leading = tuple(first._replace(name=f"args[{index}]") for index in range(count))
    return signature._replace(positional=leading + signature.positional)


def _partly_applied(signature: Signature, call: Call, keeps_bound: bool) -> Signature | None:
    if call.is_open:
        return None
    left = signature.positional[len(call.positional) :]
    cut = next((i for i, p in enumerate(left) if p.name in call.keywords), len(left))
    by_keyword = tuple(
        p for p in left[cut:] + signature.keyword_only if keeps_bound or p.name not in call.keywords
    )
    return signature._replace(positional=left[:cut], keyword_only=by_keyword)


def listed(value: Value) -> list[object] | None:
    """The constants in an option that takes one or several. None if any is unknown."""
    items = value.items if isinstance(value, Sequence) else [value]
    found = [constant_of(item) for item in items or ()]
    return None if items is None or UNSET in found else found


def layout_of(wrapped: Wrapped) -> Layout:
    if wrapped.layout is None:
        row = wrapped.wrapper
        visible = signature_of(wrapped.function, as_seen_by_jax=True)
        wrapped.layout = Layout(
            signature_of(wrapped.function),
            visible,
            _select(wrapped, row.static_positions, row.static_names, visible),
            _donated_by_mode(wrapped, visible)
            or _select(wrapped, row.donated_positions, row.donated_names, visible),
        )
    return wrapped.layout


def _donated_by_mode(wrapped: Wrapped, visible: Signature | None) -> Selection | None:
    option = (wrapped.options or {}).get(wrapped.wrapper.donation_mode or "")
    first = DONATION_MODES.get(constant_of(option.value)) if option else None
    if first is None or visible is None:
        return None
    names = frozenset(parameter.name for parameter in visible.named[first:])
    return Selection(frozenset(range(first, len(visible.positional))), names)


def _select(
    wrapped: Wrapped, by_position: str | None, by_name: str | None, visible: Signature | None
) -> Selection | None:
    if wrapped.options is None:
        return None
    given: list[list[object] | None] = []
    for key in (by_position, by_name):
        option = wrapped.options.get(key or "")
        items = listed(option.value if option else NONE)
        if items is None:
            return None
        given.append(None if items == [None] else items)
    if by_position != by_name and any(isinstance(item, str) for item in given[0] or ()):
        return None
    positions = {item for item in given[0] or () if isinstance(item, int)}
    names = {item for item in given[1] or () if isinstance(item, str)}
    if visible and any(misfits(visible, item) for item in (*positions, *names)):
        return None  # It raises at once, so there is no telling what was meant.
    if wrapped.wrapper.infers and (positions or names) and None in given:
        if visible is None:
            return Selection(frozenset(positions), frozenset(names), is_complete=False)
        for index, parameter in enumerate(visible.positional):
            if not parameter.is_positional_only and (index in positions or parameter.name in names):
                positions.add(index)
                names.add(parameter.name)
    return Selection(frozenset(positions), frozenset(names))


def misfits(signature: Signature, item: object) -> bool:
    """Whether a position or a name picks no parameter."""
    if isinstance(item, str):
        return not signature.keywords and signature.parameter(item) is None
    count = len(signature.positional)
    return isinstance(item, int) and not signature.rest and not -count <= item < count


def divide(wrapped: Wrapped, call: Call) -> list[Passed]:
    """Say of each argument whether the wrapper traces it or holds it static."""
    signature, _, static, _ = layout_of(wrapped)
    row, count = wrapped.wrapper, len(call.positional)
    slots: list[int | str] = [*range(count), *call.keywords]
    is_full = count == _arity(signature) and not call.more_positional
    result = []
    for slot, argument in zip(slots, call.arguments, strict=True):
        parameter = signature.parameter(slot) if signature else None
        passed = Passed(argument, slot, parameter, "unknown")
        other_style: int | str | None = None
        if signature and parameter:
            other_style = parameter.name if isinstance(slot, int) else signature.position(slot)
        is_spared = (row.lifted and slot == 0) or (row.spares_keywords and isinstance(slot, str))
        if row.traces == "none" or is_spared:
            passed = passed._replace(role="untouched")
        elif row.arrays_only and row.traces == "all":
            passed = passed._replace(role="filtered")
        elif static is None or (min(static.positions, default=0) < 0 and not is_full):
            pass  # JAX versions differ on what a negative position counts from.
        elif static.covers(slot, count):
            passed = passed._replace(role="static")
        elif other_style is not None and static.covers(other_style, _arity(signature)):
            if call.is_supposed:
                passed = passed._replace(role="static")
            else:
                passed = passed._replace(role="traced", misses_spec=True)
        elif row.traces == "mapped":
            if (is_mapped := _is_mapped(wrapped, slot, call)) is not None:
                mapped: Role = "filtered" if row.arrays_only else "traced"
                passed = passed._replace(role=mapped if is_mapped else "untouched")
        elif static.is_complete or (isinstance(slot, int) and not static.names):
            passed = passed._replace(role="traced")
        result.append(passed)
    return result


def _arity(signature: Signature | None) -> int:
    return len(signature.positional) if signature else 0


def _is_mapped(wrapped: Wrapped, slot: int | str, call: Call) -> bool | None:
    """None where the options do not show it."""
    option = (wrapped.options or {}).get(wrapped.wrapper.axes or "")
    if isinstance(slot, str) and wrapped.wrapper.binds_keywords:
        return None
    if isinstance(slot, str) or option is None:
        return True if isinstance(slot, int) or not call.is_supposed else None
    axis, index = option.value, slot - wrapped.wrapper.lifted
    if isinstance(axis, Sequence):
        if axis.items is None or index >= len(axis.items) or axis.kind == "set":
            return None
        axis = axis.items[index]
    if constant_of(axis) is None:
        return False
    is_spec = isinstance(axis, LibraryObject) and axis.kind == "spec"
    return True if is_spec or isinstance(constant_of(axis), int) else None
