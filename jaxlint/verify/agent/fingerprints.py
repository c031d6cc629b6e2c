"""Small stand-ins for values, by which the results of two processes can be compared."""

from __future__ import annotations

import hashlib
import sys
from typing import Any, NamedTuple

from . import internals

_MOST_NUMBERS = 32
_HUGE = 1e4
"""From here on a logarithm stands in, or a mask of -1e9 would drown the numbers beside it."""
_PLAIN = (bool, int, str, bytes)


class Fingerprint(NamedTuple):
    kind: str
    """Such as `float32[3, 4]` or `int`."""
    digest: str
    numbers: list[float]
    """For a float: its elements, or sums of runs of them, which rounding hardly moves."""
    sizes: list[float]
    """The same of the absolute values."""
    epsilon: float


def fingerprints(value: object) -> list[Fingerprint]:
    """One for each array, number and string in a pytree. Functions and other objects have none."""
    leaves = internals.jax().tree_util.tree_leaves(value)
    return [found for leaf in leaves if (found := _of_leaf(internals.beneath_tracers(leaf)))]


def _of_leaf(leaf: Any) -> Fingerprint | None:
    jax, np = internals.jax(), sys.modules["numpy"]
    if isinstance(leaf, _PLAIN):
        text = hex(leaf) if isinstance(leaf, int) else ascii(leaf)
        return Fingerprint(type(leaf).__name__, _digest(text.encode()), [], [], 0.0)
    if internals.is_tracer(leaf):
        return None
    if isinstance(leaf, jax.Array) and jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key):
        leaf = jax.random.key_data(leaf)
    if not isinstance(leaf, (jax.Array, np.ndarray, np.generic, float, complex)):
        return None
    array = np.array(leaf, order="C")
    if array.dtype.hasobject:
        return None
    is_python = type(leaf) in (float, complex)
    kind = type(leaf).__name__ if is_python else f"{array.dtype}{list(array.shape)}"
    digest = _digest(array.tobytes())
    if not jax.dtypes.issubdtype(array.dtype, np.inexact):
        return Fingerprint(kind, digest, [], [], 0.0)
    # A Python float has usually come out of an array of 32 bits.
    epsilon = float(jax.numpy.finfo(np.float32 if is_python else array.dtype).eps)
    return Fingerprint(kind, digest, *_sums(array.ravel()), epsilon)


def _sums(flat: Any) -> tuple[list[float], list[float]]:
    np = sys.modules["numpy"]
    with np.errstate(all="ignore"):
        parts = np.concatenate([flat.real, flat.imag]) if np.iscomplexobj(flat) else flat
        parts = parts.astype(np.float64)
        parts = np.where(np.abs(parts) < _HUGE, parts, np.sign(parts) * np.log(np.abs(parts)))
        if parts.size <= _MOST_NUMBERS:
            return parts.tolist(), np.abs(parts).tolist()
        starts = np.linspace(0, parts.size, _MOST_NUMBERS, endpoint=False).astype(int)
        parts *= 1 + np.cos(np.arange(parts.size)) / 2  # So that the order counts.
        sums, sizes = np.add.reduceat(parts, starts), np.add.reduceat(np.abs(parts), starts)
        return sums.tolist(), sizes.tolist()


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()
