import shutil

import pytest

import taskman
from harness.agent_files import append, assert_all_have, read, share, sync_all, write
from harness.programs import git, git_project
from planwork_core.errors import InvalidArgument
from taskman.errors import Conflict, NoStore, NotFound, WorktreeProblem


def states(store):
    return {each.name: each.state for each in taskman.list_worktrees(store)}


@pytest.mark.parametrize(
    ("name", "branch"), [("fix/login", "fix/login"), ("-it's odd", "it's-odd"), ("old", "old")]
)
def test_a_new_worktree_has_the_files(store, name, branch):
    git(store.project, "branch", "old")
    share([store], "shared\n")
    made = taskman.add_worktree(store, name)
    assert made[:4] == (name, store.project / "worktrees" / name, branch, "synced")
    assert (made.path / ".agent-files/STATUS.md").read_text() == "shared\n"
    assert git(store.project, "status", "--porcelain") == git(made.path, "status", "--porcelain") == ""
    assert taskman.remove_worktree(store, name)[:3] == (made.path, None, None)


def test_removal_points_out_commits_that_are_not_merged(store):
    path = taskman.add_worktree(store, "cy").path
    git(path, "commit", "-q", "--allow-empty", "-m", "Work")
    tip = git(path, "rev-parse", "--short", "HEAD").strip()
    assert taskman.remove_worktree(store, "cy").unmerged == tip


def test_refused_names(pair):
    for name in ("../out", "/absolute", "", "a\nb"):
        with pytest.raises(InvalidArgument):
            taskman.add_worktree(pair[0], name)
    with pytest.raises(WorktreeProblem, match="exists already"):
        taskman.add_worktree(pair[1], "w1")
    for name in ("w2", "project", ".."):
        with pytest.raises(NotFound):
            taskman.remove_worktree(pair[0], name)


def test_a_worktree_needs_a_commit(tmp_path):
    store = taskman.Store(taskman.init(tmp_path).store)
    with pytest.raises(WorktreeProblem, match="needs a git repository with a commit"):
        taskman.add_worktree(store, "first")


@pytest.mark.parametrize("equip", [taskman.equip_worktree, taskman.init])
def test_equipping_a_worktree_made_elsewhere(store, tmp_path, equip):
    git(store.project, "worktree", "add", "-q", tmp_path / "elsewhere")
    assert states(store)["elsewhere"] == "no clone"
    equip(tmp_path / "elsewhere")
    clone = taskman.Store(tmp_path / "elsewhere/.agent-files")
    append(clone, "- from elsewhere")
    assert states(clone) == {"project": "synced", "elsewhere": "unsynced"}
    assert_all_have([store, clone], ["- from elsewhere"])
    with pytest.raises(NoStore, match="wt NAME"):
        taskman.equip_worktree(store.project)


def test_removal_keeps_unsynced_work_and_snapshots(pair):
    main, clone = pair
    write(clone, "a passing thought\n", "notes.md")
    taskman.snapshot(clone)
    write(clone, "never synced\n", "notes.md")
    assert taskman.remove_worktree(main, "w1").saved is None
    sync_all(main)
    assert (read(main, "notes.md"), states(main)) == ("never synced\n", {"project": "synced"})
    assert taskman.history_search(main, "passing thought").hits


def test_removal_stops_at_a_conflict_and_force_sets_the_clone_aside(pair):
    main, clone = pair
    write(clone, "theirs\n")
    share([main], "ours\n")
    with pytest.raises(Conflict, match="not removed"):
        taskman.remove_worktree(main, "w1")
    assert states(main)["w1"] == "conflict"
    saved = taskman.remove_worktree(main, "w1", force=True).saved
    assert "theirs" in (saved / "STATUS.md").read_text()


def test_removal_keeps_ignored_agent_files(pair):
    write(pair[1], "*.log\n", ".gitignore")
    write(pair[1], "private", "mine.log")
    assert (taskman.remove_worktree(pair[0], "w1").saved / "mine.log").read_text() == "private"


def test_removal_keeps_a_store_that_began_in_the_worktree(tmp_path):
    git(git_project(tmp_path), "worktree", "add", "-q", "worktrees/early")
    write(taskman.Store(taskman.init(tmp_path / "worktrees/early").store), "only here\n")
    main = taskman.Store(taskman.init(tmp_path).store)
    assert (taskman.remove_worktree(main, "early").saved / "STATUS.md").read_text() == "only here\n"


def test_a_refused_removal_leaves_the_worktree_whole(pair):
    main, clone = pair
    (clone.root.parent / "code.py").touch()
    with pytest.raises(WorktreeProblem, match="uncommitted"):
        taskman.remove_worktree(main, "w1")
    git(main.project, "worktree", "lock", clone.root.parent)
    with pytest.raises(WorktreeProblem, match="locked"):
        taskman.remove_worktree(main, "w1", force=True)
    assert states(main)["w1"] == "synced"


def test_prune(pair, tmp_path):
    main, clone = pair
    assert taskman.prune_worktrees(main) == []
    shutil.move(clone.root.parent, tmp_path / "gone")
    assert states(main)["w1"] == "missing"
    assert taskman.prune_worktrees(main) == ["w1"]


def test_after_git_clean_and_a_move(pair, tmp_path):
    for number, store in enumerate(pair):
        append(store, f"- unsynced {number}")
        git(store.root.parent, "clean", "-fdx")
    moved = pair[0].project.rename(tmp_path / "new place")
    stores = [taskman.Store(moved / folder / ".agent-files") for folder in (".", "worktrees/w1")]
    assert_all_have(stores, ["- unsynced 0", "- unsynced 1"])
    assert taskman.prune_worktrees(stores[0]) == []
    assert states(stores[1]) == {"new place": "synced", "w1": "synced"}
