"""taskman's repositories are plain git, and plain git may tidy them."""

import os
from itertools import product

import pytest

import taskman
from harness.agent_files import append, assert_all_have, at_origin, clones, read, sync_all, write
from harness.programs import git, git_project
from planwork_core import processes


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


def test_a_sync_that_merges_starts_few_programs(pair, monkeypatch):
    ada, bob = pair
    started, start = [], processes.run_child
    monkeypatch.setattr(
        processes, "run_child", lambda *words, **rest: started.append(1) or start(*words, **rest)
    )
    for number in range(2):
        append(bob, f"- theirs {number}")
        sync_all(bob)
        append(ada, f"- mine {number}")
        started.clear()
        sync_all(ada)
    assert len(started) <= 16


def test_the_merge_base_is_gits(pair):
    ada, bob = pair
    for number, store in enumerate((ada, bob, bob, ada, bob, ada)):
        append(store, f"- line {number}")
        sync_all(store)
    for one, other in product(git(ada.root, "rev-list", "HEAD").split(), repeat=2):
        assert ada.git.merge_base(one, other) == git(ada.root, "merge-base", one, other).strip()


@pytest.mark.parametrize("url", ["host:a.git", "C:\\notes é\\a.git", '/a #1; "b" ', "[::1]:a.git"])
def test_the_origin_is_read_as_git_wrote_it(store, url):
    git(store.root, "config", "remote.other.url", "elsewhere")
    git(store.root, "config", "remote.origin.url", url)
    assert store.git.origin_url == url


@pytest.mark.parametrize("has_own_edit", [False, True])
def test_a_damaged_index_is_made_again(pair, has_own_edit):
    ada, bob = pair
    append(bob, "- theirs")
    sync_all(ada, bob)
    if has_own_edit:
        append(ada, "- mine")
    (ada.private / "index").write_bytes(b"damaged")
    assert_all_have(pair, ["- theirs"])


def test_a_remotes_other_branches_do_not_count(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "team.git")
    git(git_project(tmp_path / "code"), "push", "-q", tmp_path / "team.git", "HEAD:refs/heads/main-old")
    stores = clones(tmp_path / "project", 2, (tmp_path / "team.git").as_uri())
    append(stores[0], "- news")
    assert_all_have(stores, ["- news"])
