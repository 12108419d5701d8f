"""What `taskman.vcs.jj` assumes beyond jj's documented interface. A failure means that jj changed."""

import pytest

import taskman
from harness.agent_files import append, jj
from taskman.vcs.jj import change_id

pytestmark = pytest.mark.jj


def test_op_heads_names_the_latest_operation(store):
    before = store.jj.operation()
    append(store, "- news")
    latest = jj(store, "op", "log", "--no-graph", "--limit=1", "-T", "id.short(32)")
    assert before != store.jj.operation() == latest, "jj no longer keeps its head in .jj/repo/op_heads/heads"


def test_a_plain_git_commits_change_id_follows_from_its_commit_id(store):
    append(store, "- news")
    taskman.describe(store, "news")
    shown = jj(store, "log", "--no-graph", "-r", "@-", "-T", "change_id.short(12)")
    assert change_id(store.head()) == shown, "jj derives change ids from commit ids in a new way"


def test_a_further_workspace_points_at_its_repository(store, tmp_path):
    jj(store, "workspace", "add", tmp_path / "further")
    found = taskman.Store(tmp_path / "further").jj.shared_repository()
    assert found == store.git.git_dir, "a workspace's .jj/repo no longer holds the repository's path"
