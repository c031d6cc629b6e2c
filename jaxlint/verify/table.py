"""The compile table: where the program traced and compiled, for how long, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from jaxlint.findings import Span
from jaxlint.verify.agent.events import Change, Origin, Phase, Program
from jaxlint.verify.recording import Build

_KEEPS_COMPILING = 10
"""The executions of one call that have to compile, in one process and one test, to be a fault."""
_KEEPS_BUILDING = 50
"""The same for operations that make arrays or lie in a library. Building a deep model meets many
shapes, once each."""
_MUCH_SHARE, _MUCH_SECONDS = 0.1, 0.5


@dataclass
class Row:
    """One function compiled from one call, or all the eager operations of one line."""

    builds: list[Build]
    span: Span | None = None
    calls: int | None = None
    codes: tuple[str, ...] = ()
    """Those of the findings that account for it."""

    @property
    def origin(self) -> Origin:
        return self.builds[0].origin

    @property
    def is_operations(self) -> bool:
        return self.origin.is_operation

    @property
    def library(self) -> str:
        """Where a library compiled on behalf of the call, if that is one place."""
        places = {build.origin.library for build in self.builds}
        return self.origin.library if len(places) == 1 else ""

    @property
    def functions(self) -> list[str]:
        return [name for name, _ in Counter(b.origin.function for b in self.builds).most_common()]

    @property
    def entered_from(self) -> list[str]:
        """The calls in the user's other files that led here, the commonest first."""
        callers = Counter(build.origin.entered_from for build in self.builds)
        return [caller for caller, _ in callers.most_common() if caller]

    @property
    def tests(self) -> int:
        return len({build.origin.test for build in self.builds} - {""})

    @property
    def compiles(self) -> int:
        return sum(build.count("compile") for build in self.builds)

    @property
    def cache_hits(self) -> int:
        return sum(build.count("cache-hit") for build in self.builds)

    def seconds_in(self, *phases: Phase) -> float:
        return sum(build.seconds_in(*phases) for build in self.builds)

    @property
    def compile_seconds(self) -> float:
        """The time in XLA, or in loading its work from the persistent cache."""
        return self.seconds_in("compile", "cache-hit")

    @cached_property
    def seconds(self) -> float:
        return sum(build.seconds for build in self.builds)

    @cached_property
    def causes(self) -> Counter[Change]:
        found = ((build.execution, cause) for build in self.builds for cause in build.causes)
        causes = [cause for _, cause in dict.fromkeys(found)]
        return Counter([cause for cause in causes if cause.kind != "unknown"] or causes)

    @cached_property
    def repeats(self) -> list[Build]:
        """The builds of executions that compiled again what had been compiled before."""
        again = {build.execution for build in self.builds if build.events[-1].is_again}
        return [build for build in self.builds if build.execution in again]

    @property
    def is_settled(self) -> bool:
        return self.builds[-1].is_settled

    @cached_property
    def keeps_compiling(self) -> bool:
        """Whether the call compiled often, and had not stopped doing so by the end."""
        is_given_new_shapes = any(cause.kind == "shape" for cause in self.causes)
        is_in_library = any(build.origin.library for build in self.builds)
        may_be_building = self.is_operations and (is_in_library or not is_given_new_shapes)
        scopes: dict[object, list[Build]] = defaultdict(list)
        for build in filter(lambda each: each.is_lowered, self.builds):
            scopes[build.scope, build.origin.site].append(build)
        return any(
            len({build.execution for build in builds})
            >= (_KEEPS_BUILDING if may_be_building else _KEEPS_COMPILING)
            for builds in scopes.values()
            if not builds[-1].is_settled
        )

    @property
    def largest_program(self) -> Program | None:
        programs = filter(None, (build.program for build in self.builds))
        return max(programs, key=lambda each: (each.constant_bytes, each.equations), default=None)


@dataclass
class Profile:
    """A whole run."""

    rows: list[Row]
    started: float
    wall_seconds: float
    jax_version: str | None
    backend: str | None
    """JAX's name for the platform that ran, such as `cpu` or `gpu`, if anything was compiled."""
    devices: int = 1

    @property
    def compiles(self) -> int:
        return sum(row.compiles for row in self.rows)

    @property
    def cache_hits(self) -> int:
        return sum(row.cache_hits for row in self.rows)

    @property
    def seconds(self) -> float:
        return sum(row.seconds for row in self.rows)

    def seconds_in(self, *phases: Phase) -> float:
        return sum(row.seconds_in(*phases) for row in self.rows)

    @property
    def avoidable_seconds(self) -> float:
        return sum(build.seconds for row in self.rows for build in row.repeats)

    @property
    def share(self) -> float:
        return self._share(build for row in self.rows for build in row.builds)

    @property
    def avoidable_share(self) -> float:
        return self._share(build for row in self.rows for build in row.repeats)

    @property
    def is_wasteful(self) -> bool:
        """Whether much of the run went into compiling again."""
        return self.avoidable_seconds >= _MUCH_SECONDS and self.avoidable_share >= _MUCH_SHARE

    def _share(self, builds: Iterable[Build]) -> float:
        """The part of the wall time that they took. Threads and processes may overlap."""
        events = sorted((each for build in builds for each in build.events), key=lambda e: e.start)
        covered, reached = 0.0, self.started
        for event in events:
            covered += max(event.end - max(event.start, reached), 0.0)
            reached = max(event.end, reached)
        seconds = min(covered, sum(event.seconds for event in events))
        return min(seconds / self.wall_seconds, 1.0) if self.wall_seconds else 0.0


def tabulate(builds: Iterable[Build]) -> list[Row]:
    """The rows, the costliest first."""
    calls: dict[tuple[object, ...], list[Build]] = defaultdict(list)
    for build in builds:
        origin = build.origin
        function = () if origin.is_operation else (origin.function, origin.library)
        calls[origin.site, *function].append(build)
    groups: dict[tuple[object, ...], list[Build]] = defaultdict(list)
    for key, row in zip(calls, map(Row, calls.values()), strict=True):
        is_merged = row.is_operations and not row.keeps_compiling
        groups[(row.origin.site or ())[:2] if is_merged else key] += row.builds
    rows = (Row(sorted(each, key=lambda build: build.events[0].start)) for each in groups.values())
    return sorted(rows, key=lambda row: -row.seconds)
