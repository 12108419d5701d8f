"""taskman's repositories are plain git, and plain git may tidy them."""

import os

import pytest

import taskman
from harness.agent_files import append, assert_all_have, at_origin, clones, read, sync_all, write
from harness.programs import git


@pytest.mark.parametrize("folder", ["plain", "<é 語>", "..."])
def test_git_finds_no_fault_in_any_commit(tmp_path, folder):
    if os.name == "nt":
        folder = folder.strip("<>.") or "dots"
    ada, bob = clones(tmp_path / folder, 2)
    append(ada, "- one")
    taskman.snapshot(ada)
    append(bob, "- two")
    taskman.sync(bob, "two lines\n\nof 🙂")
    sync_all(ada)
    assert git(ada.root, "fsck", "--strict", "--no-dangling") == ""
    assert git(ada.root, "log", "-1", "--format=%an|%B", "HEAD^2") == "w1|two lines\n\nof 🙂\n\n"


def test_work_goes_on_after_git_gc(pair):
    ada, bob = pair
    append(ada, "- a zebra")
    first = taskman.snapshot(ada)
    for folder in (ada.root, bob.root, ada.project / ".agent-files.git"):
        git(folder, "gc", "--quiet")
    write(ada, read(ada))
    assert taskman.snapshot(ada) == (first.rev, False)
    assert taskman.history_search(ada, "zebra").hits
    append(bob, "- a yak")
    assert_all_have(pair, ["- a zebra", "- a yak"])


def test_a_new_clone_outlives_the_origin_whose_objects_it_links(store):
    append(store, "- a zebra")
    sync_all(store)
    clone = taskman.add_worktree(store, "late").path / ".agent-files"
    (store.project / ".agent-files.git").rename(store.project / "gone")
    assert git(clone, "fsck", "--no-dangling") == ""
    assert "zebra" in git(clone, "show", "HEAD:STATUS.md")


def test_a_new_clone_where_links_cannot_be_made(store, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert (taskman.add_worktree(store, "late").path / ".agent-files/STATUS.md").exists()


def test_edits_of_one_size_in_quick_succession_are_all_seen(store):
    for number in range(10):
        write(store, f"{number}\n")
        assert taskman.list_worktrees(store)[0].state == "unsynced"
        sync_all(store, store)
        assert at_origin(store) == f"{number}\n"
