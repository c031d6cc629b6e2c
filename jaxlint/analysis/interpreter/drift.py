"""Updates that give a variable a new value, or a new shape, on every pass of a loop."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.index.mutability import assigned_attributes
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.interpreter.operators import ONE_TO_ONE
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.lattice import children, is_number, join_all
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Array,
    Imported,
    Scalar,
    Sequence,
    Value,
    constant_of,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.names import assignments, dotted
from jaxlint.knowledge.arrays import JOINING_FUNCTIONS
from jaxlint.knowledge.python import CONSTRUCTORS


def stepped(
    frame: Frame, target: cst.CSTNode, operation: str, old: Value, operand: Value
) -> Value | None:
    """`step += 1` and `rate *= 0.9` never repeat a number, nor `a = a + [b]` a length."""
    if operation == "Add" and isinstance(old, Sequence) and isinstance(operand, Sequence):
        loop = _carrying_loop(frame, target) if operand.items and not old.has_shrunk else None
        element = join_all([*children(old), *children(operand)])
        kept = element if is_traced(element) else UNKNOWN
        return (
            Sequence(frame.at(target), frame.region, old.kind, None, kept, loop) if loop else None
        )
    if operation not in ONE_TO_ONE or not (isinstance(old, Scalar) or is_unknown(old)):
        return None
    amount = constant_of(operand)
    if amount is UNSET:
        is_step = is_number(old) and (is_number(operand) or is_unknown(operand))
    else:
        repeating = (0,) if operation in ("Add", "Subtract") else (0, 1, -1)
        is_step = is_number(operand) and amount not in repeating
    loop = _carrying_loop(frame, target) if is_step else None
    kind = old.kind if isinstance(old, Scalar) and is_number(operand) else None
    return Scalar(kind, drift=loop) if loop else None


def extended(frame: Frame, target: cst.CSTNode, call: cst.Call, result: Array) -> Array | None:
    """`x = concatenate([x, more])`."""
    first = call.args[0].value if call.args else None
    parts = (
        [e.value for e in first.elements] if isinstance(first, cst.List | cst.Tuple) else [first]
    )
    name = dotted(target)
    if name is None or name not in map(dotted, parts) or len(parts) + len(call.args) < 3:
        return None
    callee = frame.evaluate(call.func) if dotted(call.func) else None
    is_join = isinstance(callee, Imported) and callee.name.dotted in JOINING_FUNCTIONS
    loop = _carrying_loop(frame, target) if is_join else None
    return Array(result.library, frame.at(call), drift=loop) if loop else None


def shortened(frame: Frame, target: cst.CSTNode, source: cst.Subscript) -> Array | None:
    """`x = x[1:]` and `x = x[:-1]`."""
    part = source.slice[0].slice
    if not isinstance(part, cst.Slice) or part.step or dotted(source.value) != dotted(target):
        return None
    drops_front = type(part.lower) is cst.Integer and part.lower.value != "0" and not part.upper
    drops_back = type(part.upper) is cst.UnaryOperation and not part.lower
    loop = _carrying_loop(frame, target) if dotted(target) and (drops_front or drops_back) else None
    return Array(None, frame.at(source), drift=loop) if loop else None


def _carrying_loop(frame: Frame, target: cst.CSTNode) -> Loop | None:
    """The loop that runs this update on every pass, provided that nothing else resets `target`."""
    region, name = frame.region, dotted(target)
    while region.kind == "branch" and region.parent:
        region = region.parent  # If it is skipped, the paths' merge loses the drift.
    if region.loop:
        return region.loop if region.loop.assigned[name] == 1 and not region.loop.is_short else None
    # A method that the loop calls, on an object that outlives the pass.
    caller = region.parent if region.kind == "call" else None
    if not (caller and caller.loop and frame.function and type(target) is cst.Attribute):
        return None
    owner = frame.scope.variables.get(dotted(target.value) or "")
    if not isinstance(owner, Instance) or owner.born.pass_of(caller.loop) or caller.loop.is_short:
        return None
    blocks = filter(None, (frame.session.block_of(m.definition) for m in traits.methods(owner.cls)))
    updaters = [
        block
        for block in blocks
        if block.name not in CONSTRUCTORS
        and target.attr.value in assigned_attributes(frame.session.project, block)
    ]
    updates = [t for _, t, _ in assignments(frame.function.definition.node) if dotted(t) == name]
    return caller.loop if len(updaters) == len(updates) == 1 else None
