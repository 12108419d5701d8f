"""`sync --keep-both`, for where nobody is there to answer."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import taskman
from harness.agent_files import append, at_origin, cli, clones, read, share, sync_all, write
from harness.programs import git, git_project


def keep_both(store):
    return json.loads(cli(store.root, "sync", "--keep-both", "--json", "--reason=done").stdout)


def copies(store, name):
    return [path.read_bytes().decode() for path in store.root.glob(f"{name}.conflict*")]


def clash(pair, base, ours, theirs, file):
    share(pair, base, file)
    write(pair[1], theirs, file)
    sync_all(pair[1])
    write(pair[0], ours, file)


@pytest.mark.parametrize("resumes_first", [False, True])
def test_both_versions_of_a_line_are_pushed_with_the_other_notes(pair, resumes_first):
    ada, _ = pair
    clash(pair, "- overall: new\n", "- overall: ada\n", "- overall: bob\n", "STATUS.md")
    append(ada, "- a lesson", "MEDIUMTERM_MEM.md")
    if resumes_first:
        taskman.resume(ada)
    assert keep_both(ada)["clashes"] == ["STATUS.md"]
    assert at_origin(ada) == "- overall: ada\n- overall: bob\n"
    assert "- a lesson" in at_origin(ada, "MEDIUMTERM_MEM.md")
    assert keep_both(ada)["clashes"] == []


def test_a_half_resolved_conflict(pair):
    ada, _ = pair
    clash(pair, "- overall: new\n", "- overall: ada\n", "- overall: bob\n", "STATUS.md")
    taskman.resume(ada)
    write(ada, read(ada).replace("<<<<<<< yours\n", ""))
    keep_both(ada)
    assert at_origin(ada) == "- overall: ada\n- overall: bob\n"


@pytest.mark.parametrize(("file", "form"), [("state.json", '{\n  "pay": "%s"\n}\n'), ("chart.png", "\0%s")])
def test_a_file_that_cannot_hold_both_sides_gets_a_copy(pair, file, form):
    ada, bob = pair
    clash(pair, form % "new", form % "ada", form % "bob", file)
    assert keep_both(ada)["clashes"] == [file]
    sync_all(bob)
    assert read(bob, file) == form % "ada"
    assert copies(bob, file) == [form % "bob"]


def test_an_edit_of_what_another_deleted(pair):
    ada, bob = pair
    share(pair, "- one\n", "notes.md")
    (bob.root / "notes.md").unlink()
    taskman.sync(bob, "tidy", "meant")
    append(ada, "- two", "notes.md")
    assert keep_both(ada)["clashes"] == ["notes.md"]
    assert at_origin(ada, "notes.md") == "- one\n- two\n"


def test_a_stale_overwrite(pair):
    ada, bob = pair
    share(pair, "owner: nobody\n")
    write(bob, "owner: bob\n")
    sync_all(bob, ada)
    write(ada, "owner: nobody\n- mine\n")
    assert keep_both(ada)["clashes"] == ["STATUS.md"]
    assert at_origin(ada) == "owner: bob\n- mine\n"


def test_in_a_detached_worktree_outside_the_checkout(tmp_path):
    project, outside = git_project(tmp_path / "project"), tmp_path / "cache/run/1"
    main = taskman.Store(taskman.init(project).store)
    git(project, "worktree", "add", "--quiet", "--detach", outside)
    cli(outside, "wt")
    worker = taskman.Store(outside / ".agent-files")
    append(worker, "- a lesson")
    assert keep_both(worker)["pushed"]
    assert "- a lesson" in at_origin(main)
    assert git(outside, "status", "--porcelain") == ""


def test_workers_who_all_reword_one_line_at_once(tmp_path):
    (main,) = clones(tmp_path, 1)
    append(main, "- overall: not started")
    sync_all(main)
    workers = [taskman.Store(taskman.add_worktree(main, name).path / ".agent-files") for name in "abcd"]
    for number, worker in enumerate(workers):
        write(worker, read(worker).replace("not started", f"did {number}"))
    with ThreadPoolExecutor(len(workers)) as pool:
        list(pool.map(keep_both, workers))
    lines = [line for line in at_origin(main).splitlines() if "overall" in line]
    assert sorted(lines) == [f"- overall: did {number}" for number in range(4)]
