"""Which function carries out each kind of remedy."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from jaxlint.findings import Finding, Fix, Remedy, RemedyKind
from jaxlint.fixes.arguments import name_arguments, pass_by_position, use_tuple
from jaxlint.fixes.arrays import functional_update, use_jax_function
from jaxlint.fixes.debug_print import debug_print
from jaxlint.fixes.file import File
from jaxlint.fixes.hoist import hoist
from jaxlint.fixes.jit_options import make_static, rename, swap_decorators
from jaxlint.fixes.tree import NoFix

_FIXERS: dict[RemedyKind, Callable[[File, Remedy, Finding], Fix]] = {
    "name-arguments": name_arguments,
    "pass-by-position": pass_by_position,
    "make-static": make_static,
    "use-tuple": use_tuple,
    "hoist": hoist,
    "rename": rename,
    "swap-decorators": swap_decorators,
    "functional-update": functional_update,
    "use-jax-function": use_jax_function,
    "debug-print": debug_print,
}


def with_fixes(text: str, findings: Sequence[Finding]) -> list[Finding]:
    file = File(findings[0].span.filename, text)
    return [replace(finding, fix=_fix_for(file, finding)) for finding in findings]


def _fix_for(file: File, finding: Finding) -> Fix | None:
    if finding.remedy is None:
        return finding.fix
    try:
        fix = _FIXERS[finding.remedy.kind](file, finding.remedy, finding)
    except NoFix:
        return None
    return fix._replace(edits=tuple(sorted(fix.edits)))
