"""What the server does with a client that misbehaves or goes away."""

import json
import re


def framed(*messages):
    bodies = (
        each if isinstance(each, str) else json.dumps({"jsonrpc": "2.0"} | each)
        for each in messages
    )
    return "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)


def test_it_outlives_bad_messages_and_ends_with_its_input(jaxlint):
    unopened = {"textDocument": {"uri": "file:///unopened.py", "version": 1}}
    position = {"position": {"line": 0, "character": 0}}
    done = jaxlint(
        "server",
        stdin=framed(
            {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
            "{not JSON",
            {
                "method": "textDocument/didChange",
                "params": unopened | {"contentChanges": [{"text": ""}]},
            },
            {"method": "textDocument/didClose", "params": unopened},
            {"id": 2, "method": "no/such/method", "params": {}},
            {"id": 3, "method": "textDocument/hover", "params": unopened | position},
        ),
    )
    before, *bodies = re.split(r"Content-Length: \d+\n(?:.+\n)*\n", done.stdout)
    answers = {message.get("id"): message for message in map(json.loads, bodies)}
    assert before == ""
    assert answers[2]["error"]["code"] == -32601
    assert answers[3]["result"] is None
    assert done.returncode == 1  # It was never told to shut down.
