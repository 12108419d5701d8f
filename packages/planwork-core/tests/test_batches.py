"""A batch is answered as one list, in the revision that has batches."""

import json
import subprocess
import sys
from pathlib import Path

SAMPLE = Path(__file__).with_name("sample_server.py")


def message(method, id=None, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({} if id is None else {"id": id})


def call(id, tool, **arguments):
    return message("tools/call", id, name=tool, arguments=arguments)


def answers(*sent, revision="2025-03-26", count=1):
    """The first `count` lines after the handshake, while the input is still open."""
    client = {"name": "test", "version": "1"}
    greeting = message("initialize", "hello", protocolVersion=revision, capabilities={}, clientInfo=client)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, SAMPLE], **pipes) as server:
        for each in (greeting, message("notifications/initialized"), *sent):
            server.stdin.write(json.dumps(each).encode() + b"\n")
        server.stdin.flush()
        lines = [json.loads(server.stdout.readline()) for _ in range(count + 1)]
        server.kill()
    return lines[1:]


def test_the_members_take_effect_in_order_and_are_answered_together():
    notification = message("notifications/roots/list_changed")
    (batch,) = answers([call(0, "note", text="a", seconds=0.1), notification, call("0", "notes"), 7])
    by_id = {each["id"]: each for each in batch}
    assert len(batch) == 3
    assert by_id["0"]["result"]["content"][0]["text"] == '{"notes":["a"]}'
    assert "result" in by_id[0]
    assert by_id[None]["error"]["code"] == -32600


def test_a_batch_of_notifications_gets_no_answer():
    (answer,) = answers([message("notifications/roots/list_changed")], message("ping", 1))
    assert answer["id"] == 1


def test_a_cancelled_member_does_not_hold_up_the_others():
    (batch,) = answers([call(1, "slow"), message("ping", 2)], message("notifications/cancelled", requestId=1))
    assert [each["id"] for each in batch] == [2]


def test_an_empty_batch_is_refused():
    assert answers([])[0]["error"]["code"] == -32600


def test_a_revision_without_batches_refuses_one():
    assert answers([message("ping", 1)], revision="2025-06-18")[0]["error"]["code"] == -32600
