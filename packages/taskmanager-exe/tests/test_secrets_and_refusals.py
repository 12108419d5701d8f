"""What stays on this machine, and origins that refuse a push or were rewound."""

import os

import pytest

import taskman
from harness.agent_files import append, assert_all_have, cli, clones, read, sync_all, write
from harness.programs import git
from planwork_core.files import remove_tree


@pytest.fixture
def machines(tmp_path):
    """Two clones, and the remote at which they meet."""
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "team.git")
    remote = tmp_path / "team.git"
    return *(clones(tmp_path / name, 1, remote.as_uri())[0] for name in ("ada", "bob")), remote


def test_secret_and_ignored_files_are_held_back_and_named(pair, home):
    ada, bob = pair
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("TASK_*\n*.log\ndumps/\n")
    (ada.project / ".gitignore").write_text("local.toml\n")
    held = [".env", "deep/ID_RSA", "dumps/a.sql", "local.toml", "run.log"]
    shared = [".env.example", "dumps/why.md", "secrets.md", "tasks/TASK_a.md", "trace.txt"]
    for name in (*held, *shared):
        write(ada, "hunter2" if name in held else "text", name)
    reply = cli(ada.root, "sync", "why").stdout
    assert f"new: {', '.join(shared)}\nheld back as secret or ignored: {', '.join(held)} (" in reply
    assert taskman.sync(bob, "look").pulled == shared
    assert not taskman.history_search(ada, "hunter2").hits
    write(ada, "!.env\n!run.log\n", ".gitignore")
    assert taskman.sync(ada, "let in").new == [".env", ".gitignore", "run.log"]


def test_a_shared_file_stays_shared_whatever_its_name(pair):
    ada, bob = pair
    write(ada, "one\n", "team.log")
    sync_all(ada, bob)
    (bob.root.parent / ".gitignore").write_text("*.log\n")
    append(bob, "two", "team.log")
    assert_all_have(pair, ["one", "two"], "team.log")


def test_deleting_a_refused_file_is_enough(machines):
    ada, bob, remote = machines
    git(remote, "config", "receive.maxInputSize", "100000")
    write(ada, os.urandom(200_000), "trace.bin")
    append(ada, "- first")
    with pytest.raises(taskman.OriginProblem, match="delete that"):
        taskman.sync(ada, "keep the trace")
    append(bob, "- theirs")
    sync_all(bob)
    (ada.root / "trace.bin").unlink()
    assert taskman.sync(ada, "drop the trace").pushed
    assert_all_have([ada, bob], ["- first", "- theirs"])
    assert "keep the trace" in git(remote, "log", "main")


def after_a_purge(request, is_remote):
    """Two clones that have a leak, and their origin, which has been rewound to before it."""
    ada, bob, *remote = request.getfixturevalue("machines" if is_remote else "pair")
    origin = remote[0] if remote else ada.project / ".agent-files.git"
    good = git(origin, "rev-parse", "main").strip()
    write(ada, "hunter2\n", "leak.md")
    sync_all(ada, bob)
    git(origin, "update-ref", "refs/heads/main", good)
    return ada, bob, origin


@pytest.mark.parametrize("answer", ["follow", "refill"])
@pytest.mark.parametrize("is_remote", [True, False])
def test_a_rewound_origin_is_not_refilled_unasked(request, is_remote, answer):
    ada, bob, origin = after_a_purge(request, is_remote)
    append(bob, "- unpushed")
    assert "has lost history" in cli(bob.root, "resume").stdout
    for stale in (None, "keep", "meant"):
        with pytest.raises(taskman.Rewound, match="--rewound follow"):
            taskman.sync(bob, "unrelated", stale)
    taskman.sync(bob, "decided", rewound=answer)
    taskman.sync(ada, "decided", rewound=answer)
    assert_all_have([ada, bob], ["- unpushed"])
    assert (
        ("hunter2" in git(origin, "log", "-p", "main"))
        == (ada.root / "leak.md").exists()
        == (answer == "refill")
    )


@pytest.mark.parametrize("is_remote", [True, False])
def test_a_fetch_by_hand_does_not_hide_a_rewind(request, is_remote):
    ada, bob, origin = after_a_purge(request, is_remote)
    for store in (ada, bob):
        git(store.root, "fetch", "--quiet", "origin")
        with pytest.raises(taskman.Rewound):
            sync_all(store)
        taskman.sync(store, "decided", rewound="follow")
        assert not (store.root / "leak.md").exists()
    sync_all(ada, bob)
    assert "hunter2" not in git(origin, "log", "-p", "main")


@pytest.mark.parametrize("is_remote", [True, False])
def test_making_the_main_clone_afresh_forgets_a_purged_secret_and_no_worktree_refills_it(tmp_path, is_remote):
    git(tmp_path, "init", "--quiet", "--bare", "team.git")
    url = str(tmp_path / "team.git") if is_remote else None
    ada, bob = clones(tmp_path / "project", 2, url)
    origin = url or ada.project / ".agent-files.git"
    good = git(origin, "rev-parse", "main").strip()
    write(ada, "hunter2\n", "leak.md")
    sync_all(ada, bob)
    git(origin, "update-ref", "refs/heads/main", good)
    remove_tree(ada.root)
    taskman.init(ada.root.parent, url)
    assert not taskman.recall(taskman.Store(ada.root), "hunter2").passages
    with pytest.raises(taskman.Rewound):
        sync_all(bob)


def test_an_emptied_remote_is_not_refilled_unasked(machines):
    ada, _, remote = machines
    git(remote, "update-ref", "-d", "refs/heads/main")
    with pytest.raises(taskman.Rewound):
        sync_all(ada)
    taskman.sync(ada, "decided", rewound="refill")
    assert git(remote, "show", "main:STATUS.md") == read(ada)


def test_a_lock_that_a_killed_push_left_in_a_local_remote(machines):
    ada, bob, remote = machines
    (remote / "refs/heads/main.lock").touch()
    os.utime(remote / "refs/heads/main.lock", (0, 0))
    append(ada, "- news")
    assert_all_have([ada, bob], ["- news"])


def test_the_users_git_hooks_do_not_run_on_the_store(machines, home):
    """git 2.54 and newer run the hooks that are set by name too."""
    ada, bob, _ = machines
    log, spy = home / "ran-in", home / "hooks/pre-push"
    spy.parent.mkdir()
    spy.write_text(f"#!/bin/sh\npwd >>'{log.as_posix()}'\n")
    spy.chmod(0o755)
    log.touch()
    git(home, "config", "--global", "core.hooksPath", spy.parent)
    git(home, "config", "--global", "hook.spy.command", spy)
    for event in ("pre-push", "reference-transaction", "post-index-change"):
        git(home, "config", "--global", "--add", "hook.spy.event", event)
    append(ada, "- news")
    sync_all(ada, bob)
    assert ".agent-files" not in log.read_text()
