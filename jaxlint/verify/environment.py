"""Find the Python that the user's code runs on."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

_OLDEST = (3, 10)
_QUESTION = (
    "import importlib.util as u, sys;"
    "print('jaxlint', sys.version_info[0], sys.version_info[1],"
    " int(all(map(u.find_spec, ['jax', 'jaxlib']))))"
)
_OTHER_BACKEND = re.compile(
    r"\b(gpu|tpu|cuda|rocm|metal)s?\b|unknown backend|(on|for|platform) '?cpu\b|CpuDevice"
    r"|number of devices|devices? (are|is) available",
    re.IGNORECASE,
)
NATIVE_HINT = "`verify` kept JAX to the CPU; if this needs an accelerator, add `--backend native`"


class CannotVerify(Exception):
    """Nothing can be run, for the reason in the message."""


def find_python(given: str | None = None, start: str = os.curdir) -> str:
    """The given Python or environment, else the active one, else the project's, else our own."""
    if os.name != "posix":
        raise CannotVerify("`verify` needs Linux or macOS; on Windows, run it under WSL")
    if given is None:
        found = (_python_of(folder) for folder in _environments(Path(start).absolute()))
        return next(filter(None, found), sys.executable)
    python = _python_of(Path(given)) if os.path.isdir(given) else shutil.which(given)
    if python is None:
        raise CannotVerify(f"`--python {given}` is neither a Python nor a virtual environment")
    return os.path.abspath(python)


def _environments(start: Path) -> Iterator[Path]:
    if active := os.environ.get("VIRTUAL_ENV"):
        yield Path(active)
    conda = os.environ.get("CONDA_PREFIX")
    if conda and os.environ.get("CONDA_DEFAULT_ENV") != "base":
        yield Path(conda)
    for folder in (start, *start.parents):
        yield from (folder / ".venv", folder / "venv")
        if (folder / ".git").exists():
            break


def _python_of(environment: Path) -> str | None:
    return shutil.which("python", path=environment.absolute() / "bin")


def require_jax(python: str) -> None:
    try:
        done = subprocess.run(
            [python, "-c", _QUESTION],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=60,
            check=False,
        )
        major, minor, has_jax = map(int, done.stdout.rpartition("jaxlint")[2].split()[:3])
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise CannotVerify(f"{python} does not run as a Python interpreter") from None
    if (major, minor) < _OLDEST:
        raise CannotVerify(f"`verify` needs Python 3.10 or later, and {python} is {major}.{minor}")
    if not has_jax:
        raise missing_jax(python)


def may_need_accelerator(error: str) -> bool:
    """Whether an error speaks of a backend or of devices, so that the forced CPU may be why."""
    return _OTHER_BACKEND.search(error) is not None


def missing_jax(python: str) -> CannotVerify:
    return CannotVerify(
        f"`verify` needs JAX, which {python} does not have. Install it there with "
        "`pip install jax jaxlib` (or install jaxlint with its `verify` extra), "
        "or name your project's environment with `--python`"
    )
