"""Small programs whose findings are known, and ways to compare findings."""

import os

KERNEL = """\
from functools import partial

import jax


@partial(jax.jit, static_argnums=0)
def apply(fn, x):
    return fn(x)
"""

CALLER = """\
from kernel import apply


def train(x):
    for _ in range(10):
        x = apply(lambda v: v * 2, x)
    return x
"""

BRANCH = """\
import jax


@jax.jit
def clip(x):
    if x > 1:
        return x / 2
    return x
"""
"""JIT401 at 6:8."""

MIXED_STYLES = """\
import jax


@jax.jit
def scale(x, factor=2.0):
    return x * factor


def main(x):
    return scale(x, factor=3.0) + scale(x, 3.0)
"""
"""JIT201 on row 10, with a safe fix."""

ASSIGNMENT = """\
import jax


@jax.jit
def reset(x):
    y = jax.numpy.zeros(3)
    y[0] = x
    return y
"""
"""JIT405 on row 7, with an unsafe fix."""


def with_comment(comment):
    return BRANCH.replace("if x > 1:", f"if x > 1:  {comment}")


def brief(findings):
    """Each finding as `name:row code`."""
    return [f"{name_of(each)}:{each['location']['row']} {each['code']}" for each in findings]


def name_of(finding):
    return os.path.basename(finding["filename"])


def by_file(findings):
    grouped = {}
    for each in findings:
        grouped.setdefault(name_of(each), []).append(each)
    return grouped
