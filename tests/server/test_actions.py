"""Hover and code actions, in files and in notebook cells."""

import asyncio
import textwrap

import pytest
from lsprotocol import types

from jaxlint.report.pages import page
from tests.server.editor import BY_KEYWORD, POSITIONAL, connect, next_of

pytestmark = pytest.mark.asyncio(loop_scope="module")

VERIFY = "Verify this finding (runs your code)"
RECOMPILING = textwrap.dedent("""\
    from functools import partial

    import jax


    @partial(jax.jit, static_argnames="fn", donate_argnums=1)
    def apply(fn, x, y):
        return fn(x) + y


    def layer():
        return apply(lambda v: v * 2, jax.numpy.ones(3), 1.0)
    """)


async def opened(editor, path, text):
    editor.open(path.as_uri(), text)
    await editor.diagnostics(path.as_uri())
    return path.as_uri()


async def test_hover_shows_a_findings_page_and_a_jits_parameters(editor, tmp_path):
    uri = await opened(editor, tmp_path / "model.py", RECOMPILING)
    assert page("JIT101").strip() in await editor.hover(uri, 11, 20)
    for line, character in ((6, 5), (11, 12)):
        shown = await editor.hover(uri, line, character)
        assert shown.startswith("`apply` is compiled by `jax.jit`")
        assert shown.endswith("- static: `fn`\n- traced: `x`, `y`\n- donated: `x`")
    assert await editor.hover(uri, 0, 3) is None
    assert await editor.hover(uri, 99, 99) is None


async def test_a_fix_and_an_ignore_each_clear_the_finding(editor, tmp_path):
    uri = await opened(editor, tmp_path / "train.py", POSITIONAL)
    assert await editor.actions(uri, 0) == {}
    fix, ignore = (await editor.actions(uri, 8, only=["quickfix"])).values()
    assert list(await editor.actions(uri, 8)) == [
        "JIT201: Pass `exponent` by keyword",
        "JIT201: Ignore on this line",
        f"JIT201: {VERIFY}",
        "jaxlint: Fix all",
    ]
    assert fix.is_preferred

    results = editor.edited(fix)[uri], editor.edited(ignore)[uri]
    assert results == (BY_KEYWORD, POSITIONAL.replace("3)", "3)  # jaxlint: ignore[JIT201]"))
    for text in results:
        editor.change(uri, text)
        assert await editor.codes(uri) == []


async def test_fix_all_makes_only_the_safe_fixes(editor, tmp_path):
    text = POSITIONAL + "power(2.0, 4)\n@jax.jit\ndef show(x):\n    print(x)"
    uri = await opened(editor, tmp_path / "train.py", text)
    (fix_all,) = (await editor.actions(uri, 0, only=["source.fixAll"])).values()
    expected = text.replace(" 3)", " exponent=3)").replace(" 4)", " exponent=4)")
    assert editor.edited(fix_all) == {uri: expected}
    on_the_print = await editor.actions(uri, text.count("\n"))
    assert not on_the_print["JIT501: Use `jax.debug.print` (unsafe)"].is_preferred


async def test_verify_probes_the_saved_code(editor, write):
    path = write({"model.py": RECOMPILING}) / "model.py"
    uri = await opened(editor, path, RECOMPILING + "unsaved = 1\n")
    action = (await editor.actions(uri, 11))[f"JIT101: {VERIFY}"]
    assert await editor.run(action) is None
    assert "save the file first" in (await next_of(editor.messages)).message

    editor.change(uri, RECOMPILING)
    result = await editor.run(action)
    assert result["verdict"] == "reproduced"
    assert result["compiles"] >= 3
    assert "JIT101 on line 12: reproduced" in (await next_of(editor.messages)).message
    assert result["reason"] in await editor.hover(uri, 11, 20)


async def test_verify_probes_a_notebook_whose_prose_the_editor_left_out(editor, write, notebook):
    prose = {"cell_type": "markdown", "metadata": {}, "source": "# Hi"}
    uri = (write({"study.ipynb": notebook(prose, RECOMPILING)}) / "study.ipynb").as_uri()
    cell = types.NotebookCell(types.NotebookCellKind.Code, f"cell:{uri}#1")
    editor.client.notebook_document_did_open(
        types.DidOpenNotebookDocumentParams(
            types.NotebookDocument(uri, "jupyter-notebook", 0, [cell]),
            [types.TextDocumentItem(cell.document, "python", 0, RECOMPILING.rstrip())],
        )
    )
    action = (await editor.actions(cell.document, 11))[f"JIT101: {VERIFY}"]
    assert (await editor.run(action))["verdict"] == "reproduced"
    await next_of(editor.messages)


async def test_a_verification_can_be_cancelled_from_its_progress(editor, write):
    text = RECOMPILING.replace("def layer():", "def layer():\n    __import__('time').sleep(999)")
    uri = await opened(editor, write({"model.py": text}) / "model.py", text)
    reports, earlier = editor.client.progress_reports, set(editor.client.progress_reports)
    running = asyncio.create_task(editor.run((await editor.actions(uri, 12))[f"JIT101: {VERIFY}"]))
    while not (begun := [token for token in reports.keys() - earlier if reports[token]]):
        assert not running.done()
        await asyncio.sleep(0.02)
    assert reports[begun[0]][0].title == "Verifying JIT101"
    editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(begun[0]))
    assert await running is None


async def test_nothing_else_runs_the_users_code(editor, write):
    text = f"open(__file__ + '.ran', 'w')\n{RECOMPILING}"
    folder = write({"model.py": text})
    uri = await opened(editor, folder / "model.py", text)
    assert await editor.hover(uri, 12, 20)
    assert f"JIT101: {VERIFY}" in await editor.actions(uri, 12)
    assert [path.name for path in folder.iterdir()] == ["model.py"]


async def test_a_notebook_is_checked_across_its_cells(editor, tmp_path):
    uri = (tmp_path / "study.ipynb").as_uri()
    notes, first, second, third = (f"vscode-notebook-cell:/study.ipynb#{n}" for n in range(4))
    definition, call = POSITIONAL.removesuffix("power(1.0, 3)\n"), "%pwd\n# \f😀\npower(1.0, 3)"
    editor.texts[second] = call

    def change(**cells):
        editor.client.notebook_document_did_change(
            types.DidChangeNotebookDocumentParams(
                types.VersionedNotebookDocumentIdentifier(1, uri),
                types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**cells)),
            )
        )

    code, markup = types.NotebookCellKind.Code, types.NotebookCellKind.Markup
    cells = [(markup, notes, "markdown", "# Hi"), (code, first, "python", definition)]
    cells.append((code, second, "python", call))
    editor.client.notebook_document_did_open(
        types.DidOpenNotebookDocumentParams(
            types.NotebookDocument(
                uri, "jupyter-notebook", 0, [types.NotebookCell(*cell[:2]) for cell in cells]
            ),
            [types.TextDocumentItem(name, language, 0, text) for _, name, language, text in cells],
        )
    )
    assert await editor.codes(first) == []
    (diagnostic,) = await editor.diagnostics(second)
    assert editor.selected(call, diagnostic.range) == "3"
    assert first in [related.location.uri for related in diagnostic.related_information]
    assert "traced: `x`" in await editor.hover(second, 2, 1)
    fix = (await editor.actions(second, 2))["JIT201: Pass `exponent` by keyword"]
    assert editor.edited(fix) == {second: call.replace("3", "exponent=3")}

    (fix_all,) = (await editor.actions(first, 0, only=["notebook.source.fixAll"])).values()
    assert editor.edited(fix_all) == editor.edited(fix)
    for cell, edited in ((first, {}), (second, editor.edited(fix))):
        (fix_cell,) = (await editor.actions(cell, 0, only=["source.fixAll"])).values()
        assert editor.edited(fix_cell) == edited

    # Editors send a cell's changes as ranges, whichever kind of sync the server asked for.
    typed = types.TextDocumentContentChangePartial(diagnostic.range, "exponent=3")
    document = types.VersionedTextDocumentIdentifier(1, second)
    change(text_content=[types.NotebookDocumentCellContentChanges(document, [typed])])
    assert await editor.codes(second) == []

    change(
        structure=types.NotebookDocumentCellChangeStructure(
            types.NotebookCellArrayChange(2, 1, [types.NotebookCell(code, third)]),
            did_open=[types.TextDocumentItem(third, "python", 0, "power(2.0, 4)")],
            did_close=[types.TextDocumentIdentifier(second)],
        )
    )
    assert await editor.codes(second) == []
    assert await editor.codes(third) == ["JIT201"]

    change(data=[types.NotebookCell(markup, third)])
    assert await editor.codes(third) == []
    change(data=[types.NotebookCell(code, third)])
    assert await editor.codes(third) == ["JIT201"]

    closed = [types.TextDocumentIdentifier(name) for name in (notes, first, third)]
    editor.client.notebook_document_did_close(
        types.DidCloseNotebookDocumentParams(types.NotebookDocumentIdentifier(uri), closed)
    )
    assert await editor.codes(third) == []
    assert editor.pushed[notes].empty()


async def test_a_plain_client_in_a_workspace_that_it_does_not_trust(write):
    text = f"open(__file__ + '.ran', 'w')\n{RECOMPILING}"
    folder = write({"model.py": text})
    plain = types.HoverClientCapabilities(content_format=[types.MarkupKind.PlainText])
    capabilities = types.ClientCapabilities(
        text_document=types.TextDocumentClientCapabilities(hover=plain)
    )
    async with connect(capabilities, folder, options={"verify": False}) as editor:
        uri = await opened(editor, folder / "model.py", text)
        shown = await editor.hover(uri, 12, 20)
        assert shown.startswith("JIT101 ")
        assert "\nBad example\n\n    " in shown
        assert [mark for mark in ("```", "## ", "**JIT") if mark in shown] == []

        assert f"JIT101: {VERIFY}" not in await editor.actions(uri, 12)
        assert (
            await editor.run(types.Command("", "jaxlint.verify", arguments=[uri, "JIT101", 13, 18]))
            is None
        )
        assert "does not trust" in (await next_of(editor.messages)).message
    assert [path.name for path in folder.iterdir()] == ["model.py"]
