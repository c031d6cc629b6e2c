"""`jaxlint verify`: lint, then judge each finding by running the code."""

import math
import os
import shlex
import signal
import sys
from argparse import ArgumentTypeError, Namespace

from jaxlint.cli.errors import FAILED, UsageError
from jaxlint.cli.options import Parser, lint_parser
from jaxlint.cli.output import Output, note
from jaxlint.cli.progress import Progress
from jaxlint.cli.run import Run
from jaxlint.cli.verifying import WatchedRun
from jaxlint.config.lookup import ancestors
from jaxlint.engine.baseline import write_baselines
from jaxlint.engine.faults import is_internal_error
from jaxlint.engine.workers import usable_cores
from jaxlint.findings import Finding
from jaxlint.report import compiles, formats
from jaxlint.report.text import counted, shown_path
from jaxlint.verify.child import describe_exit
from jaxlint.verify.environment import NATIVE_HINT, CannotVerify, find_python, may_need_accelerator
from jaxlint.verify.probes import DEFAULT_TEST_TIMEOUT, DEFAULT_TIMEOUT, Probe, probe
from jaxlint.verify.reaching import finder
from jaxlint.verify.table import Profile
from jaxlint.verify.watching import Watch, Watched, watch

_DESCRIPTION = """\
Lint, then run the code under JAX to see whether each finding is real.

With `-- COMMAND`, watch the findings while the command runs, and show where its time went and why.
With none, probe each finding by calling the code around it: on invented inputs, or with `--tests`
on those that the project's tests pass.

Either way this executes your code, with your rights. It is no sandbox."""
_INTERRUPTED = 130
_ERROR_LINES = 4
_NEED_A_COMMAND = (
    *("stop_early", "show_output", "top", "compiles_json", "html", "max_compiles"),
    *("write_baseline", "fix", "diff"),
)
_NOT_WITH_FIX = ("stop_early", "top", "compiles_json", "html", "max_compiles", "write_baseline")


def make_parser() -> Parser:
    parser = lint_parser("jaxlint verify", _DESCRIPTION)
    parser.usage = "%(prog)s [OPTIONS] [PATH...] [-- COMMAND...]"
    add = parser.add_argument_group("running").add_argument
    add(
        "--python",
        metavar="PATH",
        help="the Python or virtual environment to use (default: the active or the project's one)",
    )
    add(
        "--tests",
        action="store_true",
        help="run the tests and doctests that reach a finding, and probe with their arguments",
    )
    add(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help=f"the limit for the command (default: none), each probe ({DEFAULT_TIMEOUT:g}) "
        f"or each test ({DEFAULT_TEST_TIMEOUT:g})",
    )
    add(
        "--backend",
        choices=("cpu", "native"),
        default="cpu",
        help="keep JAX to the CPU (default), or leave the program's own backend alone",
    )
    add = parser.add_argument_group("with a command").add_argument
    add(
        "--stop-early",
        action="store_true",
        help="kill the command once every finding is confirmed, even while it writes a checkpoint",
    )
    add("--fix", action="store_true", help="write the fixes that runs of the command prove")
    add("--diff", action="store_true", help="print those fixes as a diff, and change nothing")
    add("--show-output", action="store_true", help="pass the command's output on to stderr")
    rows = compiles.DEFAULT_ROWS
    add("--top", type=_count, metavar="N", help=f"rows of the compile table ({rows}; 0 for all)")
    add("--compiles-json", metavar="FILE", help="write the whole compile table here, as JSON")
    add("--html", metavar="FILE", help="write the run here as one page, with a timeline")
    add(
        "--max-compiles",
        type=_count,
        metavar="N",
        help="exit with 1 if the run compiles more often",
    )
    add(
        "--write-baseline",
        action="store_true",
        help="record the findings in the baseline, those that only this run shows included",
    )
    return parser


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"must be a number of seconds above 0, not `{text}`")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"must be a whole number, not `{text}`")
    return int(text)


def _split(argv: list[str]) -> tuple[Namespace, list[str]]:
    at = argv.index("--") if "--" in argv else len(argv)
    arguments, command = make_parser().parse_intermixed_args(argv[:at]), argv[at + 1 :]
    if "--" in argv and not command:
        raise UsageError("`--` has to be followed by a command, such as `-- python train.py`")
    for name in _NEED_A_COMMAND:
        is_given = getattr(arguments, name) is not None and getattr(arguments, name) is not False
        flag = "--" + name.replace("_", "-")
        if is_given and name in _NOT_WITH_FIX and (arguments.fix or arguments.diff):
            raise UsageError(f"`{flag}` cannot be combined with `--fix` or `--diff`")
        if is_given and not command:
            raise UsageError(f"`{flag}` needs a command: `jaxlint verify {flag} ... -- COMMAND`")
    if arguments.tests and command:
        raise UsageError("`--tests` chooses the tests itself, so it takes no `-- COMMAND`")
    if arguments.no_baseline and arguments.write_baseline:
        raise UsageError("`--no-baseline` cannot be combined with `--write-baseline`")
    if command and (arguments.stdin_filename or "-" in arguments.paths):
        raise UsageError("a command runs the files on disk, so it cannot verify stdin")
    for filename in filter(None, (arguments.html, arguments.compiles_json)):
        _require_writable(filename)
    return arguments, command


def _require_writable(filename: str) -> None:
    """A long run must not be lost to a slip in the name of its report."""
    folder = next(filter(os.path.exists, ancestors(os.path.abspath(filename))))
    is_file = folder == os.path.abspath(filename)
    if os.path.isdir(folder) == is_file or not os.access(folder, os.W_OK):
        raise UsageError(f"cannot write a file at `{filename}`")


def main(argv: list[str]) -> int:
    arguments, command = _split(argv)
    try:
        python = find_python(arguments.python)
        if arguments.fix or arguments.diff:
            from jaxlint.cli.curing import fix_by_running

            _end_tidily_on_signals()
            return fix_by_running(arguments, python, command)
        if command:
            return _watch(WatchedRun(arguments), python, command)
        return _probe(Run(arguments), python)
    except CannotVerify as error:
        raise UsageError(str(error)) from None


def _end_tidily_on_signals() -> None:
    for request_to_end in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(request_to_end, signal.default_int_handler)


def _probe(run: Run, python: str) -> int:
    arguments, findings = run.arguments, run.lint()
    _end_tidily_on_signals()
    with Progress(arguments.quiet) as progress:
        request = Probe(
            python,
            run.files,
            arguments.timeout,
            arguments.jobs or usable_cores(),
            progress.show,
            arguments.backend,
            find_tests=finder(run.checker),
            runs_tests=arguments.tests,
        )
        probed = probe(findings, run.checker.document, request)
    status = run.report(probed.findings)
    if probed.backend and run.output_format in formats.FOR_PEOPLE and not arguments.quiet:
        run.write(f"The probes ran on {probed.backend}.\n")
    return _INTERRUPTED if probed.was_interrupted else status


def _watch(run: WatchedRun, python: str, command: list[str]) -> int:
    arguments = run.arguments
    static = run.all_findings() if arguments.write_baseline else run.lint()
    echo = Output(stream=sys.stderr).write_bytes if arguments.show_output else None
    _end_tidily_on_signals()
    with Progress(arguments.quiet) as progress:
        request = Watch(
            command,
            python,
            run.files,
            arguments.timeout,
            arguments.stop_early,
            echo,
            progress=None if echo else progress.show,
            backend=arguments.backend,
            suspects=run.suspects,
            accepted=run.accepted(static),
            large_constant_bytes=run.configs.for_run.large_constant_mb * 1e6,
        )
        watched = watch(static, run.checker.document, request)
    news, profile = run.wanted(watched.observed), watched.profile
    if arguments.write_baseline:
        findings, status = [*watched.findings, *news], _write_baseline(run, watched, news)
    else:
        findings = [*watched.findings, *run.admit(news)]
        status = _report(run, findings, watched)
    has_failed = _report_ending(run, watched, shlex.join(command))
    if arguments.compiles_json:
        Output(arguments.compiles_json).write(compiles.as_json(profile))
    if arguments.html:
        from jaxlint.report.html import page

        Output(arguments.html).write(
            page(profile, findings, run.checker.document, shlex.join(command))
        )
    over_budget = _enforce_budget(profile, arguments.max_compiles)
    if watched.ending == "interrupted":
        return _INTERRUPTED
    return status or over_budget or (FAILED if has_failed else 0)


def _report(run: Run, findings: list[Finding], watched: Watched) -> int:
    arguments, profile = run.arguments, watched.profile
    if run.output_format not in formats.FOR_PEOPLE or arguments.quiet:
        return run.report(findings)
    is_over_budget = (
        arguments.max_compiles is not None and profile.compiles > arguments.max_compiles
    )
    status = 0
    # "All checks passed!" is for a whole run that was well.
    if findings or (watched.is_whole and not (profile.is_wasteful or is_over_budget)):
        status = run.report(findings)
    elif profile.is_wasteful:
        share = f"{profile.avoidable_share:.0%}"
        run.write(f"No findings, but {share} of the run went into compiling functions again.\n")
    if profile.jax_version:
        rows = compiles.DEFAULT_ROWS if arguments.top is None else arguments.top
        run.write("\n" + compiles.as_text(profile, rows, run.colour))
    return status


def _write_baseline(run: Run, watched: Watched, news: list[Finding]) -> int:
    if not watched.is_whole or watched.profile.jax_version is None:
        note("error: the baseline was left as it was, because it needs a whole run under JAX")
        return FAILED
    sizes = write_baselines(watched.findings, run.files, run.configs, run.checker.document, news)
    for baseline, size in sizes.items():
        run.note(f"{shown_path(baseline)} records {counted(size, 'problem')}.")
    return FAILED if any(map(is_internal_error, watched.findings)) else 0


def _enforce_budget(profile: Profile, most: int | None) -> int:
    if most is None:
        return 0
    if profile.jax_version is None:
        note("error: `--max-compiles` has nothing to count")
        return FAILED
    if profile.compiles <= most:
        return 0
    worst = max(profile.rows, key=lambda row: row.compiles)
    made, site = counted(profile.compiles, "compile"), compiles.site_of(worst.span)
    note(f"error: the run made {made}, over `--max-compiles {most}`; {site} made {worst.compiles}")
    return 1


def _report_ending(run: Run, watched: Watched, command: str) -> bool:
    """Say how the command ended, unless all went well. Returns whether it failed."""
    partial = "the verdicts cover only what ran until then"
    if watched.ending == "stopped early":
        run.note(f"note: `{command}` was stopped early, as the evidence was complete")
    elif watched.ending == "interrupted":
        note(f"warning: `{command}` was interrupted; {partial}")
    elif watched.ending == "timed out":
        note(f"error: `{command}` was killed at the time limit; {partial}")
    elif watched.status:
        note(f"error: `{command}` {describe_exit(watched.status)}; {partial}")
    elif watched.profile.jax_version is None:
        note(f"warning: `{command}` never imported JAX in a Python that jaxlint could watch")
    has_failed = watched.ending == "timed out" or bool(watched.status)
    if has_failed and watched.last_lines and not run.arguments.show_output:
        note("The end of its output (`--show-output` shows it all):")
        for line in watched.last_lines:
            note(f"  | {line.expandtabs()}")
    error = "\n".join(watched.last_lines[-_ERROR_LINES:])
    if watched.status and run.arguments.backend == "cpu" and may_need_accelerator(error):
        note(f"note: {NATIVE_HINT}")
    return has_failed
