"""The verifier's verdicts in words."""

from jaxlint.findings import Finding, Verdict, Verification

VERDICT_STYLES: dict[Verdict, str] = {
    "confirmed": "red",
    "reproduced": "red",
    "refuted": "green",
    "unverified": "dim",
}


def describe(verification: Verification) -> str:
    return f"{verification.verdict}: {verification.reason}"


def is_refuted(finding: Finding) -> bool:
    return finding.verification is not None and finding.verification.verdict == "refuted"
