import shutil

import pytest

import taskman
from harness.agent_files import clones


def pytest_configure(config):
    config.addinivalue_line("markers", "jj: needs jj. All other tests also pass where it is not installed.")


@pytest.fixture(scope="session")
def _new_projects(tmp_path_factory):
    """By their number of clones. A project can be moved, and copying one is far quicker than making it."""
    return {count: clones(tmp_path_factory.mktemp("new") / "project", count)[0].project for count in (1, 2)}


@pytest.fixture
def store(tmp_path, _new_projects):
    project = shutil.copytree(_new_projects[1], tmp_path / "project")
    return taskman.Store(project / ".agent-files")


@pytest.fixture
def pair(tmp_path, _new_projects):
    """The main checkout's clone and that of the worktree w1."""
    project = shutil.copytree(_new_projects[2], tmp_path / "project")
    worktree, record = project / "worktrees/w1", project / ".git/worktrees/w1"
    # git links the two by absolute paths.
    (worktree / ".git").unlink()
    (worktree / ".git").write_bytes(f"gitdir: {record.as_posix()}\n".encode())
    (record / "gitdir").write_bytes(f"{worktree.as_posix()}/.git\n".encode())
    return [taskman.Store(folder / ".agent-files") for folder in (project, worktree)]
