"""Run a script with a plain `jax.monitoring` listener: `listening.py TOTALS.json SCRIPT ARG...`.

It shares no code with jaxlint, so its totals are a second opinion on the compile table's.
"""

import atexit
import json
import runpy
import sys
import time
from collections import Counter

import jax  # noqa: F401

counts, seconds, spans = Counter(), Counter(), []


def hear(event, duration, **details):
    name = event.rpartition("/")[2]
    counts[name] += 1
    seconds[name] += duration
    if event.startswith("/jax/core/compile/"):
        spans.append((time.monotonic() - duration, time.monotonic()))


def save(filename):
    covered = reached = 0.0
    for start, end in sorted(spans):  # Events nest, so only their union adds up.
        covered, reached = covered + max(end - max(start, reached), 0), max(end, reached)
    hits = counts["cache_retrieval_time_sec"]
    totals = {
        "compiles": counts["backend_compile_duration"] - hits,
        "cache_hits": hits,
        "compile_seconds": seconds["backend_compile_duration"],
        "lower_seconds": seconds["jaxpr_to_mlir_module_duration"],
        "seconds": covered,
    }
    with open(filename, "w") as file:
        json.dump(totals, file)


# In front of jaxlint's listener, whose work would make this one late.
sys.modules["jax._src.monitoring"]._event_duration_secs_listeners.insert(0, hear)
atexit.register(save, sys.argv[1])
del sys.argv[:2]
runpy.run_path(sys.argv[0], run_name="__main__")
