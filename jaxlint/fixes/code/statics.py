"""Writing the options that make parameters static."""

import ast
from collections.abc import Mapping, Sequence

from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.lists import add_after, add_keywords, as_tuple
from jaxlint.fixes.code.program import Def, positional_of
from jaxlint.fixes.code.text import Change, NoFix
from jaxlint.fixes.code.wrappers import PARTIAL, Applied


def add_statics(file: File, jit: Applied, parameters: Mapping[str, int | None]) -> list[Change]:
    """`parameters` gives each one's position, as the jit counts them."""
    additions = _additions(file, jit, parameters)
    changes = [
        _extend(file, jit.options[option], items)
        for option, items in additions.items()
        if option in jit.options
    ]
    new = [
        f"{name}={as_tuple(items)}" for name, items in additions.items() if name not in jit.options
    ]
    return [*changes, *add_options(file, jit, new)]


def add_options(file: File, wrapper: Applied, options: Sequence[str]) -> list[Change]:
    if not options:
        return []
    if isinstance(wrapper.written, ast.Call):
        return [add_keywords(file, wrapper.written, options)]
    decorator, imports = with_options(file, file.code(wrapper.written), options, wrapper.written)
    return [*imports, file.replace(wrapper.written, decorator)]


def with_options(
    file: File, wrapper: str, options: Sequence[str], place: ast.AST
) -> tuple[str, list[Change]]:
    """A decorator, and the import that it needs. `@jit(...)` without `partial` needs a new JAX."""
    if not options:
        return wrapper, []
    top = [each for each in file.program.lineage(place) if isinstance(each, Def | ast.ClassDef)]
    partial, imports = file.spell(PARTIAL, top[-1] if top else place)
    return f"{partial}({wrapper}, {', '.join(options)})", imports


def quoted(file: File, names: Sequence[str], like: str = "") -> list[str]:
    quote = "'" if "'" in like else '"' if '"' in like else file.quote
    return [f"{quote}{name}{quote}" for name in names]


def _additions(
    file: File, jit: Applied, parameters: Mapping[str, int | None]
) -> dict[str, list[str]]:
    """What each option gains. JAX infers positions or names only while one of them is missing."""
    by_name, by_position = jit.row.static_names, jit.row.static_positions
    function = jit.function if isinstance(jit.function, Def) else None
    names = list(parameters)
    positions = [each for each in parameters.values() if each is not None]
    has_names, has_positions = by_name in jit.options, by_position in jit.options
    positional_only = function and any(each.arg in names for each in function.args.posonlyargs)
    if not has_names and not has_positions:
        has_positions = bool(positional_only) or names in (["self"], ["cls"])
        has_names = not has_positions
        is_hidden = function and function.decorator_list[-1] is not jit.written
        has_positions = has_positions or bool(is_hidden) or not jit.row.infers
    elif positional_only and not has_positions:
        raise NoFix("a position beside the names would turn inference off")
    elif not has_names and len(positions) < len(names):
        # A keyword-only parameter needs a name, so the names that were inferred must be written.
        listed = jit.listed(by_position)
        if function is None or listed is None:
            raise NoFix("the names that JAX infers are not known")
        inferred = (each for n, each in enumerate(positional_of(function)) if n in listed)
        names = [each.arg for each in inferred if each in function.args.args] + names
        has_names = True

    additions = {}
    if has_positions and by_position and positions:
        additions[by_position] = list(map(str, positions))
    if has_names and by_name:
        written = jit.options.get(by_name)
        additions[by_name] = quoted(file, names, file.code(written) if written else "")
    if not additions or (by_name is None and len(positions) < len(names)):
        raise NoFix("the wrapper cannot make this parameter static")
    return additions


def _extend(file: File, value: ast.expr, items: list[str]) -> Change:
    old = [file.code(each) for each in getattr(value, "elts", [value])]
    if not {each.strip("'\"") for each in old}.isdisjoint(each.strip("'\"") for each in items):
        raise NoFix("it is already listed")
    is_short = len(old) < 2 and "\n" not in file.code(value)
    match value:
        case ast.Tuple() if is_short:
            return file.replace(value, f"({', '.join(old + items)}{',' * (len(old + items) == 1)})")
        case ast.List(elts=[]):
            return file.replace(value, f"[{', '.join(items)}]")
        case ast.Tuple(elts=[*_, last]) | ast.List(elts=[*_, last]) | ast.Set(elts=[*_, last]):
            return add_after(file, *file.outer_bounds(last), items)
        case ast.Constant(value=int() | str()) | ast.UnaryOp(operand=ast.Constant()):
            return Change(*file.outer_bounds(value), as_tuple(old + items))
    raise NoFix("the option is not written out here")
