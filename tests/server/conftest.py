"""Starting a server is slow, so the tests of a module share one, each in a folder of its own."""

import pytest_asyncio
from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.server.editor import connect


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def server(tmp_path_factory):
    capabilities = client_capabilities("visual-studio-code")
    capabilities.notebook_document = types.NotebookDocumentClientCapabilities(
        types.NotebookDocumentSyncClientCapabilities()
    )
    async with connect(capabilities, tmp_path_factory.mktemp("workspace")) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(server):
    yield server
    for uri in list(server.texts):
        server.close(uri)
    await server.hover("untitled:nothing", 0, 0)  # Its answer comes after any earlier message.
    assert server.messages.empty(), server.messages.get_nowait()
