"""`jaxlint rule`."""

import json

from jaxlint.catalog import RULES
from jaxlint.cli.errors import UsageError
from jaxlint.cli.options import Parser
from jaxlint.cli.output import Output
from jaxlint.config.selection import code_of, rule_suggestion
from jaxlint.report.pages import page


def make_parser() -> Parser:
    parser = Parser("jaxlint rule", "Explain one rule, or list them all.")
    add = parser.add_mutually_exclusive_group().add_argument
    add("rule", nargs="?", metavar="RULE", help="a code or a name, such as JIT101")
    add("--all", action="store_true", help="explain every rule")
    parser.add_argument("--output-format", choices=("text", "json"), help="default: text")
    return parser


def main(argv: list[str]) -> int:
    arguments = make_parser().parse_args(argv)
    word = arguments.rule
    code = word and (code_of(word.upper()) or code_of(word.lower()))
    if word is not None and not code:
        raise UsageError(f"unknown rule `{word}`{rule_suggestion(word)}")
    if arguments.output_format == "json":
        text = json.dumps(_item(code) if code else list(map(_item, RULES)), indent=2) + "\n"
    elif code or arguments.all:
        text = "\n".join(map(page, [code] if code else RULES))
    else:
        text = _listing()
    Output().write(text)
    return 0


def _item(code: str) -> dict[str, str]:
    return RULES[code]._asdict() | {"explanation": page(code)}


def _listing() -> str:
    width = max(len(rule.name) for rule in RULES.values())
    return "".join(f"{r.code}  {r.name:{width}}  {r.summary}\n" for r in RULES.values())
