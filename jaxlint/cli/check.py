"""`jaxlint check`, which is also what `jaxlint` alone means."""

import sys
from argparse import BooleanOptionalAction, Namespace

from jaxlint.cli.commands import listing
from jaxlint.cli.errors import FAILED, UsageError
from jaxlint.cli.options import Parser, lint_parser
from jaxlint.cli.output import Output, note
from jaxlint.cli.rewriting import Rewriter, write_diff
from jaxlint.cli.run import Run
from jaxlint.engine.baseline import write_baselines
from jaxlint.engine.faults import UNREADABLE, is_internal_error
from jaxlint.findings import Finding
from jaxlint.report.formats import FOR_PEOPLE
from jaxlint.report.terminal import concise, fixes
from jaxlint.report.text import counted, shown_path

_DESCRIPTION = f"""\
Find the pitfalls of jax.jit in Python files and notebooks, without running them.

commands:
{listing()}

`@FILE` stands for the arguments in FILE, one on each line.
The exit code is 0 if all is clean, 1 for findings, and 2 for a usage or internal error."""
_CONFLICTS = {
    "fix": ("add-noqa", "write-baseline"),
    "fix-only": ("add-noqa", "write-baseline"),
    "no-baseline": ("write-baseline",),
    "watch": ("add-noqa", "write-baseline", "show-files", "show-settings", "stdin-filename"),
}


def make_parser() -> Parser:
    parser = lint_parser("jaxlint", _DESCRIPTION)
    group = parser.add_argument_group("actions")
    add = group.add_mutually_exclusive_group().add_argument
    for flag, text in (
        ("--fix", "apply the safe fixes"),
        ("--fix-only", "apply them, and neither report nor fail on what is left"),
        ("--unsafe-fixes", "include fixes that may change results"),
        ("--show-fixes", "list what was fixed"),
    ):
        group.add_argument(flag, action=BooleanOptionalAction, help=text)
    group.add_argument(
        "--exit-non-zero-on-fix", action="store_true", help="exit with 1 if anything was fixed"
    )
    group.add_argument("-w", "--watch", action="store_true", help="run again when a file changes")
    add("--diff", action="store_true", help="print the fixes as a diff, and change nothing")
    add("--add-noqa", action="store_true", help="silence each finding with a comment")
    add("--write-baseline", action="store_true", help="record the findings in the baseline")
    add("--show-files", action="store_true", help="list the files that would be checked")
    add("--show-settings", action="store_true", help="print the settings of the first file")
    return parser


def main(argv: list[str]) -> int:
    end = argv.index("--") if "--" in argv else len(argv)
    arguments = make_parser().parse_intermixed_args(argv[:end])
    arguments.paths += argv[end + 1 :]
    for flag, others in _CONFLICTS.items():
        for other in others if _is_given(arguments, flag) else ():
            if _is_given(arguments, other):
                raise UsageError(f"`--{flag}` cannot be combined with `--{other}`")
    if arguments.watch:
        from jaxlint.cli.watch import keep_running

        keep_running(arguments, _act)
    return _act(Run(arguments))


def _is_given(arguments: Namespace, flag: str) -> bool:
    return bool(getattr(arguments, flag.replace("-", "_")))


def _act(run: Run) -> int:
    arguments = run.arguments
    if arguments.show_files:
        run.write("".join(shown_path(filename) + "\n" for filename in run.files))
        return 0
    if arguments.show_settings:
        return _show_settings(run)
    if arguments.write_baseline:
        return _write_baseline(run)
    if arguments.add_noqa:
        return _add_noqa(run)
    if arguments.diff:
        return _diff(run)
    if run.configs.for_run.fix:
        return _fix(run)
    has_summary = run.output_format in FOR_PEOPLE and not (arguments.statistics or arguments.quiet)
    return run.report(run.lint(fixes=has_summary), offer_fixes=has_summary)


def _show_settings(run: Run) -> int:
    from jaxlint.report.settings import as_toml

    if not run.files:
        raise UsageError("there is no file to show the settings of")
    run.write(as_toml(run.files[0], run.configs))
    return 0


def _write_baseline(run: Run) -> int:
    findings = run.all_findings()
    sizes = write_baselines(findings, run.files, run.configs, run.checker.document)
    for baseline, size in sizes.items():
        run.note(f"{shown_path(baseline)} records {counted(size, 'problem')}.")
    return FAILED if _note_unchecked(run, findings) == FAILED else 0


def _add_noqa(run: Run) -> int:
    rewriter = Rewriter(run)
    findings = run.lint()
    added = rewriter.add_suppressions(findings)
    _echo_stdin(run)
    run.note(f"Added {counted(added, 'suppression comment')}.")
    return FAILED if rewriter.failed else _note_unchecked(run, findings)


def _diff(run: Run) -> int:
    rewriter = Rewriter(run, in_memory=True)
    findings = run.lint(fixes=True)
    rewriter.fix(findings)
    for filename, before in sorted(rewriter.originals.items()):
        write_diff(run, before, run.checker.document(filename))
    run.note(f"Would fix {counted(run.fixed, 'problem')}.")
    status = FAILED if rewriter.failed else _note_unchecked(run, findings)
    return max(status, bool(run.fixed) and not run.arguments.exit_zero)


def _fix(run: Run) -> int:
    rewriter, settings = Rewriter(run), run.configs.for_run
    findings = rewriter.fix(run.lint(fixes=True))
    if _echo_stdin(run):
        run.output = Output(run.arguments.output_file, sys.stderr)
    listed = fixes(rewriter.applied, run.colour) if settings.show_fixes else ""
    if settings.fix_only:
        status = _note_unchecked(run, findings)
        closing = f"Fixed {counted(run.fixed, 'problem')}.\n" if run.fixed else ""
        if run.output_format in FOR_PEOPLE:
            run.show(listed or ("" if run.arguments.quiet else closing))
    else:
        status = run.report(findings, postscript=listed)
    if withheld := run.count_fixes(findings)[1]:
        run.note(f"`--unsafe-fixes` would fix {withheld} more.")
    if rewriter.failed:
        return FAILED
    return max(status, int(bool(run.fixed) and run.arguments.exit_non_zero_on_fix))


def _echo_stdin(run: Run) -> bool:
    """What came in on stdin goes back out on stdout, changed or not."""
    if run.stdin_filename:
        Output().write_bytes(run.checker.workspace.piped[run.stdin_filename])
    return bool(run.stdin_filename)


def _note_unchecked(run: Run, findings: list[Finding]) -> int:
    """An action that prints no findings must still say which files it could not read."""
    unchecked = [each for each in findings if each.code == UNREADABLE]
    for finding in () if run.arguments.silent else unchecked:
        note("warning: " + concise(finding, colour=False).rstrip())
    return FAILED if any(map(is_internal_error, unchecked)) else 0
