"""Putting code into a new jitted function, which takes what varies as its arguments."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.lists import as_tuple, written_arguments
from jaxlint.fixes.code.program import Def, name_in
from jaxlint.fixes.code.statics import quoted, with_options
from jaxlint.fixes.code.text import Change, NoFix, Proposal
from jaxlint.fixes.code.wrappers import PARTIAL, Applied
from jaxlint.fixes.once import layout, lifting, relocation, settling
from jaxlint.fixes.once.captures import Captures
from jaxlint.fixes.once.passing import Passing, Takes

_USUAL_PARAMETERS = ("x", "y", "z")


def outline_call(captures: Captures, call: ast.Call, wrapper: str) -> Proposal:
    """The call runs under the new jit, where a new closure costs nothing."""
    file = captures.file
    lifting.check_values(captures, [call])
    word = f"jit_{(meanings.last_name(call.func) or 'call').strip('_')}"
    name = settling.name_for(captures, call, word, outline_call)
    parameters = [each.name for each in captures.lifted]
    placed = _define(captures, name, parameters, _jit(captures, wrapper), _Result(captures, call))

    passing = Passing(captures)
    arguments = passing.arguments(captures.lifted, call)
    use = file.replace(call, f"{settling.spelled(captures, name)}({', '.join(arguments)})")
    if any(file.has_comments(each.reads[0]) for each in captures.lifted):
        raise NoFix("a comment would be repeated")
    callee = meanings.last_name(call.func)
    message = f"Call `{callee}` inside `{name}`, jitted once {captures.destination.described}"
    return Proposal(message, tuple({*placed, *passing.changes, use}))


def outline_jit(captures: Captures, value: ast.Call, jit: Applied | None) -> Proposal:
    """`jit(vmap(model.step))` becomes a function that takes `model`, and builds the rest inside.

    With no `jit`, `value` is the call of a factory.
    """
    file, program, root = captures.file, captures.program, captures.roots[0]
    uses = lifting.outside_uses(captures, [root])
    lifting.check_values(captures, uses)
    calls = [meanings.call_of(program, each) for each in uses]
    positional, keywords = _own_parameters(captures, calls)
    is_variadic = positional == ["*args"]
    name = settling.name_for(captures, root, how=(*positional, *keywords))

    options = dict(jit.options) if jit else {}
    if any(captures.lifted_in(each) for each in options.values()) or not options.keys().isdisjoint(
        ("in_shardings", "donate")
    ):
        raise NoFix("an option depends on the arguments")
    has_statics = any(each.role == "static" for each in captures.lifted)
    if jit and (
        jit.row.axes
        or any("names" in each for each in options)
        or (jit.has_statics and has_statics)
    ):
        raise NoFix("its options would have to be rewritten")
    written = [f"{option}={file.code(each)}" for option, each in options.items()]
    decorator = _jit(captures, jit.name if jit else "jax.jit", written)
    arguments = [*positional, *(f"{each}={each}" for each in keywords)]
    function = jit.function if jit and isinstance(jit.function, ast.expr) else value
    parameters = [*positional, *keywords, *(each.name for each in captures.lifted)]
    placed = _define(captures, name, parameters, decorator, _Result(captures, function, arguments))

    passing = Passing(captures)
    takes = Takes(tuple(captures.lifted), None if keywords or is_variadic else len(positional))
    changes = []
    for use in uses:
        passing.use(use, takes)
        before, after = passing.wrapping.get(use, ("", ""))
        changes.append(file.replace(use, f"{before}{settling.spelled(captures, name)}{after}"))
    message = settling.message(captures, f"`{name}`")
    return Proposal(message, tuple({*placed, *passing.changes, *changes}))


def _own_parameters(
    captures: Captures, calls: Sequence[ast.Call | None]
) -> tuple[list[str], list[str]]:
    """Named after the arguments of the first call, if all the calls look alike."""
    known = [each for each in calls if each and not meanings.is_open(each)]
    shapes = {(len(each.args), *(k.arg for k in each.keywords)) for each in known}
    if len(shapes) != 1 or len(known) < len(calls):
        if any(each and each.keywords for each in calls):
            raise NoFix("its calls differ")
        return ["*args"], []
    keywords = [each.arg for each in known[0].keywords if each.arg]
    replaced = {n for each in captures.lifted for read in each.reads for n in ast.walk(read)}
    mentions = (n for root in captures.moving for n in ast.walk(root) if n not in replaced)
    taken = {*map(name_in, mentions), *(each.name for each in captures.lifted)}
    if not taken.isdisjoint(keywords):
        raise NoFix("a keyword has the name of a variable")
    positional: list[str] = []
    for index, value in enumerate(known[0].args):
        word = meanings.last_name(value.value if isinstance(value, ast.Subscript) else value)
        wishes = filter(None, (word, *_USUAL_PARAMETERS, f"argument_{index}"))
        positional.append(next(w for w in wishes if w not in {*taken, *keywords, *positional}))
    return positional, keywords


class _Result:
    """What the new function returns: an expression, or with `arguments` a call of it."""

    def __init__(
        self, captures: Captures, node: ast.expr, arguments: Sequence[str] | None = None
    ) -> None:
        self._captures, self._node, self._arguments = captures, node, arguments

    def code(self, indent: str, changes: Sequence[Change]) -> str:
        file, node, arguments = self._captures.file, self._node, self._arguments
        whole = layout.moved_expression(file, node, indent, changes)
        if arguments is None:
            return whole
        is_partial = (
            isinstance(node, ast.Call) and meanings.library_name(file.program, node.func) == PARTIAL
        )
        if isinstance(node, ast.Call) and is_partial and "\n" not in whole:
            function, *bound = (file.code(each, changes) for each in written_arguments(node))
            if isinstance(node.args[0], ast.Name | ast.Attribute):
                count = len(node.args) - 1
                return f"{function}({', '.join([*bound[:count], *arguments, *bound[count:]])})"
        if not isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript):
            raise NoFix("it is no plain callable")
        return f"{whole}({', '.join(arguments)})"


def _jit(captures: Captures, wrapper: str, options: Sequence[str] = ()) -> tuple[str, list[Change]]:
    file, anchor = captures.file, captures.destination.anchor
    statics = [each.name for each in captures.lifted if each.role == "static"]
    if statics and not file.program.project.wrappers[wrapper].arrays_only:
        options = [*options, f"static_argnames={as_tuple(quoted(file, statics))}"]
    jit, imports = file.spell(wrapper, anchor)
    decorator, more = with_options(file, jit, options, anchor)
    return decorator, [*imports, *more]


def _define(
    captures: Captures,
    name: str,
    parameters: Sequence[str],
    decorator: tuple[str, list[Change]],
    result: _Result,
) -> list[Change]:
    """Write the function, with the local definitions that it needs inside it, and cut those out."""
    file, (kind, anchor, _) = captures.file, captures.destination
    step, root = file.indent_step, captures.roots[0]
    indent = file.text.indentation(anchor.lineno) + step * (kind == "object")
    renames = [change for each in captures.lifted for change in each.renames(file)]
    nested = [each for each in captures.moving if each is not root and isinstance(each, ast.stmt)]
    blocks = [layout.moved_statement(file, each, indent + step, renames) for each in nested]
    blocks.append(f"{indent}{step}return {result.code(indent + step, renames)}")
    inner = name.lstrip("_") if kind == "object" else name
    header = layout.wrapped(file, indent, f"def {inner}", parameters, ":")
    block = f"{indent}@{decorator[0]}\n{header}\n{layout.joined(blocks)}"
    if kind == "object":
        if any(
            name_in(n) == inner
            for each in captures.moving
            for n in ast.walk(each)
            if each is not root or isinstance(root, ast.expr)
        ):
            raise NoFix("its name is taken")
        placed = settling.on_object(captures, name, [block, f"{indent}return {inner}"])
    else:
        needed = [each for each in captures.staying if _is_in_options(captures, each)]
        relocation.anchor_below(file.program, needed, root, captures.destination)
        placed = settling.above(captures, anchor, [block])

    given = [each.reads[0] for each in captures.lifted if each.is_given]

    def is_still_read(statement: ast.stmt) -> bool:
        return any(
            not captures.owner_of(read) or any(file.program.within(read, each) for each in given)
            for read in captures.reads_of(statement)
        )

    leaving = [each for each in nested if not is_still_read(each)]
    if any(isinstance(each, Def) for each in nested if each not in leaving):
        raise NoFix("other code needs one of its functions too")
    leaving += [root] if isinstance(root, ast.stmt) else []
    return [*decorator[1], *placed, *(layout.removal(file, each, leaving) for each in leaving)]


def _is_in_options(captures: Captures, name: ast.Name) -> bool:
    """Whether it is read by a keyword of the root, which for a jit is evaluated at once."""
    root = captures.roots[0]
    value = meanings.assigned_value(root) or root
    is_jit = (
        meanings.library_name(captures.program, vars(value)["func"])
        in captures.program.project.wrappers
    )
    return is_jit and any(captures.program.within(name, each) for each in vars(value)["keywords"])
