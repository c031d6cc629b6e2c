"""What a check produces: the vocabulary that rules, the verifier and the front ends share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from jaxlint.catalog import RULES, Certainty, Severity
from jaxlint.claims import Claim


class Position(NamedTuple):
    """Rows and columns count from 1, and columns count code points."""

    row: int
    column: int


class Span(NamedTuple):
    """A range of a file, end exclusive. In a notebook, rows count within `cell`."""

    filename: str
    start: Position
    end: Position
    cell: int | None = None


class Related(NamedTuple):
    """Another place that takes part in a finding."""

    span: Span
    message: str


class Edit(NamedTuple):
    """Replace `span` by `content`, whose lines end in a line feed."""

    span: Span
    content: str


class Fix(NamedTuple):
    """Edits to the finding's own file. A fix is safe only if results cannot change."""

    message: str
    edits: tuple[Edit, ...]
    safe: bool


RemedyKind = Literal[
    "name-arguments",  # target: a call; names: the keywords for its last positional arguments
    "pass-by-position",  # target: a call; names: its keywords to turn into positions, in order
    "make-static",  # target: a jit's decorator expression or call; names: the parameter
    "use-tuple",  # target: a list display or comprehension, or a tuple that holds some
    "make-traced",  # target: a jit's decorator expression or call; names: the parameter
    "pass-as-array",  # target: a number that is an argument
    "jit-once",  # target: a jit, the call of its factory, or the name in a jitted `def`
    "stage-once",  # target: a call of control flow
    "build-once",  # target: what makes a static value; names: the wrapper that is given it
    "rename",  # target: a string literal; names: its new content
    "swap-decorators",  # target: the expression of a decorator that belongs below the next one
    "functional-update",  # target: `x[i] = v`, `x[i] += v`, or a discarded `x.at[i].set(v)`
    "use-jax-function",  # target: a call; names: the dotted name of the function to call instead
    "debug-print",  # target: a call of `print`
]


class Remedy(NamedTuple):
    """The mechanical cure that a rule proposes. `jaxlint.fixes` turns it into edits, if it can."""

    kind: RemedyKind
    target: Span
    names: tuple[str, ...] = ()
    position: int | None = None
    """For `make-static`: the parameter's position, as the jit counts them."""
    origin: Span | None = None
    """For `build-once`: where a factory or a constructor makes the part that is new each time."""


class JitSummary(NamedTuple):
    """How a jitted function treats its parameters, and where the file names it."""

    name: str
    wrapper: str
    mentions: tuple[Span, ...]
    static: tuple[str, ...]
    traced: tuple[str, ...]
    donated: tuple[str, ...]


class Site(NamedTuple):
    """Where the verifier has to look to judge a finding. Spans may lie in other files."""

    call: Span | None = None
    """The call that runs the compiled code, or enters the trace, if the source shows one."""
    suspect: int | str | None = None
    """The position or keyword, as written in `call`, of the argument at fault.

    None blames the callee, which includes the `self` that it is bound to."""
    static: tuple[int | str, ...] = ()
    """The positions and keywords of `call` that are static."""
    other_calls: tuple[Span, ...] = ()
    """Calls of the same function in another style."""
    fault: Span | None = None
    """The expression or statement that raises, has the effect, or reads the stale value."""
    function: Span | None = None
    """The name in the `def`, or the whole lambda, that is jitted or traced."""
    jit: Span | None = None
    """The decorator's expression, or the call, that wraps `function`."""
    callers: tuple[Span, ...] = ()
    """The calls that lead to `call`, outermost first."""
    needed_calls: tuple[Span, ...] = ()
    """The fewest of such calls that show the fault. Reached another way, the code may be sound."""
    subject: str = ""
    """The parameter, or the source text of the name or attribute, that the finding is about."""
    claim: Claim | None = None


Verdict = Literal["confirmed", "reproduced", "refuted", "unverified"]


class Verification(NamedTuple):
    verdict: Verdict
    reason: str
    calls: int | None = None
    compiles: int | None = None
    compile_seconds: float | None = None
    jax_version: str | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    message: str
    span: Span
    severity: Severity
    help: str = ""
    label: str = ""
    """A few words to print under the span."""
    related: tuple[Related, ...] = ()
    remedy: Remedy | None = None
    fix: Fix | None = None
    site: Site | None = None
    verification: Verification | None = None
    certainty: Certainty = "proven"
    cause: Span | None = None
    """Findings of one code that share a cause are cured there together, and are shown as one."""

    @property
    def name(self) -> str:
        return RULES[self.code].name
