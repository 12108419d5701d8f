"""The command line and the hook, as real processes."""

import json
import re
import shlex
import shutil
import sys

import pytest

import powerplan
from harness.programs import ROOT, run, script
from plan_testing import SHOP, iteration, plan_file, text_of
from powerplan.cli import main
from powerplan.operations.catalog import TOOL_NAMES

EXAMPLE = ROOT / "docs" / "examples" / "PLAN.md"


def command(*arguments, **options):
    return run(script("powerplan"), *arguments, **options)


def test_the_manuals_library_example_runs(tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    (code,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "powerplan.md").read_text("utf-8"), re.DOTALL
    )
    run(sys.executable, "-c", code, cwd=tmp_path)
    assert powerplan.PlanFile(tmp_path).read().by_id["basket"].done


def test_the_exported_request_is_one_that_the_planner_solves():
    request = command("export", "--request", "--budget", "10", "--plan", EXAMPLE).stdout
    result = json.loads(run(script("agent-task-planner"), "plan", "-", "--json", stdin=request).stdout)
    assert result["execution_order"] == ["orders", "charge", "receipt"]


def test_export_gives_every_task_as_utf8_whatever_the_locale(tmp_path):
    plan_file(tmp_path, iteration("- [x] Café [id: c] [cost: 2]"))
    (task,) = json.loads(command("export", cwd=tmp_path, env={"LC_ALL": "C", "PYTHONUTF8": "0"}).stdout)[
        "tasks"
    ]
    assert task == {
        "id": "c",
        "line": 2,
        "index": 1,
        "text": "Café",
        "done": True,
        "mark": "x",
        "iteration": "v0.1.0",
        "parent": None,
        "markers": {"id": "c", "cost": 2},
    }


def test_a_refusal_has_a_hint_and_no_traceback(tmp_path):
    plan_file(tmp_path)
    result = command("complete-task", "Alfa", "--json", cwd=tmp_path, check=False)
    assert (result.returncode, json.loads(result.stdout)["error_type"]) == (1, "NotFound")
    assert [line.split(":")[0] for line in result.stderr.splitlines()] == ["error", "hint"]


CALLS = [
    "create-plan Shop --force --no-seed-major --goal Sell",
    "create-major v0.1 Basics",
    "create-iteration v0.1.0 --goal Hold Cart",
    "set-iteration-goal v0.1.0 'Hold things'",
    "add-task --version v0.1.0 'Alpha [id: a]'",
    "add-tasks v0.1.0 Beta Gamma Delta",
    "start-iteration v0.1.0",
    "claim-task --agent ada",
    "release-task a --agent ada --note hard",
    "get-task a",
    "forecast --agents 2",
    "add-note Gamma Mind",
    "update-task --version v0.1.0 --index 1 Alpha",
    """update-task --changes '{"task": "Beta", "text": "[cost: 2]"}'""",
    "move-task Gamma --before a",
    "defer-task Delta --reason later",
    "add-to-backlog --texts One Two",
    "complete-task --version v0.1.0 --indexes 1 2 3",
    "reopen-task Beta",
    "next-task v0.1.0",
    "remove-task Beta",
    "append-prose Words",
    "undo",
    "recover",
    "close-iteration v0.1.0",
    *("get-iteration v0.1.0", "find-task one", "list-iterations --filter all", "get-current-iteration"),
    *("get-backlog", "show-miniplan", "show_plan", "show-current-iteration", "check-plan", "log", "export"),
]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_every_operation_is_a_subcommand(tmp_path, capsys, flags):
    assert {call.split()[0].replace("-", "_") for call in CALLS} == set(TOOL_NAMES) - {"land_task"}
    plan = plan_file(tmp_path)
    for call in CALLS:
        assert main([*shlex.split(call), "--plan", plan.location, *flags]) == 0, call
        printed = capsys.readouterr().out
        assert json.loads(printed) if flags else printed.strip()
    assert re.sub(r"(, )?[0-9-]{10}", "", text_of(plan)).endswith(
        "### v0.1.0 — Cart (COMPLETE)\n**Goal:** Hold things\n- [x] Gamma\n  - note (): "
        "Mind\n- [x] Alpha [id: a]\n"
        "  - tried (ada): hard\n\n## Future (Backlog)\n- Delta (deferred from v0.1.0: later)\n- One\n- Two\n"
    )


def test_check_fails_with_the_line_and_escapes_reach_no_terminal(tmp_path, capsys):
    plan = plan_file(tmp_path, iteration("- [ ] A [cost: \x1b(B]"))
    assert main(["--plan", plan.location, "check-plan"]) == 1
    assert capsys.readouterr().out.startswith(f"{plan.location}:2: [cost: \ufffd(B]")


def imported_by(folder, *arguments):
    listing = run(sys.executable, "-X", "importtime", "-m", *arguments, cwd=folder).stderr
    return {line.rpartition("|")[2].strip() for line in listing.splitlines()}


def test_short_commands_and_an_idle_hook_import_nothing_heavy(tmp_path):
    assert imported_by(tmp_path, "powerplan.hook").isdisjoint(
        {"pyromark", "argparse", "powerplan.storage.plan_file"}
    )
    plan_file(tmp_path)
    assert imported_by(tmp_path, "powerplan", "next-task").isdisjoint(
        {"mcp", "pydantic", "agent_task_planner"}
    )


def hook(folder):
    event = json.dumps({"hook_event_name": "SessionStart", "source": "compact", "cwd": str(folder)})
    return run(sys.executable, "-m", "powerplan.hook", stdin=event).stdout


def test_the_hook_shows_the_miniplan_and_is_otherwise_silent(tmp_path):
    assert hook(tmp_path) == ""
    plan_file(tmp_path, SHOP.encode("utf-16"))
    assert hook(tmp_path) == ""
    assert powerplan.show_miniplan(plan_file(tmp_path)) in hook(tmp_path)
    plan_file(tmp_path, iteration(*(f"- [ ] Task {n}" for n in range(2000))))
    printed = hook(tmp_path)
    assert len(printed) < 10_000
    assert printed.endswith("show_miniplan gives all of it.]\n")


def test_doctor_names_a_fault_in_the_plan(tmp_path):
    plan_file(tmp_path)
    assert "4 tasks" in command("doctor", cwd=tmp_path).stdout
    plan_file(tmp_path, iteration("- [ ] A [needs: nobody]"))
    result = command("doctor", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert "PLAN.md:2" in result.stdout


def test_next_task_says_each_label_once_and_cuts_a_long_wait_short(tmp_path):
    plan_file(tmp_path, iteration(*(f"- [ ] T{n:03} Step" for n in range(1, 16))))
    lines = command("next-task", "--plan-path", tmp_path).stdout.splitlines()
    assert lines[0] == "Next: T001 Step"
    assert lines[3] == "  T001  Step"
    assert lines[-2].startswith("  T011  Step")
    assert lines[-1] == "  … and 4 more; --limit 14 lists them."
    assert "T015" in command("next-task", "--limit", "14", cwd=tmp_path).stdout
