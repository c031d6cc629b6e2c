"""`jaxlint version`."""

import json

from jaxlint.cli.options import Parser
from jaxlint.cli.output import Output
from jaxlint.version import __version__


def make_parser() -> Parser:
    parser = Parser("jaxlint version", "Print the version.")
    parser.add_argument("--output-format", choices=("text", "json"), help="default: text")
    return parser


def main(argv: list[str]) -> int:
    as_json = make_parser().parse_args(argv).output_format == "json"
    text = json.dumps({"version": __version__}, indent=2) if as_json else f"jaxlint {__version__}"
    Output().write(text + "\n")
    return 0
