"""Gather the agent's events into builds: one for each program that was traced or compiled."""

from dataclasses import dataclass, field

from jaxlint.verify.agent.events import Change, Event, Origin, Phase, Program


@dataclass
class Build:
    pid: int
    origin: Origin
    events: list[Event] = field(default_factory=list)
    findings: set[int] = field(default_factory=set)
    """The findings whose watched call made it."""
    is_settled: bool = False
    """Whether its call then ran from the cache as often as it had run until then."""

    def count(self, phase: Phase) -> int:
        return sum(event.phase == phase for event in self.events)

    def seconds_in(self, *phases: Phase) -> float:
        return sum(event.seconds for event in self.events if event.phase in phases)

    @property
    def seconds(self) -> float:
        return sum(event.seconds for event in self.events)

    @property
    def is_lowered(self) -> bool:
        return self.events[-1].phase != "trace"

    @property
    def causes(self) -> tuple[Change, ...]:
        return self.events[-1].causes

    @property
    def program(self) -> Program | None:
        return next((event.program for event in self.events if event.program), None)

    @property
    def execution(self) -> tuple[int, int]:
        return self.pid, self.origin.execution

    @property
    def scope(self) -> tuple[int, str]:
        """Tests vary shapes and settings on purpose, so each of them counts by itself."""
        return self.pid, self.origin.test


class Recording:
    def __init__(self) -> None:
        self._builds: dict[tuple[int, int], Build] = {}
        self.compiles = 0

    @property
    def builds(self) -> list[Build]:
        return list(self._builds.values())

    def add(self, pid: int, event: Event, findings: list[int]) -> None:
        build = self._builds.setdefault((pid, event.build), Build(pid, event.origin))
        build.events.append(event)
        build.findings.update(findings)
        self.compiles += event.phase == "compile"

    def settle(self, pid: int, build: int) -> None:
        if (pid, build) in self._builds:
            self._builds[pid, build].is_settled = True
