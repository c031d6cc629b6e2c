"""The limits of time and memory on a process that probes."""

import time

from jaxlint.verify.child import Child

POLL_SECONDS = 0.05
START_SECONDS = 120
_MEMORY_BYTES = 4 << 30


def breach(child: Child, deadline: float, timeout: float) -> str | None:
    """The limit that it has passed, if any."""
    if time.monotonic() > deadline:
        return f"time limit: no answer in {timeout:g} s (see `--timeout`)"
    if child.resident_bytes() > _MEMORY_BYTES:
        return f"memory limit: the probe used over {_MEMORY_BYTES >> 30} GB"
    return None
