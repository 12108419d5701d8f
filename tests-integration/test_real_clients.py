"""Entries, plugins, skills and hooks, with the real Claude Code and Codex. Neither needs a login for this."""

import json
from pathlib import Path

import pytest

from harness.hooks import fire, hooks_in
from harness.products import PLAN, PRODUCTS, PYTHON
from harness.programs import run, script
from harness.real_clients import QUIET, client_program, without_network
from harness.stdio import StdioClient


@pytest.fixture
def client(project):
    def client(name, *arguments):
        return run(*without_network(), client_program(name), *arguments, cwd=project, env=QUIET).stdout

    return client


def test_both_clients_list_the_entries_and_doctor_starts_them(client, project):
    (project / "PLAN.md").write_bytes(PLAN.encode())
    run(script("taskman"), "init", cwd=project)
    for product in PRODUCTS:
        for name in ("claude", "codex"):
            run(script(product.name), "install-mcp", name, cwd=project)
        assert run(script(product.name), "doctor", cwd=project).stdout.count("starts the server") == 2
    names = {product.name for product in PRODUCTS}
    assert {each["name"] for each in json.loads(client("codex", "mcp", "list", "--json"))} == names
    assert {line.partition(":")[0] for line in client("claude", "mcp", "list").splitlines()} >= names


def assert_hooks_work(product, hooks, project, env=None):
    """`project` holds the tool's files; its parent does not."""
    assert fire(hooks, "SessionStart", project.parent, env) == ""
    shown = {"powerplan": "Pay 💳", "taskman": "zeppelin"}[product.name]
    assert shown in fire(hooks, "SessionStart", project, env, source="compact")
    if product.name == "powerplan":
        (project / "specs/001-shop").mkdir(parents=True)
        (project / "PLAN.md").rename(project / "specs/001-shop/tasks.md")
        assert shown in fire(hooks, "SessionStart", project / "specs", env)
    else:
        note = project / ".agent-files/STATUS.md"
        note.write_text("fleeting\n")
        assert fire(hooks, "PostToolUse", project, env, tool_input={"file_path": str(note)}) == ""
        note.write_text("gone\n")
        assert (
            "fleeting" in run(script("taskman"), "history-search", "fleeting", cwd=project).stdout.split()[-1]
        )


@pytest.mark.parametrize("product", [PRODUCTS[0], PRODUCTS[2]], ids=lambda product: product.name)
def test_installed_hooks_run(product, project, home):
    with StdioClient(script(product.server[0]), *product.server[1:], cwd=project) as server:
        product.main_job(server, project)
    run(script(product.name), "install-hooks", cwd=project)
    assert_hooks_work(product, hooks_in(home / ".claude/settings.json"), project)


def test_each_plugin_installs_alone_and_works_from_its_copy(product, client, checkout, project):
    assert "Validation passed" in client("claude", "plugin", "validate", checkout)
    client("claude", "plugin", "marketplace", "add", checkout)
    client("claude", "plugin", "install", f"{product.name}@planwork")
    (plugin,) = [
        each for each in json.loads(client("claude", "plugin", "list", "--json")) if "mcpServers" in each
    ]
    details = client("claude", "plugin", "details", plugin["id"])
    assert product.name in next(line for line in details.splitlines() if "Skills (" in line)
    root = plugin["installPath"]
    env = {"CLAUDE_PLUGIN_ROOT": root, "UV_PYTHON": PYTHON}
    server = plugin["mcpServers"][product.name]
    arguments = [each.replace("${CLAUDE_PLUGIN_ROOT}", root) for each in server["args"]]
    with StdioClient(server["command"], *arguments, cwd=project, env=env) as session:
        product.main_job(session, project)
    listed = json.loads(Path(root, ".claude-plugin/marketplace.json").read_text())["plugins"]
    if hooks := next(each for each in listed if each["name"] == product.name).get("hooks"):
        assert_hooks_work(product, hooks, project, env)
