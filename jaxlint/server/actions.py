"""Code actions: a finding's fix, ignoring it, verifying it, and fixing the whole file."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from jaxlint.engine.faults import UNREADABLE
from jaxlint.findings import Finding
from jaxlint.server.diagnostics import Translator
from jaxlint.server.session import OpenFile, Session
from jaxlint.source import Document, Suppressions

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = "source.fixAll.jaxlint"
VERIFY_COMMAND = "jaxlint.verify"

_ABOUT_THE_SOURCE = (UNREADABLE, "JIT002")  # There is nothing to run, nor a reason to ignore.


class Actions:
    def __init__(
        self, session: Session, file: OpenFile, translator: Translator, versioned_edits: bool
    ) -> None:
        self._session = session
        self._file = file
        self._translator = translator
        self._versioned_edits = versioned_edits

    def offer(
        self, cell: int | None, selection: types.Range, only: Sequence[str] | None
    ) -> Iterator[types.CodeAction | types.Command]:
        buffer = self._file.buffers[cell]
        first, last = (buffer.position_of(end).row for end in (selection.start, selection.end))

        def is_selected(finding: Finding) -> bool:
            span = finding.span
            return span.cell == cell and span.start.row <= last and first <= span.end.row

        # Editors ask at every move of the cursor, so a line without findings must cost nothing.
        findings = self._session.findings(self._file)
        on_finding = any(map(is_selected, findings))
        if on_finding and _is_wanted(QUICK_FIX, only):
            for finding in filter(is_selected, self._session.findings_with_fixes(self._file)):
                yield from self._for_finding(finding)
                if not only and finding.code not in _ABOUT_THE_SOURCE:
                    yield self._verify(finding)
        if findings and (on_finding or only) and _is_wanted(FIX_ALL, only):
            yield from self._fix_all()

    def _for_finding(self, finding: Finding) -> Iterator[types.CodeAction]:
        document, code = self._file.document, finding.code
        diagnostics = [self._translator.diagnostic(finding)]
        if fix := finding.fix:
            yield types.CodeAction(
                f"{code}: {fix.message}{'' if fix.safe else ' (unsafe)'}",
                QUICK_FIX,
                diagnostics,
                is_preferred=fix.safe,
                edit=self._edit_to(document.edited(fix.edits)),
            )
        if code in _ABOUT_THE_SOURCE:
            return

        row = document.flatten(finding.span).start.row
        if comment := Suppressions(document).ignore_edit(row, [code]):
            edit = self._edit_to(document.edited([comment]))
            yield types.CodeAction(
                f"{code}: Ignore on this line", QUICK_FIX, diagnostics, edit=edit
            )

    def _verify(self, finding: Finding) -> types.Command:
        """A bare command has no kind, so it is never among the fixes that run unasked."""
        uri = self._file.buffers[finding.span.cell].uri
        title = f"{finding.code}: Verify this finding (runs your code)"
        return types.Command(
            title, VERIFY_COMMAND, arguments=[uri, finding.code, *finding.span.start]
        )

    def _fix_all(self) -> Iterator[types.CodeAction]:
        checker, filename = self._session.checker, self._file.filename
        unsafe = checker.configs.settings_for(filename).unsafe_fixes
        findings = self._session.findings_with_fixes(self._file)
        if any(finding.fix and (unsafe or finding.fix.safe) for finding in findings):
            fixed = checker.fix(filename, unsafe)
            if fixed.applied:
                yield types.CodeAction(
                    "jaxlint: Fix all", FIX_ALL, edit=self._edit_to(fixed.document)
                )

    def _edit_to(self, document: Document) -> types.WorkspaceEdit:
        changes = [
            (buffer, edits)
            for cell, buffer in self._file.buffers.items()
            if (edits := list(buffer.edits_to(document.sources[cell])))
        ]
        if not self._versioned_edits:
            return types.WorkspaceEdit(changes={buffer.uri: edits for buffer, edits in changes})
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version), edits
                )
                for buffer, edits in changes
            ]
        )


def _is_wanted(kind: str, only: Sequence[str] | None) -> bool:
    """Kinds are dotted paths, and asking for one asks for all below it."""
    return not only or any(f"{kind}.".startswith(f"{asked}.") or not asked for asked in only)
