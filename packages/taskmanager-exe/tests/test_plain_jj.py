"""Agents may use jj themselves, between and during taskman's commands."""

import shutil

import pytest

import taskman
from harness.agent_files import append, assert_all_have, jj, read, sync_all, write
from harness.programs import git
from taskman.errors import Conflict, NoStore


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


def test_a_lost_jj_folder_is_made_again(store):
    (store.root / ".jj").rename(store.project / "gone")
    with pytest.raises(NoStore, match="taskman init"):
        sync_all(store)
    taskman.init(store.project)
    assert_all_have([store], ["# Status"])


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
