"""Set the agent up in a Python process of the user's command. `sitecustomize` calls `watch`."""

from __future__ import annotations

import atexit
import builtins
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterable
from typing import Any

from . import files, internals
from .events import Event
from .hooks import Hooks
from .importing import when_imported
from .journal import Journal
from .loading import Loader
from .monitor import Build, describe_backend, monitor
from .notebooks import Notebooks
from .plan import PLAN_VARIABLE, Plan
from .rewrite import HOOKS, Hook
from .stack import Stack
from .witnesses import witness_for

_HERE = os.path.dirname(os.path.abspath(__file__))
_BACKEND_OPTIONS = ("jax_platforms", "jax_platform_name")

loader: Loader


def watch() -> None:
    try:
        plan = Plan.load(os.environ[PLAN_VARIABLE])
    except (KeyError, OSError):  # A process that has outlived the run, or left its environment.
        return
    journal = Journal(plan.journal)
    witnesses = [witness_for(target, journal) for target in plan.targets]
    files.texts.update(plan.sources)
    hooks = Hooks(witnesses)
    setattr(builtins, HOOKS, hooks)
    files.count_as_users(plan.checked)
    load_through(Loader(hook for witness in witnesses for hook in witness.hooks()), journal)
    Notebooks(plan.cells, loader).install()

    def record(event: Event, build: Build, stack: Stack) -> None:
        journal.write("event", event=event, findings=sorted(build.findings))

    def start() -> None:
        attach(plan, journal, hooks)
        monitor.subscribers.append(record)
        monitor.cached_calls.subscribers.append(lambda build: journal.write("settled", build=build))

    when_imported("jax", start, lambda: journal.write("no jax", python=sys.executable))
    for witness in witnesses:
        atexit.register(witness.flush)
        os.register_at_fork(before=witness.flush)


def prepare(plan: Plan, hooks: Hooks, more_hooks: Iterable[Hook] = ()) -> Loader:
    """Have the flagged files load in the form that probes need."""
    witnesses = (witness_for(target, probing=True) for target in plan.targets)
    files.texts.update(plan.sources)
    loader = Loader([*(hook for witness in witnesses for hook in witness.hooks()), *more_hooks])
    setattr(builtins, HOOKS, hooks)
    files.count_as_users(plan.checked)
    files.number_cells(plan.cells)
    loader.install()
    return loader


def load_through(ours: Loader, journal: Journal) -> None:
    global loader
    loader = ours
    _relaunch_flagged_script()
    loader.install()
    loader.report_bypasses(lambda filename: journal.write("bypass", filename=filename))


def attach(plan: Plan, journal: Journal, hooks: Hooks) -> None:
    """Start to listen to JAX, which has just been imported."""

    def name_backend(event: Event, build: Build, stack: Stack) -> None:
        if build.is_compiled and name_backend in monitor.subscribers:
            monitor.subscribers.remove(name_backend)
            journal.write("backend", backend=describe_backend())

    if plan.backend == "cpu":
        _keep_to_cpu()
    monitor.subscribers += [hooks.hear, name_backend]
    monitor.attach()
    journal.write("jax", version=internals.jax().__version__)


def _keep_to_cpu() -> None:
    """Select the CPU backend, whatever the program has asked for or will ask for."""
    config = internals.jax().config
    update = config.update

    def update_all_but_backend(name: str, val: Any) -> None:
        update(name, "cpu" if name in _BACKEND_OPTIONS else val)

    for name in filter(config.values.__contains__, _BACKEND_OPTIONS):
        update(name, "cpu")
    config.update = update_all_but_backend


def _relaunch_flagged_script() -> None:
    """Python runs a main script without any loader, so a flagged one goes through ours."""
    if sys.argv and os.path.isfile(sys.argv[0]) and loader.is_flagged(sys.argv[0]):
        options = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv)]
        launcher = os.path.join(_HERE, "launcher.py")
        os.execv(sys.executable, [sys.executable, *options, launcher, *sys.argv])


def run_other_sitecustomize(ours: str) -> None:
    """Run the `sitecustomize` that the one in the folder `ours` hides, if there is one."""
    path = [entry for entry in sys.path if os.path.abspath(entry) != ours]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", path)
    if spec is not None and spec.loader is not None:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
