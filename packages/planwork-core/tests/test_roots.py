import asyncio
import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, types

from harness.stdio import StdioClient

SAMPLE = str(Path(__file__).with_name("sample_server.py"))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_each_call_has_the_folders_that_are_open_then(tmp_path, mode):
    folders = [tmp_path / "one", tmp_path / "café #2 100%"]
    for folder in folders:
        folder.mkdir()
    opened = iter(folders)

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=next(opened).as_uri())])

    async def session():
        server = StdioServerParameters(command=sys.executable, args=[SAMPLE])
        async with Client(server, mode=mode, list_roots_callback=list_roots) as client:
            return [await client.call_tool("where", {}) for _ in folders]

    seen = [json.loads(result.content[0].text)["roots"] for result in asyncio.run(session())]
    assert seen == [[str(folder)] for folder in folders]


def test_odd_roots_cost_no_call(tmp_path):
    escaped_drive = "file:" + tmp_path.as_uri().removeprefix("file:").replace(":", "%3A")
    with StdioClient(sys.executable, SAMPLE, roots=[tmp_path / "gone", escaped_drive]) as client:
        assert client.call("where").data["roots"] == [str(tmp_path)]
        client.roots = ["not a URI"]
        assert client.call("where").data["roots"] == [str(tmp_path)]


def test_a_client_that_never_answers_is_asked_once():
    with StdioClient(sys.executable, SAMPLE, roots=[]) as client:
        client.roots = None
        assert [client.call("where").data["roots"] for _ in range(3)] == [[], [], []]
        assert [each["method"] for each in client.notifications].count("roots/list") == 1
