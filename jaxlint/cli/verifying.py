"""The lint that `jaxlint verify -- COMMAND` starts from, and which findings of the run are news."""

import copy
from argparse import Namespace
from collections.abc import Sequence

from jaxlint.cli.options import configs_from
from jaxlint.cli.run import Run
from jaxlint.engine import Checker
from jaxlint.findings import Finding
from jaxlint.source import Suppressions, Unreadable
from jaxlint.verify.observed import RECOMPILE, accounts_for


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

    def all_findings(self, files: Sequence[str] | None = None) -> list[Finding]:
        return list(filter(self._is_chosen, self._linted))

    def news(self, observed: Sequence[Finding], watched: Sequence[Finding]) -> list[Finding]:
        """The run's own findings that are wanted, the baseline aside.

        A call that keeps compiling is no news if its static finding is in the baseline, and so was
        not `watched`, or has a comment that silences it."""
        wanted = list(filter(self._is_wanted, observed))
        files = {each.span.filename for each in wanted if each.code == RECOMPILE}
        accepted = [each for each in self.all_findings() if files and each not in watched]
        if commented := sorted(filter(self._has_comments, files)):
            unsilenced = self._lint_with(commented, ignore_noqa=True, no_cache=True)
            accepted += [each for each in unsilenced if not self._is_wanted(each)]
        return [
            each
            for each in wanted
            if each.code != RECOMPILE or not any(accounts_for(a, each.span) for a in accepted)
        ]

    def _has_comments(self, filename: str) -> bool:
        try:
            return bool(Suppressions(self.checker.document(filename)).directives)
        except Unreadable:
            return False
