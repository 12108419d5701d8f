"""`powerplan import` and `powerplan report` on the command line, with real git."""

import json
import sys
from pathlib import Path

import powerplan
from harness.landing import project, python_command
from harness.programs import git, git_project, run, script
from plan_testing import ids, iteration

AGENT = Path(__file__).parent / "harness" / "scripted_agent.py"
ISSUES = '{"id":"b-1","title":"Größe","status":"open","owner":"x"}\n'


def command(folder, *arguments, **options):
    return run(script("powerplan"), *arguments, cwd=folder, **options)


def test_an_import_makes_the_plan_and_undo_removes_it(tmp_path):
    (tmp_path / ".beads").mkdir()
    (tmp_path / ".beads/issues.jsonl").write_bytes(ISSUES.encode())
    git_project(tmp_path)
    refused = command(tmp_path, "import", "-", "--json", stdin=ISSUES + "<<<<<<< HEAD", check=False)
    assert (refused.returncode, json.loads(refused.stdout)["error_type"]) == (1, "BadExport")
    assert "the field owner: b-1" in command(tmp_path, "import", ".").stdout
    assert json.loads(command(tmp_path, "import", "-", "--json", stdin=ISSUES).stdout)["present"] == 1
    assert "Next: Größe (b-1)" in command(tmp_path, "next-task").stdout
    command(tmp_path, "undo")
    assert git(tmp_path, "status", "--porcelain") == ""


def test_a_report_counts_each_attempt_of_a_run_once(tmp_path):
    acts = {
        "good": ["work"],
        "again": ["work write=broken complete", "remove=broken"],
        "bad": ["write=one crash", "write=two crash"],
        "ask": ["work ask"],
    }
    plan = iteration(*(f"- [ ] Do it [id: {id}] [cost: 1h]" for id in acts))
    main = project(tmp_path / "main", plan, check=python_command("import os; exit(os.path.exists('broken'))"))
    (tmp_path / "script.json").write_text(json.dumps(acts))
    command(main, "run", "--any-order", "--", sys.executable, AGENT, tmp_path, check=False)
    (agent,) = json.loads(command(main, "report", "--json").stdout)["agents"]
    deeds = {kind: sorted(ids(agent[kind])) for kind in ("finished", "failed", "asked", "released")}
    assert deeds == {
        "finished": ["again", "good"],
        "failed": ["again", "bad", "bad"],
        "asked": ["ask"],
        "released": [],
    }
    assert agent["estimates"]["tasks"] == 2
    assert "run-1: 2 finished, 3 failed, 1 asked" in command(main, "report", "--since", "1h").stdout


def test_a_report_has_the_other_clones_of_a_shared_record(tmp_path):
    project(tmp_path / "first", iteration("- [ ] One [id: a]", "- [ ] Two [id: b]", "- [ ] Three [id: c]"))
    git(tmp_path, "clone", "-q", "--bare", "first", "remote.git")
    for agent in ("ada", "bo"):
        git(tmp_path, "clone", "-q", "remote.git", agent)
    ada, bo = (powerplan.PlanFile(tmp_path / agent, agent) for agent in ("ada", "bo"))
    powerplan.complete_task(ada, "c")
    for plan, task in ((bo, "b"), (ada, "a")):
        powerplan.share(plan)
        powerplan.claim_task(plan, task)
        powerplan.complete_task(plan, task)
    agents = powerplan.report(ada)["agents"]
    rows = [(each["agent"], row["id"], "hours" in row) for each in agents for row in each["finished"]]
    assert rows == [("ada", "c", False), ("ada", "a", True), ("bo", "b", True)]
