"""`jaxlint verify --fix -- COMMAND`: write the fixes that the command proves."""

import copy
import shlex
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from jaxlint.cli.errors import FAILED
from jaxlint.cli.options import configs_from
from jaxlint.cli.output import Output, note
from jaxlint.cli.progress import Progress
from jaxlint.cli.rewriting import Rewriter, write_diff
from jaxlint.cli.run import Run
from jaxlint.engine import Checker
from jaxlint.report import cures
from jaxlint.report.formats import FOR_PEOPLE
from jaxlint.report.text import counted
from jaxlint.verify.curing.rounds import cure
from jaxlint.verify.curing.verdicts import Cured, NoProof
from jaxlint.verify.watching import Watch

_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP")


def fix_by_running(arguments: Namespace, python: str, command: list[str]) -> int:
    run = Run(arguments)
    try:
        cured = _cure(run, python, command)
    except NoProof as failure:
        note(f"error: `{shlex.join(command)}` {failure}, so nothing was written")
        for line in () if arguments.show_output else failure.last_lines:
            note(f"  | {line.expandtabs()}")
        return FAILED
    except KeyboardInterrupt:
        note("warning: interrupted, so nothing was written")
        raise

    # A suspect is spoken of only if the run has shown it to be real.
    verdicts = [
        each
        for each in cured.verdicts
        if each.is_proven
        or each.finding.certainty
        in run.configs.settings_for(each.finding.span.filename).certainties
    ]
    proven = sum(each.is_proven for each in verdicts)
    is_for_people = run.output_format in FOR_PEOPLE and not arguments.diff
    for line in () if is_for_people else cures.as_text(verdicts, colour=False).splitlines():
        run.note(line)
    if arguments.diff:
        for before, after in cured.documents:
            write_diff(run, before, after)
        run.note(f"Would fix {counted(proven, 'problem')}.")
        return int(bool(proven) and not arguments.exit_zero)

    rewriter = Rewriter(run)
    with _uninterrupted():
        rewriter.save_together(cured.documents)
    if rewriter.failed:
        return FAILED
    run.fixed = proven
    return run.report(run.lint(), postscript=cures.as_text(verdicts, run.colour))


def _cure(run: Run, python: str, command: Sequence[str]) -> Cured:
    arguments = run.arguments
    wider = copy.copy(run)
    wider.checker = Checker(configs_from(Namespace(**vars(arguments) | {"certainty": "suspect"})))
    findings = wider.lint()
    checker = Checker(wider.checker.configs)
    checker.may_guess = True
    filenames = sorted({each.span.filename for each in findings if each.remedy})
    echo = Output(stream=sys.stderr).write_bytes if arguments.show_output else None
    with Progress(arguments.quiet) as progress:
        request = Watch(
            command,
            python,
            run.files,
            arguments.timeout,
            echo=echo,
            progress=None if echo else progress.show,
            backend=arguments.backend,
        )
        cured = cure(filenames, checker, request)
    if not any(each.finding.fix for each in cured.verdicts):
        run.note("note: there is no fix to try, so the command was not run")
    return cured


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """The fixes were proven together, so an interrupt waits until all of them are written."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.Signals[n] for n in _ENDINGS])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
