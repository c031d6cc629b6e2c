"""Under what a function runs, and how often: traced or eager, once or again and again.

Each answer is a path of calls, found by going from callers to their callers, nearest first.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from jaxlint.analysis.index import counting, eagerness, exports, hierarchy, imports, options
from jaxlint.analysis.index.callers import Caller, callers
from jaxlint.analysis.index.dataflow import runs_over_settings
from jaxlint.analysis.index.facts import (
    Block,
    CallSite,
    Flag,
    Item,
    LoopFacts,
    Term,
    root_name,
    subterms,
)
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.receivers import can_end_in
from jaxlint.analysis.index.symbols import Made, is_memoised, library_callees, resolve, returned_by
from jaxlint.analysis.index.warm_ups import warm_up_of
from jaxlint.knowledge import contracts, python
from jaxlint.knowledge.conventions import Role, role_by_name
from jaxlint.knowledge.objects import NEED_A_TRACE

Mode = Literal["traced", "eager", "unknown"]
Frequency = Literal[
    "repeated",
    "once",
    "public",  # It is up to the project's users.
    "tested",  # Only a test is known to call it.
    "unknown",
]
_MOST_FUNCTIONS = 60
_FARTHEST = 3


class Path(NamedTuple):
    """One way in which a function comes to be called."""

    calls: tuple[Caller, ...] = ()
    """From the call of the function itself outwards."""
    mode: Mode = "unknown"
    frequency: Frequency = "unknown"
    repeater: Caller | None = None
    """The call that is repeated: by a loop, by the code that it is handed to, or to time it."""
    role: Role | None = None
    """Set where only the name of the outermost function says that it runs once."""
    is_obscured: bool = False
    """Whether code that is out of sight lies on the way, so that what is beyond it tells little."""
    flags: tuple[Flag, ...] = ()
    """The options of the outermost function so far that decide whether the path is taken."""
    is_switched_off: bool = False
    """Whether a call on it has such an option off, or has jit off. It is obscured from there on."""

    @property
    def is_exact(self) -> bool:
        """Whether no call up to what repeats it could as well reach another function."""
        return all(each.match == "exact" for each in self._repeated_calls)

    @property
    def is_hosted(self) -> bool:
        """Whether it leads through a callback, which is no part of any trace around it."""
        return any(each.how == "hosted" for each in self.calls)

    @property
    def is_sure(self) -> bool:
        """Whether each call on it is always made, and is known by more than a method's name."""
        return all(
            each.match != "by-name" and each.how != "handed" and not each.setting.is_conditional
            for each in self.calls
        )

    @property
    def distance(self) -> int:
        """How many outermost functions it leaves before it is repeated, or else before it ends."""
        return sum(1 for each in self._repeated_calls if each.leaves_function)

    @property
    def _repeated_calls(self) -> tuple[Caller, ...]:
        return self.calls[: self.calls.index(self.repeater) + 1] if self.repeater else self.calls


def contexts(project: Project, function: Block, flags: tuple[Flag, ...] = ()) -> tuple[Path, ...]:
    """The shortest path of each kind, to the code of a function that lies under `flags`."""
    return _search(project, function, options.own(flags, function))


@remembered(())
def _search(project: Project, function: Block, flags: tuple[Flag, ...]) -> tuple[Path, ...]:
    found: dict[tuple[Mode, Frequency, bool], Path] = {}
    pending, seen = deque([(function, Path(flags=flags))]), set()
    while pending:
        block, path = pending.popleft()
        if path.mode == "unknown" and not path.is_obscured and _is_eager(project, block):
            path = path._replace(mode="eager")
        if is_memoised(project, block):
            path = _ending(path, "once")
        state = block, path.mode, path.frequency, path.is_obscured, path.flags
        if state in seen:
            continue
        seen.add(state)
        for outer, longer in _steps(project, function, block, path, len(seen) < _MOST_FUNCTIONS):
            if outer:
                pending.append((outer, longer))
            else:
                found.setdefault((longer.mode, longer.frequency, longer.is_obscured), longer)
    return tuple(found.values())


def unseen_trace(project: Project, function: Block) -> Path | None:
    """A way to a trace that running the callers may not show. One that is sure comes first."""
    found = [
        path
        for path in contexts(project, function)
        if path.mode == "traced" and path.frequency != "tested" and _is_out_of_sight(path)
        if not _is_for_the_host(project, function, path)
    ]
    return max(found, key=lambda path: path.is_sure, default=None)


def _is_out_of_sight(path: Path) -> bool:
    is_by_contract = not path.calls or path.calls[-1].how != "traced"
    return is_by_contract or not path.is_exact


def _is_for_the_host(project: Project, function: Block, path: Path) -> bool:
    """Whether only a contract tells of the trace, and the method's own annotation denies it."""
    last = path.calls[-1] if path.calls else None
    is_by_contract = last is None or last.how != "traced"
    return is_by_contract and _returns_python_values(project, last.block if last else function)


def _returns_python_values(project: Project, function: Block) -> bool:
    """`-> float` or `-> dict[str, float]`, as a metric has that is written for the host."""
    assert function.parent is not None
    named = (each for each in subterms(function.returns) if isinstance(each, str))
    found = {s for each in named for s in resolve(project, each, function.parent) or (None,)}
    names = {each.dotted if isinstance(each, ModuleName) else None for each in found}
    items = names - python.CONTAINER_TYPES
    return bool(items) and items <= python.PLAIN_TYPES


def is_mapped(project: Project, path: Path) -> bool:
    """Whether a call on it goes through `vmap`, or the like."""
    sites = (each.site for each in path.calls if each.site)
    callees = (each for site in sites for each in resolve(project, site.callee, site.block))
    rows = (project.wrappers.get(each.maker) for each in callees if isinstance(each, Made))
    return any(row and row.traces != "none" and not row.stages for row in rows)


def _is_eager(project: Project, block: Block) -> bool:
    if block.kind != "function" or is_test(project, block):
        return block.kind != "class"
    return eagerness.runs_on_the_host(project, block)


def _steps(
    project: Project, function: Block, block: Block, path: Path, may_go_on: bool
) -> Iterator[tuple[Block | None, Path]]:
    """Each block that calls `block`, or None where the path from `function` ends."""
    if block.kind == "class":
        yield block.parent, path
    elif is_in_tests(project, block):
        yield None, path._replace(frequency="tested")
    elif block.kind == "module":
        yield None, _ending(path, "once")
    elif is_traced_by_contract(project, block) and not _is_only_run_by_a_script(project, block):
        yield None, path if path.is_hosted else path._replace(mode="traced", frequency="unknown")
    elif not may_go_on:
        yield None, path._replace(is_obscured=True)
    else:
        found = [
            each
            for each in callers(project, block)
            if block not in each.block.outward()
            and not options.is_dead(each.block, each.setting.flags)
            and can_end_in(project, function, (*path.calls, each))
        ]
        for caller in found:
            caller = caller._replace(
                leaves_function=_outermost(block) not in caller.block.outward()
            )
            longer = _through(project, caller, _with_options(project, caller, block, path))
            yield (None if caller.how == "traced" else caller.block), longer
        is_named = block.parent is not None and block.parent.kind != "function"
        if _wraps_for_users(project, block) and all(c.how != "memoised" for c in found):
            yield None, _ending(path, "public")
        if all(is_in_tests(project, c.block) or (is_named and c.how == "handed") for c in found):
            yield _open_end(project, block, path)
        elif is_named and _is_offered(project, block, found):
            end = _open_end(project, block, path)
            if end[1].frequency == "public" and not end[1].is_obscured:
                yield end


def _is_only_run_by_a_script(project: Project, function: Block) -> bool:
    """A model that no inference gets."""
    found = [] if function.owner else [c for c in callers(project, function) if c.block != function]
    return bool(found) and all(c.how == "called" and c.block.kind == "module" for c in found)


def _with_options(project: Project, caller: Caller, function: Block, path: Path) -> Path:
    if options.has_jit_off(project, caller.block, caller.extent):
        return Path(path.calls, is_obscured=True, is_switched_off=True)
    if path.frequency != "unknown" or path.is_obscured or caller.site is None:
        return path._replace(flags=())
    flags = options.left_open(project, caller.site, function, path.flags)
    if flags is None:
        return path._replace(flags=(), is_obscured=True, is_switched_off=True)
    return path._replace(flags=flags)


def _is_offered(project: Project, function: Block, found: list[Caller]) -> bool:
    if any(each.how == "traced" and each.site and each.site.decorates for each in found):
        return False  # Its users get only the jit.
    blocks = [each.block for each in found if not is_in_tests(project, each.block)]
    return (
        exports.is_exported(project, function)
        or exports.is_a_second_way_in(project, function, blocks)
        or all(exports.is_from_outside(project, each, function) for each in blocks)
    )


def _wraps_for_users(project: Project, function: Block) -> bool:
    """Whether a decorator that users may apply puts it in the place of their function."""
    maker = _outermost(function)
    if maker is function or function.parent is None:
        return False
    decorators = (resolve(project, each, function.parent) for each in function.decorators)
    if not any(Made("functools.wraps") in each for each in decorators):
        return False
    is_returned = function in returned_by(project, function.parent)
    is_in_a_package = bool(imports.home(project, maker.filename).package)
    return is_returned and is_in_a_package and not maker.name.startswith("_")


def _outermost(block: Block) -> Block:
    return [each for each in block.outward() if each.kind == "function"][-1]


def _ending(path: Path, frequency: Frequency) -> Path:
    if path.frequency != "unknown":
        return path
    return path._replace(frequency="unknown" if path.is_obscured else frequency)


def _through(project: Project, caller: Caller, path: Path) -> Path:
    path = path._replace(calls=(*path.calls, caller))
    if path.frequency == "unknown" and path.distance > _FARTHEST:
        path = path._replace(is_obscured=True)  # Each call on the way may be conditional.
    if caller.how == "traced" and path.is_hosted:
        return path._replace(frequency="tested") if is_in_tests(project, caller.block) else path
    if caller.how == "traced":
        return Path(
            path.calls, "traced", "tested" if is_in_tests(project, caller.block) else "unknown"
        )
    if caller.how == "handed" or path.is_obscured:
        return path._replace(is_obscured=True)
    if caller.how == "spawned":
        return _ending(path._replace(mode="eager"), "once")
    site = caller.site
    if path.mode == "unknown" and (
        caller.how in ("hosted", "launched") or (site and eagerness.feeds_the_host(project, site))
    ):
        path = path._replace(mode="eager")
    if path.frequency != "unknown":
        return path
    is_looped = caller.how in ("looped", "stepped", "hosted") or repeating_loop(project, caller)
    if is_looped or warm_up_of(project, caller):
        return path._replace(frequency="repeated", repeater=caller)
    is_once = caller.how == "memoised" or caller.setting.is_memoised
    is_once = is_once or counting.picks_one_call(project, caller.block, caller.extent.row)
    return path._replace(frequency="once") if is_once else path


def _open_end(project: Project, function: Block, path: Path) -> tuple[Block | None, Path]:
    """Nothing but tests calls the function, so its callers are out of sight."""
    assert function.parent is not None
    if function.parent.kind == "function":  # A closure runs under whatever made it, or later.
        return function.parent, path._replace(is_obscured=True, flags=())
    blocks = (function, *(each.block for each in path.calls))
    role = role_by_name(function.name)
    if role == "driver" and not path.is_obscured:
        path = path._replace(mode="eager")
    if role or any(block.name in python.CONSTRUCTORS for block in blocks):
        return None, _ending(path._replace(role=role), "once")
    is_private = function.name.startswith("_") and not function.name.endswith("__")
    return None, _ending(path, "unknown" if is_private or not function.name else "public")


def repeating_loop(project: Project, caller: Caller) -> LoopFacts | None:
    """The innermost loop around a call that does the same work again."""
    pickers = _pickers(caller)
    loops = (
        each for each in caller.setting.loops() if each.repeats and not pickers & {*each.targets}
    )
    return next(
        (loop for loop in loops if not runs_over_settings(project, loop.iterable, caller.block)),
        None,
    )


def _pickers(caller: Caller) -> set[Term]:
    """The variables that decide which function a call runs: a table's key, or a receiver."""
    callee = caller.site.callee if caller.site else None
    if isinstance(callee, Item) and isinstance(callee.key, str):
        return {callee.key}
    if not caller.is_picked:
        return {root_name(callee)} if caller.match != "exact" else set()
    bound = caller.block.body.bindings.get(callee, []) if isinstance(callee, str) else [callee]
    keys = (each.key for each in bound if isinstance(each, Item))
    given = (key for each in bound if isinstance(each, CallSite) for key in each.arguments)
    return {root_name(callee), *keys, *given}


def is_traced_by_contract(project: Project, function: Block) -> bool:
    """Whether a library will trace it, or it does what only works under a trace."""
    is_promised = hierarchy.traced_inputs(project, function) is not None
    return is_promised or tracing_primitive(project, function) is not None


@remembered(None)
def tracing_primitive(project: Project, function: Block) -> str | None:
    """The first function that it calls which is meant only for traced code."""
    names = (name for site in function.body.calls for name in library_callees(project, site))
    return next((n for n in names if n in NEED_A_TRACE or n in contracts.MODEL_PRIMITIVES), None)


def is_in_tests(project: Project, block: Block) -> bool:
    return _holds_tests(project, block.filename)


@remembered(False)
def _holds_tests(project: Project, filename: str) -> bool:
    """Whether pytest would collect a file, or it imports a test framework."""
    file = project.file(filename)
    items = (item for each in file.outline.imports.values() for item in each) if file else ()
    names = (f"{i.module}.{i.member}" if i.member else i.loads or i.module for i in items)
    blocks = (*file.module.body.children, *file.functions.values()) if file else ()
    defined = (each.name for each in blocks)
    return contracts.is_test_file(filename, defined) or any(
        name in contracts.TEST_FRAMEWORKS for name in names
    )


def is_test(project: Project, block: Block) -> bool:
    return block.name.startswith(contracts.TEST_PREFIX) and is_in_tests(project, block)
