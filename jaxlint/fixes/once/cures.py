"""Which cures to try for a recompile, and in what order: the smallest change first."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from jaxlint.findings import Finding, Remedy
from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.program import Def, Function, Program, expect
from jaxlint.fixes.code.text import NoFix, Proposal, Unsuited
from jaxlint.fixes.code.wrappers import unwrap
from jaxlint.fixes.evidence.kinds import Kind
from jaxlint.fixes.evidence.needs import Need, need_of
from jaxlint.fixes.evidence.origins import origin_of
from jaxlint.fixes.once import decorating, lifting, outlining, safety
from jaxlint.fixes.once.captures import Captures, Given
from jaxlint.fixes.once.destinations import Destination, destinations
from jaxlint.fixes.once.hoisting import hoist
from jaxlint.fixes.once.passing import Passing
from jaxlint.knowledge.higher_order import HIGHER_ORDER, OPERANDS, HigherOrder
from jaxlint.knowledge.wrappers import WRAPPERS

Attempt = Callable[[], Proposal]
_JIT = "jax.jit"


def for_rebuilt_jit(file: File, remedy: Remedy, finding: Finding) -> Iterator[Attempt]:
    program = file.program
    root = _root(file, file.node_at(remedy.target))
    value = meanings.assigned_value(root) or root
    places = destinations(program, root, must_leave=finding.code == "JIT302")
    jit = next((each for each in unwrap(program, value).layers if each.row.cache), None)
    if flow := _only_mapped_by(program, root):
        yield from _jitted_calls(file, flow, _given_to_flow(file, flow), _JIT, finding)
        return
    yield partial(decorating.cache_property, file, root)
    if places and places[0].kind != "loop":
        yield partial(_moved, file, [root], _module_level(places), finding)
    for place in places:
        yield partial(_moved, file, [root], place, finding)
        if jit:
            yield partial(_lifted, file, root, place, jit.name)
        elif isinstance(value, ast.Call) and place.kind != "loop":
            yield partial(decorating.remember_factory, file, value)
        if isinstance(value, ast.Call):
            yield partial(_outlined, file, root, value, place)


def for_eager_flow(file: File, remedy: Remedy, finding: Finding) -> Iterator[Attempt]:
    program, call = file.program, expect(file.node_at(remedy.target), ast.Call)
    flow = _flow_of(program, call)
    places = destinations(program, call, must_leave=False)
    bodies = [
        value
        for name, value in meanings.by_parameter(call, flow.parameters).items()
        if name in flow.bodies
    ]
    for place in places[:1] if flow.recompiles == "fresh" else ():
        roots = _fresh_bodies(file, bodies, place)
        yield partial(_moved, file, roots, place, finding)
        if flow.is_exclusive and all(each == (OPERANDS,) for each in flow.bodies.values()):
            yield partial(_with_operands, file, call, bodies, roots, place)
    if flow.runs == "staged":
        if places and places[0].kind != "loop":
            yield partial(decorating.jit_enclosing, file, call)
        yield from _jitted_calls(file, call, _given_to_flow(file, call), _JIT, finding)
    for place in places[1:] if flow.recompiles == "fresh" else ():
        yield partial(_moved, file, _fresh_bodies(file, bodies, place), place, finding)


def for_static_value(file: File, remedy: Remedy, finding: Finding) -> Iterator[Attempt]:
    program = file.program
    for span in dict.fromkeys(filter(None, (remedy.target, remedy.origin))):
        with suppress(NoFix):
            root = _root(file, file.node_at(span))
            roots = [root, *_fresh_neighbours(program, root)]
            for place in destinations(program, root, must_leave=False):
                yield partial(_moved, file, roots, place, finding)
    argument = file.node_at(finding.span)
    call = meanings.call_taking(program, argument)
    wrapper = program.project.wrappers.get(remedy.names[0])
    if call and wrapper and not wrapper.axes and remedy.names[0] in WRAPPERS:
        given = _given_to_jit(file, call, argument, finding)
        yield from _jitted_calls(file, call, given, remedy.names[0], finding)


def _root(file: File, target: ast.AST) -> ast.AST:
    """What to move: a whole definition where there is one, so that it keeps its name."""
    program, parent = file.program, file.program.parent(target)
    if target in getattr(parent, "decorator_list", ()):
        target = parent
    name = target if isinstance(target, ast.Name) else meanings.defined_name(target)
    if name is None and meanings.assigned_value(parent) is target:
        name = meanings.defined_name(parent)
    definition = meanings.definition(program, program.variable(name)) if name else None
    if isinstance(target, ast.Name | Def):
        if not isinstance(definition, Def | ast.Assign | ast.AnnAssign):
            raise NoFix("the name is bound more than once")
        return definition
    is_movable = definition and file.has_own_rows(definition) and program.siblings(definition)[1:]
    return definition if definition and is_movable else target


def _fresh_neighbours(program: Program, root: ast.AST) -> list[ast.AST]:
    """One new lambda in a container, or in a call, is enough to compile again."""
    parent = program.parent(root)
    holder = meanings.call_taking(program, root) or parent
    values = (
        meanings.arguments_of(holder).values()
        if isinstance(holder, ast.Call)
        else getattr(parent, "elts", ())
    )
    return [each for each in values if isinstance(each, ast.Lambda) and each is not root]


def _module_level(places: Sequence[Destination]) -> Destination:
    return next((each for each in places if each.is_module_level), places[0])


def _moved(file: File, roots: Sequence[ast.AST], place: Destination, finding: Finding) -> Proposal:
    if not roots:
        raise Unsuited
    captures = Captures(file, roots, place, None)
    _check_calls(captures, finding)
    return hoist(captures, Passing(captures))._replace(safe=safety.is_safe(captures, finding))


def _check_calls(captures: Captures, finding: Finding) -> None:
    """What the callable is given, and what it is given to, are traced only once too."""
    program = captures.program
    for use in lifting.outside_uses(captures, captures.roots):
        if call := meanings.call_of(program, use):
            captures.staleness.check_arguments(call)
            stack = unwrap(program, meanings.assigned_value(captures.roots[0]) or captures.roots[0])
            if any(each.has_statics or each.row.arrays_only for each in stack.layers):
                captures.check_compiled_in(list(meanings.arguments_of(call).values()))
    is_static = finding.code in ("JIT101", "JIT103")
    if is_static and (call := meanings.call_taking(program, captures.file.node_at(finding.span))):
        captures.check_compiled_in(list(meanings.arguments_of(call).values()), call.func)


def _lifted(file: File, root: ast.AST, place: Destination, wrapper: str) -> Proposal:
    captures = Captures(file, [root], place, file.program.project.wrappers[wrapper])
    if not captures.lifted:
        raise Unsuited
    for use in lifting.outside_uses(captures, [root]):
        if call := meanings.call_of(file.program, use):
            captures.staleness.check_arguments(call)
    return hoist(captures, lifting.lift_into_functions(captures))


def _outlined(file: File, root: ast.AST, value: ast.Call, place: Destination) -> Proposal:
    program = file.program
    jit = next(iter(unwrap(program, value).layers), None)
    if jit is None:
        jitted = {*origin_of(program, value).makers} - {value}
        layers = [
            layer for each in jitted for layer in unwrap(program, each).layers if layer.row.cache
        ]
        if not layers or any(each.options or each.name != _JIT for each in layers):
            raise NoFix("the factory does not make a plain jit")
    elif not jit.row.cache or jit.name not in WRAPPERS:
        raise NoFix("the jit is not outermost")
    captures = Captures(file, [root], place, jit.row if jit else WRAPPERS[_JIT])
    if not captures.lifted:
        raise Unsuited
    return outlining.outline_jit(captures, value, jit)


def _flow_of(program: Program, call: ast.Call) -> HigherOrder:
    flow = HIGHER_ORDER.get(meanings.library_name(program, call.func) or "")
    if flow is None or meanings.is_open(call):
        raise NoFix("it is no plain call of control flow")
    return flow


def _only_mapped_by(program: Program, root: ast.AST) -> ast.Call | None:
    """The eager control flow that is a jit's only use, and that would compile again anyway."""
    name = meanings.defined_name(root)
    uses: Sequence[ast.AST] = program.reads(program.variable(name)) if name else [root]
    call = meanings.call_taking(program, uses[0]) if len(uses) == 1 else None
    flow = HIGHER_ORDER.get(meanings.library_name(program, call.func) or "") if call else None
    return call if flow and flow.runs == "staged" and flow.recompiles != "never" else None


def _fresh_bodies(file: File, bodies: Sequence[ast.expr], place: Destination) -> list[ast.AST]:
    """One new branch is enough to compile again, so they all go together."""
    program, found = file.program, list[ast.AST]()
    for body in bodies:
        parts = getattr(body, "elts", [body])
        if isinstance(body, ast.List | ast.Tuple) and not any(
            isinstance(p, ast.Name) for p in parts
        ):
            parts = [body]
        for part in parts:
            if isinstance(part, ast.Name):
                definition = meanings.definition(program, program.variable(part))
                if (
                    definition
                    and definition is not place.anchor
                    and program.within(definition, place.anchor)
                ):
                    found.append(definition)
            elif not isinstance(part, ast.Constant) and not meanings.meaning(program, part):
                found.append(part)
    return list(dict.fromkeys(found))


def _with_operands(
    file: File, call: ast.Call, bodies: list[ast.expr], roots: list[ast.AST], place: Destination
) -> Proposal:
    if not roots:
        raise Unsuited
    captures = Captures(file, roots, place, WRAPPERS[_JIT])
    if not captures.lifted:
        raise Unsuited
    branches = [each for body in bodies for each in getattr(body, "elts", [body])]
    return hoist(captures, lifting.lift_into_operands(captures, call, branches))


def _jitted_calls(
    file: File, call: ast.Call, given: dict[ast.expr, Given], wrapper: str, finding: Finding
) -> Iterator[Attempt]:
    def attempt(place: Destination) -> Proposal:
        captures = Captures(file, [call], place, WRAPPERS[wrapper], given)
        captures.staleness.check_arguments(call)
        return outlining.outline_call(captures, call, wrapper)

    places = destinations(file.program, call, must_leave=finding.code == "JIT302")
    return (partial(attempt, place) for place in places)


def _is_data(program: Program, value: ast.expr) -> bool:
    is_code = Kind.FUNCTION in origin_of(program, value).kind or any(
        isinstance(each, Function) for each in ast.walk(value)
    )
    names = (each for each in program.free_names(value) if not meanings.library_name(program, each))
    is_fixed = not any(names) and not any(isinstance(each, ast.Call) for each in ast.walk(value))
    return not (is_code or is_fixed)


def _given_to_flow(file: File, call: ast.Call) -> dict[ast.expr, Given]:
    program, flow = file.program, _flow_of(file.program, call)
    found = {}
    for slot, value in meanings.by_parameter(call, flow.parameters).items():
        is_matrix = Kind.ARRAY in origin_of(program, value).kind
        if (slot not in flow.bodies or is_matrix) and _is_data(program, value):
            need = need_of(program, [value])
            name = slot.lower().removesuffix("_val") if isinstance(slot, str) else "operand"
            is_operand = isinstance(slot, str) and slot in flow.parameters and need is Need.NUMERIC
            found[value] = Given(
                name, need, is_operand or (isinstance(slot, int) and flow.is_exclusive)
            )
    return found


def _given_to_jit(
    file: File, call: ast.Call, suspect: ast.AST, finding: Finding
) -> dict[ast.expr, Given]:
    program, site = file.program, finding.site
    is_direct = bool(
        site
        and site.call
        and site.call.filename == file.filename
        and file.node_at(site.call) is call
    )
    core = unwrap(program, call.func, follow_names=True).core
    bound = meanings.bind(program, call, core) if isinstance(core, Function) else None
    names = {value: parameter.arg for parameter, value in (bound or {}).items()}
    found = {}
    for slot, value in meanings.arguments_of(call).items():
        if value is suspect or not _is_data(program, value):
            continue
        if slot == "**" or isinstance(value, ast.Starred):
            raise NoFix("it unpacks its arguments")
        is_static = bool(is_direct and site and slot in site.static)
        need = Need.CONCRETE if is_static else need_of(program, [value])
        name = names.get(value, slot if isinstance(slot, str) else "argument")
        found[value] = Given(name, need, is_direct and not is_static)
    return found
