"""`jaxlint help`."""

from jaxlint.cli.commands import COMMANDS, load
from jaxlint.cli.options import Parser
from jaxlint.cli.output import Output


def make_parser() -> Parser:
    parser = Parser("jaxlint help", "Print the help of a command.")
    parser.add_argument("command", nargs="?", choices=COMMANDS, default="check")
    return parser


def main(argv: list[str]) -> int:
    Output().write(load(make_parser().parse_args(argv).command).make_parser().format_help())
    return 0
