"""Counts XLA compiles with JAX's own events, independently of jaxlint's verifier."""

import contextlib

import jax

_COMPILED = "/jax/core/compile/backend_compile_duration"
_open_counts = []


def _listen(event, duration, **details):
    if event == _COMPILED:
        for count in _open_counts:
            count.append(duration)


jax.monitoring.register_event_duration_secs_listener(_listen)


@contextlib.contextmanager
def recorded_compiles():
    """A list that gains one item for each compile in the block."""
    _open_counts.append([])
    try:
        yield _open_counts[-1]
    finally:
        _open_counts.pop()


def compiles(action):
    with recorded_compiles() as durations:
        action()
    return len(durations)


def compiles_again(action):
    """Whether `action` still compiles once it has run before."""
    action()
    return compiles(action) > 0


def operations(jaxpr):
    """The size of a program, with the programs nested in it."""
    inner = [
        value.jaxpr
        for equation in jaxpr.eqns
        for value in equation.params.values()
        if hasattr(value, "jaxpr")
    ]
    return len(jaxpr.eqns) - len(inner) + sum(map(operations, inner))
