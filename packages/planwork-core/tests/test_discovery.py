import pytest

from harness.programs import git, git_project
from planwork_core.discovery import Surroundings, find_checkout, find_upward


@pytest.fixture
def project(tmp_path):
    project = git_project(tmp_path / "project")
    git(project, "worktree", "add", "-q", "trees/one")
    (project / "NOTES").touch()
    (project / "src/deep").mkdir(parents=True)
    return project


def test_the_nearest_one_wins(project):
    (project / "src/NOTES").touch()
    found = find_upward("NOTES", project / "src/deep")
    assert (found.path, found.notice) == (project / "src/NOTES", None)


def test_leaving_a_worktree_is_said(project):
    found = find_upward("NOTES", project / "trees/one")
    assert found.path == project / "NOTES"
    assert str(project / "trees/one") in found.notice


def test_the_argument_beats_the_setting(tmp_path, home):
    assert Surroundings(tmp_path, "set").named("given") == tmp_path / "given"
    assert Surroundings(tmp_path, "~/set").named(" ") == home / "set"
    assert Surroundings(tmp_path).named(None) is None


def test_the_clients_project_comes_last(project, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/NOTES").touch()
    assert Surroundings(project, None, str(tmp_path / "other")).search("NOTES").path == project / "NOTES"
    assert Surroundings(tmp_path, None, str(project)).search("NOTES").path == project / "NOTES"
    assert Surroundings(tmp_path).search("NOTES") is None


def test_worktrees_share_a_common_directory(project, tmp_path):
    main, linked = find_checkout(project / "src"), find_checkout(project / "trees/one")
    assert main.common_dir == linked.common_dir == project / ".git"
    assert (linked.root, linked.git_dir) == (project / "trees/one", project / ".git/worktrees/one")
    assert find_checkout(tmp_path) is None
