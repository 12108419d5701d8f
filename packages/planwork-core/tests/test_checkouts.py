"""Every layout is made by the real git or jj, so a change in their pointer files shows here."""

import shutil

import pytest

from harness.programs import git, git_project, run
from planwork_core.discovery import find_checkout, other_worktrees


@pytest.fixture
def project(tmp_path):
    return git_project(tmp_path / "project")


def others(folder):
    return {each.name: each.root for each in other_worktrees(find_checkout(folder))}


@pytest.mark.parametrize("content", [b"", b"\0" * 40, b"gitdir: loop"])
def test_a_damaged_pointer_leads_nowhere(project, tmp_path, content):
    git(project, "worktree", "add", "-q", "../tree")
    (tmp_path / "tree/loop").symlink_to("loop")
    (tmp_path / "tree/.git").write_bytes(content)
    assert find_checkout(tmp_path / "tree") is None


def test_worktrees_have_gits_names_wherever_they_move(project, tmp_path):
    for path in ("../a/tree", "../b/tree", "../gone"):
        git(project, "worktree", "add", "-q", "--detach", path)
    git(project, "worktree", "move", "../b/tree", "../moved")
    shutil.rmtree(tmp_path / "gone")
    assert find_checkout(project).name == ""
    assert others(project) == {"tree": tmp_path / "a/tree", "tree1": tmp_path / "moved"}
    assert other_worktrees(find_checkout(tmp_path / "moved")) == [
        find_checkout(project),
        find_checkout(tmp_path / "a/tree"),
    ]


@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_submodules_worktree_finds_its_main_checkout(project, tmp_path, is_sparse):
    outer = git_project(tmp_path / "outer")
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", "-q", project, "c# part")
    main = outer / "c# part"
    git(main, "worktree", "add", "-q", tmp_path / "tree")
    if is_sparse:
        git(main, "sparse-checkout", "set", "src")
    assert find_checkout(main).common_dir == find_checkout(tmp_path / "tree").common_dir
    assert find_checkout(main).common_dir != find_checkout(outer).common_dir
    assert (others(main), others(tmp_path / "tree")) == ({"tree": tmp_path / "tree"}, {"": main})


def test_a_separate_git_folder_is_shared(project, tmp_path):
    git(tmp_path, "clone", "-q", "--separate-git-dir", "apart.git", project, "main")
    git(tmp_path / "main", "worktree", "add", "-q", "../tree")
    found = [find_checkout(tmp_path / folder) for folder in ("main", "tree")]
    assert [(each.name, each.common_dir.name) for each in found] == [("", "apart.git"), ("tree", "apart.git")]
    assert others(tmp_path / "tree") == {}


def test_a_bare_repository_has_no_main_checkout(project, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", project, "trees/.git")
    git(tmp_path / "trees", "worktree", "add", "-q", "one")
    assert others(tmp_path / "trees/one") == {}


@pytest.mark.parametrize("layout", ["--colocate", "--no-colocate"])
@pytest.mark.parametrize("name", ["ada", "é" * 100], ids=["short", "long"])
def test_a_jj_workspace_belongs_to_its_repository(tmp_path, layout, name):
    main = tmp_path / "main"
    run("jj", "git", "init", layout, main)
    run("jj", "workspace", "add", "--name", name, "inside", cwd=main)
    (main / "inside/src").mkdir()
    first, second = find_checkout(main), find_checkout(main / "inside/src")
    assert (first.name, first.is_git) == ("", layout == "--colocate")
    assert (second.name, second.root, second.is_git) == (f"jj:{name}", main / "inside", False)
    assert first.common_dir == second.common_dir
    assert (first.common_dir / "objects").is_dir()
    assert others(main / "inside") == {"": main}


def test_a_jj_workspace_on_another_checkouts_git_folder_is_not_the_main_one(project, tmp_path):
    run("jj", "git", "init", "--git-repo", project, tmp_path / "beside")
    found = find_checkout(tmp_path / "beside")
    assert (found.name, found.common_dir) == ("jj:default", project / ".git")


def test_an_empty_git_folder_is_no_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    assert find_checkout(tmp_path) is None
