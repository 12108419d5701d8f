"""Stale overwrites must not spread, and ordinary edits of others' lines must."""

import random

import pytest

import taskman
from harness.agent_files import append, assert_all_have, cli, clones, read, share, sync_all, write
from taskman.errors import Conflict, StaleOverwrite
from taskman.syncing.stale.detect import Pull, remembered_version

TOP = "# Status\n- the parser is merged\n"
TASK, ARCHIVED = "tasks/TASK_login.md", "tasks/_archive/TASK_login.md"
TASK_TEXT = "# Login\n- tried the hosted form\n"
ATTEMPT = "### Attempt 2\nApproach: {}\nResult: failed\n"


def is_stale(before, after, written):
    before, after, written = ((TOP + text).encode() for text in (before, after, written))
    return remembered_version(after, written, [Pull(before, after)], ["bob"]) is not None


@pytest.mark.parametrize(
    ("before", "after", "written"),
    [
        ("", "- redis needs TLS\n", ""),
        ("", "- redis needs TLS\n", "- wrote the lexer\n"),
        ("", "line from B\n", "line from A\n"),
        ("", "a line from A\n", "a line from B\n"),
        ("", "A: finished the parser\n", "B: finished the parser tests\n"),
        ("", "- bob finished the parser\n", "- ada finished the lexer\n"),
        ("", "- note from carol\n", "- note from dave\n"),
        ("", "- step 7 is done\n", "- step 8 is done\n"),
        (
            "- tests pass on x1\n",
            "- tests pass on x1\n- tests pass on x2\n",
            "- tests pass on x1\n- tests pass on x3\n",
        ),
        ("", "- cache is broken in queue (8)\n", "- index is broken in queue (9)\n"),
        ("", "- the port is 8080\n- redis needs TLS\n", "- the port is 9090\n"),
        ("", "- login: bob, in progress\n", "- search: ada, done\n"),
        ("", "- update: bob started the parser\n", "- update: ada is done\n"),
        ("", "- a line written by carol\n", "- a line written by dave\n"),
        ("", "TODO: lexer\n", "TODO: docs\n"),
        ("", ATTEMPT.format("use a thread pool"), ATTEMPT.format("use a process pool")),
        ("- [ ] ship\n", "- [x] ship\n", "- [ ] ship\n- more\n"),
        ("- [ ] ship it\n", "- [x] ship it\n", "- [ ] ship it (today)\n"),
        ("", "## Monday\n- redis needs TLS\n", "## Monday\n- wrote the lexer\n"),
        ("Status: new\n", "Status: begun\n- redis needs TLS\n", "Status: begun\n- wrote the lexer\n"),
        ("- [ ] ship\n", "- [x] ship\n- redis needs TLS\n", "- [x] ship\n"),
        ("- obsolete\n", "", "- obsolete\n- more\n"),
    ],
)
def test_stale(before, after, written):
    assert is_stale(before, after, written)


@pytest.mark.parametrize(
    ("before", "after", "written"),
    [
        ("", "- news\n", "- news\n- mine\n"),
        ("", "- [ ] review from bob\n", "- [x] review from bob\n"),
        ("", "line from B\n", "line from B (checked by A)\n"),
        ("", "- the port is 8080\n", "- the port is 9090\n"),
        ("", "- bob: the cache is broken\n", "- bob: the cache is fixed\n"),
        ("", "- bob: working on the parser\n", "- bob: finished the parser\n"),
        ("", "- login: bob, in progress\n", "- login: ada, done\n"),
        ("", "- y: a, next is the form\n", "- y: a, blocked on the schema\n"),
        ("", "- Convention: words are split by regex\n", "- Convention: words are split on whitespace\n"),
        ("", "- recieve mail\n", "- receive mail\n"),
        ("", "- deploy on friday if tests pass\n", "- deploy on friday\n"),
        ("", "Status: open\n", "Status: done\n"),
        ("", "- one\n- two\n- three\n", "- two\n"),
        ("", "## Plan\n", "## Plan for May\n"),
        ("- [ ] ship\n", "- [x] ship\n", "- [x] ship\n- more\n"),
        ("- [ ] ship\n", "- [x] ship\n", ""),
        ("phase one\n", "phase two\n", "shipped\n"),
        ("- [ ] ship\n", "- [x] ship\n", "- [x] ship (v2)\n"),
        ("- old\n", "- old\n- news\n", "- news\n"),
    ],
)
def test_ordinary(before, after, written):
    assert not is_stale(before, after, written)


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
    (kept,) = taskman.sync(ada, "stale").kept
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


@pytest.mark.parametrize("news", ["- payments: bob", "\n- payments: bob"])
def test_deleting_the_one_line_that_a_pull_brought(pair, news):
    ada, bob = pair
    before = read(ada)
    append(bob, news)
    sync_all(bob, ada)
    write(ada, before)
    reply = cli(ada.root, "sync", "payments are done").stdout
    assert "a pull had just brought to STATUS.md: - payments: bob\n" in reply
    sync_all(bob, ada)
    assert read(ada) == read(bob) == before


@pytest.mark.parametrize(("answer", "left"), [("keep", "- redis needs TLS\n- no VPN\n"), ("meant", "")])
def test_only_removing_several_pulled_lines_is_asked_about(pair, answer, left):
    ada, bob = pair
    before = read(ada)
    append(bob, "- redis needs TLS\n- no VPN")
    sync_all(bob, ada)
    write(ada, before)
    with pytest.raises(StaleOverwrite, match="no VPN"):
        sync_all(ada)
    taskman.sync(ada, "decided", answer)
    sync_all(bob)
    assert read(bob) == before + left


def test_repeating_a_stale_write_is_no_deletion(pair):
    ada, bob = pair
    memory = read(ada) + "- mine\n"
    append(bob, "- redis needs TLS")
    sync_all(bob, ada)
    write(ada, memory)
    sync_all(ada)
    write(ada, memory)
    with pytest.raises(StaleOverwrite, match="redis"):
        sync_all(ada)


def test_a_removal_that_is_meant(pair):
    ada, bob = pair
    before = read(ada)
    append(bob, "- wrong news")
    sync_all(bob, ada)
    write(ada, before + "- mine\n")
    assert not taskman.sync(ada, "prune", "meant").kept
    sync_all(bob, ada)
    assert read(ada) == read(bob) == before + "- mine\n"


@pytest.mark.parametrize(("answer", "box"), [("keep", "x"), ("meant", " ")])
def test_an_undone_edit_stops_the_sync_until_answered(pair, answer, box):
    ada, bob = pair
    share(pair, "- [ ] ship\n")
    write(bob, "- [x] ship\n")
    sync_all(bob, ada)
    write(ada, "- [ ] ship\n- mine\n")
    for _ in range(2):
        with pytest.raises(StaleOverwrite, match=r"\+- \[x\] ship"):
            taskman.sync(ada, "stale")
    assert not taskman.sync(bob, "look").pulled
    taskman.sync(ada, "decided", answer)
    sync_all(bob)
    assert read(bob) == f"- [{box}] ship\n- mine\n"


def test_keeping_can_end_in_a_conflict(pair):
    ada, bob = pair
    share(pair, "- [ ] ship it\n")
    write(bob, "- [x] ship it\n")
    sync_all(bob, ada)
    write(ada, "- [ ] ship it today\n")
    with pytest.raises(StaleOverwrite) as refusal:
        sync_all(ada)
    assert refusal.value.message.endswith("STATUS.md:\n  +- [x] ship it\n")
    with pytest.raises(Conflict):
        taskman.sync(ada, "stale", "keep")
    write(ada, "- [x] ship it today\n")
    assert_all_have(pair, ["- [x] ship it today"])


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


def test_a_pull_that_was_edited_has_been_seen(pair):
    ada, bob = pair
    write(bob, "- one thing\n- another\n- a third\n", "notes.md")
    sync_all(bob, ada)
    for text in ("- one thing\n- a third\n", "all done\n"):
        write(ada, text, "notes.md")
        sync_all(ada, bob)
        assert read(bob, "notes.md") == text


def test_older_lines_of_others_can_be_removed(pair):
    ada, bob = pair
    for line in ("- first news", "- second thing"):
        append(bob, line)
        sync_all(bob, ada)
    write(ada, read(ada).replace("- first news\n", ""))
    sync_all(ada, bob)
    assert "first" not in read(bob)


@pytest.mark.parametrize("pattern", ["- {} is broken in {} ({})", "- [ ] fix the {} {} {}"])
def test_agents_that_keep_writing_from_memory(tmp_path, pattern):
    stores, chance, lines = clones(tmp_path, 3), random.Random(1), []
    memories = {store: read(store) for store in stores}
    for step in range(60):
        store, action = chance.choice(stores), chance.choice(["read", "write", "write", "sync", "sync"])
        if action == "read":
            memories[store] = read(store)
        elif action == "write":
            lines.append(pattern.format(*chance.choices(["cache", "parser", "login", "queue"], k=2), step))
            memories[store] += f"{lines[-1]}\n"
            write(store, memories[store])
        else:
            sync_all(store)
    assert_all_have(stores, lines)
