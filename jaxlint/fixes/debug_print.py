"""Rewrite `print` as `jax.debug.print`, which takes a format string and its values."""

import ast
import re
import warnings

import libcst as cst

from jaxlint.findings import Finding, Fix, Remedy
from jaxlint.fixes.file import File
from jaxlint.fixes.tree import NoFix, expect, walk

_TEXT_BUILDERS = {"builtins.str", "builtins.repr", "builtins.format"}
_ESCAPED_BRACE_FIRST = re.compile(r"[^{}]*(\{\{|\}\})")


def debug_print(file: File, remedy: Remedy, _: Finding) -> Fix:
    """Unsafe, because the program prints more, and waits for the device to do so."""
    call = expect(file.expression_at(remedy.target), cst.Call)
    if file.scopes.dotted(call.func) != "builtins.print":
        raise NoFix("this is not the builtin `print`")
    if any(arg.star for arg in call.args) or file.has_comments(call):
        raise NoFix("the arguments cannot be rewritten")
    options = {arg.keyword.value: arg.value for arg in call.args if arg.keyword}
    if options.keys() - {"sep", "flush"}:
        raise NoFix("`jax.debug.print` has no such option")

    separator = _text_of(expect(options["sep"], cst.SimpleString)) if "sep" in options else " "
    printed = [arg.value for arg in call.args if not arg.keyword]
    match printed:
        case [cst.Call(func=cst.Attribute(cst.SimpleString() as text, cst.Name("format"))) as only]:
            template = _text_of(text)
            arguments = [file.code(text), *map(file.code, only.args)]
        case _:
            values: list[str] = []
            template = _escape(separator).join(_template(file, item, values) for item in printed)
            arguments = [_literal(template, like=file.code(call)), *values]

    if _ESCAPED_BRACE_FIRST.match(template):
        raise NoFix("`jax.debug.print` would take the string for one that has no fields")

    spelling, imports = file.spell("jax.debug.print", call)
    edit = file.replace(call, f"{spelling}({', '.join(arguments)})")
    return Fix(f"Use `{spelling}`", (*imports, edit), safe=False)


def _template(file: File, item: cst.BaseExpression, values: list[str]) -> str:
    """The part of the format string that prints `item`. What it refers to is added to `values`."""
    match item:
        case cst.SimpleString():
            return _escape(_text_of(item))
        case cst.ConcatenatedString():
            return _template(file, item.left, values) + _template(file, item.right, values)
        case cst.FormattedString():
            return "".join(_formatted_part(file, item, part, values) for part in item.parts)
    values.append(_value(file, item))
    return "{}"


def _formatted_part(
    file: File, string: cst.FormattedString, part: cst.CSTNode, values: list[str]
) -> str:
    if isinstance(part, cst.FormattedStringText):  # Its braces are already doubled.
        prefix = string.prefix.replace("f", "")
        if "\\N{" in part.value and not prefix:
            raise NoFix("a named character may be a brace")
        return _evaluate(f"{prefix}{string.quote}{part.value} {string.quote}")[:-1]

    field = expect(part, cst.FormattedStringExpression)
    code = _value(file, field.expression)
    values.append(code)
    spec = "".join(expect(text, cst.FormattedStringText).value for text in field.format_spec or ())
    label = f"{_escape(code)}=" if field.equal else ""
    conversion = field.conversion or ("r" if field.equal and not spec else "")
    return f"{label}{{{conversion and '!' + conversion}{spec and ':' + spec}}}"


def _value(file: File, node: cst.BaseExpression) -> str:
    if _builds_text(file, node):
        raise NoFix("the text would still be built from tracers")
    bare = isinstance(node, cst.Tuple | cst.GeneratorExp | cst.Yield) and not node.lpar
    return f"({file.code(node)})" if bare else file.code(node)


def _builds_text(file: File, root: cst.BaseExpression) -> bool:
    for node in walk(root):
        match node:
            case cst.Call() if file.scopes.dotted(node.func) in _TEXT_BUILDERS:
                return True
            case cst.Attribute(attr=cst.Name("format" | "join")) | cst.FormattedString():
                return True
            case cst.BinaryOperation(left=cst.BaseString(), operator=cst.Modulo()):
                return True
    return False


def _text_of(string: cst.SimpleString) -> str:
    return _evaluate(string.value)


def _evaluate(literal: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(literal)
    except (SyntaxError, ValueError) as error:
        raise NoFix("the string cannot be read") from error
    if not isinstance(value, str):
        raise NoFix("bytes print as their repr")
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
