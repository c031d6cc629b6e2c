"""Turn the remedies that rules propose into text edits. libcst is loaded only if there is one."""

from collections.abc import Sequence

from jaxlint.findings import Finding
from jaxlint.fixes.choice import choose_fixes

__all__ = ["attach_fixes", "choose_fixes"]


def attach_fixes(text: str, findings: Sequence[Finding]) -> list[Finding]:
    """The same findings, with `fix` set wherever the remedy can be carried out in `text`."""
    if not any(finding.remedy for finding in findings):
        return list(findings)

    from jaxlint.fixes.remedies import with_fixes

    return with_fixes(text, findings)
