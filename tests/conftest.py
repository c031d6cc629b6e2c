"""Fixtures that drive jaxlint as its users do."""

import json
import os
import subprocess
import sysconfig
import textwrap
from pathlib import Path

import pytest

SCRIPTS = Path(sysconfig.get_path("scripts"))


class Command:
    """The installed `jaxlint` command, run in a test's own folder."""

    def __init__(self, folder):
        self.folder = folder
        self.path = str(SCRIPTS / "jaxlint")
        unwanted = ("JAXLINT_", "NO_COLOR", "FORCE_COLOR", "GITHUB_WORKSPACE", "CI_PROJECT_DIR")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
        self.env["PATH"] = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"

    def __call__(self, *args, cwd=None, stdin=None, env=None, timeout=300):
        done = subprocess.run(
            [self.path, *map(str, args)],
            cwd=cwd or self.folder,
            input=stdin or "",
            env=self.env | (env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
        )
        # `verify` passes on the output of the user's command, which may well hold a traceback.
        assert "verify" in args or "Traceback (most" not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        """The findings, as `--output-format json` gives them."""
        args = [str(each) for each in args]
        at = args.index("--") if "--" in args else len(args)
        done = self(*args[:at], "--output-format", "json", *args[at:], **options)
        assert done.stdout.startswith("["), done.stdout + done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def jaxlint(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def write(tmp_path):
    """Create files in the test's folder. Text is dedented; bytes are written as they are."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = textwrap.dedent(content).removeprefix("\n").encode()
            path.write_bytes(content)
        return tmp_path

    return write


@pytest.fixture
def notebook():
    """Make a notebook's JSON. A string is a code cell, and a dict is a cell as it stands."""

    def cell(source):
        lines = textwrap.dedent(source).strip("\n").splitlines(keepends=True)
        fixed = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
        return fixed | {"source": lines}

    def notebook(*cells):
        content = {
            "cells": [cell(each) if isinstance(each, str) else each for each in cells],
            "metadata": {"language_info": {"name": "python"}},
            "nbformat": 4,
            "nbformat_minor": 4,
        }
        return json.dumps(content, indent=1, ensure_ascii=False) + "\n"

    return notebook
