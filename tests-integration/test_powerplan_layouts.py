"""The team record in unusual repositories, under a sandbox's mounts, and with its files damaged."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

import powerplan
from harness.programs import git, git_project, run, script
from plan_testing import ids, iteration, plan_file, text_of

PLAN = iteration("- [ ] Api [id: api]", "- [ ] Docs [id: docs]", "- [ ] Tidy [id: tidy]")

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="mount namespaces are Linux's")


def ready(folder):
    return ids(powerplan.next_task(powerplan.PlanFile(folder))["ready"])


@pytest.mark.parametrize("layout", ["crlf", "packed refs", "detached", "subfolder", "shallow", "bare"])
def test_finishes_reverts_and_replans_reach_another_worktree(tmp_path, layout):
    inside = "docs/my plans" if layout == "subfolder" else ""
    (tmp_path / "origin" / inside).mkdir(parents=True)
    plan_file(tmp_path / "origin" / inside, PLAN)
    git(git_project(tmp_path / "origin"), "commit", "-q", "--allow-empty", "-m", "More")
    options = {"crlf": ["-c", "core.autocrlf=true"], "shallow": ["--depth=1"], "bare": ["--bare"]}
    git(tmp_path, "clone", "-q", *options.get(layout, []), (tmp_path / "origin").as_uri(), "clone")
    main, work = tmp_path / "clone", tmp_path / "work"
    if layout == "bare":
        git(main, "worktree", "add", "-q", main := tmp_path / "main", "main")
    git(main, "worktree", "add", "-q", *(["--detach"] if layout == "detached" else []), work)
    lead, ada = powerplan.PlanFile(main / inside, "lead"), powerplan.PlanFile(work / inside, "ada")

    powerplan.complete_task(ada, powerplan.claim_task(ada)["task"]["id"])
    git(work, "commit", "-qam", "Api")
    commit = git(work, "rev-parse", "HEAD").strip()
    git(work, "reset", "-q", "--hard", "main")
    powerplan.remove_task(lead, "tidy")
    git(main, "commit", "-qam", "Replan")
    if layout == "packed refs":
        git(main, "pack-refs", "--all")
    assert ready(lead.path) == ready(ada.path) == ["docs"]
    git(main, "cherry-pick", commit)
    git(main, "revert", "--no-edit", "HEAD")
    assert ready(ada.path) == ready(lead.path) == ["api", "docs"]
    assert powerplan.check_plan(ada)["ok"]


def test_a_repository_with_no_commit(tmp_path):
    git(tmp_path, "init", "-q")
    ada = plan_file(tmp_path, PLAN, "ada")
    powerplan.claim_task(ada, "docs")
    powerplan.complete_task(ada, "api")
    assert ready(tmp_path) == ["tidy"]
    ada.path.write_bytes(text_of(ada).replace("[x]", "[ ]").encode())
    assert ready(tmp_path) == ["api", "tidy"]


@pytest.mark.parametrize(
    "junk", [b"", b"\xff\0{", b'{"key":1,"kind":[]}\n[[], 3]\n', b"[1,[],{},4,5,6,7,[]]\n"]
)
def test_no_damaged_file_stops_work_or_lets_a_later_claim_go_unseen(tmp_path, monkeypatch, junk):
    monkeypatch.setattr("powerplan.storage.record.local._BYTES_BETWEEN_SUMMARIES", 500)
    for name in ("record.json", "record.jsonl", "journal.jsonl", "seen-*"):
        (folder := tmp_path / name.strip("*")).mkdir()
        ada = plan_file(git_project(folder), PLAN, "ada")
        for operation in (powerplan.complete_task, powerplan.reopen_task) * 4:
            operation(ada, "tidy")
        powerplan.claim_task(ada, "api")
        (damaged,) = Path(ada.state().path).glob(name)
        damaged.write_bytes(junk)
        powerplan.claim_task(powerplan.PlanFile(folder, "bo"), "docs")
        assert set(ready(folder)) - ({"api"} if name == "record.jsonl" else set()) == {"tidy"}
        powerplan.complete_task(powerplan.PlanFile(folder, "bo"), "docs")
        assert powerplan.undo(powerplan.PlanFile(folder, "bo"))["success"]


def in_sandbox(folder, *arguments):
    """The command line, where the git folder is read-only."""
    steps = [("mount", "--bind", ".git", ".git"), ("mount", "-o", "remount,bind,ro", folder / ".git")]
    steps.append((script("powerplan"), *arguments, "--json"))
    return ["unshare", "-rm", "sh", "-c", " && ".join(shlex.join(map(str, step)) for step in steps)]


@linux_only
@pytest.mark.parametrize("has_state", [True, False])
def test_with_a_read_only_git_folder_a_tick_is_locked_and_a_claim_is_refused(tmp_path, has_state):
    plan = plan_file(git_project(tmp_path), PLAN, "ada")
    if has_state:
        powerplan.claim_task(plan, "tidy")
    refused = run(*in_sandbox(tmp_path, "claim-task", "--agent", "bo"), cwd=tmp_path, check=False)
    assert refused.returncode == 1
    assert str(tmp_path / ".git" / "powerplan") in refused.stdout

    folder = plan.state()
    with folder.lock() if has_state else folder._lock_beside_plan(1):
        ticker = subprocess.Popen(
            in_sandbox(tmp_path, "complete-task", "api"), cwd=tmp_path, stdout=subprocess.PIPE
        )
        wait_until_open(ticker, folder.file("lock") if has_state else str(tmp_path))
        plan.path.write_bytes(text_of(plan).replace("Docs", "Manual").encode())
        assert "[x]" not in text_of(plan)
    assert json.loads(ticker.communicate()[0])["success"]
    assert text_of(plan) == PLAN.replace("[ ] Api", "[x] Api").replace("Docs", "Manual")


def wait_until_open(process, path):
    """Until it or its child has had the file open for a while, as only one that waits for a lock has."""
    sightings = 0
    while sightings < 20:
        assert process.poll() is None, "it did not wait"
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        links = [link for pid in (process.pid, *children) for link in Path(f"/proc/{pid}/fd").glob("*")]
        sightings += any(os.path.realpath(link) == path for link in links)
        time.sleep(0.01)
