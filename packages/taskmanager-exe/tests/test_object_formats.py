"""Remotes whose ids are SHA-256."""

import pytest

import taskman
from harness.agent_files import append, assert_all_have, clones, read, sync_all, write
from harness.programs import git


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "--object-format=sha256", "team.git")
    return (tmp_path / "team.git").as_uri()


def test_machines_and_worktrees_meet_there(tmp_path, remote):
    stores = [*clones(tmp_path / "ada", 2, remote), *clones(tmp_path / "bob", 1, remote)]
    for number, store in enumerate(stores):
        append(store, f"- lesson {number}")
    assert_all_have(stores, ["- lesson 0", "- lesson 1", "- lesson 2"])
    (hit,) = taskman.history_search(stores[0], "lesson 2").hits
    taskman.restore(stores[0], "STATUS.md", hit.revision.rev)
    assert "lesson 0" not in read(stores[0])
    assert taskman.recall(stores[0], "lessons").passages


def test_a_project_moves_there_with_its_history(tmp_path, remote):
    ada, bob = stores = clones(tmp_path / "project", 2)
    write(ada, "- gone\n")
    taskman.sync(ada, "the first try")
    write(ada, "- shared\n")
    sync_all(ada, bob)
    append(bob, "- described")
    taskman.describe(bob, "unpushed")
    append(ada, "- unrecorded")
    taskman.init(ada.project, remote)
    stores = [taskman.Store(store.root) for store in stores]
    assert_all_have(stores, ["- shared", "- described", "- unrecorded"])
    assert git(tmp_path / "team.git", "log", "--format=%s").count("the first try") == 1
