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


@pytest.mark.parametrize(
    "line",
    [
        "--plan docs/PLAN.md install-hooks",
        "--plan docs/PLAN.md uninstall-hooks",
        "--tools worker uninstall-mcp cursor",
        "--tools worker doctor",
    ],
)
def test_an_option_that_a_set_up_command_cannot_use_is_refused(line, home):
    result = run(script("powerplan"), *line.split(), cwd=home, check=False)
    assert result.returncode == 1
    assert f"has no use for {line.split()[0]}" in result.stderr
    assert not (home / ".claude").exists()


def test_doctor_checks_the_plan_that_is_named(project):
    (project / "PLAN.md").write_text("- [ ] One\n")
    (project / "other.md").write_text("- [ ] One\n- [ ] Two\n")
    report = run(script("powerplan"), "--plan", "other.md", "doctor", cwd=project).stdout
    assert "other.md, 2 tasks" in report
