"""Moving a callable, as it is written, out of the loop or the function that keeps making it."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.program import Def
from jaxlint.fixes.code.text import Change, NoFix, Proposal, insert
from jaxlint.fixes.evidence.reach import outermost_name
from jaxlint.fixes.once import layout, relocation, settling
from jaxlint.fixes.once.captures import Captures
from jaxlint.fixes.once.passing import Passing


def hoist(captures: Captures, passing: Passing) -> Proposal:
    file, destination = captures.file, captures.destination
    moving = [each for each in captures.moving if each not in passing.copied]
    passed = {node for each in captures.lifted for read in each.reads for node in ast.walk(read)}
    relocation.check_made_early(file, moving, destination, passed)
    anchor = relocation.anchor_below(
        file.program, _needed_at_once(captures, moving), captures.roots[0], destination
    )
    if destination.kind == "object":
        names, spellings = _names_on_object(captures, moving)
    else:
        names = spellings = {node: settling.name_for(captures, node) for node in moving}

    changes = [*passing.changes, *_renames(captures, passing, spellings)]
    changes += _copies(captures, passing, changes)
    indent = file.text.indentation(anchor.lineno)
    if destination.kind == "object":
        root, inner = captures.roots[0], indent + file.indent_step
        blocks = [_block(captures, each, "", inner, changes) for each in moving if each is not root]
        blocks += _returning(captures, root, inner, changes)
        placed = settling.on_object(captures, names[root], blocks)
    else:
        blocks = [_block(captures, node, name, indent, changes) for node, name in names.items()]
        placed = settling.above(captures, anchor, blocks)

    cuts = [_cut(captures, passing, each, spellings) for each in _leaving(captures, passing)]
    statements = [each for each in captures.moving if isinstance(each, ast.stmt)]
    gone = [
        *cuts,
        *(
            Change(*file.text.bounds(each), "")
            for each in statements
            if each in passing.copied or destination.kind == "object"
        ),
    ]
    kept = [each for each in changes if not any(_swallows(cut, each) for cut in gone)]
    subject = ", ".join(f"`{names[root]}`" for root in captures.roots)
    return Proposal(
        settling.message(captures, subject), tuple({*placed, *cuts, *kept, *passing.after})
    )


def _swallows(cut: Change, change: Change) -> bool:
    """An import that is added at the end of the line above a cut is not part of it."""
    return cut.covers(change) and not (change.start == change.end == cut.start and not cut.content)


def _needed_at_once(captures: Captures, moving: Sequence[ast.AST]) -> list[ast.Name]:
    """The reads of variables that stay, which may happen as soon as the moved code is evaluated."""
    program = captures.program
    found = [
        name
        for name in captures.staying
        if (owner := captures.owner_of(name)) in moving
        and owner
        and program.runs_at_once(name, owner)
        and not _is_lazy_annotation(captures, name)
    ]
    called = (outermost_name(program, each) for each in found)
    runs_our_code = any(
        not meanings.library_name(program, each)
        and (meanings.call_of(program, each) or isinstance(program.parent(each), Def))
        for each in called
    )
    here = captures.file.module
    reads = (r for some in captures.reach.variables.values() for r in some) if runs_our_code else ()
    later = (r for r in reads if isinstance(r, ast.Name) and program.module_of(r) is here)
    return [*found, *(each for each in later if not captures.owner_of(each))]


def _is_lazy_annotation(captures: Captures, name: ast.Name) -> bool:
    program = captures.program
    is_annotation = any(
        each
        in (
            getattr(program.parent(each), "annotation", 0),
            getattr(program.parent(each), "returns", 0),
        )
        for each in program.lineage(name)
    )
    return is_annotation and bool(program.occurrences("annotations", name))


def _names_on_object(
    captures: Captures, moving: Sequence[ast.AST]
) -> tuple[dict[ast.AST, str], dict[ast.AST, str]]:
    """The property's name, and how the method reads it. Its helpers keep their names inside it."""
    root, *others = captures.roots
    shared = (
        r for n in moving if n is not root and isinstance(n, Def) for r in captures.reads_of(n)
    )
    if others or not all(map(captures.owner_of, shared)):
        raise NoFix("the method needs more than the one callable")
    name = settling.name_for(captures, root)
    return {root: name}, {root: settling.spelled(captures, name)}


def _renames(
    captures: Captures, passing: Passing, spellings: Mapping[ast.AST, str]
) -> list[Change]:
    file, is_on_object = captures.file, captures.destination.kind == "object"
    changes = [
        file.replace(read, each.name)
        for each in captures.lifted
        for read in each.reads
        if read not in passing.consumed and file.code(read) != each.name
    ]
    for node in captures.moving:
        variable = captures.variable_of(node)
        for mention in captures.program.mentions(variable) if variable else ():
            assert variable is not None
            before, after = passing.wrapping.get(mention, ("", ""))
            is_inner = is_on_object and captures.owner_of(mention)
            name = variable.name if is_inner else spellings.get(node, variable.name)
            if before or name != variable.name:
                start, end = file.name_bounds(mention) if mention is node else file.bounds(mention)
                changes.append(Change(start, end, f"{before}{name}{after}"))
    return changes


def _copies(captures: Captures, passing: Passing, changes: Sequence[Change]) -> list[Change]:
    """Repeat each copied statement at the top of the functions that read it."""
    file, text = captures.file, captures.file.text
    found: dict[int, str] = {}
    for statement in (each for each in captures.moving if each in passing.copied):
        assert isinstance(statement, ast.stmt)
        for reader in {*map(captures.owner_of, captures.reads_of(statement))}:
            if isinstance(reader, Def):
                first = reader.body[ast.get_docstring(reader) is not None]
                if not file.has_own_rows(first):
                    raise NoFix("the function is written on one line")
                indent, offset = (
                    text.indentation(first.lineno),
                    text.start_of_row(file.first_row(first)),
                )
                copy = layout.moved_statement(file, statement, indent, changes)
                found[offset] = f"{found.get(offset, '')}{copy}\n"
    return [insert(*each) for each in found.items()]


def _block(
    captures: Captures, node: ast.AST, name: str, indent: str, changes: Sequence[Change]
) -> str:
    """The statement that makes `node` in its new place."""
    file, text = captures.file, captures.file.text
    if isinstance(node, ast.stmt):
        return layout.moved_statement(file, node, indent, changes)
    if isinstance(node, ast.Lambda):
        start, end = file.outer_bounds(node.body)
        if not text.has_comments(text.start(node), start):
            colon = text.token_before(start)
            parameters = text.part(text.start(node) + len("lambda"), colon, changes).strip()
            deeper, old = indent + file.indent_step, text.indentation(text.row_at(start))
            body = layout.bracketed(layout.reindented(text.part(start, end, changes), old, deeper))
            return f"{indent}def {name}({parameters}):\n{deeper}return {body}"
    return f"{indent}{name} = {layout.moved_expression(file, node, indent, changes)}"


def _returning(
    captures: Captures, root: ast.AST, indent: str, changes: Sequence[Change]
) -> list[str]:
    if isinstance(root, Def):
        return [_block(captures, root, "", indent, changes), f"{indent}return {root.name}"]
    if isinstance(root, ast.stmt) and captures.file.text.is_comment(root.lineno - 1):
        variable = captures.variable_of(root)
        assert variable is not None
        return [_block(captures, root, "", indent, changes), f"{indent}return {variable.name}"]
    value = meanings.assigned_value(root) or root
    return [f"{indent}return {layout.moved_expression(captures.file, value, indent, changes)}"]


def _leaving(captures: Captures, passing: Passing) -> list[ast.AST]:
    """A statement that is only repeated elsewhere stays for the code that still reads it."""
    is_on_object = captures.destination.kind == "object"
    return [
        node
        for node in captures.moving
        if node in captures.roots
        or not (is_on_object or node in passing.copied)
        or all(map(captures.owner_of, captures.reads_of(node)))
    ]


def _cut(
    captures: Captures, passing: Passing, node: ast.AST, spellings: Mapping[ast.AST, str]
) -> Change:
    file, text = captures.file, captures.file.text
    if isinstance(node, ast.stmt):
        return layout.removal(file, node, _leaving(captures, passing))
    start, end = file.bounds(node)
    if isinstance(node, ast.Lambda):  # Its parentheses have no use around a name.
        before, after = file.outer_bounds(node)
        if text.row_at(before) == text.row_at(after) and text.content[before - 1] in " ([,=":
            start, end = before, after
    opening, closing = passing.wrapping.get(node, ("", ""))
    return Change(start, end, f"{opening}{spellings[node]}{closing}")
