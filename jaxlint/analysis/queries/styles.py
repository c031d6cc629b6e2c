"""Passing by position or by keyword: what each costs, and which the wrappers require."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

import libcst as cst

from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.events import WrapperCalled
from jaxlint.analysis.model.layouts import function_in, layers, layout_of, listed
from jaxlint.analysis.model.values import NONE, Function, Sequence, Wrapped
from jaxlint.analysis.queries import cache_keys, needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Parameter, Place
from jaxlint.knowledge.wrappers import SHARDING_OPTION

_FEW_CALLS = 3


class CallStyles:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    @cached_property
    def _needs(self) -> dict[cst.CSTNode, Place]:
        return {
            tracer.option.parameter.place.node: event.place
            for event, tracer in reversed([*needs.of_tracers(self.analysis)])
            if tracer.option and not event.guard
        }

    @cached_property
    def _at_call(self) -> dict[cst.CSTNode, list[Wrapped]]:
        found = defaultdict(list)
        for event in self.analysis.events(WrapperCalled):
            found[event.place.node].append(event.wrapped)
        return found

    @cached_property
    def _calls(self) -> dict[tuple[object, str, type], dict[cst.CSTNode, WrapperCalled]]:
        """The calls in the checked file, by function, parameter and style (`int` or `str`)."""
        found: dict[tuple[object, str, type], dict[cst.CSTNode, WrapperCalled]] = defaultdict(dict)
        for event in self.analysis.jit_calls():
            if self.analysis.owns(event.place) and not event.region.staged:
                for passed in event.passed:
                    key = (_cache_owner(event.wrapped), passed.name, type(passed.slot))
                    found[key].setdefault(event.place.node, event)
        return found

    def needed_at(self, parameter: Parameter | None) -> Place | None:
        """Where the body needs the concrete value of a parameter that was traced."""
        return self._needs.get(parameter.place.node) if parameter else None

    def raises_when_traced(self, passed: Passed) -> bool:
        is_array = cache_keys.untraceable_leaf(self.analysis, passed.argument.value) is None
        return passed.role == "traced" and (not is_array or bool(self.needed_at(passed.parameter)))

    def raises_by_position(self, event: WrapperCalled, passed: Passed) -> bool:
        """Whether it is an option that has to be static, and is not when passed so."""
        if passed.role != "traced" or passed.argument.value is NONE or event.guard:
            return False
        if passed.misses_spec:
            return self.raises_when_traced(passed)
        has_default = passed.parameter is not None and passed.parameter.default is not None
        return has_default and bool(self.needed_at(passed.parameter))

    def splits_cache(self, event: WrapperCalled) -> bool:
        """Whether another style of call would find this one's compiled code of no use."""
        jitted = event.wrapped
        if not jitted.wrapper.keys_on_call_style:
            return False
        # `jit(lambda ...)(x, 1)` can have no other caller.
        is_called_at_once = jitted.place and jitted.place.node is getattr(
            event.place.node, "func", None
        )
        return not is_called_at_once or (
            isinstance(jitted.function, Function) and bool(jitted.function.definition.name)
        )

    def call_naming(self, event: WrapperCalled, passed: Passed) -> WrapperCalled | None:
        """A call of the same function that passes this parameter by keyword."""
        owner = _cache_owner(event.wrapped)
        named, positional = (self._calls[owner, passed.name, style] for style in (str, int))
        # Where many calls pass a required parameter by position, the first speaks for them all.
        is_required = passed.parameter is not None and passed.parameter.default is None
        if (
            is_required
            and len(positional) > _FEW_CALLS
            and event.place.node is not next(iter(positional))
        ):
            return None
        return next(iter(named.values()), None)

    def nameable_tail(self, event: WrapperCalled, written: list[Passed]) -> list[Passed]:
        """The last arguments that could be named. Naming one means naming all those after it."""
        fixed = (i for i, passed in enumerate(written) if self._must_be_positional(event, passed))
        return written[max(fixed, default=-1) + 1 :]

    def _must_be_positional(self, event: WrapperCalled, passed: Passed) -> bool:
        """Whether naming this argument would break the call, or change what it means."""
        parameter, visible = passed.parameter, layout_of(event.wrapped).visible
        if parameter is None or parameter.is_positional_only or visible is None:
            return True
        if not (visible.keywords or visible.parameter(parameter.name)):
            return True
        inner = (layer for layer in layers(event.wrapped) if isinstance(layer, Wrapped))
        stack = {*inner, *self._at_call[event.place.node]}
        return any(_counts_position(wrapped, parameter.name) for wrapped in stack)


def _cache_owner(wrapped: Wrapped) -> object:
    function = function_in(wrapped)
    return function.definition if function is wrapped.function and function else wrapped.place


def _counts_position(wrapped: Wrapped, name: str) -> bool:
    row, layout = wrapped.wrapper, layout_of(wrapped)
    position = layout.signature.position(name) if layout.signature else None
    if (
        wrapped.options is None
        or position is None
        or row.axes
        or SHARDING_OPTION in wrapped.options
    ):
        return True
    if row.differentiated:
        return position in (differentiated_positions(wrapped) or [position])
    if not row.static_positions:
        return True
    return any(
        selection is None
        or min(selection.positions, default=0) < 0
        or (position in selection.positions and name not in selection.names)
        for selection in (layout.static, layout.donated)
    )


def differentiated_positions(wrapped: Wrapped) -> list[int] | None:
    option = (wrapped.options or {}).get(wrapped.wrapper.differentiated or "")
    items = listed(option.value) if option else [0]
    is_known = wrapped.options is not None and items is not None
    return [item for item in items or () if isinstance(item, int)] if is_known else None


def required_positions(wrapped: Wrapped) -> tuple[int, str] | None:
    """How many arguments the wrapper must be given by position, and the option that says so."""
    row, options = wrapped.wrapper, wrapped.options or {}
    if row.binds_keywords:
        return None
    demands = []
    if row.differentiated and (positions := differentiated_positions(wrapped)):
        demands.append((max(positions) + 1, row.differentiated))
    axes = options[row.axes].value if row.axes in options and row.axes else None
    if isinstance(axes, Sequence) and axes.items is not None and row.axes:
        demands.append((len(axes.items), row.axes))
    signature, _, static, _ = layout_of(wrapped)
    shardings = options[SHARDING_OPTION].value if SHARDING_OPTION in options else None
    if isinstance(shardings, Sequence) and row.cache == "identity" and signature:
        demands.append((len(signature.positional), SHARDING_OPTION))
    if (
        static
        and static.positions
        and row.static_positions
        and not (row.infers or row.static_names)
    ):
        demands.append((max(static.positions) + 1, row.static_positions))
    return max(demands, default=None)


def is_written_in_call(event: WrapperCalled, passed: Passed) -> bool:
    place, arguments = passed.argument.place, getattr(event.place.node, "args", ())
    return place is not None and any(argument.value is place.node for argument in arguments)
