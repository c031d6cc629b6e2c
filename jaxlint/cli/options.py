"""The flags that `check` and `verify` share, and the settings that they stand for."""

import os
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from argparse import RawDescriptionHelpFormatter as HelpFormatter
from typing import NoReturn

from jaxlint.cli.errors import UsageError
from jaxlint.config import OUTPUT_FORMATS, Configs
from jaxlint.config.files import parse_settings
from jaxlint.config.schema import SETTINGS
from jaxlint.config.selection import suggestion
from jaxlint.version import __version__


class Parser(ArgumentParser):
    def __init__(self, prog: str, description: str) -> None:
        super().__init__(
            prog, description=description, formatter_class=HelpFormatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        unknown = message.partition("unrecognized arguments: -")[2]
        flag = "-" + unknown.partition(" ")[0].partition("=")[0]
        hint = suggestion(flag, self._option_string_actions) if unknown else ""
        raise UsageError(message + (hint or f"; see `{self.prog} --help`"))


def lint_parser(prog: str, description: str) -> Parser:
    parser = Parser(prog, description)
    parser.usage = "%(prog)s [OPTIONS] [PATH...]"
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files or folders, or - for stdin (default: .)")
    add("-V", "--version", action="version", version=f"jaxlint {__version__}")

    add = parser.add_argument_group("rules").add_argument
    for flag, text in (
        ("--select", "enable only these codes, prefixes or names, separated by commas"),
        ("--extend-select", "enable these as well"),
        ("--ignore", "disable these"),
        ("--extend-ignore", "the same"),
        ("--fixable", "offer and apply fixes only for these"),
        ("--extend-fixable", "and for these as well"),
        ("--unfixable", "offer and apply no fixes for these"),
    ):
        add(flag, type=_items, action="extend", metavar="RULES", help=text)
    for flag, text in (
        ("--per-file-ignores", "disable a rule in the files that match"),
        ("--extend-per-file-ignores", "the same, on top of the config's"),
    ):
        add(flag, type=_items, action="extend", metavar="PATTERN:RULE", help=text)
    add(
        "--certainty",
        metavar="LEVEL",
        help="report findings down to this level: proven, latent (default) or suspect",
    )
    add("--ignore-noqa", action="store_true", help="disregard suppression comments")
    add("--baseline", metavar="FILE", help="hide the findings that this file records")
    add("--no-baseline", action="store_true", help="show the findings in the baseline too")

    add = parser.add_argument_group("files").add_argument
    for flag, text in (
        ("--exclude", "skip these, in place of the config's and the default patterns"),
        ("--extend-exclude", "skip these as well"),
    ):
        add(flag, type=_items, action="extend", metavar="PATTERNS", help=text)
    add("--force-exclude", action=BooleanOptionalAction, help="exclude even paths that are named")
    add("--respect-gitignore", action=BooleanOptionalAction, help="skip what git ignores (default)")
    add("--stdin-filename", metavar="PATH", help="read stdin as the content of this file")

    add = parser.add_argument_group("output").add_argument
    add(
        "--output-format",
        default=os.environ.get("JAXLINT_OUTPUT_FORMAT") or None,
        metavar="FORMAT",
        help=f"one of {', '.join(OUTPUT_FORMATS)} (default: full)",
    )
    add(
        "-o",
        "--output-file",
        default=os.environ.get("JAXLINT_OUTPUT_FILE") or None,
        metavar="FILE",
        help="write the findings here, not to stdout",
    )
    add("--statistics", action="store_true", help="show only the count for each rule")
    add("--color", choices=("auto", "always", "never"), default="auto", help="default: auto")
    add("-e", "--exit-zero", action="store_true", help="exit with 0 even if there are findings")
    add_log_levels(parser)

    add = parser.add_argument_group("settings").add_argument
    add(
        "--config",
        action="append",
        default=[],
        metavar="FILE",
        help="use this config for every file; or `KEY = VALUE`, to override one setting",
    )
    add("--isolated", action="store_true", help="use no config file")
    add("-j", "--jobs", type=_jobs, metavar="N", help="processes to use (default: one per core)")
    add("-n", "--no-cache", action="store_true", help="neither read nor write the cache")
    add(
        "--cache-dir",
        default=os.environ.get("JAXLINT_CACHE_DIR") or None,
        metavar="FOLDER",
        help="default: .jaxlint_cache",
    )
    return parser


def add_log_levels(parser: Parser) -> None:
    add = parser.add_argument_group("log levels").add_mutually_exclusive_group().add_argument
    add("-v", "--verbose", action="store_true", help="say on stderr what is read and skipped")
    add("-q", "--quiet", action="store_true", help="print the findings and nothing else")
    add("-s", "--silent", action="store_true", help="print nothing but errors")


def configs_from(arguments: Namespace) -> Configs:
    options: dict[str, object] = {}
    files = []
    for each in arguments.config:
        if "=" in each and not os.path.isfile(each):
            options |= parse_settings(each, "--config") or {}
        else:
            files.append(each)
    if len(files) + arguments.isolated > 1:
        raise UsageError("`--config` takes one file, and none beside `--isolated`")
    for key in SETTINGS:
        if (value := getattr(arguments, key.replace("-", "_"), None)) is not None:
            options[key] = _table(key, value) if key.endswith("per-file-ignores") else value
    return Configs(
        options,
        files[0] if files else None,
        arguments.isolated,
        ignore_noqa=arguments.ignore_noqa,
        ignore_baseline=arguments.no_baseline,
    )


def _items(text: str) -> list[str]:
    items = [""]
    for piece in text.split(","):
        inside_braces = items[-1].count("{") > items[-1].count("}")
        items.append(f"{items.pop()},{piece}" if inside_braces else piece.strip())
    return [each for each in items if each]


def _table(key: str, pairs: list[str]) -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for pair in pairs:
        pattern, _, selector = pair.rpartition(":")
        if not pattern:
            raise UsageError(f"`--{key}` takes PATTERN:RULE, not `{pair}`")
        table.setdefault(pattern, []).append(selector)
    return table


def _jobs(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"must be a whole number from 1 up, not `{text}`")
    return int(text)
