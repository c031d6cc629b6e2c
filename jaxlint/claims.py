"""What a finding says will happen at run time. The verifier judges claims, and knows no rules."""

from typing import Literal, NamedTuple


class Raises(NamedTuple):
    """Running the site raises an error of this kind."""

    error: Literal[
        "unhashable",  # A static value cannot be hashed or compared.
        "bad-option",  # The wrapper refuses its static or donated numbers or names.
        "unwrappable",  # The wrapper refuses its function.
        "bad-argument",  # A traced argument is no array.
        "bad-result",  # What the traced function returns is no array.
        "needs-keyword",  # The call works only if `suspect` goes by keyword.
        "needs-position",  # The call works only if `suspect` goes by position.
        "traced-option",  # The parameter `subject` raises whenever it is passed.
        "truth",  # `fault` tests the truth of a tracer.
        "concrete",  # `fault` needs the value of a tracer.
        "immutable",  # `fault` assigns into a JAX array.
        "deleted",  # `fault` uses a buffer that `call` was given by donation.
        "trace-level",  # `fault` changes a module that belongs outside the trace.
    ]


class Recompiles(NamedTuple):
    """Each execution of `call` compiles, because this keeps changing."""

    varying: Literal[
        "object",  # The static argument `suspect` is a new object.
        "value",  # The static argument `suspect` has a new value.
        "shape",  # The traced argument `suspect` has a new shape.
        "function",  # What is jitted, or the jit itself, is new.
        "body",  # The function given to control flow is new.
    ]
    needs_its_loop: bool = False
    """Whether only the passes of a loop in the source show it, and not repeated calls."""


class RunsOnce(NamedTuple):
    """`fault` runs only while tracing, and not on each call."""

    effect: Literal["output", "host-value", "mutation"]


class Misbehaves(NamedTuple):
    """A claim that has evidence of its own."""

    how: Literal[
        "splits-cache",  # `call` and a call in another style compile one program each.
        "goes-stale",  # `subject` changes, and the compiled code keeps its first value.
        "drops-update",  # The array that `fault` returns is thrown away.
        "loses-state",  # `fault` changes a copy of an argument, which the caller never sees.
        "leaks-tracer",  # What `fault` changes still holds a tracer once the trace has ended.
        "unrolls",  # The loop at `fault` is copied into the program many times.
        "reconverts",  # Flattening and unflattening changes the attribute `subject`.
        "reuses-key",  # `fault` consumes a key that it, or one of `other_calls`, has consumed.
        "hands-key-on",  # The same, but `fault` calls code that is not known to draw.
        "stops-clock-early",  # The result of `call` is not ready when `fault` reads the clock.
    ]


KEY_CLAIMS = Misbehaves("reuses-key"), Misbehaves("hands-key-on")

Claim = Raises | Recompiles | RunsOnce | Misbehaves
