"""Fixes to the jit itself: its options, and its place among the decorators."""

from contextlib import suppress

import libcst as cst

from jaxlint.findings import Edit, Finding, Fix, Remedy
from jaxlint.fixes.file import File
from jaxlint.fixes.tree import NoFix, expect
from jaxlint.knowledge.wrappers import WRAPPERS, Wrapper


def make_static(file: File, remedy: Remedy, _: Finding) -> Fix:
    """Unsafe, because another caller may pass an array, and each new value compiles again."""
    jit = file.expression_at(remedy.target)
    (name,) = remedy.names
    if isinstance(jit, cst.Call) and isinstance(jit.func, cst.Call):
        jit = jit.func  # partial(jit, ...)(f)
    wrapper, options = _read_jit(file, jit)
    additions = _additions(file, jit, wrapper, options, remedy)

    edits = [
        edit
        for option, items in additions.items()
        if option in options
        for edit in _extend(file, options[option], items[0])
    ]
    new = ", ".join(
        f"{option}={items[0] if len(items) == 1 else '(' + ', '.join(items) + ')'}"
        for option, items in additions.items()
        if option not in options
    )
    if new and isinstance(jit, cst.Call):
        edits += _append(file, jit, list(jit.args), new)
    elif new:
        # `@jit(...)` without `partial` needs a recent JAX.
        partial, imports = file.spell("functools.partial", jit)
        edits += *imports, file.replace(jit, f"{partial}({file.code(jit)}, {new})")
    return Fix(f"Make `{name}` static", tuple(edits), safe=False)


def _read_jit(file: File, jit: cst.BaseExpression) -> tuple[Wrapper, dict[str, cst.BaseExpression]]:
    args = list(jit.args) if isinstance(jit, cst.Call) else []
    callee = jit.func if isinstance(jit, cst.Call) else jit
    if args and file.scopes.dotted(callee) == "functools.partial":
        callee = args.pop(0).value
    if isinstance(callee, cst.Name):
        alias = file.scopes.definition(file.scopes.variable(callee))
        callee = alias.value if isinstance(alias, cst.Assign) else callee
    wrapper = WRAPPERS.get(file.scopes.dotted(callee) or "")
    if wrapper is None or any(arg.star for arg in args):
        raise NoFix("options that are given elsewhere could be overridden")
    return wrapper, {arg.keyword.value: arg.value for arg in args if arg.keyword}


def _additions(
    file: File,
    jit: cst.BaseExpression,
    wrapper: Wrapper,
    options: dict[str, cst.BaseExpression],
    remedy: Remedy,
) -> dict[str, list[str]]:
    """What each option gains. JAX infers positions or names only while one of them is missing."""
    (name,), position = remedy.names, remedy.position
    by_name, by_position = wrapper.static_names, wrapper.static_positions
    function, signature_is_hidden = _decorated(file, jit)
    quote = _preferred_quote(file, jit)
    names = [f"{quote}{name}{quote}"]

    has_names, has_positions = by_name in options, by_position in options
    positional_only = function and name in (p.name.value for p in function.params.posonly_params)
    if not has_names and not has_positions:
        has_positions = bool(positional_only) or name in ("self", "cls")
        has_names = not has_positions
        if signature_is_hidden or not wrapper.infers:
            has_positions = True
    elif positional_only and not has_positions:
        raise NoFix("a position beside the names would turn inference off")
    elif not has_names and position is None and by_position:
        # A keyword-only parameter needs a name, so the names that were inferred must be written.
        inferred = _names_at(expect(function, cst.FunctionDef), options[by_position])
        names = [f"{quote}{other}{quote}" for other in inferred] + names
        has_names = True

    additions = {}
    if has_positions and by_position and position is not None:
        additions[by_position] = [str(position)]
    if has_names and by_name:
        additions[by_name] = names
    if not additions:
        raise NoFix("the wrapper cannot make this parameter static")
    return additions


def _decorated(file: File, jit: cst.CSTNode) -> tuple[cst.FunctionDef | None, bool]:
    """The function under a jit decorator, and whether another decorator lies between them."""
    decorator = file.parent(jit)
    function = file.parent(decorator)
    if isinstance(decorator, cst.Decorator) and isinstance(function, cst.FunctionDef):
        return function, function.decorators[-1] is not decorator
    return None, False


def _names_at(function: cst.FunctionDef, positions: cst.BaseExpression) -> list[str]:
    parameters = [*function.params.posonly_params, *function.params.params]
    numbers = [expect(item, cst.Integer).evaluated_value for item in _items(positions)]
    return [
        parameter.name.value
        for number, parameter in enumerate(parameters)
        if number in numbers and parameter in function.params.params
    ]


def _items(value: cst.BaseExpression) -> list[cst.BaseExpression]:
    if isinstance(value, cst.Tuple | cst.List | cst.Set):
        return [element.value for element in value.elements]
    return [value]


def _preferred_quote(file: File, jit: cst.CSTNode) -> str:
    code = file.code(jit)
    sample = code if "'" in code or '"' in code else file.text.content.replace('"""', "")
    return "'" if sample.count("'") > sample.count('"') else '"'


def _extend(file: File, value: cst.BaseExpression, item: str) -> list[Edit]:
    if any(file.code(old).strip("'\"") == item.strip("'\"") for old in _items(value)):
        raise NoFix("it is already listed")
    match value:
        case cst.Tuple(elements=[]):
            return [file.edit(*file.outer_bounds(value), f"({item},)")]
        case cst.Tuple() | cst.List() | cst.Set():
            return _append(file, value, list(value.elements), item)
        case cst.Integer() | cst.SimpleString() | cst.UnaryOperation(expression=cst.Integer()):
            written = file.text.between(*file.bounds(value))
            return [file.edit(*file.outer_bounds(value), f"({written}, {item})")]
    raise NoFix("the option is not written out here")


def _append(
    file: File, brackets: cst.CSTNode, items: list[cst.Arg] | list[cst.BaseElement], code: str
) -> list[Edit]:
    """Add a last argument or element, on a line of its own if the one before it has that."""
    closing = (
        file.outer_bounds(brackets)[1] if isinstance(brackets, cst.Tuple) else file.end(brackets)
    )
    if not items:
        return [file.insert(closing._replace(column=closing.column - 1), code)]
    last = items[-1]
    start, end = file.start(last), file.outer_bounds(last.value)[1]
    indent = file.text.indentation(start.row)
    has_comma = isinstance(last.comma, cst.Comma)
    ends_its_line = file.text.line(end.row)[end.column - 1 :].lstrip().startswith(",")
    if start.column == len(indent) + 1 and ends_its_line and closing.row > end.row:
        return [file.insert(file.text.end_of_line(end.row), f"\n{indent}{code},")]
    if has_comma and len(items) == 1 and isinstance(brackets, cst.Tuple) and ends_its_line:
        comma = file.text.line(end.row).index(",", end.column - 1)
        return [file.edit(end, end._replace(column=comma + 2), f", {code}")]
    return [file.insert(end, f", {code}")]


def rename(file: File, remedy: Remedy, _: Finding) -> Fix:
    """Unsafe, because the nearest name is a guess."""
    string = expect(file.expression_at(remedy.target), cst.SimpleString)
    (name,) = remedy.names
    opening = string.value[: len(string.prefix) + len(string.quote)]
    edit = file.replace(string, f"{opening}{name}{string.quote}")
    return Fix(f"Replace `{string.raw_value}` with `{name}`", (edit,), safe=False)


def swap_decorators(file: File, remedy: Remedy, finding: Finding) -> Fix:
    upper = expect(file.parent(file.expression_at(remedy.target)), cst.Decorator)
    decorators = list(expect(file.parent(upper), cst.FunctionDef).decorators)
    if upper is decorators[-1]:
        raise NoFix("no decorator lies below")
    lower = decorators[decorators.index(upper) + 1]

    descriptor = file.scopes.dotted(lower.decorator)
    extra: tuple[Edit, ...] = ()
    if descriptor == "builtins.classmethod":  # From now on the jit is handed the class.
        with suppress(NoFix):
            extra = make_static(file, remedy._replace(names=("cls",), position=0), finding).edits

    # Whole lines change places, so that each keeps its comment.
    first, second = (
        (file.start(d), file.text.end_of_line(file.end(d).row)) for d in (upper, lower)
    )
    edits = (
        *(edit for edit in extra if edit.span.start < first[0]),
        file.edit(*first, file.text.between(*second)),
        file.edit(*second, file.text.part(*first, extra)),
    )
    message = f"Put `@{file.code(lower.decorator)}` above the jit"
    return Fix(message, edits, safe=descriptor == "builtins.staticmethod")
