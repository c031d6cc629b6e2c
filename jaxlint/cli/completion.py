"""`jaxlint generate-shell-completion`: shtab writes the script, from the commands' own parsers."""

from argparse import Action, ArgumentParser

import shtab

from jaxlint.catalog import CERTAINTIES, RULES
from jaxlint.cli.commands import COMMANDS, load
from jaxlint.cli.options import Parser
from jaxlint.cli.output import Output
from jaxlint.config import OUTPUT_FORMATS

# An argument's placeholder in the help says what it takes.
_WORDS = {
    "FORMAT": OUTPUT_FORMATS,
    "LEVEL": CERTAINTIES,
    "RULES": ("ALL", *RULES),
    "RULE": tuple(RULES),
}
_PATHS = {"PATH": shtab.FILE, "FILE": shtab.FILE, "FOLDER": shtab.DIRECTORY}


def make_parser() -> Parser:
    parser = Parser("jaxlint generate-shell-completion", "Print a shell's completion script.")
    parser.add_argument("shell", choices=sorted(shtab.SUPPORTED_SHELLS))
    return parser


def main(argv: list[str]) -> int:
    shell = make_parser().parse_args(argv).shell
    script = shtab.complete(_whole_parser(), shell)
    # A path may stand in the place of a command, so bash is to try files when no word fits.
    Output().write(script.replace("complete -o bashdefault", "complete -o default") + "\n")
    return 0


def _whole_parser() -> ArgumentParser:
    """One tree of parsers. Its root takes the flags of `check`, as the bare command does."""
    root = ArgumentParser("jaxlint", add_help=False)
    for action in _actions("check"):
        if action.option_strings:
            root._add_action(action)
    commands = root.add_subparsers()
    for name, command in COMMANDS.items():
        parser = commands.add_parser(name, help=command.summary, add_help=False)
        for action in _actions(name):
            parser._add_action(action)
    return root


def _actions(command: str) -> list[Action]:
    actions = load(command).make_parser()._actions
    for action in actions:
        if not action.choices and action.metavar in _WORDS:
            action.choices = _WORDS[str(action.metavar)]
        elif action.metavar in _PATHS:
            vars(action)["complete"] = _PATHS[str(action.metavar)]
    return actions
