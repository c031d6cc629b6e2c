"""The server in a real editor, set up by the very snippet that the docs give."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
DOCS = HERE.parent.parent / "docs" / "editors.md"


def neovim():
    if not (program := shutil.which("nvim")):
        pytest.skip("nvim is not on PATH")
    banner = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    if tuple(map(int, re.search(r"v(\d+)\.(\d+)", banner).groups())) < (0, 11):
        pytest.skip("the set-up in the docs needs Neovim 0.11 or later")
    return program


def test_neovim_shows_explains_updates_and_fixes_a_finding(write, jaxlint):
    caller = "from kernel import power\n\f\né = '😀', power(1.0, 345)\n"
    folder = write(
        {
            "init.lua": re.search(r"```lua\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)[1],
            "pyproject.toml": "[tool.jaxlint]\n",
            "kernel.py": "import jax\n@jax.jit\ndef power(x, exponent=2):\n    return x\n",
            "caller.py": caller.encode(),
        }
    )
    homes = {
        f"XDG_{kind}_HOME": str(folder / ".home") for kind in ("CONFIG", "DATA", "STATE", "CACHE")
    }
    done = subprocess.run(
        [neovim(), "--headless", "-u", "init.lua", "-l", HERE / "drive_neovim.lua"],
        cwd=folder,
        env=jaxlint.env | homes,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr

    seen = json.loads((folder / "result.json").read_text("utf-8"))
    assert (seen["code"], seen["underlined"]) == ("JIT201", "345")
    assert seen["hover"].startswith("**JIT201**")
    assert (folder / "caller.py").read_text("utf-8") == caller.replace("345", "exponent=345")
