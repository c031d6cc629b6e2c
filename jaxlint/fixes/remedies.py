"""Which function carries out each kind of remedy."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise

from jaxlint.analysis.index.project import Project
from jaxlint.findings import Finding, Remedy, RemedyKind
from jaxlint.fixes.arguments import name_arguments, pass_by_position, use_tuple
from jaxlint.fixes.arrays import functional_update, use_jax_function
from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.program import Program
from jaxlint.fixes.code.text import NoFix, Proposal, Unsuited
from jaxlint.fixes.debug_print import debug_print
from jaxlint.fixes.jit_options import (
    make_static,
    make_traced,
    pass_as_array,
    rename,
    swap_decorators,
)
from jaxlint.fixes.once import cures
from jaxlint.fixes.once.cures import Attempt

_MOST_PROPOSALS = 3

_ONE_WAY: dict[RemedyKind, Callable[[File, Remedy, Finding], Proposal]] = {
    "name-arguments": name_arguments,
    "pass-by-position": pass_by_position,
    "make-static": make_static,
    "make-traced": make_traced,
    "pass-as-array": pass_as_array,
    "use-tuple": use_tuple,
    "rename": rename,
    "swap-decorators": swap_decorators,
    "functional-update": functional_update,
    "use-jax-function": use_jax_function,
    "debug-print": debug_print,
}
_MANY_WAYS: dict[RemedyKind, Callable[[File, Remedy, Finding], Iterator[Attempt]]] = {
    "jit-once": cures.for_rebuilt_jit,
    "stage-once": cures.for_eager_flow,
    "build-once": cures.for_static_value,
}


def open_file(project: Project, filename: str, may_guess: bool = False) -> File:
    """The file with which the project has begun."""
    source = project.file(filename)
    assert source is not None
    return File(Program(project), source, may_guess)


def propose(file: File, finding: Finding, refusals: list[str] | None = None) -> list[Proposal]:
    """The ways to carry out a finding's remedy, best first. `refusals` gets why others are not."""
    return list(
        islice(_proposals(file, finding, [] if refusals is None else refusals), _MOST_PROPOSALS)
    )


def _proposals(file: File, finding: Finding, refusals: list[str]) -> Iterator[Proposal]:
    remedy, seen = finding.remedy, set()
    if remedy is None:
        return
    try:
        for attempt in _attempts(file, remedy, finding):
            try:
                proposal = _in_order(attempt())
            except Unsuited:
                continue
            except NoFix as refusal:
                refusals.append(str(refusal))
                continue
            if proposal.changes not in seen:
                seen.add(proposal.changes)
                yield proposal
    except NoFix as refusal:
        refusals.append(str(refusal))


def _attempts(file: File, remedy: Remedy, finding: Finding) -> Iterator[Attempt]:
    if remedy.kind in _MANY_WAYS:
        return _MANY_WAYS[remedy.kind](file, remedy, finding)
    return iter([partial(_ONE_WAY[remedy.kind], file, remedy, finding)])


def _in_order(proposal: Proposal) -> Proposal:
    changes = sorted(set(proposal.changes))
    if any(first.end > second.start for first, second in pairwise(changes)):
        raise NoFix("its changes overlap")
    return proposal._replace(changes=tuple(changes))
