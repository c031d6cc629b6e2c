"""A compile budget for tests.

    with compile_budget(1):
        train(steps=10)

or, with pytest, `@pytest.mark.compile_budget(1)` on a test.

Importing this module does not import JAX. It does start to listen once JAX is there, so that a
compile within a budget can be explained by comparing it with one from before.
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.verify.agent import files
from jaxlint.verify.agent.events import Event
from jaxlint.verify.agent.importing import when_imported
from jaxlint.verify.agent.monitor import Build, monitor
from jaxlint.verify.agent.stack import Stack

__all__ = ["CompileBudgetExceeded", "Compiled", "compile_budget"]

_MOST_LISTED = 10


class Compiled(NamedTuple):
    """A call that compiled."""

    function: str
    location: str
    cause: str

    def __str__(self) -> str:
        return f"{self.location}: `{self.function}` compiled: {self.cause}"


class CompileBudgetExceeded(AssertionError):
    """More calls compiled than the budget allows."""


@contextlib.contextmanager
def compile_budget(limit: int, *, eager_operations: bool = False) -> Iterator[list[Compiled]]:
    """Fail if more than `limit` calls compile within the block, on any thread.

    Jitted functions and `lax` control flow count. Array operations outside jit, such as
    `jnp.ones(3)`, compile too, but only when no earlier test has run them, so they count only with
    `eager_operations`. A hit of the persistent cache is no compile.

    Yields the list of what has compiled so far.
    """
    __tracebackhide__ = True
    if isinstance(limit, bool) or not isinstance(limit, int) or limit < 0:
        raise ValueError(f"a compile budget is a whole number from 0 up, not {limit!r}")
    compiled: list[Compiled] = []
    seen: set[tuple[int, str]] = set()

    def count(event: Event, build: Build, stack: Stack) -> None:
        origin = event.origin
        is_counted = event.phase == "compile" and (eager_operations or not origin.is_operation)
        # Each program of a jit counts. One call of control flow counts once.
        program = (event.build if build.call.is_jit else -origin.execution), origin.function
        if is_counted and program not in seen:
            seen.add(program)
            compiled.append(_describe(event))

    monitor.subscribers.append(count)
    try:
        monitor.listen()
        yield compiled
    finally:
        monitor.subscribers.remove(count)
    if len(compiled) > limit:
        raise CompileBudgetExceeded(_explain(compiled, limit))


def _describe(event: Event) -> Compiled:
    origin = event.origin
    site = files.short(origin.site) if origin.site else "(no call site)"
    location = f"{site} (inside {origin.library})" if origin.library else site
    cause = "; ".join(map(str, event.causes[:3])) or "its first call"
    return Compiled(origin.function, location, cause)


def _explain(compiled: list[Compiled], limit: int) -> str:
    count = f"{len(compiled)} compile{'s' * (len(compiled) != 1)}"
    distinct = list(dict.fromkeys(compiled))
    lines = [f"{count}, over the budget of {limit}"]
    for each in distinct[:_MOST_LISTED]:
        repeats = compiled.count(each)
        lines.append(f"  {each}{f' ({repeats} times)' if repeats > 1 else ''}")
    if len(distinct) > _MOST_LISTED:
        lines.append(f"  ... and {len(distinct) - _MOST_LISTED} more")
    return "\n".join(lines)


when_imported("jax", monitor.attach)
