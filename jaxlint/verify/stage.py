"""The temporary directory of one run: a copy of the agent, its plan, and its journal."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from jaxlint.verify.agent.plan import Plan, Target

AGENT = "_jaxlint_agent"
_SITECUSTOMIZE = f"""\
import sys

if sys.version_info >= (3, 10):
    from {AGENT} import startup

    startup.watch()
    startup.run_other_sitecustomize()
"""

Record = dict[str, Any]


class Stage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.plan_file = str(folder / "plan.json")
        self._journal = folder / "journal"
        self._library = folder / "lib"
        self._read: dict[str, int] = {}
        self._journal.mkdir()
        shutil.copytree(Path(__file__).with_name("agent"), self._library / AGENT)

    def write_plan(
        self, targets: list[Target], checked: Sequence[str], sources: dict[str, str]
    ) -> None:
        real = [os.path.realpath(each) for each in checked]
        Plan(str(self._journal), targets, real, sources).save(self.plan_file)

    def start_with_every_python(self) -> None:
        (self._library / "sitecustomize.py").write_text(_SITECUSTOMIZE, encoding="utf-8")

    def environment(self) -> dict[str, str]:
        path = filter(None, (str(self._library), os.environ.get("PYTHONPATH")))
        return os.environ | {
            "PYTHONPATH": os.pathsep.join(path),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "JAX_PLATFORMS": "cpu",
        }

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
def staged() -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="jaxlint-", ignore_cleanup_errors=True) as folder:
        yield Stage(Path(folder))
