import json
import shutil

import pytest

import taskman
from harness.agent_files import append, assert_all_have, jj, read, sync_all, write
from harness.programs import git, git_project, run
from taskman.errors import NoStore, OriginProblem

IDENTITY = {"JJ_USER": "Agent", "JJ_EMAIL": "agent@localhost"}


def files_under(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def jj_store(project, colocation="--colocate"):
    """As the original programs leave one: a checkpoint, and later work described in @."""
    store = taskman.Store(git_project(project) / ".agent-files")
    run("jj", "git", "init", colocation, store.root, env=IDENTITY)
    write(store, "an early idea\n")
    jj(store, "commit", "-m", "early", env=IDENTITY)
    write(store, "the present\n")
    jj(store, "describe", "-m", "latest", env=IDENTITY)
    return store


def test_init_writes_only_its_own_paths(tmp_path):
    (tmp_path / "AGENTS.md").write_text("mine")
    git(git_project(tmp_path), "checkout", "-q", "--detach")
    before = files_under(tmp_path)
    assert taskman.init(tmp_path).outcome == "created"
    changed = {path.as_posix() for path, data in files_under(tmp_path).items() if before.get(path) != data}
    assert {path for path in changed if not path.startswith(".agent-files")} == {".git/info/exclude"}
    assert (tmp_path / ".agent-files/tasks/_archive").is_dir()
    assert git(tmp_path, "status", "--porcelain") == ""


def test_a_second_init_changes_nothing(store):
    append(store, "- unsynced")
    head = store.head()
    assert taskman.init(store.project).outcome == "unchanged"
    assert (store.head(), read(store)[-11:]) == (head, "- unsynced\n")


def test_the_project_may_get_its_repository_later(tmp_path):
    store = taskman.Store(taskman.init(tmp_path).store)
    git(tmp_path, "init", "-q")
    sync_all(store)
    assert git(tmp_path, "status", "--porcelain") == ""


def test_init_keeps_a_plain_folder_of_notes(tmp_path):
    store = taskman.Store(tmp_path / ".agent-files")
    write(store, "my notes\n")
    assert taskman.init(tmp_path).outcome == "adopted"
    assert read(store) == "my notes\n"


@pytest.mark.jj
def test_init_keeps_the_files_history_and_workspaces_of_an_earlier_store(tmp_path):
    main = jj_store(tmp_path)
    git(tmp_path, "worktree", "add", "-q", "worktrees/old")
    linked = taskman.Store(tmp_path / "worktrees/old/.agent-files")
    jj(main, "workspace", "add", "--name", "old", linked.root, env=IDENTITY)
    (linked.root / ".git").write_text(f"gitdir: {main.root / '.git'}\n")
    write(linked, "checkpointed there\n", "notes.md")
    jj(linked, "commit", "-m", "in the worktree", env=IDENTITY)
    append(linked, "never recorded", "notes.md")
    with pytest.raises(NoStore, match="taskman init"):
        sync_all(linked)
    assert taskman.init(tmp_path)[2:4] == ("adopted", [])
    assert_all_have([main, linked], ["checkpointed there", "never recorded"], "notes.md")
    assert [each.text for each in taskman.history_batch(linked, "STATUS.md", "root()")][
        -1
    ] == "an early idea\n"
    assert taskman.history_search(main, "checkpointed").hits[0].revision.reason == "in the worktree"
    assert (read(linked), git(tmp_path, "status", "--porcelain")) == ("the present\n", "")


@pytest.mark.jj
def test_a_store_that_cannot_be_taken_over_is_left_untouched(tmp_path):
    jj_store(tmp_path, "--no-colocate")
    before = files_under(tmp_path)
    with pytest.raises(NoStore, match="colocation enable"):
        taskman.init(tmp_path)
    assert files_under(tmp_path) == before


def test_a_deleted_clone_comes_back_from_the_origin(store):
    append(store, "- shared")
    sync_all(store)
    store.root.rename(store.project / "gone")
    assert taskman.init(store.project).outcome == "joined"
    assert read(store).endswith("- shared\n")


def test_a_newer_or_damaged_state_is_refused(store):
    state = vars(store.state)
    store.state_file.write_text(json.dumps({"version": 3}))
    with pytest.raises(NoStore, match="newer taskman"):
        sync_all(store)
    for damaged in ("{", "[" * 100_000, '{"version": 2}', json.dumps(state | {"conflicts": 1})):
        store.state_file.write_text(damaged)
        with pytest.raises(NoStore, match="Delete it"):
            sync_all(store)
    store.state_file.unlink()
    taskman.init(store.root.parent)
    assert_all_have([store], ["# Status"])


def test_a_state_of_format_1_goes_on_guarding(pair):
    ada, bob = pair
    memory = read(ada)
    append(bob, "- theirs")
    sync_all(bob, ada)
    state = json.loads(ada.state_file.read_bytes())
    state["arrivals"] = {file: [row[:3] for row in rows] for file, rows in state["arrivals"].items()}
    old = {
        name: value for name, value in state.items() if name not in ("contested", "untold", "shown", "visits")
    }
    ada.state_file.write_text(json.dumps(old | {"version": 1}))
    write(ada, memory + "- mine\n")
    assert_all_have(pair, ["- theirs", "- mine"])


@pytest.mark.parametrize("remote", ["code", "missing"])
def test_a_wrong_origin_changes_nothing(tmp_path, remote):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/main.py").touch()
    git_project(tmp_path / "code")
    project = git_project(tmp_path / "project")
    with pytest.raises(OriginProblem, match="Nothing was changed"):
        taskman.init(project, f"../{remote}")
    assert [path.name for path in project.iterdir()] == [".git"]


def test_stores_that_began_apart_meet_at_a_remote(pair, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "team.git")
    far = taskman.Store(taskman.init(git_project(tmp_path / "far"), "../team.git").store)
    stores = [far, *pair]
    for number, store in enumerate(stores):
        append(store, f"- from {number}")
    sync_all(far)
    assert taskman.init(pair[0].project, "../team.git").outcome == "joined"
    shutil.move(pair[0].project / ".agent-files.git", tmp_path / "unused")
    assert_all_have(stores, ["# Status", "- from 0", "- from 1", "- from 2"])
