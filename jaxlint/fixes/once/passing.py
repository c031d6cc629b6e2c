"""Giving a function new parameters, and passing them wherever it is used."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import NamedTuple

from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.lists import add_after, add_keywords, remove_items, written_arguments
from jaxlint.fixes.code.program import Def, Function, defaults_of, parameters_of, positional_of
from jaxlint.fixes.code.statics import add_options, add_statics
from jaxlint.fixes.code.text import Change, NoFix, insert
from jaxlint.fixes.code.wrappers import PARTIAL, Applied, as_call
from jaxlint.fixes.once.captures import Captures
from jaxlint.fixes.once.parameters import Lifted
from jaxlint.knowledge.names import within

_FORWARDING = (
    within("jax", "checkpoint grad hessian jacfwd jacobian jacrev remat value_and_grad")
    | within("equinox", "filter_grad filter_value_and_grad")
    | within("flax.nnx", "grad value_and_grad")
)
"""They hand further arguments on as they are."""
_PER_ARGUMENT = ("in_shardings", "donate")


class Takes(NamedTuple):
    """The new parameters of a callable."""

    extras: tuple[Lifted, ...]
    position: int | None
    """How many arguments come before them. None: they go by keyword."""
    needs_positions: bool = False
    """Whether a wrapper would treat keywords differently."""


class Passing:
    def __init__(self, captures: Captures) -> None:
        self._captures = captures
        self._file, self._program = captures.file, captures.program
        self.changes: list[Change] = []
        self.after: list[Change] = []
        """Insertions that touch the end of a moving expression, and do not move with it."""
        self.wrapping: dict[ast.AST, tuple[str, str]] = {}
        """What to write before and after a use that hands the callable on."""
        self.consumed: set[ast.AST] = set()
        """The reads of lifted values that are gone, and need no new name."""
        self.copied: set[ast.AST] = set()
        """The moving statements that are to run inside the functions that read them."""

    def declare(self, function: Function, extras: Sequence[Lifted]) -> Takes:
        """Add the parameters. One with the value as its default, as in `i=i`, only loses that."""
        file, text, given = self._file, self._file.text, function.args
        defaults = defaults_of(function)
        held = {p: e for p, value in defaults.items() for e in extras if value in e.reads}
        own = [each for each in positional_of(function) if each not in held]
        if held and (len(held) < len(defaults) or any(p.arg != e.name for p, e in held.items())):
            raise NoFix("only some of its defaults would be passed")
        for parameter in held:
            self.consumed.add(defaults[parameter])
            end = file.outer_bounds(defaults[parameter])[1]
            self.changes.append(Change(text.end(parameter), end, ""))
        declared = [held[each] for each in parameters_of(function) if each in held]
        new = [each.name for each in extras if each not in declared]
        has_star = bool(given.vararg or given.kwonlyargs)
        is_simple = not (has_star or given.kwarg or len(defaults) > len(held))
        if new:
            star = [] if is_simple or has_star else ["*"]
            self.changes.append(self._add_parameters(function, [*star, *new]))
        ordered = (*declared, *(each for each in extras if each not in declared))
        return Takes(ordered, len(own) if is_simple else None)

    def _add_parameters(self, function: Function, names: list[str]) -> Change:
        file, text, given = self._file, self._file.text, function.args
        if given.kwarg:
            stars = text.token_before(text.start(given.kwarg)) - 1
            return insert(stars, "".join(f"{name}, " for name in names))
        if given.posonlyargs and not (given.args or given.vararg or given.kwonlyargs):
            raise NoFix("its parameters end in a slash")
        if parameters := parameters_of(function):
            last = max(parameters, key=text.start)
            default = defaults_of(function).get(last)
            end = file.outer_bounds(default)[1] if default else text.end(last)
            return add_after(file, text.start(last), end, names)
        if isinstance(function, ast.Lambda):
            return insert(text.start(function) + len("lambda"), f" {', '.join(names)}")
        return insert(text.masked.index("(", file.name_bounds(function)[1]) + 1, ", ".join(names))

    def through(self, layer: Applied, takes: Takes) -> Takes:
        """Adapt a wrapper to the new parameters."""
        row, count = layer.row, takes.position
        counted = [
            layer.listed(o)
            for o in (row.static_positions, row.donated_positions, row.differentiated)
        ]
        if any(each is None or any(str(n).startswith("-") for n in each) for each in counted):
            raise NoFix("its options count the arguments in a way that is not plain")
        if any(name in layer.options for name in _PER_ARGUMENT):
            raise NoFix("an option speaks of every argument")
        statics = {
            each.name: None if count is None else count + index
            for index, each in enumerate(takes.extras)
            if each.role == "static"
        }
        if layer.name in ("jax.vmap", "jax.pmap"):
            if statics and row.cache:
                raise NoFix("`pmap` would need a static argument")
            self._leave_unmapped(layer, takes)
            return takes._replace(needs_positions=True)
        if row.cache:
            if statics and not row.arrays_only:
                self.changes += add_statics(self._file, layer, statics)
            return takes
        if layer.name not in _FORWARDING or (statics and row.stages):
            raise NoFix(f"`{layer.name}` does not hand new arguments on")
        return takes

    def _leave_unmapped(self, layer: Applied, takes: Takes) -> None:
        file, axes = self._file, layer.options.get("in_axes")
        if takes.position is None:
            raise NoFix("it maps its keyword arguments")
        if isinstance(axes, ast.Tuple):
            old = [file.code(each) for each in axes.elts]
        elif axes is None or isinstance(axes, ast.Constant):
            old = [file.code(axes) if axes else "0"] * takes.position
        else:
            raise NoFix("its axes are not written out")
        new = f"({', '.join(old + ['None'] * len(takes.extras))})"
        self.changes += (
            [file.replace(axes, new)] if axes else add_options(file, layer, [f"in_axes={new}"])
        )

    def follow(self, node: ast.AST, takes: Takes) -> None:
        """Pass the new arguments wherever the callable that `node` stands for is used."""
        program, captures = self._program, self._captures
        parent, owner = program.parent(node), captures.owner_of(node)
        is_early = (
            owner is not None and owner not in self.copied and program.runs_at_once(node, owner)
        )
        outer = meanings.call_taking(program, node)
        layer = as_call(program, outer) if outer else None
        if node is owner or not is_early:
            self.use(node, takes)
        elif meanings.assigned_value(owner) is node:
            for read in captures.reads_of(parent):
                self.follow(read, takes)
        elif outer and layer and layer.function is node:
            self.follow(outer, self.through(layer, takes))
        elif (
            outer
            and outer.args[:1] == [node]
            and meanings.library_name(program, outer.func) == PARTIAL
        ):
            self.follow(outer, self._peel(outer, takes))
        else:
            raise NoFix("it is used in a way that cannot take new arguments")

    def _peel(self, partial: ast.Call, takes: Takes) -> Takes:
        """`jit(partial(f, k=k))(x)` becomes `jit(f)(x, k=k)`."""
        file, lifted = self._file, self._captures.lifted
        peeled = {k: each for k in partial.keywords for each in lifted if k.value in each.reads}
        if takes.needs_positions or any(k.arg != each.name for k, each in peeled.items()):
            raise NoFix("the partial holds more than keywords that can be passed")
        self.consumed.update(each.value for each in peeled)
        arguments = written_arguments(partial)
        if len(arguments) == len(peeled) + 1:
            start, end = file.outer_bounds(partial.args[0])
            self.changes += (
                Change(file.text.start(partial), start, ""),
                Change(end, file.text.end(partial), ""),
            )
        else:
            self.changes += remove_items(file, arguments, list(peeled))
        return Takes(tuple(dict.fromkeys([*takes.extras, *peeled.values()])), None)

    def use(self, node: ast.AST, takes: Takes) -> None:
        program = self._program
        # `grad(loss)(x)` can be given them like `loss(x)`.
        callee = node
        while (outer := meanings.call_taking(program, callee)) and (
            layer := as_call(program, outer)
        ):
            if layer.function is not callee or layer.name not in _FORWARDING or layer.row.stages:
                break
            callee = outer
        if call := meanings.call_of(program, callee):
            self.at_call(call, takes)
        elif takes.needs_positions or isinstance(program.parent(node), ast.Attribute):
            raise NoFix("it is more than called")
        else:
            self._hand_on(node, takes)

    def arguments(self, extras: Sequence[Lifted], place: ast.AST) -> list[str]:
        """Inside the moving code they are parameters already."""
        owner = self._captures.owner_of(place)
        if owner and (owner in self.copied or not self._program.runs_at_once(place, owner)):
            return [each.name for each in extras]
        written = [each.argument(self._file, place) for each in extras]
        self.changes += (change for _, imports in written for change in imports)
        return [code for code, _ in written]

    def _keywords(self, takes: Takes, place: ast.AST) -> list[str]:
        values = self.arguments(takes.extras, place)
        return [f"{each.name}={value}" for each, value in zip(takes.extras, values, strict=True)]

    def at_call(self, call: ast.Call, takes: Takes) -> None:
        names = {each.name for each in takes.extras}
        if any(each.arg in names for each in call.keywords) or (
            takes.position is not None and len(call.args) > takes.position
        ):
            raise NoFix("the call passes that parameter already")
        if len(call.args) == takes.position and not call.keywords and not meanings.is_open(call):
            codes = self.arguments(takes.extras, call)
        elif takes.needs_positions:
            raise NoFix("the positions of the arguments are not known")
        else:
            codes = self._keywords(takes, call)
        self.changes.append(add_keywords(self._file, call, codes))

    def _hand_on(self, node: ast.AST, takes: Takes) -> None:
        """What is kept has to read an attribute on each call. A partial would read it now."""
        program, keywords = self._program, ", ".join(self._keywords(takes, node))
        outer = meanings.call_taking(program, node)
        layer = as_call(program, outer) if outer else None
        if layer and layer.row.cache:
            raise NoFix("another jit would get a new partial each time")
        is_inside = self._captures.owner_of(program.parent(node)) is not None
        if is_inside or outer or all(isinstance(e.reads[0], ast.Name) for e in takes.extras):
            partial, imports = self._file.spell(PARTIAL, self._captures.destination.anchor)
            self.changes += imports
            self.wrapping[node] = f"{partial}(", f", {keywords})"
        elif isinstance(program.parent(node), ast.Assign | ast.Return):
            self.wrapping[node] = "lambda *args, **kwargs: ", f"(*args, {keywords}, **kwargs)"
        else:
            raise NoFix("it is handed on in a way that is not plain")

    def thread(self, definition: Def, extras: Sequence[Lifted], layers: Sequence[Applied]) -> None:
        takes = self.declare(definition, extras)
        for layer in reversed(layers):
            takes = self.through(layer, takes)
        for read in self._captures.reads_of(definition):
            self.follow(read, takes)
