"""The temporary directory of one run: a copy of the agent, its plan, and its journal."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from jaxlint import claims
from jaxlint.verify.agent.plan import Backend, Cell, Plan, Target

AGENT = "_jaxlint_agent.verify.agent"
_SITECUSTOMIZE = f"""\
import os, sys

if sys.version_info >= (3, 10):
    from {AGENT} import startup, {{watcher}} as watcher

    watcher.watch()
    startup.run_other_sitecustomize(os.path.dirname(os.path.abspath(__file__)))
"""
_DEVICE_FLAG = "--xla_force_host_platform_device_count"

Record = dict[str, Any]


class Stage:
    def __init__(self, folder: Path, backend: Backend) -> None:
        self.folder, self._backend = folder, backend
        self.plan_file = str(folder / "plan.json")
        self._journal = folder / "journal"
        self._library = folder / "lib"
        self._read: dict[str, int] = {}
        self._journal.mkdir()
        # The copy has our layout, so that its relative imports hold.
        agent = self._library.joinpath(*AGENT.split("."))
        shutil.copytree(Path(__file__).with_name("agent"), agent)
        shutil.copy(claims.__file__, agent.parents[1])
        for package in agent.parents[0], agent.parents[1]:
            (package / "__init__.py").touch()

    def write_plan(
        self,
        targets: list[Target],
        checked: Sequence[str],
        sources: dict[str, str],
        cells: Sequence[Cell] = (),
    ) -> None:
        real = [os.path.realpath(each) for each in checked]
        Plan(str(self._journal), targets, real, sources, list(cells), self._backend).save(
            self.plan_file
        )

    def start_with_every_python(self, watcher: str = "startup") -> None:
        """`watcher` is the agent's module whose `watch` is called."""
        text = _SITECUSTOMIZE.format(watcher=watcher)
        (self._library / "sitecustomize.py").write_text(text, encoding="utf-8")

    def environment(self) -> dict[str, str]:
        path = filter(None, (str(self._library), os.environ.get("PYTHONPATH")))
        # If a test has started us, the command is no part of that test.
        inherited = {k: v for k, v in os.environ.items() if k != "PYTEST_CURRENT_TEST"}
        return inherited | {
            "PYTHONPATH": os.pathsep.join(path),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            **({"JAX_PLATFORMS": "cpu"} if self._backend == "cpu" else {}),
        }

    def probe_environment(self, devices: int | None) -> dict[str, str]:
        """A probe may write only to the temporary folder that this gives it."""
        scratch = self.folder / "scratch"
        scratch.mkdir(exist_ok=True)
        environment = self.environment() | {"TMPDIR": str(scratch), "MPLBACKEND": "agg"}
        flags = environment.get("XLA_FLAGS", "")
        if devices and _DEVICE_FLAG not in flags:
            environment["XLA_FLAGS"] = f"{flags} {_DEVICE_FLAG}={devices}".lstrip()
        return environment

    def new_records(self) -> Iterator[Record]:
        """The whole lines that any process has added to the journal since the last call."""
        for name in sorted(os.listdir(self._journal)):
            with open(self._journal / name, "rb") as file:
                file.seek(self._read.get(name, 0))
                lines = file.read().split(b"\n")[:-1]
            self._read[name] = self._read.get(name, 0) + sum(len(line) + 1 for line in lines)
            for line in lines:
                with contextlib.suppress(ValueError):  # Cut short by a full disk, say.
                    yield json.loads(line)


@contextlib.contextmanager
def staged(backend: Backend) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="jaxlint-", ignore_cleanup_errors=True) as folder:
        yield Stage(Path(folder), backend)
