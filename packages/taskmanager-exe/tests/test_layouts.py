"""Submodules, a separate git folder and jj workspaces all meet at the project's one store."""

import pytest

import taskman
from harness.agent_files import append, assert_all_have, cli, clones, sync_all
from harness.programs import git, git_project, run

LOCAL_SUBMODULES = ("-c", "protocol.file.allow=always")


def add_submodule(project, library):
    git(project, *LOCAL_SUBMODULES, "submodule", "add", "-q", git_project(library), "vendor")
    git(project, "commit", "-qm", "Vendor")
    return project / "vendor"


def assert_joins(main, folder, join=taskman.init):
    join(folder)
    clone = taskman.Store(folder / ".agent-files")
    append(clone, line := f"- from {folder.name}")
    assert_all_have([main, clone], [line])
    assert not (folder / ".agent-files.git").exists()
    states = {each.path: each.state for each in taskman.list_worktrees(clone)}
    assert states[folder] == states[main.project] == "synced"
    return clone


def test_a_submodule_and_its_worktree_join_the_project_around(store, tmp_path):
    vendor = add_submodule(store.project, tmp_path / "library")
    git(vendor, "worktree", "add", "-q", tmp_path / "away")
    stores = [store, assert_joins(store, tmp_path / "away"), assert_joins(store, vendor)]
    assert git(store.project, "status", "--porcelain") == ""
    git(tmp_path, "init", "-q", "--bare", "team.git")
    taskman.init(store.project, "../team.git")
    append(stores[2], "- at the new origin")
    assert_all_have(stores, ["- at the new origin"])


def test_a_submodule_that_is_the_project(tmp_path):
    vendor = add_submodule(git_project(tmp_path / "outer"), tmp_path / "library")
    main = taskman.Store(taskman.init(vendor).store)
    git(vendor, "worktree", "add", "-q", tmp_path / "away")
    assert_joins(main, tmp_path / "away", taskman.equip_worktree)
    taskman.init(tmp_path / "outer")
    assert taskman.init(vendor).outcome == "unchanged"


def test_a_repository_that_only_lies_inside_a_project_has_its_own_store(store):
    assert taskman.init(git_project(store.project / "other")).outcome == "created"


def test_a_separate_git_folder(tmp_path):
    git(tmp_path, "init", "-q", "--separate-git-dir", "repository", "project")
    main, _ = clones(tmp_path / "project", 2)
    git(main.project, "worktree", "add", "-q", tmp_path / "away")
    assert_joins(main, tmp_path / "away")


@pytest.mark.jj
@pytest.mark.parametrize("colocation", ["--colocate", "--no-colocate"])
@pytest.mark.parametrize("join", [taskman.init, taskman.equip_worktree])
def test_a_jj_workspace(tmp_path, colocation, join):
    run("jj", "git", "init", colocation, tmp_path / "project")
    main = taskman.Store(taskman.init(tmp_path / "project").store)
    run("jj", "workspace", "add", tmp_path / "second", cwd=main.project)
    assert_joins(main, tmp_path / "second", join)
    for folder in (main.project, tmp_path / "second"):
        assert "no changes" in run("jj", "status", cwd=folder).stdout


def test_removing_a_worktree_with_a_submodule(store, tmp_path):
    add_submodule(store.project, tmp_path / "library")
    path = taskman.add_worktree(store, "ada").path
    git(path, *LOCAL_SUBMODULES, "submodule", "update", "--init")
    git(
        path / "vendor",
        "branch",
        "work",
        git(path / "vendor", "commit-tree", "-m", "Work", "HEAD^{tree}").strip(),
    )
    with pytest.raises(taskman.WorktreeProblem, match="commits that its remotes lack"):
        taskman.remove_worktree(store, "ada")
    git(path / "vendor", "branch", "-D", "work")
    append(taskman.Store(taskman.init(path / "vendor").store), "- from the submodule")
    assert taskman.remove_worktree(store, "ada").saved is None
    assert_all_have([store], ["- from the submodule"])


def test_plain_git_does_not_destroy_a_described_checkpoint(pair):
    main, clone = pair
    append(clone, "- the cache key must hold the locale")
    rev = taskman.describe(clone, "lesson").rev
    git(main.project, "worktree", "remove", clone.root.parent)
    assert taskman.history_search(main, "locale").hits[0].revision.reason == "lesson"
    taskman.restore(main, "STATUS.md", rev)
    assert_all_have([main], ["- the cache key must hold the locale"])


def test_wt_warns_of_an_uncommitted_plan(store):
    (store.project / "PLAN.md").write_text("- [ ] Dig\n")
    assert "uncommitted changes to PLAN.md" in cli(store.project, "wt", "ada").stdout
    git_project(store.project)
    assert "warning" not in cli(store.project, "wt", "bob").stdout


@pytest.mark.parametrize("origin", [None, "../team.git"])
def test_wt_list_says_who_is_behind(tmp_path, origin):
    git(tmp_path, "init", "-q", "--bare", "team.git")
    main, clone = clones(tmp_path / "project", 2, origin)
    git(main.project, "commit", "-q", "--allow-empty", "-m", "More")
    append(main, "- news")
    sync_all(main)
    assert cli(main.root, "wt-list").stdout.endswith("1 behind the main checkout; agent files: behind)\n")
    sync_all(clone)
    assert [each.state for each in taskman.list_worktrees(main)] == ["synced", "synced"]
