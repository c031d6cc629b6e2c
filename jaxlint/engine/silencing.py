"""Applying suppression comments, and JIT002 for those that silence nothing."""

from collections.abc import Collection, Iterator

from jaxlint.catalog import ONLY_AT_RUN_TIME, RULES
from jaxlint.config.selection import codes_of, rule_suggestion
from jaxlint.engine.faults import UNREADABLE
from jaxlint.findings import Finding, Fix
from jaxlint.source import Document, Suppressions
from jaxlint.source.suppression import Directive, Mistake

UNUSED = "JIT002"
_BEYOND_LINTING = {UNUSED, *ONLY_AT_RUN_TIME}  # Linting cannot tell that these are absent.
_MISTAKES: dict[Mistake, tuple[str, str]] = {
    "after code": ("a range cannot start or end after code", "give the comment a line of its own"),
    "no rules": ("a range needs a list of rules", "list them, as in `disable[JIT101]`"),
    "never disabled": (
        "this comment ends no range",
        "give it the rules and the indent of its `disable`, or remove it",
    ),
}


def silence(
    document: Document, findings: list[Finding], codes: Collection[str], prefixes: bool = False
) -> list[Finding]:
    """Drop the flat findings that comments silence, and add JIT002 if it is among `codes`."""
    suppressions = Suppressions(document, prefixes)
    if not suppressions.directives:
        return findings
    kept = [each for each in findings if each.code == UNREADABLE]
    can_tell_unused = UNUSED in codes and not kept
    used: set[tuple[Directive, str]] = set()
    for finding in (each for each in findings if each.code != UNREADABLE):
        directives = suppressions.covering(finding.code, finding.span.start.row)
        used.update((directive, finding.code) for directive in directives)
        if not directives:
            kept.append(finding)
    for directive in suppressions.directives if can_tell_unused else ():
        needless = {code for code in codes if (directive, code) not in used} - _BEYOND_LINTING
        row = directive.span.start.row
        if UNUSED not in directive.words and not suppressions.covering(UNUSED, row):
            kept += _unused(suppressions, directive, needless)
    return kept


def _unused(suppressions: Suppressions, directive: Directive, idle: set[str]) -> Iterator[Finding]:
    severity = RULES[UNUSED].severity
    if directive.mistake:
        message, advice = _MISTAKES[directive.mistake]
        yield Finding(UNUSED, message, directive.span, severity, advice)
        return
    words = []
    for word in directive.words:
        named = {code for code in RULES if directive.names(word, code, suppressions.prefixes)}
        if named and named <= idle:
            words.append(word)
        elif not named and codes_of(word):
            message = f"`{word}` stands for several rules, and jaxlint silences none by it"
            yield Finding(UNUSED, message, directive.span, severity, "list the codes one by one")
        elif not named and (directive.ours or word.startswith("JIT")):
            message = f"`{word}` is not a rule, so this comment does not silence it"
            advice = "correct it or remove it" + rule_suggestion(word)
            yield Finding(UNUSED, message, directive.span, severity, advice)
    if words:
        names = ", ".join(f"`{word}`" for word in words)
        advice = "remove the comment" if len(words) == len(directive.words) else f"remove {names}"
        fix = Fix(advice, suppressions.removal_edits(directive, words), safe=True)
        message = f"this comment silences {names}, but there is no such finding"
        yield Finding(UNUSED, message, directive.span, severity, advice, fix=fix)
