"""`jaxlint rule`."""

from jaxlint.catalog import RULES
from jaxlint.cli.errors import UsageError
from jaxlint.cli.options import Parser
from jaxlint.cli.output import Output
from jaxlint.config.selection import code_of, rule_suggestion
from jaxlint.report.pages import page


def main(argv: list[str]) -> int:
    parser = Parser("jaxlint rule", "Explain one rule, or list them all.")
    parser.add_argument("rule", nargs="?", metavar="CODE | NAME", help="such as JIT101")
    word = parser.parse_args(argv).rule
    if word is None:
        Output().write(_listing())
    elif code := code_of(word.upper()) or code_of(word.lower()):
        Output().write(page(code))
    else:
        raise UsageError(f"unknown rule `{word}`{rule_suggestion(word)}")
    return 0


def _listing() -> str:
    width = max(len(rule.name) for rule in RULES.values())
    return "".join(f"{r.code}  {r.name:{width}}  {r.summary}\n" for r in RULES.values())
