"""Run a batch of tests under pytest: `python -m PACKAGE.testing PLAN BATCH`."""

from __future__ import annotations

import importlib
import os
import sys
import tempfile
import time
from collections.abc import Generator
from typing import Any

from .. import internals
from ..importing import when_imported
from ..journal import Journal
from ..plan import Plan
from ..probing import seatbelt
from ..probing.attempt import Enough
from ..probing.results import Result, not_reproduced, reproduced
from ..probing.slicing import import_name
from ..startup import attach, prepare
from ..witnesses import witness_for
from ..witnesses.base import Witness
from ..witnesses.judgements import NOT_REACHED, summary
from .batch import Batch
from .choosing import choose
from .repeating import Repeater, entry_hooks

pytest: Any = importlib.import_module("pytest")

_OPTIONS = {"numprocesses": 0, "dist": "no", "maxfail": 0, "usepdb": False, "xmlpath": None}
"""A project's own options may ask for workers, a debugger or a report."""


class Plugin:
    def __init__(self, plan: Plan, batch: Batch, journal: Journal) -> None:
        self._batch, self._journal = batch, journal
        self._seconds = {errand.target: errand.seconds for errand in batch.errands}
        indices = {*self._seconds, *batch.bystanders}
        self._pending = {each.index: each for each in plan.targets if each.index in indices}
        self.hooks = Repeater(self._report)
        self._chosen: dict[Any, list[int]] = {}
        self._test = self._trouble = ""

    @pytest.hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None]:
        early_config.known_args_namespace.cov_source = []
        yield

    @pytest.hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
    def pytest_cmdline_main(self, config: Any) -> Generator[None]:
        vars(config.option).update(_OPTIONS)
        yield

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            problem = report.longrepr[-1] if report.skipped else report.longreprtext
            last_line = "".join(problem.strip().splitlines()[-1:]).removeprefix("E ").strip()
            self._journal.write("uncollected", problem=last_line)

    def pytest_runtestloop(self, session: Any) -> bool:
        for item, targets in choose(session.items, self._batch.errands).items():
            if wanted := [n for n in targets if n in self._pending and self._seconds[n] > 0]:
                started = time.monotonic()
                self._run(item, wanted)
                for index in wanted:
                    self._seconds[index] -= time.monotonic() - started
        return True

    def pytest_runtest_makereport(self, call: Any) -> None:
        error = call.excinfo and call.excinfo.value
        if error is not None and not isinstance(error, Enough):
            self._trouble = self._trouble or summary(error)

    def _run(self, item: Any, wanted: list[int]) -> None:
        self._test, self._trouble = item.nodeid, ""
        self._journal.write("testing", test=self._test, targets=wanted, name=item.name)
        witnesses = {n: witness_for(each, probing=True) for n, each in self._pending.items()}
        if "jax" in sys.modules and any(witnesses[n].needs_cold_cache for n in wanted):
            internals.jax().clear_caches()
        self.hooks.begin(witnesses.values(), wanted)
        # With no next item, pytest tears every fixture down.
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
        self.hooks.end()
        for index in filter(self._pending.__contains__, wanted):
            witness = witnesses[index]
            if witness.judge() != NOT_REACHED:
                self._write(index, not_reproduced(witness, self._method))
        self._journal.write("tested", trouble=self._trouble)

    @property
    def _method(self) -> str:
        return f"running `{self._test}`"

    def _report(self, witness: Witness, was_repeated: bool) -> None:
        method = self._method + " and repeating its call" * was_repeated
        del self._pending[witness.target.index]
        result = reproduced(witness, method, witness.facts.get("control", ""), was_repeated)
        self._write(witness.target.index, result)

    def _write(self, index: int, result: Result) -> None:
        fields = result._asdict()
        self._journal.write("probed", target=index, error=fields.pop("error"), result=fields)


def main(plan_file: str, batch_file: str) -> None:
    plan, batch = Plan.load(plan_file), Batch.load(batch_file)
    journal = Journal(plan.journal)
    plugin = Plugin(plan, batch, journal)
    prepare(plan, plugin.hooks, [hook for each in plan.targets for hook in entry_hooks(each)])
    # JAX is left for the tests to import, since a `conftest.py` may first set its environment.
    when_imported("jax", lambda: attach(plan, journal, plugin.hooks))
    # The tests have to import the files that were linted, and not an installed copy.
    filenames = {each.index: each.span.filename for each in plan.targets}
    names = (import_name(filenames[errand.target]) for errand in batch.errands)
    sys.path[:1] = dict.fromkeys([*(root for root, name in names if "." in name), batch.folder])
    os.chdir(batch.folder)
    tests = [test for errand in batch.errands for test in errand.tests]
    options = ["-q", "--tb=line", "-o", f"cache_dir={tempfile.mkdtemp()}"]
    if any(test.is_doctest for test in tests):
        options += ["--doctest-modules", "--doctest-continue-on-failure"]
    seatbelt.fasten(plan.journal)
    status = pytest.main([*options, tests[0].filename], [plugin])
    sys.stdout.flush()
    os._exit(int(status))  # Not to wait for any thread that the user's code has started.


main(*sys.argv[1:])
