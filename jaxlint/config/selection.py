"""Selectors: a rule's code or name, a prefix of codes, or ALL."""

from collections.abc import Iterable, Sequence

from jaxlint.catalog import RULES

_BY_NAME = {rule.name: code for code, rule in RULES.items()}


def code_of(word: str) -> str | None:
    """The code of the one rule that has this code or name."""
    return word if word in RULES else _BY_NAME.get(word)


def codes_of(selector: str) -> frozenset[str]:
    prefix = _prefix(selector)
    if not (prefix.startswith("JIT") or selector == "ALL"):
        return frozenset()
    return frozenset(code for code in RULES if code.startswith(prefix))


def _prefix(selector: str) -> str:
    return "" if selector == "ALL" else _BY_NAME.get(selector, selector)


def selected(codes: frozenset[str], add: Sequence[str], drop: Sequence[str]) -> frozenset[str]:
    """As in ruff, the more specific selector wins, and ignoring wins a tie."""
    steps = [(len(_prefix(each)), False, each) for each in add]
    steps += [(len(_prefix(each)), True, each) for each in drop]
    for _, dropping, selector in sorted(steps):
        codes = codes - codes_of(selector) if dropping else codes | codes_of(selector)
    return codes


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return "; did you mean `x`?" for the nearest known word, or nothing if none is near."""
    from difflib import get_close_matches

    spellings = {each.lower(): each for each in known}
    nearest = get_close_matches(word.lower(), spellings, n=1)
    return f"; did you mean `{spellings[nearest[0]]}`?" if nearest else ""


def rule_suggestion(word: str) -> str:
    return suggestion(word, [*RULES, *_BY_NAME]) or "; `jaxlint rule` lists the rules"
