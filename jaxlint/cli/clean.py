"""`jaxlint clean`."""

import os
import shutil
from collections.abc import Iterator

from jaxlint.cli.options import Parser, add_log_levels
from jaxlint.cli.output import note
from jaxlint.config.settings import CACHE_NAME
from jaxlint.report.text import shown_path
from jaxlint.source.paths import absolute


def make_parser() -> Parser:
    parser = Parser("jaxlint clean", f"Remove every {CACHE_NAME} in and below this folder.")
    add_log_levels(parser)
    return parser


def main(argv: list[str]) -> int:
    arguments = make_parser().parse_args(argv)
    for cache in _caches():
        if not (arguments.quiet or arguments.silent):
            note(f"Removing cache at: {shown_path(cache)}")
        shutil.rmtree(cache)
    return 0


def _caches() -> Iterator[str]:
    for folder, names, _ in os.walk(absolute()):
        if CACHE_NAME in names:
            names.remove(CACHE_NAME)
            if not os.path.islink(cache := os.path.join(folder, CACHE_NAME)):
                yield cache
