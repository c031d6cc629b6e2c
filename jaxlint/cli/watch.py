"""`--watch`: run again whenever a source file, a config or the baseline changes."""

import gc
import os
import time
from argparse import Namespace
from collections.abc import Callable
from typing import NoReturn

from jaxlint.cli.arguments import with_wildcards_expanded
from jaxlint.cli.errors import UsageError, reporting_errors
from jaxlint.cli.options import configs_from
from jaxlint.cli.output import Output, note
from jaxlint.cli.run import Run
from jaxlint.engine.changes import DiskWatch
from jaxlint.source.paths import absolute

_INTERVAL_SECONDS = 0.3
_REST_PER_LOOK = 4  # In a huge project, looking takes at most a fifth of a core.


def keep_running(arguments: Namespace, act: Callable[[Run], int]) -> NoReturn:
    if "-" in arguments.paths:
        raise UsageError("`--watch` cannot watch stdin")
    configs_from(arguments)  # A bad flag will not get better, unlike a bad config.
    paths = [absolute(each) for each in with_wildcards_expanded(arguments.paths or [os.curdir])]
    disk, screen = DiskWatch(lambda: configs_from(arguments)), Output()
    disk.changes(paths)

    def run_once() -> int:
        started, run = time.time_ns(), Run(arguments)
        disk.add(run.files, started)
        return act(run)

    while True:
        is_chatty = not (arguments.quiet or arguments.silent)
        if is_chatty and screen.is_terminal():
            screen.write("\x1b[H\x1b[2J")
        reporting_errors(run_once)
        if is_chatty:
            note(f"[{time.strftime('%X')}] Watching for changes. Ctrl+C ends it.")
        gc.collect()
        while disk.changes(paths) is None:
            time.sleep(max(_INTERVAL_SECONDS, _REST_PER_LOOK * disk.cost_seconds))
