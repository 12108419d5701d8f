"""A run goes on from what a run of version 0.2 has left, also if that one was killed."""

import json
import sys

import pytest

import powerplan
from harness.installing import RELEASE_0_2, build_wheels, install, released_source
from harness.landing import landed_ids, project, python_command
from harness.programs import git, run, script
from plan_testing import iteration

_OLD_AGENT = """
import os, pathlib, subprocess, sys
task = os.environ["POWERPLAN_TASK"]
pathlib.Path(f"{task}.txt").write_text("old")
if task == "asked":
    subprocess.run([sys.argv[1], "release-task", task, "--ask", "Which one?"], check=True)
if task == "killed":
    os.kill(int(os.environ["RUN_PID"]), 9)
sys.exit(task in ("broken", "killed"))
"""
_NEW_AGENT = """
import os, pathlib, sys
pathlib.Path(os.environ["POWERPLAN_TASK"] + ".brief").write_bytes(sys.stdin.buffer.read())
"""
_RUN_WITH_ITS_PID = """
import os, runpy
os.environ["RUN_PID"] = str(os.getpid())
runpy.run_module("powerplan", run_name="__main__")
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    wheels = build_wheels(released_source(folder, RELEASE_0_2), folder / "wheels", "--wheel")
    return install(folder / "environment", wheels["planwork-core"], wheels["powerplan-mcp"])


def after_an_old_run(folder, environment, *names):
    plan = "# Plan\n" + iteration(*(f"- [ ] Do the {name} [id: {name}] [needs: none]" for name in names))
    main = project(folder / "main", plan, check=python_command("exit(0)"))
    git(main, "branch", "-M", "main")
    agent = (sys.executable, "-c", _OLD_AGENT, script("powerplan", environment))
    old_run = (script("python", environment), "-c", _RUN_WITH_ITS_PID, "run", "--", *agent)
    run(*old_run, cwd=main, check=False)
    return main


def run_again(main):
    command = (script("powerplan"), "run", "--json", "--", sys.executable, "-c", _NEW_AGENT)
    return json.loads(run(*command, cwd=main, check=False).stdout)


def attempts_refs(main):
    return set(git(main, "for-each-ref", "refs/powerplan/attempts").splitlines())


def test_landings_questions_failures_and_their_refs_carry_over(tmp_path, environment):
    main = after_an_old_run(tmp_path, environment, "fine", "asked", "broken")
    refs = attempts_refs(main)
    assert sum("broken" in each for each in refs) == 2

    run_again(main)
    assert landed_ids(main) == ["fine"]

    plan = powerplan.PlanFile(main, "person")
    powerplan.add_note(plan, "asked", "The blue one", answer=True)
    powerplan.reopen_task(plan, "broken")
    run_again(main)
    assert sorted(landed_ids(main)) == ["asked", "broken", "fine"]
    assert "The blue one" in (main / "asked.brief").read_text("utf-8")
    assert "refs/powerplan/attempts/" in (main / "broken.brief").read_text("utf-8")
    assert refs <= attempts_refs(main)


def test_a_killed_runs_task_is_taken_up_and_its_unsaved_work_stays(tmp_path, environment):
    main = after_an_old_run(tmp_path, environment, "killed", "free")
    assert list(powerplan.PlanFile(main).claims()) == ["killed"]
    run_again(main)
    assert sorted(landed_ids(main)) == ["free", "killed"]
    assert [each.read_text() for each in main.glob(".powerplan/worktrees/*/*/killed.txt")] == ["old"]
    assert git(main, "status", "--porcelain") == ""
