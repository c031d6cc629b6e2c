"""Which functions can lead to a finding, judged by what they can reach in the call graph.

Parsing with libcst and interpreting cost ten times what the index does, and most functions, even
in a JAX library, never come near a jit. `Project(is_thorough=True)` looks at all of them.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from jaxlint.analysis.index import draws, eagerness, hierarchy
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Group, Item, Term, subterms
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project, SourceFile, remembered
from jaxlint.analysis.index.symbols import (
    Argument,
    Instance,
    Made,
    Resolver,
    Symbol,
    is_memoised,
    lineage,
    member,
)
from jaxlint.knowledge.arrays import INDEXED_UPDATES
from jaxlint.knowledge.classes import ARRAY_TYPES, REGISTRATIONS
from jaxlint.knowledge.derivatives import DROP_THE_DERIVATIVE
from jaxlint.knowledge.higher_order import HIGHER_ORDER
from jaxlint.knowledge.host import CLOCKS, HOST_READERS
from jaxlint.knowledge.keys import (
    KEY_CONSUMERS,
    KEY_ITERATORS,
    KEY_MAKERS,
    KEY_OPTION,
    KEYED_METHODS,
    NEXT_KEYS,
    SEED_OPTION,
    SEEDED_SAMPLERS,
    STREAMS_OPTION,
)
from jaxlint.knowledge.objects import MAKERS
from jaxlint.knowledge.optimizers import COMPILING_STEPS
from jaxlint.knowledge.python import CONSTRUCTORS

_DEPTH = 6
"""How many calls away an effect may lie."""


class Effect:
    """Bits. `enum.IntFlag` would be ten times as slow."""

    COMPILES = 1 << 0
    TRANSFORMS = 1 << 1
    """It applies a transformation that compiles nothing, or control flow."""
    FLOWS = 1 << 7
    """It uses control flow that compiles when it is called outside a trace."""
    CONSUMES_KEY = 1 << 2
    MAKES_ARRAYS = 1 << 3
    STORES_INTO_ARGUMENT = 1 << 4
    UPDATES_IN_PLACE = 1 << 5
    REGISTERS = 1 << 6
    READS_VALUES = 1 << 8
    """It takes a value to the host, as NumPy and `float` do."""
    READS_CLOCK = 1 << 9
    MAY_PASS_A_KEY = 1 << 10
    """It makes a call of a form that uses up a key, if it is given one."""
    MAKES_KEY = 1 << 11


_NOTABLE = Effect.COMPILES | Effect.TRANSFORMS | Effect.REGISTERS


class _Call(NamedTuple):
    site: CallSite
    effects: int
    """Those of a callee from a library."""
    callees: tuple[Block, ...]
    """The project's functions that it calls or passes on."""
    passes_function: bool


class _Summary(NamedTuple):
    effects: int
    calls: tuple[_Call, ...]


class Chosen(NamedTuple):
    """The parts of a file that are worth running."""

    rows: list[int] | None
    """One row of each function and class, in order. None: all of it."""

    def covers(self, first: int, last: int) -> bool:
        return self.rows is None or bisect_left(self.rows, first) < bisect_right(self.rows, last)


def choose(project: Project, file: SourceFile) -> Chosen | None:
    """None: nothing in the file can have to do with JAX."""
    if file.outline.is_one_piece:
        return Chosen(None)
    rows, pending = [], list(file.module.body.children)
    while pending:
        block = pending.pop()
        if block.kind == "class":
            pending += block.body.children
            is_chosen = _matters(project, block) or _class_matters(project, block)
        else:
            is_chosen = (
                _matters(project, block)
                or _is_decorated(project, block)
                or may_fail_under_a_trace(project, block)
            )
        if is_chosen:
            rows.append(block.extent.row)
    is_worth_it = rows or project.is_thorough or _matters(project, file.module)
    return Chosen(sorted(rows)) if is_worth_it else None


def may_fail_under_a_trace(project: Project, function: Block) -> bool:
    """Whether it may need an array's value, or keep an array in its cache."""
    reads_arrays = (eagerness.reads_arrays(project, each) for each in function.inward())
    if hierarchy.traced_inputs(project, function) or any(reads_arrays):
        return True
    return is_memoised(project, function) and bool(reach(project, function) & Effect.MAKES_ARRAYS)


def _is_decorated(project: Project, block: Block) -> bool:
    """Whether a decorator may transform or register it."""
    assert block.parent is not None
    effects = 0
    for call in _summary(project, block.parent).calls if block.decorators else ():
        if call.site.decorates and block in subterms(call.site):
            effects |= call.effects
            for callee in (each for each in call.callees if each is not block):
                effects |= reach(project, callee)
    return bool(effects & _NOTABLE)


def reach(project: Project, function: Block) -> int:
    """The effects of a function, and of all that it calls."""
    return _reach(project, function, _DEPTH)


@remembered(0)
def _reach(project: Project, function: Block, depth: int) -> int:
    effects, calls = _summary(project, function)
    for callee in dict.fromkeys(each for call in calls for each in call.callees) if depth else ():
        effects |= _reach(project, callee, depth - 1)
    return effects


def _matters(project: Project, block: Block) -> bool:
    """Whether running a function, or the top level of a module or class, can show anything."""
    own, calls = _summary(project, block)
    if own & _NOTABLE:
        return True
    consuming = []
    for call in calls:
        effects = call.effects
        for callee in call.callees:
            effects |= _reach(project, callee, _DEPTH - 1)
            if (
                own & Effect.MAKES_ARRAYS
                and _summary(project, callee).effects & Effect.STORES_INTO_ARGUMENT
            ):
                return True
        if effects & Effect.COMPILES or (effects & Effect.TRANSFORMS and call.passes_function):
            return True
        if effects & Effect.FLOWS and call.site.setting.loop:
            return True
        if effects & Effect.CONSUMES_KEY or (
            effects & Effect.MAY_PASS_A_KEY
            and (own & Effect.MAKES_KEY or _has_layers(project, block))
        ):
            consuming.append(call.site)
    is_in_place = own & Effect.UPDATES_IN_PLACE and own & Effect.MAKES_ARRAYS
    is_timed = own & Effect.READS_CLOCK and own & Effect.MAKES_ARRAYS
    return bool(is_in_place or is_timed) or _may_share_a_key(project, consuming, block)


def _has_layers(project: Project, method: Block) -> bool:
    """Whether a constructor of its class makes something that uses keys."""
    built = (
        (each for each in method.owner.body.children if each.name in CONSTRUCTORS)
        if method.owner
        else ()
    )
    return any(_summary(project, each).effects & Effect.CONSUMES_KEY for each in built)


def _class_matters(project: Project, cls: Block) -> bool:
    """An inherited jitted method may call any method of this class."""
    inherited = (_summary(project, each).effects for each in lineage(project, cls)[1:])
    has_a_jit = any(each & Effect.COMPILES for each in inherited) or inherits_a_jit(project, cls)
    return has_a_jit or _is_decorated(project, cls)


def inherits_a_jit(project: Project, cls: Block) -> bool:
    """Whether the constructor of one of its ancestors makes one."""
    methods = (each for base in lineage(project, cls)[1:] for each in base.body.children)
    constructors = (each for each in methods if each.name in CONSTRUCTORS)
    return any(_reach(project, each, 1) & Effect.COMPILES for each in constructors)


def _may_share_a_key(project: Project, sites: list[CallSite], function: Block) -> bool:
    """Of the calls that use up a key."""
    return len(sites) > 1 or any(
        site.setting.loop
        or site.block is not function
        or _takes_an_attribute(site)
        or draws.idle_part(project, site)
        for site in sites
    )


def _takes_an_attribute(site: CallSite) -> bool:
    key = site.argument(0, "key")
    return isinstance(key, Attribute) and site.block.is_self(key.owner)


@remembered(_Summary(0, ()))
def _summary(project: Project, top: Block) -> _Summary:
    """For a function, this covers its closures. For a module or class, only its lambdas."""
    resolver, effects, calls = Resolver(project), 0, []
    nested = (
        b for c in top.body.children if top.kind == "function" or not c.name for b in c.inward()
    )
    for block in (top, *nested):
        for site in block.body.calls:
            call = _call(resolver, site)
            effects |= call.effects
            if call.effects & (Effect.CONSUMES_KEY | Effect.MAY_PASS_A_KEY) or call.callees:
                calls.append(call)
        for statement in block.body.statements:
            if type(statement.target) is Item:
                effects |= _store_effects(resolver, statement.target, block)
            elif statement.kind == "evaluate" and _is_indexed_update(statement.value):
                effects |= Effect.UPDATES_IN_PLACE | Effect.MAKES_ARRAYS
    return _Summary(effects, tuple(calls))


def _call(resolver: Resolver, site: CallSite) -> _Call:
    effects, callees = Effect.CONSUMES_KEY if _names_a_key(site) else 0, []
    is_keyed = isinstance(site.callee, Attribute) and site.callee.name in KEYED_METHODS
    effects |= Effect.MAY_PASS_A_KEY if is_keyed or KEY_OPTION in site.keywords else 0
    symbols = resolver.resolve(site.callee, site.block)
    if isinstance(site.callee, Attribute) and not symbols:  # As in `module.apply(...)`.
        symbols = resolver.resolve(site.callee.owner, site.block)
    instances = (each for each in symbols if type(each) is Instance)
    for symbol in (
        *symbols,
        *(s for i in instances for s in member(resolver.project, i, "__call__")),
    ):
        effects |= _library_effects(resolver.project, symbol)
        callees += _functions_run(resolver.project, symbol)
    called, objects = len(callees), []
    for argument in site.arguments:
        if isinstance(argument, str | Attribute | Block | CallSite):
            for symbol in resolver.resolve(argument, site.block):
                if type(symbol) is Block and symbol.kind == "function":
                    callees.append(symbol)
                elif type(symbol) is Instance:
                    objects.append(symbol)
                else:
                    effects |= _library_effects(resolver.project, symbol) & Effect.COMPILES
    passes_function = len(callees) > called
    for symbol in _methods_run(resolver.project, callees[:called], objects) if objects else ():
        effects |= _library_effects(resolver.project, symbol)
        callees += _functions_run(resolver.project, symbol)
    return _Call(site, effects, tuple(callees), passes_function)


def _names_a_key(site: CallSite) -> bool:
    is_a_sampler = isinstance(site.callee, Attribute) and site.callee.name in SEEDED_SAMPLERS
    return STREAMS_OPTION in site.keywords or (is_a_sampler and SEED_OPTION in site.keywords)


def _methods_run(project: Project, helpers: list[Block], objects: list[Instance]) -> list[Symbol]:
    """Those of the objects that are passed to helpers, which call them on a parameter."""
    names = (name for helper in helpers for name in _called_on_parameters(project, helper))
    return [s for name in names for each in objects for s in member(project, each, name)]


@remembered(())
def _called_on_parameters(project: Project, function: Block) -> tuple[str, ...]:
    untyped = {
        each.name for each in function.parameters[bool(function.owner) :] if not each.annotation
    }
    callees = (_innermost_callee(site) for site in function.body.calls)
    methods = (
        each if isinstance(each, Attribute) else Attribute(each, "__call__") for each in callees
    )
    return tuple(dict.fromkeys(each.name for each in methods if each.owner in untyped))


def _innermost_callee(site: CallSite) -> Term:
    """The `f` of `f(x)`, and of `vmap(f)(x)`."""
    wrapping = site.callee if isinstance(site.callee, CallSite) else None
    return wrapping.argument(0, "") if wrapping else site.callee


def _functions_run(project: Project, symbol: Symbol) -> list[Block]:
    if type(symbol) is Block and symbol.kind == "function":
        return [symbol]
    return _run_implicitly(project, symbol) if type(symbol) is Block else []


@remembered([])
def _run_implicitly(project: Project, cls: Block) -> list[Block]:
    """The methods that run without being named: constructors and operators."""
    methods = (each for ancestor in lineage(project, cls) for each in ancestor.body.children)
    return [
        m for m in methods if m.name == "setup" or (m.name.endswith("__") and m.name != "__call__")
    ]


def _library_effects(project: Project, symbol: Symbol) -> int:
    name = (
        symbol.dotted
        if type(symbol) is ModuleName
        else symbol.maker
        if type(symbol) is Made
        else ""
    )
    if row := project.wrappers.get(name):
        return Effect.COMPILES if row.cache else Effect.TRANSFORMS
    effects = _EFFECTS.get(name) or (Effect.MAKES_ARRAYS if name.startswith("jax.") else 0)
    return effects | Effect.MAKES_KEY if name in KEY_MAKERS else effects


_EFFECTS: dict[str, int] = {
    **{
        n: Effect.TRANSFORMS
        for n, row in HIGHER_ORDER.items()
        if row.runs != "plain" or n.startswith("jax.")
    },
    **{
        n: Effect.TRANSFORMS | Effect.FLOWS
        for n, r in HIGHER_ORDER.items()
        if r.recompiles != "never"
    },
    **{name: Effect.COMPILES for name, row in HIGHER_ORDER.items() if row.jit},
    **{name: Effect.TRANSFORMS for name, row in MAKERS.items() if row.traces},
    **{name: Effect.COMPILES for name, row in MAKERS.items() if row.methods},
    **{name: Effect.CONSUMES_KEY for name, row in MAKERS.items() if row.uses_keys},
    **dict.fromkeys(KEY_CONSUMERS, Effect.CONSUMES_KEY | Effect.MAKES_ARRAYS),
    **{name: Effect.TRANSFORMS | Effect.FLOWS for name, row in MAKERS.items() if row.scans},
    **dict.fromkeys(COMPILING_STEPS, Effect.TRANSFORMS | Effect.FLOWS),
    **dict.fromkeys(NEXT_KEYS | KEY_ITERATORS, Effect.CONSUMES_KEY),
    **dict.fromkeys(REGISTRATIONS, Effect.REGISTERS),
    **dict.fromkeys(HOST_READERS | DROP_THE_DERIVATIVE, Effect.READS_VALUES),
    **dict.fromkeys(CLOCKS, Effect.READS_CLOCK),
}


def _store_effects(resolver: Resolver, target: Item, block: Block) -> int:
    """The effects of `x[i] = v`, unless `x` is known to be no JAX array."""
    owner, effects = target.owner, 0
    bindings = (
        block.binder(owner).body.bindings.get(owner, []) if isinstance(owner, str) else [None]
    )
    if all(isinstance(each, Group) and each.kind in ("display", "collection") for each in bindings):
        return 0
    symbols = resolver.resolve(owner, block)
    for symbol in symbols:
        if isinstance(symbol, Argument):
            effects |= Effect.STORES_INTO_ARGUMENT
        elif isinstance(symbol, Made) and symbol.maker in ARRAY_TYPES:
            effects |= Effect.STORES_INTO_ARGUMENT | Effect.UPDATES_IN_PLACE
        elif isinstance(symbol, Made) and symbol.maker.startswith("jax."):
            effects |= Effect.UPDATES_IN_PLACE | Effect.MAKES_ARRAYS
    return effects if symbols else Effect.UPDATES_IN_PLACE


def _is_indexed_update(term: Term) -> bool:
    """`x.at[i].set(v)`."""
    match term:
        case CallSite(callee=Attribute(Item(Attribute(_, "at")), method)):
            return method in INDEXED_UPDATES
    return False


@remembered(False)
def may_be_registered(project: Project, cls: Block) -> bool:
    """Whether some code in the project may make a pytree of a class."""
    resolver = Resolver(project)
    for use in hierarchy.uses_of_definition(project, cls):
        outer = use
        while outer.parent and isinstance(outer.parent.term, Group | Attribute):
            outer = outer.parent
        site = outer.parent.term if outer.parent else None
        if not isinstance(site, CallSite):
            if isinstance(outer.term, Group) and _registers(project, use.block):
                return True  # A loop over a list of classes.
        elif not use.call:
            call = _call(resolver, site)
            is_unknown = outer.slot and not resolver.resolve(site.callee, site.block)
            reached = (reach(project, callee) for callee in call.callees)
            if is_unknown or any(each & Effect.REGISTERS for each in (call.effects, *reached)):
                return True
    return False


def _registers(project: Project, block: Block) -> bool:
    return bool(reach(project, block) & Effect.REGISTERS)
