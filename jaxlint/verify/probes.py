"""Probe findings: from the project's tests if that is asked for, and else on invented inputs."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jaxlint.findings import Finding, Verification
from jaxlint.source import Unreadable
from jaxlint.verify.agent.plan import Backend
from jaxlint.verify.agent.witnesses.judgements import WATCH_INSTEAD
from jaxlint.verify.environment import (
    NATIVE_HINT,
    may_need_accelerator,
    require_jax,
    require_pytest,
)
from jaxlint.verify.from_tests import Inquiry, TestRunner
from jaxlint.verify.probe_workers import Answer, Workers
from jaxlint.verify.reaching import Reach
from jaxlint.verify.stage import staged
from jaxlint.verify.targets import Documents, read_notebooks, sources_of, targets_of, with_verdicts

DEFAULT_TIMEOUT = 30.0
DEFAULT_TEST_TIMEOUT = 90.0
_TEST_TIMEOUTS = 1.5
"""All the tests of a finding get so many, so that one that hangs leaves time for another."""
_MOST_PROCESSES = 4
_HOST_DEVICES = 8
_SPREADS = re.compile(r"pmap|shard_map")
_INTERRUPTED = Verification("unverified", "interrupted: run it again")


@dataclass(frozen=True)
class Probe:
    python: str
    checked: Sequence[str] = ()
    """The files that were linted."""
    timeout: float | None = None
    """Seconds for each finding's probe, and for its tests."""
    jobs: int = 1
    progress: Callable[[str], None] | None = None
    backend: Backend = "cpu"
    find_tests: Callable[[Finding], Reach] = lambda finding: Reach([], "", [])
    runs_tests: bool = False


class Probed(NamedTuple):
    findings: list[Finding]
    was_interrupted: bool
    backend: str | None
    """The platform that ran, if anything was compiled."""


def probe(findings: Sequence[Finding], documents: Documents, request: Probe) -> Probed:
    require_jax(request.python)
    if request.runs_tests:
        require_pytest(request.python)
    targets = {target.index: target for target in targets_of(findings, documents)}
    is_on_cpu, was_interrupted = request.backend == "cpu", False
    processes = min(request.jobs, _MOST_PROCESSES if is_on_cpu else 1)  # One fills an accelerator.
    spreading = [n for n in targets if is_on_cpu and _spreads(findings[n], documents)]
    test_timeout, inquiries = request.timeout or DEFAULT_TEST_TIMEOUT, dict[int, Inquiry]()
    with staged(request.backend) as stage:
        checked = {*request.checked, *(finding.span.filename for finding in findings)}
        cells = read_notebooks((each.span.filename for each in findings), documents)[1]
        sources = sources_of(findings, documents)
        stage.write_plan(list(targets.values()), sorted(checked), sources, cells)
        tests = TestRunner(stage, request.python, inquiries, test_timeout)
        workers = Workers(stage, request.python, request.timeout or DEFAULT_TIMEOUT)

        def verdict(index: int) -> Verification:
            return _best(inquiries.get(index), workers.answers.get(index))

        def left(indices: Sequence[int]) -> list[int]:
            return [index for index in indices if verdict(index).verdict != "reproduced"]

        advice: dict[int, str] = {}
        try:
            for index in targets if request.runs_tests else ():
                reach = request.find_tests(findings[index])
                devices = _HOST_DEVICES if index in spreading else None
                seconds, spare = _TEST_TIMEOUTS * test_timeout, _HOST_DEVICES if is_on_cpu else None
                inquiries[index] = Inquiry(reach, devices, seconds, reach.tests, spare)
            tests.run(processes, request.progress)
            workers.run(left(list(targets)), processes, request.progress)
            workers.run(left(spreading), processes, request.progress, _HOST_DEVICES)
            for index in left(list(targets)):
                error = workers.answers[index].error
                hint = f"; {NATIVE_HINT}" * (is_on_cpu and may_need_accelerator(error))
                advice[index] = _advice(findings[index], inquiries.get(index), request) + hint
        except KeyboardInterrupt:
            was_interrupted = True
    verdicts = {index: verdict(index) for index in targets}
    for index, text in advice.items():
        verdicts[index] = verdicts[index]._replace(reason=f"{verdicts[index].reason}; {text}")
    backend = tests.backend or workers.backend
    return Probed(with_verdicts(findings, verdicts), was_interrupted, backend)


def _spreads(finding: Finding, documents: Documents) -> bool:
    """Whether the finding's jit or call spreads work over devices."""
    site = finding.site
    for span in filter(None, (site.jit, site.call) if site else ()):
        try:
            document = documents(span.filename)
        except Unreadable:
            continue
        _, start, end, _ = document.flatten(span)
        if _SPREADS.search("".join(document.flat_lines[start.row - 1 : end.row])):
            return True
    return False


def _best(inquiry: Inquiry | None, answer: Answer | None) -> Verification:
    if answer and answer.verdict.verdict == "reproduced":
        return answer.verdict
    return (inquiry and inquiry.verdict) or (answer.verdict if answer else _INTERRUPTED)


def _advice(finding: Finding, inquiry: Inquiry | None, request: Probe) -> str:
    """The command that would settle an unverified finding."""
    if inquiry is None:
        if not (tests := request.find_tests(finding).tests):
            return WATCH_INSTEAD
        command = f"jaxlint verify --tests {shlex.quote(os.path.relpath(finding.span.filename))}"
        name = "::".join(filter(None, (os.path.relpath(tests[0].filename), tests[0].path)))
        return f"`{command}` would try it from `{name}`"
    if inquiry.verdict is not None:
        return WATCH_INSTEAD
    if not inquiry.reach.tests:
        return f"no test seems to reach it; {WATCH_INSTEAD}"
    trouble = f" ({inquiry.troubles[0]})" if inquiry.troubles else ""
    return f"no test reached it, of {inquiry.runs} run{trouble}; {WATCH_INSTEAD}"
