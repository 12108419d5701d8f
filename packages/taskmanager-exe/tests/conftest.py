import pytest

from harness.agent_files import clones


def pytest_configure(config):
    config.addinivalue_line("markers", "jj: needs jj. All other tests also pass where it is not installed.")


@pytest.fixture
def store(tmp_path):
    return clones(tmp_path / "project", 1)[0]


@pytest.fixture
def pair(tmp_path):
    """The main checkout's clone and that of the worktree w1."""
    return clones(tmp_path / "project", 2)
