"""`jaxlint check`, which is also what `jaxlint` alone means."""

import sys
from argparse import BooleanOptionalAction

from jaxlint.cli.errors import FAILED, UsageError
from jaxlint.cli.options import Parser, lint_parser
from jaxlint.cli.output import Output, note
from jaxlint.cli.rewriting import Rewriter
from jaxlint.cli.run import Run
from jaxlint.engine.baseline import write_baselines
from jaxlint.engine.faults import UNREADABLE, is_internal_error
from jaxlint.findings import Finding
from jaxlint.report.terminal import concise
from jaxlint.report.text import counted, shown_path

_DESCRIPTION = """\
Find the pitfalls of jax.jit in Python files and notebooks, without running them.

commands:
  jaxlint [check] [PATH...]                lint
  jaxlint verify [PATH...]                 lint, then probe each finding under JAX
  jaxlint verify [PATH...] -- COMMAND...   lint, then watch each finding while COMMAND runs
  jaxlint rule [CODE | NAME]               explain one rule, or list them all
  jaxlint server                           run the language server on stdio

The exit code is 0 if all is clean, 1 for findings, and 2 for a usage or internal error."""


def _parser() -> Parser:
    parser = lint_parser("jaxlint", _DESCRIPTION)
    group = parser.add_argument_group("actions")
    add = group.add_mutually_exclusive_group().add_argument
    group.add_argument("--fix", action=BooleanOptionalAction, help="apply the safe fixes")
    group.add_argument(
        "--unsafe-fixes", action=BooleanOptionalAction, help="include fixes that may change results"
    )
    group.add_argument(
        "--exit-non-zero-on-fix", action="store_true", help="exit with 1 if anything was fixed"
    )
    add("--diff", action="store_true", help="print the fixes as a diff, and change nothing")
    add("--add-noqa", action="store_true", help="silence each finding with a comment")
    add("--write-baseline", action="store_true", help="record the findings in the baseline")
    add("--show-files", action="store_true", help="list the files that would be checked")
    return parser


def main(argv: list[str]) -> int:
    end = argv.index("--") if "--" in argv else len(argv)
    arguments = _parser().parse_intermixed_args(argv[:end])
    arguments.paths += argv[end + 1 :]
    if arguments.fix and (arguments.add_noqa or arguments.write_baseline):
        raise UsageError("`--fix` cannot be combined with `--add-noqa` or `--write-baseline`")
    if arguments.no_baseline and arguments.write_baseline:
        raise UsageError("`--no-baseline` cannot be combined with `--write-baseline`")
    run = Run(arguments)
    if arguments.show_files:
        run.write("".join(shown_path(filename) + "\n" for filename in run.files))
        return 0
    if arguments.write_baseline:
        return _write_baseline(run)
    if arguments.add_noqa:
        return _add_noqa(run)
    if arguments.diff:
        return _diff(run)
    if run.configs.for_run.fix:
        return _fix(run)
    return run.report(run.lint(), offer_fixes=not arguments.statistics)


def _write_baseline(run: Run) -> int:
    findings = run.all_findings()
    sizes = write_baselines(findings, run.files, run.configs, run.checker.document)
    for baseline, size in sizes.items():
        run.note(f"{shown_path(baseline)} records {counted(size, 'problem')}.")
    return FAILED if _note_unchecked(findings) == FAILED else 0


def _add_noqa(run: Run) -> int:
    rewriter = Rewriter(run)
    findings = run.lint()
    added = rewriter.add_suppressions(findings)
    _echo_stdin(run)
    run.note(f"Added {counted(added, 'suppression comment')}.")
    return FAILED if rewriter.failed else _note_unchecked(findings)


def _diff(run: Run) -> int:
    from jaxlint.report.diff import for_display, patch

    rewriter = Rewriter(run, in_memory=True)
    findings = run.lint()
    rewriter.fix(findings)
    for filename, before in sorted(rewriter.originals.items()):
        lines = patch(before, run.checker.document(filename))
        if run.output.is_file():
            run.output.write_bytes("".join(lines).encode("utf-8", "surrogateescape"))
        else:
            run.write("".join(for_display(line, run.colour) for line in lines))
    run.note(f"Would fix {counted(run.fixed, 'problem')}.")
    status = FAILED if rewriter.failed else _note_unchecked(findings)
    return max(status, bool(run.fixed) and not run.arguments.exit_zero)


def _fix(run: Run) -> int:
    rewriter = Rewriter(run)
    findings = rewriter.fix(run.lint())
    if _echo_stdin(run):
        run.output = Output(run.arguments.output_file, sys.stderr)
    status = run.report(findings)
    if withheld := rewriter.count_unsafe(findings):
        run.note(f"`--unsafe-fixes` would fix {withheld} more.")
    if rewriter.failed:
        return FAILED
    return max(status, int(bool(run.fixed) and run.arguments.exit_non_zero_on_fix))


def _echo_stdin(run: Run) -> bool:
    """What came in on stdin goes back out on stdout, changed or not."""
    if run.stdin_filename:
        Output().write_bytes(run.checker.workspace.piped[run.stdin_filename])
    return bool(run.stdin_filename)


def _note_unchecked(findings: list[Finding]) -> int:
    """An action that prints no findings must still say which files it could not read."""
    unchecked = [each for each in findings if each.code == UNREADABLE]
    for finding in unchecked:
        note("warning: " + concise(finding, colour=False).rstrip())
    return FAILED if any(map(is_internal_error, unchecked)) else 0
