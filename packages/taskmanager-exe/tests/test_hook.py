import json
import sys

import pytest

import taskman
from harness.agent_files import append, read, sync_all, write
from harness.programs import git, run
from planwork_core.files import locked


def hook(folder, name, session="one", **tool_input):
    event = {"hook_event_name": name, "cwd": str(folder), "session_id": session, "tool_input": tool_input}
    result = run(sys.executable, "-m", "taskman.hook", stdin=json.dumps(event), env={"LC_ALL": "C"})
    assert result.stderr == ""
    return result.stdout


def test_silent_in_a_project_without_a_store(tmp_path):
    assert hook(tmp_path, "SessionStart") == ""
    assert hook(tmp_path, "PostToolUse", file_path=".agent-files/STATUS.md") == ""
    assert list(tmp_path.iterdir()) == []


def test_a_session_starts_with_the_pulled_brief(pair):
    append(pair[0], "- 計画 🙂")
    sync_all(pair[0])
    assert "- 計画 🙂" in hook(pair[1].root.parent, "SessionStart")


def test_a_held_lock_stops_neither_hook(store):
    append(store, "- local news")
    with locked(store.private / "write.lock"):
        hook(store.root, "PostToolUse", file_path="STATUS.md")
        brief = hook(store.project, "SessionStart")
    assert "PULL NOT COMPLETED" in brief
    assert "- local news" in brief
    assert not taskman.snapshot(store).recorded


@pytest.mark.parametrize(
    ("tool_input", "recorded"),
    [
        ({"file_path": "worktrees/w1/.agent-files/STATUS.md"}, True),
        ({"command": "echo x >> worktrees/w1/.agent-files/STATUS.md"}, True),
        ({"command": "cd worktrees/w1 && echo x >> .agent-files/STATUS.md"}, True),
        ({"file_path": "worktrees/w1/code.py", "content": ".agent-files"}, False),
        ({"command": "ls"}, False),
    ],
)
def test_an_edit_of_the_agent_files_is_snapshotted(pair, tool_input, recorded):
    write(pair[1], "a version\n")
    assert hook(pair[0].project, "PostToolUse", **tool_input) == ""
    assert taskman.snapshot(pair[1]).recorded != recorded


PATCH = "*** Begin Patch\n*** Update File: STATUS.md\n@@\n-- port 80\n+- port 90\n*** End Patch\n"


@pytest.mark.parametrize(
    ("tool_input", "left"),
    [
        ({"file_path": "STATUS.md", "old_string": "- port 80", "new_string": "- port 90"}, ""),
        ({"file_path": "STATUS.md", "old_string": "80", "new_string": "90"}, ""),
        ({"file_path": "STATUS.md", "edits": [{"old_string": "t 8", "new_string": "t 9"}]}, ""),
        ({"command": PATCH}, ""),
        ({"file_path": "STATUS.md", "content": "- port 90\n"}, "- port 80\n"),
        ({"file_path": "STATUS.md", "old_string": "port", "new_string": "host"}, "- port 80\n"),
    ],
)
def test_an_edit_that_the_hook_saw_may_reword_anothers_line(pair, tool_input, left):
    ada, bob = pair
    write(bob, "- port 80\n")
    sync_all(bob, ada)
    write(ada, "- port 90\n")
    hook(ada.root, "PostToolUse", **tool_input)
    assert bool(taskman.sync(ada, "edit", "keep").removed) != bool(left)
    assert read(ada) == f"{left}- port 90\n"


def test_sessions_tell_apart_agents_without_names(store):
    memory = read(store)
    append(store, "- token refresh races")
    hook(store.root, "PostToolUse", "one", file_path="STATUS.md")
    write(store, f"{memory}- the cache ignores the locale\n")
    hook(store.root, "PostToolUse", "two", file_path="STATUS.md")
    assert taskman.sync(store, "share").kept == [("STATUS.md", ["+- token refresh races"])]


def test_one_sessions_edit_is_no_evidence_for_another(store):
    memory = read(store)
    append(store, "- token refresh races")
    hook(
        store.root,
        "PostToolUse",
        "one",
        file_path="STATUS.md",
        old_string="-->",
        new_string="- token refresh races",
    )
    write(store, memory)
    hook(store.root, "PostToolUse", "two", file_path="STATUS.md")
    assert taskman.sync(store, "share").kept == [("STATUS.md", ["+- token refresh races"])]


def test_snapshots_outlive_git_worktree_remove(pair):
    main, worker = pair
    append(worker, "- a zebra")
    hook(worker.root, "PostToolUse", file_path="STATUS.md")
    git(main.project, "worktree", "remove", worker.root.parent)
    (hit,) = taskman.history_search(main, "zebra").hits
    taskman.restore(main, "STATUS.md", hit.revision.rev)
    assert "- a zebra" in read(main)
