"""`jaxlint server`."""

from jaxlint.cli.options import Parser


def make_parser() -> Parser:
    parser = Parser("jaxlint server", "Run the language server on stdin and stdout.")
    parser.add_argument("--stdio", action="store_true", help="the default; some clients pass it")
    return parser


def main(argv: list[str]) -> int:
    make_parser().parse_args(argv)

    from jaxlint.server import serve

    return serve() or 0
