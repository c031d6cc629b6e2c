"""Code actions: a finding's fix, ignoring it, verifying it, and fixing the whole file."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from jaxlint.engine.checker import may_have_fix
from jaxlint.engine.faults import UNREADABLE
from jaxlint.findings import Finding
from jaxlint.server.server import Server
from jaxlint.server.session import OpenFile
from jaxlint.server.tasks import Fixes
from jaxlint.source import Document, Suppressions

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = "source.fixAll.jaxlint"
FIX_NOTEBOOK = f"notebook.{FIX_ALL}"
VERIFY_COMMAND = "jaxlint.verify"

_ABOUT_THE_SOURCE = (UNREADABLE, "JIT002")  # There is nothing to run, nor a reason to ignore.


class Actions:
    """The answer to one request."""

    def __init__(
        self, server: Server, file: OpenFile, cell: int | None, request: types.CodeActionParams
    ) -> None:
        self._file = file
        self._cell = cell
        self._only = [getattr(kind, "value", kind) for kind in request.context.only or ()]
        kinds = (FIX_ALL, FIX_NOTEBOOK) if file.document.is_notebook else (FIX_ALL,)
        self._fix_all = next((kind for kind in kinds if _is_wanted(kind, self._only)), None)
        # A save asks every cell at once, and takes from each only the edits to that cell.
        self._is_by_cell = bool(cell and self._only and self._fix_all == FIX_ALL)
        self._may_verify = server.may_verify
        self._translator = server.translator(file)
        workspace = server.client_capabilities.workspace
        edits = workspace.workspace_edit if workspace else None
        self._versioned_edits = bool(edits and edits.document_changes)
        ends = request.range.start, request.range.end
        self._first, self._last = (file.buffers[cell].position_of(end).row for end in ends)

    def may_be_any(self) -> bool:
        """Editors ask at every move of the cursor, so a line without findings must cost nothing."""
        findings = [each for each in self._file.findings if each.code != UNREADABLE]
        if self._only and self._fix_all and any(map(may_have_fix, findings)):
            return True
        return _is_wanted(QUICK_FIX, self._only) and any(map(self._is_selected, findings))

    def offer(self, fixes: Fixes) -> Iterator[types.CodeAction | types.Command]:
        if _is_wanted(QUICK_FIX, self._only):
            for finding in filter(self._is_selected, fixes.findings):
                yield from self._for_finding(finding)
                if self._may_verify and not self._only and finding.code not in _ABOUT_THE_SOURCE:
                    yield self._verify(finding)
        if fixes.all_fixed and self._fix_all:
            if not self._is_by_cell:
                edit = self._edit_to(fixes.all_fixed)
            elif fixes.cross_cells:
                return
            else:
                edit = self._edit_to(fixes.all_fixed, self._cell)
            yield types.CodeAction("jaxlint: Fix all", self._fix_all, edit=edit)

    def _is_selected(self, finding: Finding) -> bool:
        _, start, end, cell = finding.span
        return cell == self._cell and start.row <= self._last and self._first <= end.row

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

    def _edit_to(self, document: Document, only_cell: int | None = None) -> types.WorkspaceEdit:
        changes = [
            (buffer, edits)
            for cell, buffer in self._file.buffers.items()
            if only_cell in (None, cell)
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


def _is_wanted(kind: str, only: Sequence[str]) -> bool:
    """Kinds are dotted paths, and asking for one asks for all below it."""
    return not only or any(f"{kind}.".startswith(f"{asked}.") or not asked for asked in only)
