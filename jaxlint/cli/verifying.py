"""The lint that `jaxlint verify -- COMMAND` starts from, which sees more than it reports."""

import copy
from argparse import Namespace
from collections.abc import Sequence

from jaxlint.claims import Recompiles
from jaxlint.cli.options import configs_from
from jaxlint.cli.run import Run
from jaxlint.engine import Checker
from jaxlint.findings import Finding
from jaxlint.source import Suppressions, Unreadable


class WatchedRun(Run):
    """Lints once, down to the least sure findings, and keeps those below the chosen level apart."""

    def __init__(self, arguments: Namespace) -> None:
        super().__init__(arguments)
        self._linted = self._lint_with(self.files)
        self.suspects = [each for each in self._linted if not self._is_chosen(each)]

    def _lint_with(self, files: Sequence[str], **flags: object) -> list[Finding]:
        wider = copy.copy(self)
        wider.arguments = Namespace(**vars(self.arguments) | {"certainty": "suspect"} | flags)
        wider.checker = Checker(configs_from(wider.arguments))
        return Run.all_findings(wider, files)

    def _is_chosen(self, finding: Finding) -> bool:
        return finding.certainty in self.configs.settings_for(finding.span.filename).certainties

    def all_findings(
        self, files: Sequence[str] | None = None, fixes: bool = False
    ) -> list[Finding]:
        return list(filter(self._is_chosen, self._linted))

    def accepted(self, reported: Sequence[Finding]) -> list[Finding]:
        """The recompiles that the baseline or a comment hides. A run must not report them anew."""
        hidden = [each for each in self.all_findings() if each not in reported]
        if commented := list(filter(self._may_silence_a_rule, self.files)):
            unsilenced = self._lint_with(commented, ignore_noqa=True, no_cache=True)
            hidden += [each for each in unsilenced if not self._is_wanted(each)]
        return [each for each in hidden if each.site and isinstance(each.site.claim, Recompiles)]

    def wanted(self, findings: Sequence[Finding]) -> list[Finding]:
        """Apply the selection and the comments, but not the baseline."""
        return list(filter(self._is_wanted, findings))

    def _may_silence_a_rule(self, filename: str) -> bool:
        try:
            directives = Suppressions(self.checker.document(filename)).directives
        except Unreadable:
            return False
        return any(d.ours or not d.words or "JIT" in "".join(d.words) for d in directives)
