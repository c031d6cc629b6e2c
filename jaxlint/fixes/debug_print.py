"""Rewrite `print` as `jax.debug.print`, which takes a format string and its values."""

import ast
import re

from jaxlint.findings import Finding, Remedy
from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.lists import item_bounds, written_arguments
from jaxlint.fixes.code.program import expect
from jaxlint.fixes.code.text import NoFix, Proposal

_TEXT_BUILDERS = {"builtins.str", "builtins.repr", "builtins.format"}
_ESCAPED_BRACE_FIRST = re.compile(r"[^{}]*(\{\{|\}\})")


def debug_print(file: File, remedy: Remedy, _: Finding) -> Proposal:
    """Unsafe, because the program prints more, and waits for the device to do so."""
    call = expect(file.node_at(remedy.target), ast.Call)
    if meanings.library_name(file.program, call.func) != "builtins.print":
        raise NoFix("this is not the builtin `print`")
    if meanings.is_open(call) or file.has_comments(call):
        raise NoFix("the arguments cannot be rewritten")
    file.check_legible(call)
    options = {each.arg: each.value for each in call.keywords}
    if options.keys() - {"sep", "flush"}:
        raise NoFix("`jax.debug.print` has no such option")

    separator = _text_of(options["sep"]) if "sep" in options else " "
    match call.args:
        case [ast.Call(func=ast.Attribute(ast.Constant() as string, "format")) as only]:
            template = _text_of(string)
            items = (string, *written_arguments(only))
            arguments = [file.text.part(*item_bounds(file, each)) for each in items]
        case _:
            values: list[str] = []
            template = _escape(separator).join(_template(file, each, values) for each in call.args)
            arguments = [_literal(template, like=file.code(call)), *values]

    if _ESCAPED_BRACE_FIRST.match(template):
        raise NoFix("`jax.debug.print` would take the string for one that has no fields")

    spelling, imports = file.spell("jax.debug.print", call)
    change = file.replace(call, f"{spelling}({', '.join(arguments)})")
    return Proposal(f"Use `{spelling}`", (*imports, change))


def _template(file: File, item: ast.expr, values: list[str]) -> str:
    """The part of the format string that prints `item`. What it refers to is added to `values`."""
    match item:
        case ast.Constant(value=str() | bytes()):
            return _escape(_text_of(item))
        case ast.JoinedStr():
            return "".join(_template(file, part, values) for part in item.values)
        case ast.FormattedValue():
            values.append(_value(file, item.value))
            spec = "".join(map(_text_of, getattr(item.format_spec, "values", ())))
            conversion = f"!{chr(item.conversion)}" if item.conversion > 0 else ""
            return f"{{{conversion}{spec and ':' + spec}}}"
    values.append(_value(file, item))
    return "{}"


def _value(file: File, node: ast.expr) -> str:
    if _builds_text(file, node):
        raise NoFix("the text would still be built from tracers")
    try:
        return f"({file.code(node)})" if file.is_bare(node) else file.code(node)
    except NoFix:  # Before Python 3.12, a field's place in an f-string is not always known.
        return ast.unparse(node)


def _builds_text(file: File, root: ast.expr) -> bool:
    for node in ast.walk(root):
        match node:
            case ast.Call() if meanings.library_name(file.program, node.func) in _TEXT_BUILDERS:
                return True
            case ast.Attribute(attr="format" | "join") | ast.JoinedStr():
                return True
            case ast.BinOp(left=ast.Constant(value=str()), op=ast.Mod()):
                return True
    return False


def _text_of(string: ast.expr) -> str:
    value = expect(string, ast.Constant).value
    if not isinstance(value, str):
        raise NoFix("only a string prints as it is")
    return value


def _escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _literal(text: str, like: str) -> str:
    """Quote `text` as the code `like` does, escaping what it escapes: the file may be Latin-1."""
    quote = "'" if "'" in like and '"' not in like else '"'
    characters = (
        f"\\{char}"
        if char in (quote, "\\")
        else char
        if char.isprintable() and (char.isascii() or char in like)
        else char.encode("unicode_escape").decode()
        for char in text
    )
    return f"{quote}{''.join(characters)}{quote}"
