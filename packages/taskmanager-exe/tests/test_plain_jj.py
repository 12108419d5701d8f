"""Agents may use jj themselves, between and during taskman's commands."""

import re
import shutil

import pytest

import taskman
from harness.agent_files import append, assert_all_have, cli, jj, only_git_and, read, share, sync_all, write
from harness.programs import git, git_project
from taskman.errors import Conflict, NoStore

pytestmark = pytest.mark.jj


def descriptions(store):
    return jj(
        store, "log", "--no-graph", "-r", "~root()", "-T", 'description.first_line() ++ "\n"'
    ).splitlines()


def test_status_diff_log_and_restore(pair):
    ada, bob = pair
    append(ada, "- one")
    assert "M STATUS.md" in jj(ada, "status")
    rev = taskman.describe(ada, "first").rev
    assert jj(ada, "log", "--no-graph", "-r", "@-", "-T", "change_id.short(12)") == rev
    append(ada, "- two")
    assert "+- two" in jj(ada, "diff", "--git")
    jj(ada, "restore")
    assert read(ada).endswith("- one\n")
    sync_all(ada, bob)
    assert git(bob.root, "status", "--porcelain") == ""
    assert descriptions(ada) == descriptions(bob) == ["", "first", "Start the agent files"]


def test_descriptions_and_commits_made_with_jj_are_shared(pair):
    ada, bob = pair
    append(ada, "- one")
    jj(ada, "commit", "-m", "committed by hand")
    append(ada, "- two")
    jj(ada, "describe", "-m", "described by hand")
    assert_all_have(pair, ["- one", "- two"])
    reasons = [diff.revision.reason for diff in taskman.history_diffs(bob, "STATUS.md", "@--")]
    assert reasons == ["sync\n\ndescribed by hand", "committed by hand"]
    assert descriptions(ada) == descriptions(bob)


def test_going_back_with_jj_undoes_nobodys_work(pair):
    ada, bob = pair
    append(bob, "- theirs")
    sync_all(bob, ada)
    jj(ada, "new", "@--")
    append(ada, "- mine")
    assert_all_have(pair, ["- theirs", "- mine"])


def test_a_conflict_made_with_jj_is_not_published(store):
    for side in ("left", "right"):
        jj(store, "new", "main@origin", "-m", side)
        write(store, f"{side}\n")
    jj(store, "new", "heads(all())")
    with pytest.raises(Conflict, match="jj status"):
        sync_all(store)


def clash(pair):
    """Both change one line, and only the second has pushed."""
    ada, bob = pair
    share(pair, "owner: nobody\n")
    write(bob, "owner: bob\n")
    sync_all(bob)
    write(ada, "owner: ada\n")
    taskman.describe(ada, "claim")


def assert_resolving_publishes_no_marker(pair, stale=None):
    ada, bob = pair
    with pytest.raises(Conflict):
        sync_all(ada)
    write(ada, "owner: both\n")
    taskman.sync(ada, "resolved", stale)
    assert_all_have(pair, ["owner: both"])
    published = git(bob.root, "log", "--patch", "--diff-merges=first-parent", "origin/main")
    assert not re.search("<<<<<<<|=======|>>>>>>>|jjconflict", published)
    assert all(text in published for text in ("+owner: ada", "+owner: bob", "by hand"))


@pytest.mark.parametrize("program", ["jj", "git"])
@pytest.mark.parametrize("removed", ["", "[<>].*\n"])
def test_markers_committed_by_hand_stay_out_of_the_origins_history(pair, program, removed):
    ada, _ = pair
    clash(pair)
    with pytest.raises(Conflict):
        sync_all(ada)
    write(ada, re.sub(removed, "", read(ada)) + "a passing thought\n")
    jj(ada, "commit", "-m", "by hand") if program == "jj" else git(ada.root, "commit", "-am", "by hand")
    assert_resolving_publishes_no_marker(pair)
    assert taskman.history_search(ada, "passing thought").hits


@pytest.mark.parametrize("removed", ["", "<<<<<<<.*\n", "[<>]{7}.*\n"])
def test_a_merge_made_with_jj_publishes_no_marker(pair, removed):
    ada, _ = pair
    clash(pair)
    git(ada.root, "fetch", "origin")
    jj(ada, "new", "@-", "main@origin")
    write(ada, re.sub(removed, "", read(ada)))
    jj(ada, "commit", "-m", "by hand")
    assert_resolving_publishes_no_marker(pair, "meant")


@pytest.mark.parametrize("steps", [1, 2, 3, 4])
def test_undoing_a_sync_with_jj_doubles_nothing(pair, steps):
    ada, bob = pair
    append(ada, "- mine")
    jj(ada, "status")
    append(bob, "- theirs")
    sync_all(bob, ada)
    for _ in range(steps):
        jj(ada, "undo")
    append(ada, "- later")
    assert_all_have(pair, ["- theirs", "- mine", "- later"])


def test_a_lost_jj_folder_is_made_again(store):
    (store.root / ".jj").rename(store.project / "gone")
    sync_all(store)
    with pytest.raises(NoStore, match="taskman init"):
        taskman.history_diffs(store, "STATUS.md", "all()")
    taskman.init(store.project)
    assert taskman.history_diffs(store, "STATUS.md", "all()")
    assert_all_have([store], ["# Status"])


def test_jj_may_be_installed_later_or_go_missing(tmp_path):
    project, env = git_project(tmp_path / "project"), only_git_and(tmp_path)
    cli(project, "init", env=env)
    cli(project, "wt", "w", env=env)
    stores = [taskman.Store(project / folder / ".agent-files") for folder in (".", "worktrees/w")]
    append(stores[0], "- before jj")
    rev = cli(project, "sync", "before", env=env).stdout.split()[1].rstrip(":")
    assert not list(project.glob("**/.jj"))
    cli(project, "init")
    assert jj(stores[0], "log", "--no-graph", "-r", rev, "-T", "description") == "before\n"
    append(stores[1], "- with jj")
    assert "M STATUS.md" in jj(stores[1], "status")
    cli(stores[1].root, "sync", "jj has gone", env=env)
    assert_all_have(stores, ["- before jj", "- with jj"])


def test_lines_pulled_by_hand_are_guarded(pair):
    ada, bob = pair
    memory = read(ada)
    append(bob, "- theirs")
    sync_all(bob)
    git(ada.root, "fetch", "origin")
    jj(ada, "new", "main@origin")
    write(ada, memory + "- mine\n")
    assert_all_have(pair, ["- theirs", "- mine"])


def test_jj_does_not_commit_a_secret_either(pair):
    write(pair[0], "KEY=made-up", ".env")
    append(pair[0], "- news")
    jj(pair[0], "commit", "-m", "by hand")
    sync_all(*pair)
    assert not (pair[1].root / ".env").exists()


def test_a_jj_killed_while_recording_is_repaired(pair, tmp_path):
    ada, _ = pair
    jj(ada, "status")
    shutil.copytree(ada.root / ".jj/working_copy", tmp_path / "older")
    append(ada, "- recorded")
    jj(ada, "status")
    shutil.copytree(tmp_path / "older", ada.root / ".jj/working_copy", dirs_exist_ok=True)
    append(ada, "- later")
    assert jj(ada, "status", check=False) == ""
    assert taskman.history_diffs(ada, "STATUS.md", "root()")
    assert_all_have(pair, ["- recorded", "- later"])
