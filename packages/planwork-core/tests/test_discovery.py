import pytest

from harness.programs import git, git_project
from planwork_core.discovery import Surroundings, find_checkout, find_upward
from planwork_core.errors import InvalidArgument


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


@pytest.mark.parametrize("marker", [".git", ".jj"])
def test_a_repository_never_falls_back_to_the_home_folder(home, marker):
    (home / "NOTES").touch()
    (home / "code/app" / marker).mkdir(parents=True)
    assert find_upward("NOTES", home / "code/app/src") is None
    assert find_upward("NOTES", home / "code").path == home / "NOTES"
    (home / "code/NOTES").touch()
    assert find_upward("NOTES", home / "code/app/src").path == home / "code/NOTES"


def test_a_store_in_the_home_folder_is_found_from_inside_it(home):
    (home / "store/.jj").mkdir(parents=True)
    assert find_upward("store", home / "store/tasks").path == home / "store"


def test_the_open_folder_beats_the_home_folder(project, home):
    (home / "NOTES").touch()
    for here in (
        Surroundings(home).for_client([project]),
        Surroundings(home, None, str(project)).for_client([]),
    ):
        assert here.search("NOTES").path == project / "NOTES"
        assert (here.folder_for_new("X"), here.named("docs/X")) == (project, project / "docs/X")


def test_nothing_goes_to_the_home_folder_unless_it_is_named(home):
    server = Surroundings(home).for_client([])
    for here in (
        server,
        Surroundings(home),
        Surroundings(home.parent),
        Surroundings(home).for_client([home]),
    ):
        with pytest.raises(InvalidArgument, match="not a project"):
            here.folder_for_new("NOTES")
    for path in (".", "NOTES", "docs/NOTES"):
        with pytest.raises(InvalidArgument, match="not in a project"):
            server.named(path)
    assert server.named("~/NOTES") == Surroundings(home).named("NOTES") == home / "NOTES"


def test_several_open_folders_are_never_guessed_between(project, home, tmp_path):
    other = git_project(tmp_path / "other")
    here = Surroundings(home).for_client([other, project])
    assert here.search("NOTES").path == project / "NOTES"
    with pytest.raises(InvalidArgument, match="Several folders"):
        here.folder_for_new("NOTES")
    assert Surroundings(other).for_client([other, project]).search("NOTES") is None
    (other / "NOTES").touch()
    with pytest.raises(InvalidArgument, match="have several"):
        here.search("NOTES")


def test_a_server_follows_its_client_into_a_worktree_and_out(project):
    tree = project / "trees/one"
    assert Surroundings(project, None, str(project)).for_client([tree, project.parent]).cwd == tree
    assert Surroundings(project / "src").for_client([tree]).cwd == tree
    (tree / "src").mkdir()
    assert Surroundings(project / "src").for_client([tree]).cwd == tree / "src"
    assert Surroundings(tree, None, str(tree)).for_client([project]).cwd == project


def test_a_working_directory_that_an_entry_chose_stands(project, tmp_path):
    git(project, "worktree", "add", "-q", "../beside")
    assert Surroundings(project).for_client([tmp_path / "beside", project]).cwd == project
    for chosen in (
        project / "src",
        project / "trees/one",
        tmp_path / "beside",
        git_project(tmp_path / "other"),
    ):
        here = Surroundings(chosen).for_client([project])
        assert (here.cwd, here.folder_for_new("X")) == (chosen, chosen)


@pytest.mark.parametrize(("value", "counts"), [("~/app", True), ("${workspaceFolder}", False), ("", False)])
def test_an_entrys_workspace_counts_if_it_was_filled_in(home, monkeypatch, value, counts):
    monkeypatch.chdir(home)
    monkeypatch.setenv("PLANWORK_WORKSPACE", value)
    assert Surroundings.of_process("UNSET").for_client([]).cwd == (home / "app" if counts else home)
