"""Run the user's own command, and judge each finding by what happens while it runs."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from jaxlint.findings import Finding, Span, Verification
from jaxlint.verify.agent.events import event_from_json
from jaxlint.verify.agent.plan import PLAN_VARIABLE, Backend, Place, Target
from jaxlint.verify.agent.witnesses import witness_for
from jaxlint.verify.agent.witnesses.base import Witness
from jaxlint.verify.agent.witnesses.judgements import NOT_REACHED, unverified
from jaxlint.verify.child import Child
from jaxlint.verify.environment import CannotVerify, missing_jax, require_jax
from jaxlint.verify.observed import LARGE_CONSTANT_BYTES, link_by_position, observe
from jaxlint.verify.recording import Recording
from jaxlint.verify.stage import Stage, staged
from jaxlint.verify.table import Profile, Row, tabulate
from jaxlint.verify.targets import Documents, read_notebooks, span_of, targets_of, with_verdicts

_POLL_SECONDS = 0.1
_TIME_TO_SETTLE = 2.0
"""A call may be compiling for a fixed set of shapes, so `stop_early` waits this long to see."""
_NOT_INSTRUMENTED = unverified(
    "not instrumented: another loader ran this file", "run with no command to probe it"
)
_CUT_SHORT = unverified("not reached before the command ended", "let it run further, or probe it")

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
    backend: Backend = "cpu"
    suspects: Sequence[Finding] = ()
    """Findings that count only if the run confirms them."""
    accepted: Sequence[Finding] = ()
    """Findings that are never reported, and watched only to account for their compiles."""
    large_constant_bytes: float = LARGE_CONSTANT_BYTES


class Watched(NamedTuple):
    findings: list[Finding]
    observed: list[Finding]
    """What only the run has shown, confirmed suspects included, before any suppression."""
    profile: Profile
    ending: Ending
    status: int | None
    last_lines: list[str]

    @property
    def is_whole(self) -> bool:
        return self.status == 0


class _Evidence:
    def __init__(self, targets: list[Target], first_suspect: int) -> None:
        self.witnesses = {target.index: witness_for(target) for target in targets}
        self.wanted = [each for index, each in self.witnesses.items() if index < first_suspect]
        self.recording = Recording()
        self.bypassed: set[str] = set()
        self.jax_version: str | None = None
        """None if no process that we could watch has imported JAX."""
        self.backend: tuple[str | None, int] = None, 1
        self.lacks_jax: str | None = None
        self._last_well = time.monotonic()

    def read(self, stage: Stage) -> None:
        for record in stage.new_records():
            match record["kind"]:
                case "evidence":
                    self.witnesses[record["target"]].absorb(record)
                case "event":
                    event = event_from_json(record["event"])
                    self.recording.add(record["pid"], event, record["findings"])
                case "settled":
                    self.recording.settle(record["pid"], record["build"])
                case "bypass":
                    self.bypassed.add(record["filename"])
                case "jax":
                    self.jax_version = record["version"]
                case "backend" if self.backend[0] in (None, "cpu"):  # Data loaders keep to the CPU.
                    self.backend = tuple(record["backend"])
                case "no jax":
                    self.lacks_jax = record["python"]

    @property
    def confirmed(self) -> int:
        return sum(each.judge().verdict == "confirmed" for each in self.wanted)

    def is_complete(self) -> bool:
        """Whether every finding is confirmed, or with none, whether a call keeps compiling."""
        if self.wanted:
            return self.confirmed == len(self.wanted)
        rows, now = tabulate(self.recording.builds), time.monotonic()
        if not any(row.keeps_compiling and row.origin.is_users for row in rows):
            self._last_well = now
        return now - self._last_well > _TIME_TO_SETTLE


def watch(findings: Sequence[Finding], documents: Documents, request: Watch) -> Watched:
    documents = lru_cache(64)(documents)
    candidates = [*findings, *request.suspects, *request.accepted]
    suspects = range(len(findings), len(findings) + len(request.suspects))
    # A suspect must not loosen the evidence for a finding at the same call.
    targets = targets_of(findings, documents)
    targets += [each for each in targets_of(candidates, documents) if each.index >= len(findings)]
    evidence = _Evidence(targets, first_suspect=len(findings))
    named = [os.path.abspath(each) for each in request.command if os.path.isfile(each)]
    with staged(request.backend) as stage:
        notebooks = read_notebooks([*named, *request.checked], documents)
        stage.write_plan(targets, request.checked, *notebooks)
        stage.start_with_every_python()
        child, started = start_command(request, stage), time.monotonic()
        try:
            ending, status = _follow(child, stage, evidence, request)
        except KeyboardInterrupt:
            ending, status = "interrupted", None
        finally:
            wall_seconds = time.monotonic() - started
            child.end()
        evidence.read(stage)
    if evidence.jax_version is None and ending == "exited":
        if evidence.lacks_jax:
            raise missing_jax(evidence.lacks_jax)
        require_jax(request.python)

    spelling = {os.path.realpath(each): each for each in (*named, *request.checked)}

    def locate(place: Place) -> Span:
        return span_of(place, spelling.get(place.filename, place.filename), documents)

    verdicts = {i: _verdict(each, evidence, status == 0) for i, each in evidence.witnesses.items()}
    judged = with_verdicts(candidates, verdicts)
    standing = {
        n: each for n, each in enumerate(judged) if n not in suspects or _is_confirmed(each)
    }
    rows = tabulate(evidence.recording.builds)
    for row in rows:
        row.span = row.origin.site and locate(row.origin.site)
        _link(row, evidence.witnesses, standing)
    unwatched = (n for n in standing if n in verdicts and not evidence.witnesses[n].counts)
    link_by_position(rows, map(standing.__getitem__, unwatched))
    profile = Profile(rows, started, wall_seconds, evidence.jax_version, *evidence.backend)
    observed = [each for index, each in standing.items() if index in suspects]
    observed += observe(profile, locate, request.large_constant_bytes)
    return Watched(judged[: len(findings)], observed, profile, ending, status, child.last_lines())


def _is_confirmed(finding: Finding) -> bool:
    return finding.verification is not None and finding.verification.verdict == "confirmed"


def start_command(request: Watch, stage: Stage) -> Child:
    environment = stage.environment() | {PLAN_VARIABLE: stage.plan_file}
    path = os.path.dirname(request.python), environment.get("PATH", os.defpath)
    environment["PATH"] = os.pathsep.join(path)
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
            total = len(evidence.wanted)
            verdicts = f", {evidence.confirmed} of {total} findings confirmed" if total else ""
            request.progress(f"watching: {evidence.recording.compiles:,} compiles{verdicts}")
    return "exited", status


def _verdict(witness: Witness, evidence: _Evidence, is_whole: bool) -> Verification:
    judgement, counts = witness.judge(), witness.counts
    if judgement == NOT_REACHED:
        if any(hook.place.filename in evidence.bypassed for hook in witness.hooks()):
            judgement = _NOT_INSTRUMENTED
        elif not is_whole:
            judgement = _CUT_SHORT
    verification = Verification(
        judgement.verdict, judgement.reason, jax_version=evidence.jax_version
    )
    if not counts["calls"]:
        return verification
    return verification._replace(
        calls=counts["calls"], compiles=counts["compiles"], compile_seconds=witness.seconds
    )


def _link(row: Row, witnesses: dict[int, Witness], standing: dict[int, Finding]) -> None:
    """Note which of the findings watched at a row account for it, and its calls if known."""
    codes, site = set(), row.origin.site
    for index in sorted({index for build in row.builds for index in build.findings}):
        witness, call = witnesses[index], witnesses[index].target.call
        is_only_window = (
            not witness.watches_every_call
            or sum(hook.kind in ("call", "jit") for hook in witness.hooks()) == 1
        )
        is_direct = site and call and site.is_call(call) and not (row.is_operations or row.library)
        if is_only_window and is_direct and not witness.blamed_caller:
            row.calls = witness.counts["calls"] or None
        is_refuted = witness.judge().verdict == "refuted"
        if index in standing and not is_refuted and witness.explains_compiles(row.keeps_compiling):
            codes.add(standing[index].code)
    row.codes = tuple(sorted(codes))
