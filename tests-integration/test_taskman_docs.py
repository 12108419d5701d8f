"""The examples in taskman's manual run as they stand."""

import pytest

import taskman
from harness.programs import ROOT, git_project
from harness.transcripts import blocks, shell


@pytest.mark.parametrize("page", ["docs/taskman.md", "packages/taskmanager-exe/README.md"])
def test_the_first_steps(tmp_path, page):
    output = shell(f"set -e\n{blocks(page, 'sh')[0]}", git_project(tmp_path))
    assert "start on login [STATUS.md]\n  +- login" in output


def test_the_library_example(tmp_path):
    names = {"taskman": taskman, "project": taskman.init(tmp_path).store.parent}
    (tmp_path / ".agent-files/STATUS.md").write_text("parser\n")
    exec(blocks("docs/taskman.md", "python")[0], names)
    assert taskman.history_search(names["store"], "parser").hits[0].revision[2:] == ("ada", "parser done")


def test_every_field_of_the_state_is_documented(tmp_path):
    page = (ROOT / "docs/taskman-store.md").read_text(encoding="utf-8")
    state = vars(taskman.Store(taskman.init(tmp_path).store).state)
    assert [field for field in state if f"`{field}`" not in page] == []
    assert f"## Format, version {state['version']}" in page
