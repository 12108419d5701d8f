"""Installs beside those of the READMEs, outside the workspace, through to the tool's main job."""

import json
import os
import sys
from pathlib import Path

import pytest

from harness.installing import build_wheels, install, uvx
from harness.products import PRODUCTS, PYTHON, fresh_checkout, keep_a_plan
from harness.programs import run, script
from harness.stdio import StdioClient


@pytest.fixture(scope="module")
def wheels(checkout, tmp_path_factory):
    return build_wheels(checkout, tmp_path_factory.mktemp("wheels"))


def do_main_job(product, project, environment):
    with StdioClient(script(product.server[0], environment), *product.server[1:], cwd=project) as client:
        product.main_job(client, project)


def test_a_tool_comes_alone(product, wheels, tmp_path):
    environment = install(tmp_path / "environment", wheels["planwork-core"], wheels[product.distribution])
    listing = run("uv", "pip", "list", "--format=json", "-p", environment).stdout
    names = {each["name"] for each in json.loads(listing)}
    assert names & set(wheels) == {"planwork-core", product.distribution}
    assert ("ortools" in names) == (product.name == "agent-task-planner")


def test_all_three_share_one_environment(project, wheels, tmp_path):
    environment = install(tmp_path / "environment", *wheels.values())
    for product in PRODUCTS:
        do_main_job(product, project, environment)
    run(script("taskman", environment), "install-skills", "--scope", "project", cwd=project)
    assert {path.parent.name for path in project.glob(".claude/skills/*/SKILL.md")} >= {"pickup", "handoff"}


def test_powerplan_on_python_3_10_refuses_a_budget_and_still_feeds_the_planner(project, wheels, tmp_path):
    oldest = os.environ.get("OLDEST_PYTHON", "3.10")
    packages = (wheels["planwork-core"], wheels["powerplan-mcp"])
    environment = install(tmp_path / "environment", *packages, python=oldest)
    assert run(script("python", environment), "-V").stdout.startswith("Python 3.10.")
    do_main_job(PRODUCTS[0], project, environment)
    (project / "PLAN.md").write_text(
        "## Work\n- [ ] Lure [value: 7] [cost: 6]\n- [ ] Base [id: base] [value: 0] [cost: 5]\n"
        "- [ ] Prize [id: prize] [needs: base] [value: 11] [cost: 5]\n"
    )
    powerplan = script("powerplan", environment)
    refusal = run(powerplan, "next-task", "--budget", "10", cwd=project, check=False)
    assert (refusal.returncode, "[planner]" in refusal.stderr) == (1, True)
    request = run(powerplan, "export", "--request", "--budget", "10", cwd=project).stdout
    plan = run(script("agent-task-planner"), "plan", "-", "--json", stdin=request).stdout
    assert json.loads(plan)["execution_order"] == ["base", "prize"]


@pytest.mark.parametrize("folder", [".", "packages/powerplan-mcp"])
def test_powerplan_starts_from_a_checkout(project, checkout, tmp_path, folder):
    environment, package = tmp_path / "environment", checkout / "packages/powerplan-mcp"
    run(PYTHON, "-m", "venv", environment)
    run(script("pip", environment), "install", "-q", "--no-compile", "-e", ".[dev]", cwd=checkout / folder)
    python = script("python", environment)
    assert str(package) in run(python, "-c", "import pytest, powerplan; print(powerplan.__file__)").stdout
    commands = (
        [script("powerplan", environment)],
        [python, "-m", "powerplan"],
        [python, package / "powerplan_server.py"],
    )
    for command in commands:
        with StdioClient(*command, cwd=project) as client:
            keep_a_plan(client, project)
        (project / "PLAN.md").unlink()


def test_a_user_site_install_runs_none_of_the_projects_modules(project, home, wheels, monkeypatch):
    monkeypatch.setenv("PYTHONUSERBASE", str(home / "base"))
    user_site = run(PYTHON, "-m", "site", "--user-site").stdout.strip()
    packages = (wheels["planwork-core"], wheels["powerplan-mcp"])
    run("uv", "pip", "install", "-q", "-p", PYTHON, "--target", user_site, *packages, cwd=home)
    for command in ("install-mcp", "install-hooks"):
        run(PYTHON, "-m", "powerplan", command, "claude", cwd=home)
    for module in ("json", "powerplan"):
        (project / f"{module}.py").write_text("raise SystemExit('the project ran')\n")
    entry = json.loads((home / ".claude.json").read_text())["mcpServers"]["powerplan"]
    with StdioClient(entry["command"], *entry["args"], cwd=project) as client:
        keep_a_plan(client, project)
    assert "starts powerplan" in run(entry["command"], *entry["args"], "doctor", cwd=project).stdout
    again = run(entry["command"], *entry["args"], "install-mcp", "claude", cwd=project)
    assert "Nothing to change" in again.stdout


def test_an_entry_written_through_uvx_outlives_the_cache_and_the_checkout(product, project, home, tmp_path):
    source = fresh_checkout(tmp_path / "source")
    command = uvx(source / "packages" / product.distribution, product.name)
    run(*command, "install-mcp", "claude", cwd=project)
    assert "Nothing to change" in run(*command, "install-mcp", "claude", cwd=project).stdout
    source.rename(tmp_path / "gone")
    entry = json.loads((home / ".claude.json").read_text())["mcpServers"][product.name]
    assert Path(entry["command"]).is_relative_to(home)
    listing = run(entry["command"], "-I", "-c", "import sys; print(sys.path)").stdout
    assert os.environ["UV_CACHE_DIR"] not in listing
    assert sys.prefix not in listing
    bare = {"PATH": str(tmp_path), **entry.get("env", {})}
    with StdioClient(entry["command"], *entry["args"], cwd=project, env=bare) as client:
        product.main_job(client, project)
