"""What the server does with a client that misbehaves or goes away."""

import json
import re


def framed(*messages):
    bodies = (
        each if isinstance(each, str) else json.dumps({"jsonrpc": "2.0"} | each)
        for each in messages
    )
    return "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)


def messages_in(done):
    before, *bodies = re.split(r"Content-Length: \d+\n(?:.+\n)*\n", done.stdout)
    assert before == ""
    return map(json.loads, bodies)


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
    answers = {message.get("id"): message for message in messages_in(done)}
    assert answers[2]["error"]["code"] == -32601
    assert answers[3]["result"] is None
    assert done.returncode == 1  # It was never told to shut down.


def test_a_request_out_of_turn_or_out_of_shape_gets_its_error(jaxlint):
    start = {"method": "initialize", "params": {"capabilities": {}}}
    document = {"uri": "file:///a.py", "languageId": "python", "version": 1, "text": "("}
    hover = {"textDocument": document, "position": {"line": 0, "character": 0}}
    hover = {"method": "textDocument/hover", "params": hover}
    command = {"command": "jaxlint.verify", "arguments": ["too few"]}
    done = jaxlint(
        "server",
        stdin=framed(
            {"id": "early"} | hover,
            {"method": "textDocument/didOpen", "params": {"textDocument": document}},
            {"id": "bad start", "method": "initialize", "params": {}},
            {"id": "start"} | start,
            {"id": "second start"} | start,
            {"id": "bad params"} | hover | {"params": {"position": 3}},
            {"id": "no params", "method": "textDocument/hover"},
            {"id": "bad arguments", "method": "workspace/executeCommand", "params": command},
            {"id": "no method"},
            '{"id": "no version", "method": "shutdown"}',
            "{not JSON",
            {"id": "shutdown", "method": "shutdown"},
            {"id": "late"} | hover,
            {"method": "exit"},
        ),
    )
    assert {each["id"]: each.get("error", {}).get("code") for each in messages_in(done)} == {
        "early": -32002,
        "bad start": -32602,
        "start": None,
        "second start": -32600,
        "bad params": -32602,
        "no params": -32602,
        "bad arguments": -32602,
        "no method": -32600,
        "no version": -32600,
        None: -32700,
        "shutdown": None,
        "late": -32600,
    }
    assert done.returncode == 0
