"""What the last release stored opens whole. That release itself makes the state."""

import json

import pytest

import powerplan
from harness.installing import build_wheels, install, released_source
from harness.programs import git, git_project, run, script
from plan_testing import ids, iteration, refusal, text_of, texts
from powerplan import Claimed

PLAN = iteration(
    *(
        f"- [ ] Do the {name} [id: {name}]"
        for name in ("held", "ticked", "shelved", "broken", "redo", "free")
    ),
    "- [ ] Write the parser for dates",
    "- [ ] Paint the fence [files: fence.py]",
    "- [ ] Mend the gate [files: gate.py]",
)

_CALLS = """
import json, sys, powerplan
for folder, agent, operation, arguments in json.load(sys.stdin):
    getattr(powerplan, operation)(powerplan.PlanFile(folder, agent), **arguments)
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Makes calls, each as `(folder, agent, operation, arguments)`."""
    folder = tmp_path_factory.mktemp("release")
    wheels = build_wheels(released_source(folder), folder / "wheels", "--wheel")
    environment = install(folder / "environment", wheels["planwork-core"], wheels["powerplan-mcp"])
    python = script("python", environment)

    def call(*calls, check=True):
        return run(python, "-I", "-c", _CALLS, stdin=json.dumps(calls, default=str), check=check)

    return call


def with_plan(folder):
    folder.mkdir()
    (folder / "PLAN.md").write_bytes(PLAN.encode())
    return folder


def edit(folder, old, new):
    path = folder / "PLAN.md"
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def waiting(plan):
    return {row["text"]: row["reason"] for row in powerplan.next_task(plan)["waiting"]}


@pytest.mark.parametrize("first", ["main", "ada", "bo"])
def test_worktrees_keep_claims_ticks_failures_reopenings_and_undo(tmp_path, released, first):
    main, ada, bo = git_project(with_plan(tmp_path / "main")), tmp_path / "ada", tmp_path / "bo"
    for folder in (ada, bo):
        git(main, "worktree", "add", "-q", "-b", folder.name, folder)
    released((ada, "ada", "complete_task", {"task": "shelved"}))
    git(ada, "commit", "-qam", "Shelved")
    git(ada, "switch", "-qc", "next", "main")
    released(
        *((ada, "ada", "claim_task", {"task": task}) for task in ("held", "parser", "fence")),
        (ada, "ada", "complete_task", {"tasks": ["ticked", "redo", "gate"]}),
        (ada, "ada", "release_task", {"task": "broken", "failed": True}),
        (main, "lead", "reopen_task", {"task": "redo"}),
        (bo, "bo", "add_task", {"version": "v0.1.0", "text": "Regretted"}),
    )
    edit(ada, "parser for dates", "parser for all dates")
    powerplan.next_task(powerplan.PlanFile(tmp_path / first))
    git(ada, "stash", "-q")

    plan = powerplan.PlanFile(bo, "bo")
    powerplan.undo(plan)
    assert text_of(plan) == PLAN
    assert ids(powerplan.next_task(plan)["ready"]) == ["redo", "free"]
    assert {text: reason.split()[0] for text, reason in waiting(plan).items()} == {
        **dict.fromkeys(("Do the held", "Write the parser for dates", "Paint the fence"), "claimed"),
        **dict.fromkeys(("Do the ticked", "Do the shelved", "Mend the gate"), "finished"),
        "Do the broken": "failed",
    }
    git(ada, "stash", "pop", "-q")
    git(ada, "commit", "-qam", "Work")
    git(bo, "merge", "-q", "next")
    assert ids(powerplan.next_task(plan)["ready"]) == ["redo", "free"]
    assert "Upgrade" in released((bo, "bo", "claim_task", {}), check=False).stderr


def test_a_task_that_was_reopened_and_then_ticked_by_hand_stays_done(tmp_path, released):
    main, stale = git_project(with_plan(tmp_path / "main")), tmp_path / "stale"
    git(main, "worktree", "add", "-q", stale)
    released(*((main, None, operation, {"task": "redo"}) for operation in ("complete_task", "reopen_task")))
    edit(main, "[ ] Do the redo", "[x] Do the redo")
    for folder in (stale, main):
        assert "redo" not in ids(powerplan.next_task(powerplan.PlanFile(folder))["ready"])


@pytest.mark.parametrize("layout", ["no repository", "jj", "jj workspace"])
def test_state_beside_the_plan_keeps_claims_and_undo(tmp_path, released, layout):
    folder = main = with_plan(tmp_path / "main")
    if layout == "jj":
        run("jj", "git", "init", "--no-colocate", cwd=main)
    elif layout == "jj workspace":
        run("jj", "git", "init", "--colocate", cwd=git_project(main))
        run("jj", "workspace", "add", folder := tmp_path / "second", cwd=main)
    released(
        (main, "cy", "claim_task", {"task": "held"}),
        (folder, "ada", "claim_task", {"task": "parser"}),
        (folder, "ada", "release_task", {"task": "broken", "failed": True}),
        (folder, "bo", "remove_task", {"task": "free"}),
    )
    edit(folder, "parser for dates", "parser for all dates")
    powerplan.next_task(powerplan.PlanFile(main))

    plan = powerplan.PlanFile(folder, "bo")
    assert list(waiting(plan)) == ["Do the held", "Do the broken", "Write the parser for all dates"]
    for copy in (plan, powerplan.PlanFile(main, "bo")):
        refusal(Claimed, powerplan.claim_task, copy, "parser")
    powerplan.undo(plan)
    assert "Do the free" in texts(powerplan.next_task(plan)["ready"])
    assert powerplan.next_task(plan.as_agent("cy"))["you_hold"] == ["held"]


def test_a_plan_that_was_replaced_by_force_comes_back_from_its_backup(tmp_path, released):
    main = git_project(with_plan(tmp_path / "main"))
    released((main, "bo", "create_plan", {"title": "Other", "force": True}))
    plan = powerplan.PlanFile(main, "bo")
    powerplan.undo(plan)
    assert text_of(plan) == PLAN
