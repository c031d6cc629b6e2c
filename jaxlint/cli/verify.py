"""`jaxlint verify`: lint, then judge each finding by running the code."""

import math
import shlex
import signal
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Sequence

from jaxlint.cli.errors import FAILED, UsageError
from jaxlint.cli.options import Parser, lint_parser
from jaxlint.cli.output import Output, note
from jaxlint.cli.progress import Progress
from jaxlint.cli.run import Run
from jaxlint.engine.workers import usable_cores
from jaxlint.findings import Finding, Span
from jaxlint.report import compiles, formats
from jaxlint.source import Suppressions, Unreadable
from jaxlint.verify.agent.witnesses import RECOMPILE_CODES
from jaxlint.verify.child import describe_exit
from jaxlint.verify.environment import CannotVerify, find_python
from jaxlint.verify.probes import DEFAULT_TIMEOUT, Probe, probe
from jaxlint.verify.watching import Watch, Watched, watch

_DESCRIPTION = """\
Lint, then run the code on JAX's CPU backend to see whether each finding is real.

With `-- COMMAND`, watch the findings while the command runs, and list where it compiled and why.
With none, probe each finding by calling the code around it on invented inputs.

Either way this executes your code, with your rights. It is no sandbox."""
_INTERRUPTED = 130
_ROWS = 10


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
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help=f"the limit for the command (default: none) or each probe ({DEFAULT_TIMEOUT:g})",
    )
    add = parser.add_argument_group("with a command").add_argument
    add(
        "--stop-early",
        action="store_true",
        help="kill the command once every finding is confirmed, even while it writes a checkpoint",
    )
    add("--show-output", action="store_true", help="pass the command's output on to stderr")
    add("--top", type=_rows, metavar="N", help=f"rows of the compile table ({_ROWS}; 0 for all)")
    add("--compiles-json", metavar="FILE", help="write the whole compile table here, as JSON")
    return parser


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"must be a number of seconds above 0, not `{text}`")


def _rows(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"must be a whole number, not `{text}`")
    return int(text)


def _split(argv: list[str]) -> tuple[Namespace, list[str]]:
    at = argv.index("--") if "--" in argv else len(argv)
    arguments, command = make_parser().parse_intermixed_args(argv[:at]), argv[at + 1 :]
    if "--" in argv and not command:
        raise UsageError("`--` has to be followed by a command, such as `-- python train.py`")
    for name in ("stop_early", "show_output", "top", "compiles_json"):
        is_given = getattr(arguments, name) is not None and getattr(arguments, name) is not False
        if is_given and not command:
            flag = "--" + name.replace("_", "-")
            raise UsageError(f"`{flag}` needs a command: `jaxlint verify {flag} ... -- COMMAND`")
    return arguments, command


def main(argv: list[str]) -> int:
    arguments, command = _split(argv)
    run = Run(arguments)
    if command and run.stdin_filename:
        raise UsageError("a command runs the files on disk, so it cannot verify stdin")
    try:
        python = find_python(arguments.python)
        findings = run.lint()
        for request_to_end in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(request_to_end, signal.default_int_handler)
        return _watch(run, findings, python, command) if command else _probe(run, findings, python)
    except CannotVerify as error:
        raise UsageError(str(error)) from None


def _probe(run: Run, findings: Sequence[Finding], python: str) -> int:
    arguments = run.arguments
    timeout, jobs = arguments.timeout or DEFAULT_TIMEOUT, arguments.jobs or usable_cores()
    with Progress(arguments.quiet) as progress:
        request = Probe(python, run.files, timeout, jobs, progress.show)
        probed = probe(findings, run.checker.document, request)
    status = run.report(probed.findings)
    return _INTERRUPTED if probed.was_interrupted else status


def _watch(run: Run, findings: Sequence[Finding], python: str, command: list[str]) -> int:
    arguments = run.arguments
    echo = Output(stream=sys.stderr).write_bytes if arguments.show_output else None
    with Progress(arguments.quiet) as progress:
        show = None if echo else progress.show
        request = Watch(
            command, python, run.files, arguments.timeout, arguments.stop_early, echo, show
        )
        watched = watch(findings, run.checker.document, request)
    findings = [*watched.findings, *run.admit(_unexplained(run, findings, watched.observed))]
    is_for_people = run.output_format in formats.FOR_PEOPLE
    # A run that was cut short must not be summed up as "All checks passed!".
    status = run.report(findings) if findings or watched.is_whole or not is_for_people else 0
    if is_for_people and watched.jax_version and not arguments.quiet:
        rows = _ROWS if arguments.top is None else arguments.top
        run.write(compiles.as_text(watched.table, rows, run.colour))
    has_failed = _report_ending(run, watched, shlex.join(command))
    if arguments.compiles_json:
        Output(arguments.compiles_json).write(compiles.as_json(watched.table, watched.jax_version))
    if watched.ending == "interrupted":
        return _INTERRUPTED
    return status or (FAILED if has_failed else 0)


def _unexplained(run: Run, findings: Sequence[Finding], observed: list[Finding]) -> list[Finding]:
    """Leave out the calls whose static finding the baseline or a comment has accepted."""
    known = [each for each in run.all_findings() if each not in findings] if observed else []
    calls = [each.site.call for each in known if each.site and each.code in RECOMPILE_CODES]

    def is_accepted(span: Span) -> bool:
        if any(call and (call.filename, call.end) == (span.filename, span.end) for call in calls):
            return True
        try:
            comments = Suppressions(run.checker.document(span.filename))
        except Unreadable:
            return False
        is_silenced = any(comments.covering(code, span.start.row) for code in RECOMPILE_CODES)
        return is_silenced and not run.configs.ignore_noqa

    return [each for each in observed if not is_accepted(each.span)]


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
    elif watched.jax_version is None:
        note(f"warning: `{command}` never imported JAX in a Python that jaxlint could watch")
    has_failed = watched.ending == "timed out" or bool(watched.status)
    if has_failed and watched.last_lines and not run.arguments.show_output:
        note("The end of its output (`--show-output` shows it all):")
        for line in watched.last_lines:
            note(f"  | {line.expandtabs()}")
    return has_failed
