import pytest

from harness.agent_files import clones


@pytest.fixture
def store(tmp_path):
    return clones(tmp_path / "project", 1)[0]


@pytest.fixture
def pair(tmp_path):
    """The main checkout's clone and that of the worktree w1."""
    return clones(tmp_path / "project", 2)
