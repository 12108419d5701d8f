"""Stale overwrites must not spread, and ordinary edits of others' lines must."""

import json
import shutil

import pytest

import taskman
from harness.agent_files import append, assert_all_have, at_origin, cli, read, share, sync_all, write
from taskman.errors import Conflict, StaleOverwrite
from taskman.store import state
from taskman.store.clone import PRESENT_SECONDS
from taskman.store.origin import OwnOrigin

TASK, ARCHIVED = "tasks/TASK_login.md", "tasks/_archive/TASK_login.md"
TASK_TEXT = "# Login\n- tried the hosted form\n"


def bring(pair, line, file="STATUS.md"):
    """The second appends, the first pulls. Gives what the first had read before."""
    memory = read(pair[0], file)
    append(pair[1], line, file)
    sync_all(pair[1], pair[0])
    return memory


def test_lines_of_several_pulls_are_kept(pair):
    ada, bob = pair
    memory = read(ada)
    for line in ("- redis needs TLS", "- the VPN drops at noon"):
        append(bob, line)
        sync_all(bob, ada)
        memory += f"- mine before {line[2:7]}\n"
        append(ada, memory.splitlines()[-1])
        sync_all(ada)
    write(ada, memory + "- from memory\n")
    taskman.describe(ada, "a checkpoint does not hide it")
    (kept,) = taskman.sync(ada, "stale", "keep").kept
    assert kept == ("STATUS.md", ["+- redis needs TLS", "+- the VPN drops at noon"])
    assert_all_have(
        pair, ["- redis needs TLS", "- the VPN drops at noon", *memory.splitlines()[-2:], "- from memory"]
    )


def test_a_second_overwrite_from_the_same_memory(pair):
    ada, bob = pair
    memory = read(ada)
    append(bob, "- redis needs TLS")
    sync_all(bob, ada)
    for mine in ("- one\n", "- one\n- two\n"):
        write(ada, memory + mine)
        assert taskman.sync(ada, "stale").kept
    assert_all_have(pair, ["- redis needs TLS", "- one", "- two"])


def test_dropping_a_line_twice_is_no_proof_of_having_read_it(pair):
    ada, _ = pair
    memory = bring(pair, "- payments: bob")
    for _ in range(2):
        write(ada, memory)
        assert "had dropped:\n  +- payments: bob\n" in cli(ada.root, "sync", "why").stdout
    assert "- payments: bob" in at_origin(ada)


def test_what_resume_put_back_is_told_by_the_next_sync(pair):
    ada, _ = pair
    write(ada, bring(pair, "- redis needs TLS"))
    assert "Put back" in cli(ada.root, "resume").stdout
    assert taskman.sync(ada, "told").kept == [("STATUS.md", ["+- redis needs TLS"])]


def test_a_refusal_of_many_lines_is_short(pair):
    ada, _ = pair
    write(ada, bring(pair, "\n".join(f"- lesson {number} {'.' * 90}" for number in range(100))))
    assert len(cli(ada.root, "sync", "why", check=False).stderr.encode()) < 5000
    assert "lesson 99" in at_origin(ada)


@pytest.mark.parametrize(
    ("file", "theirs", "yours"),
    [
        ("notes.md", "Status: in_progress", "Status: complete"),
        ("notes.txt", "redis needs TLS", "login is next"),
    ],
)
@pytest.mark.parametrize("answer", ["keep", "meant"])
def test_two_versions_of_a_line_are_never_pushed_unasked(pair, file, theirs, yours, answer):
    ada, _ = pair
    share(pair, "# Notes\n", file)
    write(ada, f"{bring(pair, theirs, file)}{yours}\n", file)
    with pytest.raises(StaleOverwrite) as refusal:
        sync_all(ada)
    assert f"In {file}:\n  theirs: {theirs}\n  yours:  {yours}\n" in refusal.value.message
    taskman.sync(ada, "decided", answer)
    assert at_origin(ada, file).splitlines()[1:] == ([theirs, yours] if answer == "keep" else [yours])


def test_keeping_theirs_leaves_a_json_file_valid(pair):
    ada, bob = pair
    write(bob, '{\n  "pay": "doing"\n}\n', "state.json")
    sync_all(bob, ada)
    write(ada, '{\n  "pay": "done"\n}\n', "state.json")
    (copy,) = taskman.sync(ada, "decided", "keep").new
    assert json.loads(at_origin(ada, "state.json")) == {"pay": "doing"}
    assert json.loads(at_origin(ada, copy)) == {"pay": "done"}


@pytest.mark.parametrize("old", [["- money is in cents"], ["- lesson one", "- lesson two"]])
def test_a_write_that_drops_most_of_a_file_stops_also_in_a_new_worktree(store, old):
    append(store, "\n".join(old))
    sync_all(store)
    ada = taskman.Store(taskman.add_worktree(store, "ada").path / ".agent-files")
    write(ada, "- lesson three\n")
    with pytest.raises(StaleOverwrite, match=old[0]):
        sync_all(ada)
    taskman.sync(ada, "decided", "keep")
    assert_all_have([ada, store], [*old, "- lesson three"])


@pytest.mark.parametrize(
    "records", [taskman.sync, taskman.describe, lambda store, _: taskman.snapshot(store)]
)
def test_every_recorded_line_that_goes_is_named_and_can_be_restored(store, records):
    memory = read(store)
    append(store, "- export: blocked on legal")
    records(store, "one session")
    write(store, memory)
    assert taskman.sync(store, "another").removed == [("STATUS.md", ["-- export: blocked on legal"])]
    added = taskman.history_search(store, "on legal").hits[-1]
    taskman.restore(store, added.file, added.revision.rev)
    assert read(store) == memory + "- export: blocked on legal\n"


@pytest.mark.parametrize("renamer", [0, 1])
def test_a_lines_history_follows_a_rename(pair, renamer):
    ada, _ = pair
    renamed = "tasks/TASK_sso.md"
    share(pair, TASK_TEXT, TASK)
    memory = bring(pair, "- still broken on EUR", TASK)
    write(pair[renamer], read(pair[renamer], TASK), renamed)
    taskman.snapshot(pair[renamer])
    (pair[renamer].root / TASK).unlink()
    sync_all(pair[renamer], ada)
    write(ada, memory, renamed)
    assert taskman.sync(ada, "stale").kept == [(renamed, ["+- still broken on EUR"])]


def test_two_tasks_from_the_template_are_no_rename(store):
    template = read(store, "tasks/_template.md")
    write(store, f"{template}- tried cookies\n", TASK)
    sync_all(store)
    (store.root / TASK).unlink()
    write(store, f"{template}- tried a queue\n", "tasks/TASK_pay.md")
    assert taskman.sync(store, "next").new == ["tasks/TASK_pay.md"]


def test_one_agents_answer_is_not_anothers(store):
    ada, bob, cy = (taskman.Store(store.root, name) for name in ("ada", "bob", "cy"))
    memory = read(ada)
    append(cy, "- refunds are blocked")
    sync_all(cy)
    write(bob, memory + "- login is next\n")
    taskman.describe(bob, "stale")
    assert taskman.sync(ada, "mine", "meant").kept == [("STATUS.md", ["+- refunds are blocked"])]


def test_a_snapshot_that_is_taken_during_a_pull_counts(pair, monkeypatch):
    ada, bob = pair
    memory, fetch = read(ada), OwnOrigin.fetch
    append(bob, "- news", "LONGTERM_MEM.md")
    sync_all(bob)

    def write_then_fetch(origin):
        append(ada, "- refunds are blocked")
        taskman.snapshot(taskman.Store(ada.root, "cy"))
        return fetch(origin)

    with monkeypatch.context() as patch:
        patch.setattr(OwnOrigin, "fetch", write_then_fetch)
        sync_all(ada)
    write(ada, memory)
    assert_all_have(pair, ["- refunds are blocked"])


def test_own_lines_and_those_older_than_the_clone_can_be_reworded(store):
    write(store, "- old: bob\n")
    sync_all(store)
    ada = taskman.Store(taskman.add_worktree(store, "ada").path / ".agent-files")
    write(ada, "- old: bob\n- own: begun\n")
    sync_all(ada, store)
    bring([ada, store], "- news")
    write(ada, "- old: ada\n- own: done\n- news\n")
    synced = taskman.sync(ada, "edit")
    assert (synced.kept, synced.removed) == ([], [("STATUS.md", ["-- old: bob", "-- own: begun"])])


@pytest.mark.parametrize("records", [taskman.sync, taskman.describe])
@pytest.mark.parametrize("last", [0, 1])
def test_agents_in_one_clone(store, records, last):
    ada, bob = agents = [taskman.Store(store.root, name) for name in ("ada", "bob")]
    memory = read(ada)
    append(bob, "- refunds are blocked")
    records(bob, "theirs")
    write(ada, memory + "- login is next\n")
    taskman.describe(ada, "stale")
    assert taskman.sync(agents[last], "share").kept == [("STATUS.md", ["+- refunds are blocked"])]
    assert at_origin(store) == memory + "- refunds are blocked\n- login is next\n"


@pytest.mark.parametrize("records", [taskman.sync, taskman.describe, lambda store, _: taskman.resume(store)])
def test_an_overwrite_that_its_victim_records(store, records):
    ada, bob = (taskman.Store(store.root, name) for name in ("ada", "bob"))
    taskman.resume(ada)
    memory = read(ada)
    append(bob, "- refunds")
    sync_all(bob)
    write(ada, memory + "- captcha\n")
    records(bob, "unaware")
    sync_all(bob)
    assert at_origin(store) == memory + "- refunds\n- captcha\n"


def test_in_a_shared_clone_ones_own_line_is_guarded_too(store):
    ada, bob = (taskman.Store(store.root, name) for name in ("ada", "bob"))
    taskman.resume(ada)
    start = read(bob)
    append(bob, "- refunds are next")
    sync_all(bob)
    write(bob, start)
    reply = cli(store.root, "sync", "tidy", "--agent", "bob").stdout
    assert "+- refunds are next\nThis folder is shared with ada" in reply


def test_once_the_other_agent_has_left_a_rewording_passes_and_is_named(store):
    ada, bob = (taskman.Store(store.root, name) for name in ("ada", "bob"))
    append(ada, "- login")
    sync_all(ada)
    ada.state.visits["ada"] -= PRESENT_SECONDS
    ada.save()
    start = read(bob)
    append(bob, "- refunds")
    sync_all(bob)
    write(bob, start + "- captcha\n")
    assert taskman.sync(bob, "reword").removed == [("STATUS.md", ["-- refunds"])]


def test_ones_lines_stay_ones_own_when_another_archives_them(pair):
    ada, bob = pair
    write(ada, TASK_TEXT, TASK)
    sync_all(ada, bob)
    (bob.root / TASK).rename(bob.root / ARCHIVED)
    sync_all(bob, ada)
    write(ada, "# Login\n- it worked\n", ARCHIVED)
    assert not taskman.sync(ada, "reword").kept


def test_a_line_is_guarded_after_more_pulls_than_are_remembered(pair, monkeypatch):
    monkeypatch.setattr(state, "REMEMBERED_ARRIVALS", 2)
    memories = [bring(pair, f"- news {number}") for number in range(4)]
    write(pair[0], memories[0] + "- mine\n")
    taskman.sync(pair[0], "decided", "keep")
    assert_all_have(pair, ["- mine", *(f"- news {number}" for number in range(4))])


@pytest.mark.parametrize("saved", [lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip])
def test_an_overwrite_as_editors_save_it(pair, saved):
    write(pair[0], saved(bring(pair, "- theirs") + "- mine\n"))
    assert_all_have(pair, ["- theirs", "- mine"])


def test_an_overwrite_in_utf16_is_asked_about(pair):
    write(pair[0], bring(pair, "- theirs").encode("utf-16"))
    with pytest.raises(StaleOverwrite, match="theirs"):
        sync_all(pair[0])
    taskman.sync(pair[0], "decided", "keep")
    assert_all_have(pair, ["- theirs"])


def test_a_binary_file_is_guarded_as_a_whole(pair):
    ada, bob = pair
    write(bob, b"\0theirs", "chart.png")
    sync_all(bob, ada)
    write(ada, b"\0mine", "chart.png")
    with pytest.raises(StaleOverwrite, match="binary, 7 bytes"):
        sync_all(ada)
    (ada.root / "chart.png").unlink()
    assert taskman.sync(ada, "tidy").restored == ["chart.png"]
    assert read(ada, "chart.png") == "\0theirs"


def test_a_task_archived_from_memory_keeps_the_late_line(pair):
    ada, _ = pair
    share(pair, TASK_TEXT, TASK)
    write(ada, bring(pair, "- still open", TASK) + "Status: done\n", ARCHIVED)
    (ada.root / TASK).unlink()
    assert taskman.sync(ada, "archive").kept == [(ARCHIVED, ["+- still open"])]
    assert (at_origin(ada, TASK), at_origin(ada, ARCHIVED)) == (
        "",
        TASK_TEXT + "- still open\nStatus: done\n",
    )


@pytest.mark.parametrize("answer", ["keep", "meant"])
def test_deleting_a_file_of_others_lines_is_asked_about(pair, answer):
    ada, _ = pair
    share(pair, TASK_TEXT, TASK)
    bring(pair, "- still open\n" * 1000, TASK)
    (ada.root / TASK).unlink()
    with pytest.raises(StaleOverwrite, match="still open"):
        sync_all(ada)
    assert taskman.sync(ada, "tidy", answer).restored == ([TASK] if answer == "keep" else [])
    assert bool(at_origin(ada, TASK)) == (ada.root / TASK).exists() == (answer == "keep")


@pytest.mark.parametrize("answer", ["keep", "meant"])
def test_a_sync_that_would_empty_the_store_stops(store, answer):
    for path in store.root.glob("[!.]*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for _ in range(2):
        with pytest.raises(StaleOverwrite, match="deleted or emptied"):
            sync_all(store)
    assert at_origin(store)
    taskman.sync(store, "decided", answer)
    assert bool(at_origin(store)) == (store.root / "tasks/_template.md").exists() == (answer == "keep")


def test_a_conflict_resolved_from_memory_drops_only_what_it_showed(pair):
    ada, bob = pair
    share(pair, "owner: nobody\n\n## Notes\n")
    write(bob, "owner: bob\n\n## Notes\n- lesson\n")
    sync_all(bob)
    write(ada, memory := "owner: ada\n\n## Notes\n")
    with pytest.raises(Conflict, match=r"Theirs in STATUS.md:\n  \+owner: bob"):
        sync_all(ada)
    write(ada, memory)
    assert taskman.sync(ada, "resolved").removed == [("STATUS.md", ["-owner: nobody", "-owner: bob"])]
    assert at_origin(ada) == memory + "- lesson\n"


def test_restore_shows_what_it_removes(pair):
    before = pair[0].head()
    bring(pair, "- theirs")
    assert cli(pair[0].root, "restore", "STATUS.md", before).stdout.endswith("\n  -- theirs\n")
    assert taskman.sync(pair[0], "back").removed == [("STATUS.md", ["-- theirs"])]


def test_a_removal_that_is_meant(pair):
    ada, bob = pair
    before = read(ada)
    append(bob, "- wrong news")
    sync_all(bob, ada)
    write(ada, before + "- mine\n")
    assert not taskman.sync(ada, "prune", "meant").kept
    sync_all(bob, ada)
    assert read(ada) == read(bob) == before + "- mine\n"


def test_an_undone_tick_comes_back_in_place(pair):
    ada, bob = pair
    share(pair, "- [ ] ship\n")
    write(bob, "- [x] ship\n")
    sync_all(bob, ada)
    write(ada, "- [ ] ship\n- mine\n")
    sync_all(ada)
    assert at_origin(ada) == "- [x] ship\n- mine\n"


@pytest.mark.parametrize(("answer", "owner"), [("keep", "bob"), ("meant", "nobody")])
def test_an_undone_rewording_stops_the_sync_until_answered(pair, answer, owner):
    ada, bob = pair
    share(pair, "owner: nobody\n")
    write(bob, "owner: bob\n")
    sync_all(bob, ada)
    write(ada, "owner: nobody\n- mine\n")
    for _ in range(2):
        with pytest.raises(StaleOverwrite, match="theirs: owner: bob\n  yours:  owner: nobody"):
            taskman.sync(ada, "stale")
    assert not taskman.sync(bob, "look").pulled
    taskman.sync(ada, "decided", answer)
    assert at_origin(ada) == f"owner: {owner}\n- mine\n"


def test_an_undone_deletion_is_asked_about(pair):
    ada, bob = pair
    share(pair, "- true\n- obsolete\n")
    write(bob, "- true\n")
    sync_all(bob, ada)
    write(ada, "- true\n- obsolete\n- mine\n")
    with pytest.raises(StaleOverwrite, match="obsolete"):
        sync_all(ada)
    taskman.sync(ada, "decided", "keep")
    assert at_origin(ada) == "- true\n- mine\n"


def archive_elsewhere(pair):
    ada, bob = pair
    share(pair, TASK_TEXT, TASK)
    (bob.root / TASK).rename(bob.root / ARCHIVED)
    sync_all(bob, ada)


@pytest.mark.parametrize("answer", ["keep", "meant"])
def test_an_archived_task_written_from_memory_is_asked_about(pair, answer):
    ada, bob = pair
    archive_elsewhere(pair)
    write(ada, TASK_TEXT, TASK)
    with pytest.raises(StaleOverwrite, match="deleted or archived"):
        sync_all(ada)
    taskman.sync(ada, "decided", answer)
    sync_all(bob, ada)
    assert [(store.root / TASK).exists() for store in pair] == [answer == "meant"] * 2


def test_keeping_an_archiving_does_not_drop_the_writers_lines(pair):
    ada, _ = pair
    archive_elsewhere(pair)
    write(ada, TASK_TEXT + "- one more try\n", TASK)
    with pytest.raises(Conflict):
        taskman.sync(ada, "decided", "keep")
    assert "- one more try" in read(ada, TASK)


@pytest.mark.parametrize("text", [TASK_TEXT, "# Login\n- a new start\n"])
def test_an_archived_task_can_be_reopened_or_its_name_used_again(pair, text):
    ada, bob = pair
    archive_elsewhere(pair)
    if text == TASK_TEXT:
        (ada.root / ARCHIVED).unlink()
    write(ada, text, TASK)
    sync_all(ada, bob)
    assert read(bob, TASK) == text


def test_others_lines_can_be_moved_to_another_file(pair):
    ada, bob = pair
    before = read(ada)
    append(bob, "- redis needs TLS")
    sync_all(bob, ada)
    write(ada, before)
    append(ada, "- redis needs TLS", "LONGTERM_MEM.md")
    sync_all(ada, bob)
    assert read(bob) == before


def test_older_lines_of_others_can_be_removed(pair):
    ada, bob = pair
    for line in ("- first news", "- second thing"):
        append(bob, line)
        sync_all(bob, ada)
    write(ada, read(ada).replace("- first news\n", ""))
    sync_all(ada, bob)
    assert "first" not in read(bob)
