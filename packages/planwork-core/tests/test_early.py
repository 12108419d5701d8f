"""What is answered before the SDK has loaded is what the SDK would have answered."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from planwork_core.serving.early import HANDSHAKE_REVISIONS, MODERN_REVISION

SAMPLE = Path(__file__).with_name("sample_server.py")
SDK_ALONE = (
    "from planwork_core.serving.early import EarlyAnswers\n"
    "EarlyAnswers.result_for = lambda self, request: None"
)
SDK_NEVER_LOADS = (
    "import sys, threading, types\n"
    "hold = lambda name, *_: threading.Event().wait() if name in ('mcp', 'pydantic') else None\n"
    "sys.meta_path.insert(0, types.SimpleNamespace(find_spec=hold))"
)


def handshake(revision):
    client = {"name": "test", "version": "1"}
    return "initialize", {"protocolVersion": revision, "capabilities": {}, "clientInfo": client}


def modern(method, revision=MODERN_REVISION, **params):
    meta = {"protocolVersion": revision, "clientCapabilities": {}}
    return method, {**params, "_meta": {f"io.modelcontextprotocol/{key}": each for key, each in meta.items()}}


def answers(requests, prelude=""):
    program = f"{prelude}\nimport runpy; runpy.run_path({str(SAMPLE)!r}, run_name='__main__')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    seen = []
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as server:
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            seen.append(json.loads(server.stdout.readline()))
        server.kill()
    return seen


def test_the_revisions_are_the_sdks():
    assert (HANDSHAKE_REVISIONS, (MODERN_REVISION,)) == (
        HANDSHAKE_PROTOCOL_VERSIONS,
        MODERN_PROTOCOL_VERSIONS,
    )


@pytest.mark.parametrize(
    "requests",
    [
        *([handshake(revision), ("ping", {}), ("tools/list", {})] for revision in HANDSHAKE_REVISIONS),
        [modern("server/discover"), modern("tools/list")],
    ],
    ids=[*HANDSHAKE_REVISIONS, MODERN_REVISION],
)
def test_the_early_answers_need_no_sdk_and_equal_its_own(requests):
    assert answers(requests, SDK_NEVER_LOADS) == answers(requests, SDK_ALONE)


@pytest.mark.parametrize(
    "requests",
    [
        [("tools/list", {}), handshake("2025-06-18"), ("tools/list", {})],
        [handshake("2025-06-18"), ("tools/list", {"cursor": "x"}), ("tools/list", {"cursor": 1})],
        [handshake("2099-01-01"), ("tools/call", {"name": "notes"})],
        [handshake("2025-06-18"), modern("tools/list"), ("tools/call", {"name": "notes"})],
        [modern("server/discover"), modern("tools/list", "2099-01-01"), modern("tools/call", name="notes")],
    ],
    ids=["no handshake", "cursor", "unknown revision", "mixed eras", "modern"],
)
def test_the_sdk_takes_over_without_a_seam(requests):
    assert answers(requests) == answers(requests, SDK_ALONE)


@pytest.mark.parametrize(
    "requests",
    [[handshake("2025-06-18"), ("tools/list", {"cursor": "x"})], [modern("tools/list", cursor="x")]],
    ids=["handshake", "modern"],
)
def test_a_cursor_that_was_never_given_is_refused(requests):
    assert answers(requests)[-1]["error"]["code"] == -32602
