"""Run the user's own command, and judge each finding by what happens while it runs."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from jaxlint.findings import Finding, Span, Verification
from jaxlint.verify.agent.plan import PLAN_VARIABLE, Place, Target
from jaxlint.verify.agent.witnesses import RECOMPILE_CODES, witness_for
from jaxlint.verify.agent.witnesses.base import NOT_REACHED, Witness
from jaxlint.verify.child import Child
from jaxlint.verify.environment import CannotVerify, missing_jax, require_jax
from jaxlint.verify.observed import CODE, observed_recompile
from jaxlint.verify.stage import Record, Stage, staged
from jaxlint.verify.table import Row, tabulate
from jaxlint.verify.targets import Documents, span_of, targets_of, with_verdicts

_POLL_SECONDS = 0.1

Ending = Literal["exited", "timed out", "stopped early", "interrupted"]


@dataclass(frozen=True)
class Watch:
    command: Sequence[str]
    python: str
    """Its folder heads the command's PATH, as if its environment were active."""
    checked: Sequence[str] = ()
    """The files that were linted."""
    timeout: float | None = None
    stop_early: bool = False
    echo: Callable[[bytes], object] | None = None
    progress: Callable[[str], None] | None = None


class Watched(NamedTuple):
    findings: list[Finding]
    observed: list[Finding]
    """JIT901, before any selection or suppression."""
    table: list[tuple[Span | None, Row]]
    ending: Ending
    status: int | None
    last_lines: list[str]
    jax_version: str | None
    """None if no process that we could watch imported JAX."""

    @property
    def is_whole(self) -> bool:
        return self.status == 0


class _Evidence:
    def __init__(self, targets: list[Target]) -> None:
        self.witnesses = {target.index: witness_for(target) for target in targets}
        self.compiles: list[Record] = []
        self.bypassed: set[str] = set()
        self.jax_version: str | None = None
        self.lacks_jax: str | None = None

    def read(self, stage: Stage) -> None:
        for record in stage.new_records():
            match record["kind"]:
                case "evidence":
                    self.witnesses[record["target"]].absorb(record)
                case "compile":
                    self.compiles.append(record)
                case "bypass":
                    self.bypassed.add(record["filename"])
                case "jax":
                    self.jax_version = record["version"]
                case "no jax":
                    self.lacks_jax = record["python"]

    @property
    def confirmed(self) -> int:
        return sum(each.judge().verdict == "confirmed" for each in self.witnesses.values())

    def is_complete(self) -> bool:
        """Whether every finding is confirmed, or with none, whether one has been observed."""
        if self.witnesses:
            return self.confirmed == len(self.witnesses)
        return any(row.keeps_compiling and row.is_users for row in tabulate(self.compiles))


def watch(findings: Sequence[Finding], documents: Documents, request: Watch) -> Watched:
    targets = targets_of(findings, documents)
    evidence = _Evidence(targets)
    with staged() as stage:
        stage.write_plan(targets, request.checked, {})
        stage.start_with_every_python()
        child = _start(request, _environment(stage, request, evidence))
        try:
            ending, status = _follow(child, stage, evidence, request)
        except KeyboardInterrupt:
            ending, status = "interrupted", None
        finally:
            child.end()
        evidence.read(stage)
    if evidence.jax_version is None and ending == "exited":
        if evidence.lacks_jax:
            raise missing_jax(evidence.lacks_jax)
        require_jax(request.python)

    verdicts = {i: _verdict(each, evidence, status == 0) for i, each in evidence.witnesses.items()}
    spelling = {os.path.realpath(each): each for each in request.checked}
    table: list[tuple[Span | None, Row]] = []
    observed: dict[tuple[str, int], Finding] = {}
    for row in tabulate(evidence.compiles):
        site = row.site
        span = site and span_of(site, spelling.get(site.filename, site.filename), documents)
        _link(row, [evidence.witnesses[index] for index in row.targets])
        if span and row.is_users and row.keeps_compiling and not row.codes:
            finding = observed_recompile(row, span, evidence.jax_version)
            observed.setdefault((span.filename, span.start.row), finding)  # The line's costliest.
            row.codes = (CODE,)
        table.append((span, row))
    judged = with_verdicts(findings, verdicts)
    return Watched(
        judged,
        list(observed.values()),
        table,
        ending,
        status,
        child.last_lines(),
        evidence.jax_version,
    )


def _environment(stage: Stage, request: Watch, evidence: _Evidence) -> dict[str, str]:
    environment = stage.environment() | {PLAN_VARIABLE: stage.plan_file}
    path = os.path.dirname(request.python), environment.get("PATH", os.defpath)
    environment["PATH"] = os.pathsep.join(path)
    hooked = (hook.place.filename for each in evidence.witnesses.values() for hook in each.hooks())
    if any("test" in os.path.basename(filename) for filename in hooked):
        # To explain assertions, pytest would load these files itself, without our hooks.
        environment["PYTEST_ADDOPTS"] = f"{environment.get('PYTEST_ADDOPTS', '')} --assert=plain"
    return environment


def _start(request: Watch, environment: dict[str, str]) -> Child:
    program = request.command[0]
    if shutil.which(program, path=environment["PATH"]) is None:
        hint = f"; try `-- python {program}`" if program.endswith(".py") else ""
        raise CannotVerify(f"cannot run `{program}`: no such program, or not executable{hint}")
    return Child(request.command, environment, request.echo)


def _follow(
    child: Child, stage: Stage, evidence: _Evidence, request: Watch
) -> tuple[Ending, int | None]:
    started = time.monotonic()
    while (status := child.wait(_POLL_SECONDS)) is None:
        evidence.read(stage)
        if request.stop_early and evidence.is_complete():
            return "stopped early", None
        if request.timeout is not None and time.monotonic() - started > request.timeout:
            return "timed out", None
        if request.progress is not None:
            total = len(evidence.witnesses)
            verdicts = f", {evidence.confirmed} of {total} findings confirmed" if total else ""
            request.progress(f"watching: {len(evidence.compiles):,} compiles{verdicts}")
    return "exited", status


def _verdict(witness: Witness, evidence: _Evidence, is_whole: bool) -> Verification:
    verdict, reason = witness.judge()
    if reason == NOT_REACHED:
        hooked = {hook.place.filename for hook in witness.hooks()}
        if any(filename.endswith(".ipynb") for filename in hooked):
            reason = (
                "not instrumented: a notebook cannot be watched; run with no command to probe it"
            )
        elif hooked & evidence.bypassed:
            reason = (
                "not instrumented: another loader ran this file, such as pytest's with "
                "`--assert=rewrite`; use `--assert=plain`, or run with no command to probe it"
            )
        elif not is_whole:
            reason = "not reached before the command ended: let it run further, or probe it"
    if not witness.counts["calls"]:
        return Verification(verdict, reason, jax_version=evidence.jax_version)
    calls, compiles = witness.counts["calls"], witness.counts["compiles"]
    return Verification(verdict, reason, calls, compiles, witness.seconds, evidence.jax_version)


def _link(row: Row, witnesses: list[Witness]) -> None:
    """Note which of the findings watched at a row account for it, and its calls if known."""
    codes = set()
    for witness in witnesses:
        target, counts = witness.target, witness.counts
        windows = [hook.place for hook in witness.hooks() if hook.kind in ("call", "jit")]
        is_only_window = len(windows) == 1 and _is_same_call(row.site, windows[0])
        if is_only_window and counts["calls"] and not (row.is_operations or row.library):
            row.calls = counts["calls"]
        if witness.judge().verdict != "refuted":
            is_recompile = (
                target.code in RECOMPILE_CODES and not counts["compiled though unchanged"]
            )
            if is_recompile or (counts["compiled twice"] and not row.keeps_compiling):
                codes.add(target.code)
    row.codes = tuple(sorted(codes))


def _is_same_call(site: Place | None, call: Place | None) -> bool:
    if site is None or call is None or site.filename != call.filename:
        return False
    return call.row <= site.row <= call.end_row if site.column < 0 else site[3:] == call[3:]
