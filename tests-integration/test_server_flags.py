"""`install-mcp` registers the server with the options that it was given."""

import json

import pytest

from harness.programs import run, script
from harness.stdio import StdioClient
from powerplan.operations.catalog import FOR_WORKERS


def entry_after(line, home):
    run(script("powerplan"), *line.split(), cwd=home)
    return json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["powerplan"]


@pytest.mark.parametrize("line", ["--tools worker install-mcp cursor", "install-mcp cursor --tools=worker"])
def test_the_entry_serves_only_a_workers_tools(line, home):
    entry = entry_after(line, home)
    with StdioClient(entry["command"], *entry["args"]) as client:
        assert {tool["name"] for tool in client.tools()} == set(FOR_WORKERS)


def test_an_option_stays_until_it_is_given_again(home):
    entry_after("--plan docs/PLAN.md --tools worker install-mcp cursor", home)
    assert entry_after("install-mcp cursor", home)["args"][3:] == [
        "--tools",
        "worker",
        "--plan",
        "docs/PLAN.md",
    ]
    changed = entry_after("install-mcp cursor --tools all", home)
    assert changed["args"][3:] == ["--plan", "docs/PLAN.md", "--tools", "all"]


def test_an_option_that_a_hook_cannot_take_is_refused(home):
    result = run(script("powerplan"), "--plan", "docs/PLAN.md", "install-hooks", cwd=home, check=False)
    assert "cannot pass on --plan" in result.stderr
    assert not (home / ".claude").exists()
