"""What version 0.2 stored opens whole. That release itself makes the state."""

import json

import pytest

import powerplan
from harness.installing import RELEASE_0_2, build_wheels, install, released_source
from harness.landing import project, python_command
from harness.programs import git, run, script
from plan_testing import ids, iteration, text_of

NAMES = ("held", "ticked", "broken", "redo", "asked", "free")
PLAN = "# Plan\n" + iteration(*(f"- [ ] Do the {name} [id: {name}]" for name in NAMES))

_CALLS = """
import json, os, sys, powerplan
from powerplan.landing.trunk_branch import TrunkBranch
from powerplan.storage.record import local, remote
local._BYTES_BETWEEN_SUMMARIES = 1000
remote.RemoteStore.send_in_background = lambda *_: None
{}
for folder, agent, operation, arguments in json.load(sys.stdin):
    getattr(powerplan, operation)(powerplan.PlanFile(folder, agent), **arguments)
"""
_KILLS = {
    "before": "TrunkBranch.advance = lambda *_: os._exit(9)",
    "after": "move = TrunkBranch.advance; TrunkBranch.advance = lambda *them: move(*them) and os._exit(9)",
}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Makes calls, each as `(folder, agent, operation, arguments)`."""
    folder = tmp_path_factory.mktemp("release")
    wheels = build_wheels(released_source(folder, RELEASE_0_2), folder / "wheels", "--wheel")
    python = script(
        "python", install(folder / "environment", wheels["planwork-core"], wheels["powerplan-mcp"])
    )

    def call(*calls, check=True, first=""):
        return run(
            python, "-I", "-c", _CALLS.format(first), stdin=json.dumps(calls, default=str), check=check
        )

    return call


@pytest.fixture
def main(tmp_path):
    folder = project(tmp_path / "main", PLAN)
    git(folder, "branch", "-M", "main")
    return folder


@pytest.fixture
def ada(main):
    git(main, "worktree", "add", "-q", "-b", "ada", main.with_name("ada"))
    return main.with_name("ada")


def some_of_everything(folder):
    return (
        (folder, "ada", "claim_task", {"task": "held"}),
        (folder, "ada", "complete_task", {"tasks": ["ticked", "redo"]}),
        (folder, "ada", "release_task", {"task": "broken", "failed": True}),
        (folder, "ada", "release_task", {"task": "asked", "ask": "Which one?"}),
        (folder, "ada", "reopen_task", {"task": "redo"}),
    )


def states(plan):
    reply = powerplan.next_task(plan)
    return {row["id"]: row["reason"].split()[0] for row in reply["waiting"]}, ids(reply["ready"])


EXPECTED = {"held": "claimed", "ticked": "finished", "broken": "failed", "asked": "waits"}, ["redo", "free"]


def test_the_local_state_keeps_its_record_undo_and_missing_changes(main, ada, released):
    released(*some_of_everything(ada), (main, "bo", "add_task", {"version": "v0.1.0", "text": "Erased"}))
    (main / "PLAN.md").write_bytes(stale := f"{PLAN}\nTyped meanwhile.\n".encode())
    released(
        (main, "bo", "next_task", {}), (main, "bo", "update_task", {"task": "free", "text": "Regretted"})
    )
    plan = powerplan.PlanFile(main, "bo")
    assert states(plan) == EXPECTED
    powerplan.undo(plan)
    assert plan.path.read_bytes() == stale
    assert powerplan.recover(plan)["changes"] == ["add_task (Erased)"]
    assert "Upgrade" in released((main, "bo", "claim_task", {}), check=False).stderr


def test_the_shared_record_is_joined_and_carried_on(main, released):
    git(main.parent, "clone", "-q", "--bare", "main", "remote.git")
    for name in ("ada", "bo", "cy"):
        git(main.parent, "clone", "-q", "remote.git", name)
    ada, bo, cy = (main.with_name(name) for name in ("ada", "bo", "cy"))
    released((cy, "cy", "share", {}), (ada, "ada", "share", {}), *some_of_everything(ada))
    powerplan.share(plan := powerplan.PlanFile(bo, "bo"))
    assert states(plan) == EXPECTED
    assert powerplan.claim_task(powerplan.PlanFile(ada, "ada"))["task"]["id"] == "redo"
    assert powerplan.claim_task(plan)["task"]["id"] == "free"
    assert "Upgrade" in released((cy, "cy", "claim_task", {}), check=False).stderr


@pytest.mark.parametrize(("kill", "finished"), [("before", []), ("after", ["held"])])
def test_a_killed_landing_has_finished_its_task_if_it_had_moved_the_trunk(
    main, ada, released, kill, finished
):
    (ada / "work.txt").write_text("done\n")
    calls = (ada, "ada", "claim_task", {"task": "held"}), (ada, "ada", "land_task", {"message": "Work"})
    assert released(*calls, first=_KILLS[kill], check=False).returncode == 9
    plan = powerplan.PlanFile(main, "bo")
    assert [row["id"] for each in powerplan.report(plan)["agents"] for row in each["finished"]] == finished
    assert list(plan.claims()) == ([] if finished else ["held"])


def test_a_failed_landings_output_is_in_the_next_brief(main, ada, released):
    git(main, "config", "powerplan.check", python_command("print('two tests broke'); exit(1)"))
    calls = (ada, "ada", "claim_task", {"task": "held"}), (ada, "ada", "land_task", {})
    assert "The check failed" in released(*calls, check=False).stderr
    assert "two tests broke" in json.dumps(powerplan.get_task(powerplan.PlanFile(main), "held"))


def test_an_archive_is_searched_and_taken_back(main, released):
    text = PLAN.replace("[ ]", "[x]") + "\n### v0.2.0 — Next\n- [ ] Go on [id: on] [needs: free]\n"
    (main / "PLAN.md").write_bytes(text.encode())
    released((main, "bo", "archive", {}))
    plan = powerplan.PlanFile(main, "bo")
    assert "Do the free" not in text_of(plan)
    assert ids(powerplan.next_task(plan)["ready"]) == ["on"]
    powerplan.undo(plan)
    assert text_of(plan) == text
