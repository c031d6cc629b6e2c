"""Move a callable out of the loop, or the function, that keeps making it anew."""

import re
from collections.abc import Sequence

import libcst as cst

from jaxlint.findings import Edit, Finding, Fix, Position, Remedy
from jaxlint.fixes.captures import Place, is_self_contained
from jaxlint.fixes.file import File
from jaxlint.fixes.places import find_place, last_name
from jaxlint.fixes.tree import NoFix, defined_name, expect, walk


def hoist(file: File, remedy: Remedy, finding: Finding) -> Fix:
    roots = _roots(file, file.expression_at(remedy.target), finding)
    place, moving = find_place(file, roots, finding)
    if any(a is not b and file.within(a, b) for a in moving for b in moving):
        raise NoFix("it refers to the function that holds it")

    names = {node: _name_for(file, node, place) for node in moving}
    renames = [edit for node, name in names.items() for edit in _renames(file, node, name)]
    indent = file.text.indentation(file.start(place.anchor).row)
    blocks = [_block(file, node, name, indent, renames) for node, name in names.items()]
    removals = [_removal(file, node, name, moving) for node, name in names.items()]
    elsewhere = [edit for edit in renames if not any(_covers(cut, edit) for cut in removals)]

    subject = ", ".join(f"`{names[root]}`" for root in roots)
    return Fix(
        f"Make {subject} once, {'at module level' if place.leaves_function else 'before the loop'}",
        (_insertion(file, blocks, place), *removals, *elsewhere),
        safe=_is_safe(file, moving, finding),
    )


def _roots(file: File, target: cst.BaseExpression, finding: Finding) -> list[cst.CSTNode]:
    """What to move: a whole definition where there is one, so that it keeps its name."""
    parent = file.parent(target)
    if isinstance(parent, cst.Decorator):
        target = expect(file.parent(parent), cst.FunctionDef).name
    if isinstance(target, cst.Name):
        definition = file.scopes.definition(file.scopes.variable(target))
        if definition is None:
            raise NoFix("the name is bound more than once")
        return [definition]
    match parent:
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)]):
            if file.scopes.definition(file.scopes.variable(name)) and _can_remove(file, [parent]):
                return [parent]
        case cst.Arg() | cst.Element() if finding.code == "JIT303":
            # One fresh branch is enough to compile again, so they all go together.
            holder = file.parent(parent)
            siblings = holder.args if isinstance(holder, cst.Call) else holder.elements  # type: ignore[attr-defined]
            values = (sibling.value for sibling in siblings)
            return [value for value in values if value is target or isinstance(value, cst.Lambda)]
    return [target]


def _is_safe(file: File, moving: Sequence[cst.CSTNode], finding: Finding) -> bool:
    """Whether tracing once is sure to give what tracing every time gave."""
    if finding.code == "JIT101":
        # The function that takes the callable stops being traced again, too.
        try:
            argument = file.expression_at(finding.span)
            call = expect(file.parent(file.parent(argument)), cst.Call)
        except NoFix:
            return False
        return is_self_contained(file, [*moving, call.func])
    # A static argument may be an object that changes between calls.
    has_static_arguments = any(
        isinstance(node, cst.Arg) and node.keyword and node.keyword.value.startswith("static_")
        for root in moving
        for node in walk(file.statement_of(root))
    )
    return not has_static_arguments and is_self_contained(file, moving)


def _name_for(file: File, node: cst.CSTNode, place: Place) -> str:
    if name := defined_name(node):
        if not place.leaves_function:
            return name.value
        variable = file.scopes.variable(name)
        keeps_name = isinstance(node, cst.FunctionDef) and file.is_free(name.value, variable)
        return file.claim(
            name.value if keeps_name else f"_{name.value.lstrip('_')}", node, variable
        )
    private = "_" if place.leaves_function else ""
    return file.claim(private + _describe(file, node).strip("_"), node)


def _describe(file: File, node: cst.CSTNode) -> str:
    """A name for an expression, from the words in it and around it."""
    if isinstance(node, cst.Call):
        words: list[str | None] = []
        inner: cst.CSTNode = node
        while isinstance(inner, cst.Call):
            words.append(last_name(inner.func))
            inner = inner.args[0].value if inner.args else inner.func
        words.append(last_name(inner))
        distinct = dict.fromkeys(word.strip("_").lower() for word in words if word)
        phrase = re.sub(r"^(make|build|create|get)_", "", "_".join(distinct))
        return phrase if len(distinct) > 1 else f"{phrase}_fn"

    argument = next((n for n in file.lineage(node) if isinstance(n, cst.Arg)), None)
    if argument is None:
        return "fn"
    call = expect(file.parent(argument), cst.Call)
    role = "fns" if isinstance(node, cst.List | cst.Tuple) else "fn"
    callee = (last_name(call.func) or "").lower()
    return f"{callee}_{argument.keyword.value if argument.keyword else role}"


def _renames(file: File, node: cst.CSTNode, name: str) -> list[Edit]:
    old = defined_name(node)
    if old is None or old.value == name:
        return []
    return [file.replace(use, name) for use in file.scopes.mentions(file.scopes.variable(old))]


def _block(file: File, node: cst.CSTNode, name: str, indent: str, renames: list[Edit]) -> str:
    """The statement that makes `node` in its new place."""

    def moved(start: Position, end: Position, to: str) -> str:
        return _reindented(file, node, file.text.part(start, end, renames), start.row, to)

    if defined_name(node):
        statement = file.statement_of(node)
        row = file.first_row(statement)
        start = Position(row, len(file.text.indentation(row)) + 1)
        return indent + moved(start, _last_position(file, statement), indent)

    if isinstance(node, cst.Lambda) and not _has_comments_before_body(file, node):
        deeper = indent + file.module.default_indent
        body_start, body_end = file.outer_bounds(node.body)
        header = file.text.part(file.start(node), body_start, renames)
        parameters = header.removeprefix("lambda").rstrip().removesuffix(":").strip()
        body = _bracketed(moved(body_start, body_end, deeper))
        return f"{indent}def {name}({parameters}):\n{deeper}return {body}"
    return f"{indent}{name} = {_bracketed(moved(*file.bounds(node), indent))}"


def _has_comments_before_body(file: File, node: cst.Lambda) -> bool:
    return "#" in file.text.between(file.start(node), file.outer_bounds(node.body)[0])


def _bracketed(expression: str) -> str:
    """Add parentheses if the expression's line breaks relied on brackets that it has left."""
    if "\n" in expression:
        try:
            if len(cst.parse_module(expression).body) > 1:
                return f"({expression})"
        except cst.ParserSyntaxError:
            return f"({expression})"
    return expression


def _reindented(file: File, node: cst.CSTNode, code: str, row: int, indent: str) -> str:
    """Shift every line of `code` after its first, but never the inside of a string that is used."""
    old = file.text.indentation(row)
    in_strings = {
        inside
        for string in walk(node)
        if isinstance(string, cst.SimpleString | cst.FormattedString)
        and not isinstance(file.parent(string), cst.Expr)
        for inside in range(file.start(string).row + 1, file.end(string).row + 1)
    }
    first, *rest = code.split("\n")
    shifted = (
        indent + line.removeprefix(old)
        if line.startswith(old) and line.strip() and number not in in_strings
        else line
        for number, line in enumerate(rest, row + 1)
    )
    return "\n".join([first, *shifted])


def _last_position(file: File, statement: cst.CSTNode) -> Position:
    """The end of a statement's last line, counting the comments that close its blocks."""
    closing_lines = sum(
        len(block.footer)
        for block in walk(statement)
        if isinstance(block, cst.IndentedBlock) and file.end(block) == file.end(statement)
    )
    return file.text.end_of_line(file.end(statement).row + closing_lines)


def _removal(file: File, node: cst.CSTNode, name: str, moving: Sequence[cst.CSTNode]) -> Edit:
    if not defined_name(node):
        start, end = file.bounds(node)
        if isinstance(node, cst.Lambda) and node.lpar:
            outer_start, outer_end = file.outer_bounds(node)
            spaced = file.text.line(outer_start.row)[outer_start.column - 2] in " ([,="
            if outer_start.row == outer_end.row and spaced:
                start, end = outer_start, outer_end
        return file.edit(start, end, name)
    if not _can_remove(file, [node, *filter(defined_name, moving)]):
        raise NoFix("its block would be left empty")

    statement = file.statement_of(node)
    first, last = file.first_row(statement), _last_position(file, statement).row
    if isinstance(node, cst.FunctionDef):
        # The blank lines that set it off go with it, unless they go with the next definition.
        siblings: list[cst.CSTNode] = list(expect(file.parent(node), cst.IndentedBlock).body)
        following = siblings[siblings.index(node) + 1 :]
        while not file.text.line(first - 1).strip():
            first -= 1
        while following and following[0] not in moving and not file.text.line(last + 1).strip():
            last += 1
    return file.edit(file.text.end_of_line(first - 1), file.text.end_of_line(last), "")


def _can_remove(file: File, definitions: Sequence[cst.CSTNode]) -> bool:
    """Whether the first of these has lines of its own, in a block that outlives them all."""
    statement = file.statement_of(definitions[0])
    block = file.parent(statement)
    alone = statement is definitions[0] or (
        isinstance(statement, cst.SimpleStatementLine) and len(statement.body) == 1
    )
    leaving = set(map(file.statement_of, definitions))
    return alone and isinstance(block, cst.IndentedBlock) and not leaving.issuperset(block.body)


def _insertion(file: File, blocks: list[str], place: Place) -> Edit:
    """Put the blocks above the anchor, with the blank lines that a formatter would want."""
    at_top = file.parent(place.anchor) is file.module
    gap = "\n\n" if at_top else "\n"
    row = file.first_row(place.anchor)
    is_def = [bool(re.search(r"^\s*(async )?def ", block, re.MULTILINE)) for block in blocks]
    is_def.append(isinstance(place.anchor, cst.FunctionDef | cst.ClassDef))

    opens_block = file.parent(place.anchor).body[0] is place.anchor  # type: ignore[attr-defined]
    touches_above = not opens_block and file.text.line(row - 1).strip()
    content = gap if is_def[0] and touches_above else ""
    for index, block in enumerate(blocks):
        content += f"{block}\n{gap if is_def[index] or is_def[index + 1] else ''}"
    return file.insert(Position(row, 1), content)


def _covers(outer: Edit, inner: Edit) -> bool:
    return outer.span.start <= inner.span.start and inner.span.end <= outer.span.end
