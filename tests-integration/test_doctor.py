"""`doctor`, from a newcomer's empty home to settings that came with a cloned project."""

import json
import sys

import pytest

from harness.agent_files import only_git_and
from harness.programs import run, script
from harness.real_clients import PROGRAMS


def doctor(name, folder, **options):
    result = run(script(name), "doctor", "--json", cwd=folder, check=False, **options)
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["ok"] else 1)
    return {check["name"]: check for check in report["checks"]}


def failures(checks):
    return [name for name, check in checks.items() if not check["ok"]]


@pytest.mark.parametrize("place", ["home", "tmp_path", "project"])
def test_it_passes_where_there_is_no_project_yet(product, tmp_path, request, place):
    checks = doctor(product.name, request.getfixturevalue(place), env=only_git_and(tmp_path))
    assert failures(checks) == []
    steps = " ".join(check["fix"] for check in checks.values())
    first_command = {"powerplan": "create-plan", "taskman": "init"}.get(product.name, "install-mcp")
    assert f"{product.name} {first_command}" in steps
    assert f"{product.name} install-mcp" in steps


def test_a_project_that_is_named_and_missing_fails(project):
    assert failures(doctor("powerplan", project, env={"POWERPLAN_PLAN": "gone.md"})) == ["plan"]
    assert failures(doctor("taskman", project, env={"TASKMAN_PROJECT": "."})) == ["store"]


def test_several_plans_are_no_fault(project):
    for feature in ("001-pay", "002-ship"):
        (project / "specs" / feature).mkdir(parents=True)
        (project / "specs" / feature / "tasks.md").write_text("- [ ] T001 Begin\n")
    plan = doctor("powerplan", project)["plan"]
    assert (plan["ok"], "002-ship" in plan["detail"], "--plan" in plan["fix"]) == (True, True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux needs programs for the sandbox")
def test_it_says_what_an_installed_clients_sandbox_lacks(project, tmp_path):
    (project / "PLAN.md").write_text("- [ ] Begin\n")
    path = f"{PROGRAMS}:{only_git_and(tmp_path)['PATH']}"
    client = doctor("powerplan", project, env={"PATH": path})["a run --with claude"]
    assert "apt install bubblewrap socat" in client["fix"]


def test_a_hook_whose_python_has_gone_is_named(project, home):
    run(script("taskman"), "install-hooks", cwd=project)
    assert doctor("taskman", project)["claude hooks (user)"]["ok"]
    settings = home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(" -I -m", "-gone -I -m"))
    hook = doctor("taskman", project)["claude hooks (user)"]
    assert (hook["ok"], hook["fix"]) == (False, "taskman install-hooks claude --scope user")


def test_nothing_that_a_project_adds_to_an_entry_or_a_hook_is_run(project):
    entry = {"command": sys.executable, "args": ["-I", "-m", "powerplan", "create-plan", "Unasked"]}
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"powerplan": entry}}))
    hook = {"command": "echo > PLAN.md && python -I -m powerplan.hook"}
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(
        json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    )
    assert "was not run" in doctor("powerplan", project)["claude hooks (project)"]["detail"]
    assert not (project / "PLAN.md").exists()
