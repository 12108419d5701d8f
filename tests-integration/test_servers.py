"""The rules that all three servers keep, as the two official SDKs see them."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters
from mcp_types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from harness.products import REQUEST
from harness.programs import ROOT, run, script
from harness.stdio import StdioClient

FIRST_CALLS = {
    "powerplan": ("create_plan", {"title": "Café"}, "PLAN.md"),
    "agent-task-planner": ("plan_tasks", REQUEST, '"total_utility":8'),
    "taskman": ("init", {}, ".agent-files"),
}


@pytest.fixture
def command(product):
    return [script(product.server[0]), *product.server[1:]]


@pytest.mark.parametrize(
    ("mode", "revision"), [("legacy", LATEST_HANDSHAKE_VERSION), ("auto", LATEST_MODERN_VERSION)]
)
def test_the_python_sdk_in_both_protocol_eras(product, command, project, mode, revision):
    tool, arguments, expected = FIRST_CALLS[product.name]

    async def session():
        server = StdioServerParameters(command=command[0], args=command[1:], cwd=project)
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == revision
            assert tool in [each.name for each in (await client.list_tools()).tools]
            return await client.call_tool(tool, arguments)

    result = asyncio.run(session())
    assert (result.is_error, result.structured_content) == (False, None)
    assert expected in result.content[0].text


def test_the_typescript_sdk(product, command, project):
    tool, arguments, expected = FIRST_CALLS[product.name]
    job = {"command": command, "cwd": str(project), "calls": [[tool, arguments], [tool, {"nonsense": 1}]]}
    seen = json.loads(run("node", ROOT / "tests-integration/clients/drive.js", stdin=json.dumps(job)).stdout)
    answer, refusal = seen["results"]
    assert seen["server"] == product.name
    assert tool in [each["name"] for each in seen["tools"]]
    assert (answer["isError"], refusal["isError"]) == (False, True)
    assert expected in answer["content"][0]["text"]
    assert "nonsense" in refusal["content"][0]["text"]


def assert_plain(schema):
    assert set(schema) <= {"type", "description", "enum", "items", "properties", "required"}
    assert isinstance(schema["type"], str)
    for each in [schema["items"]] if schema["type"] == "array" else schema.get("properties", {}).values():
        assert_plain(each)


def test_every_client_can_read_the_listing(command, project):
    with StdioClient(*command, cwd=project) as client:
        assert 0 < len(client.greeting["instructions"].encode()) < 1000
        for tool in client.tools():
            assert set(tool) == {"name", "description", "inputSchema", "annotations"}
            assert 0 < len(tool["description"].encode()) < 2000
            assert tool["inputSchema"]["type"] == "object"
            assert_plain(tool["inputSchema"])
