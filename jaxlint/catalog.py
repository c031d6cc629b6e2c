"""The rules' codes, names and severities, readable without loading the analysis."""

from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]
Certainty = Literal["proven", "latent", "suspect"]
CERTAINTIES: tuple[Certainty, ...] = ("proven", "latent", "suspect")
"""From the surest to the least sure. Choosing one includes those before it."""


class Rule(NamedTuple):
    code: str
    name: str
    severity: Severity
    summary: str


_TABLE: tuple[tuple[str, str, Severity, str], ...] = (
    ("JIT001", "unreadable-file", "error", "A file cannot be read or parsed"),
    ("JIT002", "unused-suppression", "warning", "A suppression comment silences nothing"),
    ("JIT101", "fresh-static-callable", "warning", "A static argument is a new callable each time"),
    ("JIT102", "unhashable-static", "error", "A static argument or field cannot be hashed"),
    ("JIT103", "fresh-static-object", "warning", "A static argument is a new object each time"),
    ("JIT104", "static-varies-in-loop", "warning", "A static argument changes on every pass"),
    ("JIT105", "static-spec-mismatch", "error", "A jit option does not fit the signature"),
    ("JIT106", "non-array-argument", "error", "A traced argument is not an array"),
    ("JIT107", "stale-static-object", "error", "A static object changes after it is compiled in"),
    ("JIT108", "non-pytree-return", "error", "A jitted function returns what is not an array"),
    ("JIT109", "unjittable-callable", "error", "jit is given something that it cannot wrap"),
    ("JIT201", "keyword-passed-positionally", "warning", "A keyword parameter goes by position"),
    ("JIT202", "option-not-static", "error", "An option raises as soon as it is passed"),
    ("JIT203", "keyword-misses-position", "error", "A keyword is needed by position"),
    ("JIT301", "jit-in-loop", "warning", "A new callable is jitted on every pass of a loop"),
    ("JIT302", "jit-per-call", "warning", "A function compiles anew each time it is called"),
    ("JIT303", "eager-control-flow", "warning", "Control flow outside jit compiles every time"),
    ("JIT304", "shape-varies-in-loop", "warning", "An argument has a new shape on every pass"),
    ("JIT305", "unrolled-loop", "warning", "A long Python loop is unrolled under jit"),
    ("JIT401", "branch-on-traced", "error", "Python control flow tests a traced value"),
    ("JIT402", "concretized-traced", "error", "A traced value is used as a Python number"),
    ("JIT403", "numpy-on-traced", "error", "NumPy, SciPy or math is given a traced value"),
    ("JIT404", "data-dependent-shape", "error", "A shape depends on traced values"),
    ("JIT405", "item-assignment", "error", "A JAX array is updated in place"),
    ("JIT406", "use-after-donate", "error", "A donated buffer is used again"),
    ("JIT501", "print-in-jit", "warning", "Output appears only while tracing"),
    ("JIT502", "frozen-host-value", "error", "The clock or a host random number is compiled in"),
    ("JIT503", "mutation-under-jit", "error", "Outer state is changed while tracing"),
    ("JIT504", "stale-capture", "error", "A captured value changes after it is compiled in"),
    ("JIT505", "unflatten-repeats-constructor", "error", "Unflattening converts values again"),
    ("JIT601", "reused-key", "error", "A PRNG key is consumed twice"),
    ("JIT602", "unblocked-timing", "warning", "A timing misses work that is still running"),
    ("JIT901", "observed-recompile", "warning", "A call kept compiling while the program ran"),
    ("JIT902", "drifting-state", "warning", "A value that is fed back changes type once"),
    ("JIT903", "large-constant", "warning", "Large captured arrays are compiled in"),
)

RULES: dict[str, Rule] = {row[0]: Rule(*row) for row in _TABLE}
ONLY_AT_RUN_TIME = frozenset(code for code in RULES if code.startswith("JIT9"))

STATIC_CODES = tuple(code for code in RULES if code[3] not in "09")
"""The other codes come from reading files and comments, and from the verifier."""
