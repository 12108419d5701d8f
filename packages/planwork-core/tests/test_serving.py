import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.stdio import StdioClient
from planwork_core.serving.replies import render


@pytest.fixture(scope="module")
def client():
    server = Path(__file__).with_name("sample_server.py")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with StdioClient(sys.executable, server, env=ascii_locale, stderr=subprocess.DEVNULL) as client:
        yield client


def test_the_signature_is_a_flat_schema(client):
    tools = {tool["name"]: tool for tool in client.tools()}
    change = {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}
    assert tools["echo"] == {
        "name": "echo",
        "description": "Give the arguments back.",
        "annotations": {"destructiveHint": False, "openWorldHint": False},
        "inputSchema": {
            "type": "object",
            "required": ["title"],
            "properties": {
                "title": {"type": "string", "description": "Any text"},
                "names": {"type": "array", "items": {"type": "string"}, "description": "Some names"},
                "changes": {"type": "array", "items": change},
                "count": {"type": "integer"},
                "kind": {"type": "string", "enum": ["a", "b"]},
            },
        },
    }
    assert tools["rows"]["annotations"] == {"readOnlyHint": True, "openWorldHint": False}
    assert tools["noisy"]["annotations"] == {"destructiveHint": True, "openWorldHint": True}


@pytest.mark.parametrize("title", ["[1]", "null", "计划 🎉"])
def test_lists_may_come_as_json_text_but_text_stays_text(client, title):
    reply = client.call("echo", title=title, names='["a"]', changes='[{"text": "b"}]', count=None)
    assert reply.text == f'{{"title":"{title}","names":["a"],"changes":[{{"text":"b"}}],"count":1}}'


@pytest.mark.parametrize("text", ["a, b", "12", "[ ] a box"])
def test_one_text_counts_as_a_list_of_it(client, text):
    assert client.call("echo", title="x", names=text).data["names"] == [text]


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("echo", {"title": "x", "cuont": 1}, "Did you mean 'count'?"),
        ("echo", {}, "title: Field required"),
        ("echo", {"title": "x", "count": True}, "not a number"),
        ("echo", {"title": "x", "names": '["a", "b'}, "names: Input should be a valid list"),
        ("echo", {"title": "x", "changes": [{"text": "a", "txet": "b"}]}, "changes.0.txet"),
        ("rows", {"count": 1, "offset": -1}, "offset"),
        ("fail", {"how": "refusal"}, '"hint":"Try yes.","near":["yes"]'),
        ("fail", {"how": "disk"}, "Disk full: f"),
        ("fail", {"how": "crash"}, "KeyError('bug')"),
    ],
)
def test_a_refusal_is_flagged_and_names_its_cause(client, tool, arguments, said):
    reply = client.attempt(tool, **arguments)
    assert reply.refused
    assert said in reply.text
    assert reply.data["hint"]


@pytest.mark.parametrize(
    ("tool", "arguments", "hint"),
    [
        ("note", {"note": "x"}, "Did you mean 'text'? Call note("),
        ("note", {"query": "x"}, "Did you mean 'text'? Call note("),
        ("echo", {"Title": "x"}, "Did you mean 'title'? Call echo("),
        ("rows", {"many": 3}, "Did you mean 'count'? Call rows("),
        ("note", {"text": "x", "message": "y"}, "Call note("),
        ("echo", {"title": "x", "notes": ["y"]}, "Call echo("),
    ],
)
def test_a_wrong_name_is_answered_with_the_right_one_or_with_none(client, tool, arguments, hint):
    assert client.attempt(tool, **arguments).data["hint"].startswith(hint)


def test_an_unknown_tool_is_a_protocol_error(client):
    error = client.response(client.send("tools/call", name="ecko", arguments={}))["error"]
    assert error["code"] == -32602
    assert "Did you mean 'echo'?" in error["message"]


def test_pages_of_json_add_up_to_the_whole(client):
    seen, offset = [], 0
    while offset is not None:
        reply = client.call("rows", count=500, offset=offset)
        assert len(reply.text.encode()) < 10_000
        seen += [row["id"] for row in reply.data["rows"]]
        offset = int(re.search(r"offset=(\d+)", reply.text)[1]) if "truncated" in reply.data else None
    assert seen == list(range(500))


def test_pages_of_a_view_add_up_to_the_whole(client):
    seen, offset = "", "0"
    while offset:
        text = client.call("view", count=4000, offset=int(offset)).text
        assert len(text.encode()) < 10_000
        page, offset = re.fullmatch(r"(?s)(.*?)(?:\n\[Cut .* offset=(\d+)\.\]\n)?", text).groups()
        seen += page
    assert seen == "".join(f"行 {index}\n" for index in range(4000))


long_text = st.builds(str.__mul__, st.sampled_from(["a", "🎉", '"\n']), st.integers(0, 12_000))
results = st.recursive(
    long_text | st.integers(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(results, st.none() | st.integers(0, 3))
def test_any_result_fits_and_json_stays_json(result, offset):
    text = render(result, "Use the CLI.", offset)
    assert len(text.encode()) < 10_000
    if not isinstance(result, str) and not offset:
        assert json.loads(text) == result or "truncated" in json.loads(text)


def test_prints_and_children_cannot_reach_the_protocol(client):
    assert client.call("noisy").text == "quiet"
    assert client.call("echo", title="next").data["title"] == "next"


def test_slow_work_reports_progress_blocks_nothing_and_can_be_cancelled(client):
    slow = client.send("tools/call", name="slow", arguments={}, _meta={"progressToken": "t"})
    while not client.notifications:
        client.call("echo", title="meanwhile")
    assert client.notifications[0]["params"] == {
        "progressToken": "t",
        "progress": 1,
        "total": 2,
        "message": "half",
    }
    client.notify("notifications/cancelled", requestId=slow)
    assert client.call("was_stopped").data == {"stopped": True}


def test_a_long_line_and_an_offset_past_the_end_still_give_a_useful_page():
    assert len(render("title\n" + "x" * 20_000, "", 0)) > 9_000
    assert "has 5 bytes" in render("short", "", 99)
