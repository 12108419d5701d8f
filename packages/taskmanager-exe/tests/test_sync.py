import os
import random
import shutil
import sys

import pytest

import taskman
from harness.agent_files import append, assert_all_have, clones, jj, read, share, sync_all, write
from harness.programs import git
from planwork_core.errors import InvalidArgument
from taskman.brief.reading import prose
from taskman.errors import Conflict, OriginProblem
from taskman.store import journal
from taskman.store.origin import OwnOrigin
from taskman.store.staging import tree_with
from taskman.vcs.repository import REGULAR, TreeEntry


def published(store):
    """Every version that the origin has."""
    return git(store.project / ".agent-files.git", "log", "--patch", "-m", "main")


@pytest.fixture
def conflicted(pair):
    ada, bob = pair
    share(pair, "Title\n=======\nplan: none\nmiddle\nend\n")
    write(bob, "Title\n=======\nplan: bob's\nmiddle\nend\nbob's extra\n")
    sync_all(bob)
    write(ada, "Title\n=======\nplan: ada's\nmiddle\nend\n")
    with pytest.raises(Conflict) as refusal:
        taskman.sync(ada, "ada's plan")
    assert refusal.value.details == {"files": ["STATUS.md"]}
    return pair


def test_sync_reports_only_what_happened(pair):
    ada, bob = pair
    assert taskman.sync(ada, "idle") == ((None, "idle", [], [], []), [], [], [], False, [], [], [], [])
    append(ada, "news")
    pushed = taskman.sync(ada, "news")
    assert (pushed.checkpoint.files, pushed.pulled, pushed.pushed) == (["STATUS.md"], [], True)
    assert taskman.sync(bob, "look")[1:5] == ([], [], ["STATUS.md"], False)


def test_describe_stays_local_until_a_sync(pair):
    ada, bob = pair
    append(ada, "news")
    assert taskman.describe(ada, "local").rev
    assert not taskman.sync(bob, "look").pulled
    assert taskman.sync(ada, "share").pushed


@pytest.mark.parametrize("reason", ["", " \n", "a\0b"])
def test_a_reason_is_needed(store, reason):
    with pytest.raises(InvalidArgument):
        taskman.sync(store, reason)


def test_a_closed_task_stays_closed_beside_a_neighbours_edit(pair):
    ada, bob = pair
    share(pair, "- [ ] one\n- [ ] two\n")
    write(ada, "- [x] one\n- [ ] two\n")
    write(bob, "- [ ] one\n- [x] two\n")
    sync_all(ada, bob, ada)
    assert read(ada) == read(bob) == "- [x] one\n- [x] two\n"


def test_random_steps_over_three_clones(tmp_path):
    stores, chance, lines = clones(tmp_path, 3), random.Random(3), {}
    for step in range(60):
        store = chance.choice(stores)
        own = [key for key in lines if key[0] is store]
        if own and chance.random() < 0.3:
            key = chance.choice(own)
            write(store, read(store).replace(f"{lines[key]}\n", f"{lines[key]} again\n"))
            lines[key] += " again"
        else:
            lines[store, step] = f"- item {step}"
            append(store, lines[store, step])
        if chance.random() < 0.5:
            sync_all(store)
    assert_all_have(stores, lines.values())


def test_a_conflict_is_resolved_by_editing(conflicted):
    ada, bob = conflicted
    assert "<<<<<<< yours\nplan: ada's\n=======\nplan: bob's\n>>>>>>> theirs\n" in read(ada)
    assert git(ada.root, "status", "--porcelain") == " M STATUS.md\n"
    write(ada, "Title\n=======\nplan: both\nmiddle\nend\nbob's extra\n")
    sync_all(ada, bob)
    assert read(bob) == read(ada)
    assert [hit.lines for hit in taskman.history_search(bob, "plan: ada's").hits][-1] == ["+plan: ada's"]
    assert "<<<<<<<" not in published(ada)


@pytest.mark.parametrize(
    "removed",
    [[], ["<<<<<<< yours"], ["<<<<<<< yours", ">>>>>>> theirs"], [" yours", " theirs"], ["======="]],
)
def test_half_removed_markers_are_never_published(conflicted, removed):
    ada, _ = conflicted
    text = read(ada)
    for marker in removed:
        text = text.replace(f"{marker}\n", "\n")
    write(ada, text)
    for operation in (taskman.describe, taskman.sync):
        with pytest.raises(Conflict, match=r"STATUS\.md"):
            operation(ada, "too early")
    assert "ada's" not in published(ada)


@pytest.mark.jj
def test_markers_committed_with_jj_are_not_published(conflicted):
    ada, _ = conflicted
    jj(ada, "commit", "-m", "too early")
    with pytest.raises(Conflict):
        sync_all(ada)


@pytest.mark.jj
def test_jj_restore_in_a_conflict_keeps_what_merged(conflicted):
    ada, bob = conflicted
    jj(ada, "restore")
    sync_all(ada, bob)
    assert read(bob).endswith("plan: ada's\nmiddle\nend\nbob's extra\n")


def test_notes_may_quote_a_conflict(pair):
    append(pair[0], "<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> feature")
    assert_all_have(pair, ["<<<<<<< HEAD"])


@pytest.mark.parametrize("archiver_first", [True, False])
def test_archiving_against_an_append_is_a_conflict(pair, archiver_first):
    ada, bob = pair
    share(pair, "task\n", "tasks/TASK_x.md")
    (ada.root / "tasks/TASK_x.md").rename(ada.root / "tasks/_archive/TASK_x.md")
    append(bob, "an attempt", "tasks/TASK_x.md")
    first, second = pair if archiver_first else pair[::-1]
    sync_all(first)
    with pytest.raises(Conflict, match="copy its new lines to tasks/_archive/TASK_x"):
        sync_all(second)
    assert not any(">>>>>>>" in line for line in prose(second.root / "tasks/TASK_x.md"))
    assert "an attempt" in read(second, "tasks/TASK_x.md")
    (second.root / "tasks/TASK_x.md").unlink()
    append(second, "an attempt", "tasks/_archive/TASK_x.md")
    assert_all_have([second, first], ["task", "an attempt"], "tasks/_archive/TASK_x.md")
    assert not (first.root / "tasks/TASK_x.md").exists()


@pytest.mark.parametrize(("ours", "theirs"), [("x", "x"), ("x/inner", "x"), ("x", "x/inner")])
def test_a_conflict_that_cannot_be_marked_gets_a_copy(pair, ours, theirs):
    ada, bob = pair
    write(ada, b"\0ada", ours)
    write(bob, b"\0bob", theirs)
    sync_all(bob)
    for _ in range(2):
        with pytest.raises(Conflict, match=r"x\.conflict"):
            sync_all(ada)
    assert {read(ada, max(ours, theirs)), read(ada, "x.conflict")} == {"\0ada", "\0bob"}
    (ada.root / "x.conflict").unlink()
    sync_all(ada, bob)
    assert read(bob, max(ours, theirs)) == read(ada, max(ours, theirs))


def test_a_folder_can_become_a_file_and_back(pair):
    ada, bob = pair
    share(pair, "inner\n", "notes/inner.md")
    shutil.rmtree(ada.root / "notes")
    share(pair, "flat\n", "notes")
    (ada.root / "notes").unlink()
    share(pair, "again\n", "notes/again.md")
    assert [path.name for path in bob.root.glob("notes*")] == ["notes"]
    assert read(bob, "notes/again.md") == "again\n"


def test_odd_and_large_files_arrive_byte_for_byte(pair):
    ada, bob = pair
    files = {
        "-rf it's (a) [b] 名前.md": b"mixed\r\nendings\n",
        "big.md": b"line\n" * 500_000,
        "empty.md": b"",
        "image.bin": bytes(range(256)),
        ".gitattributes": b"* text eol=crlf ident\n",
    }
    for name, data in files.items():
        write(ada, data, name)
    sync_all(ada, bob)
    assert {name: (bob.root / name).read_bytes() for name in files} == files


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_jj_cannot_hold_is_refused(store):
    write(store, "text", os.fsdecode(b"caf\xe9.md"))
    with pytest.raises(InvalidArgument, match="not UTF-8"):
        sync_all(store)


def test_the_stores_own_ignore_file_hides_only_new_files(pair):
    ada, bob = pair
    write(ada, "*.log\n", ".gitignore")
    write(ada, "secret", "private.log")
    write(bob, "shared", "team.log")
    sync_all(bob, ada, ada, bob)
    assert [path.name for path in bob.root.glob("*.log")] == ["team.log"]


def test_a_write_during_the_fetch_is_kept(pair, monkeypatch):
    ada, bob = pair
    memory = read(ada)
    for line in ("- first pull", "- second arrival"):
        sync_all(ada)
        append(bob, line)
        sync_all(bob)
    fetch = OwnOrigin.fetch
    with monkeypatch.context() as patch:
        patch.setattr(
            OwnOrigin, "fetch", lambda self: write(ada, memory + "- late and stale\n") or fetch(self)
        )
        sync_all(ada)
    assert_all_have(pair, ["- first pull", "- second arrival", "- late and stale"])


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_write_just_before_the_swap_is_kept(pair, monkeypatch, can_exchange):
    ada, bob = pair
    append(bob, "- theirs")
    sync_all(bob)
    late, swap_in = ["- late"], journal.atomic_swap.swap_in

    def write_then_swap(*paths):
        while late:
            append(ada, late.pop())
        swap_in(*paths)

    monkeypatch.setattr(journal.atomic_swap, "swap_in", write_then_swap)
    if not can_exchange:
        monkeypatch.setattr(journal.atomic_swap, "_system_rename", lambda: None)
    sync_all(ada)
    assert read(ada).endswith("- late\n- theirs\n")


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot replace an open file")
def test_a_file_held_open_across_pulls(pair, monkeypatch):
    ada, bob = pair
    monkeypatch.setattr(journal, "_KEEP_SECONDS", 0)
    with open(ada.root / "STATUS.md", "a", buffering=1) as log:
        for number in range(3):
            append(bob, f"- news {number}")
            sync_all(bob, ada, ada)
            log.write(f"- logged {number}\n")
    assert_all_have(pair, [f"- {what} {number}" for what in ("news", "logged") for number in range(3)])


@pytest.mark.jj
def test_jj_restore_after_an_interrupted_pull_undoes_nothing(pair, monkeypatch):
    ada, bob = pair
    write(bob, "new\n", "tasks/TASK_new.md")
    append(bob, "- theirs")
    sync_all(bob)

    def die_before_head_moves(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(journal, "move_head", die_before_head_moves)
        sync_all(ada)
    jj(ada, "restore")
    assert_all_have(pair, ["- theirs"])
    assert read(bob, "tasks/TASK_new.md") == "new\n"


def test_locks_left_by_a_killed_git_are_cleared(pair):
    ada, _ = pair
    locks = (
        "HEAD",
        "index",
        "refs/remotes/origin/main",
        "taskman/index",
        "../../.agent-files.git/refs/heads/main",
    )
    for name in locks:
        (ada.root / ".git" / f"{name}.lock").touch()
    append(ada, "- news")
    assert_all_have(pair, ["- news"])


def test_a_lost_origin_is_rebuilt(pair):
    ada, _ = pair
    (ada.project / ".agent-files.git").rename(ada.project.parent / "gone")
    append(ada, "- news")
    with pytest.raises(OriginProblem, match="taskman init"):
        sync_all(ada)
    assert taskman.init(ada.project).outcome == "repaired"
    assert_all_have(pair, ["- news"])


def test_an_origin_cannot_write_into_a_clones_repository(pair):
    ada, bob = pair
    tree = tree_with(bob, bob.head(), {".jj/planted": TreeEntry(REGULAR, bob.git.write_blob(b"x"))})
    git(
        bob.root,
        "push",
        "-q",
        "origin",
        bob.git.write_commit(tree, [bob.head()], "odd", bob.author) + ":main",
    )
    with pytest.raises(OriginProblem, match="planted"):
        sync_all(ada)
    assert not (ada.root / ".jj/planted").exists()
