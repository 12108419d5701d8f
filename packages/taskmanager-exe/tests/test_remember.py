from concurrent.futures import ThreadPoolExecutor

import pytest

import taskman
from harness.agent_files import append, assert_all_have, at_origin, cli, read, sync_all, write
from stale_cases import text
from taskman.remembering import change_one_line

MEMORY = "MEDIUMTERM_MEM.md"
NOTES = "# N;;## A;;- [ ] one;  - two;### Sub;- deep;;## B;Status: new;- twice;;## C;- twice;"


def changed(notes, *arguments, **named):
    lines = text(notes).encode().splitlines()
    change_one_line("notes.md", lines, *arguments, **named)
    return b";".join([*lines, b""]).decode()


def test_a_line_goes_to_the_recent_memory(store):
    before = read(store, MEMORY)
    reply = cli(store.root, "remember", "the", "cache", "ignores the locale").stdout
    assert (
        reply == f"{MEMORY}, under Medium-term memory (sync shares it):\n  +- the cache ignores the locale\n"
    )
    assert read(store, MEMORY) == f"{before}- the cache ignores the locale\n"
    assert cli(store.root, "remember", "the cache ignores the locale").stdout.startswith("already in")


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        ({"text": "x", "section": "## a"}, "  - two;", "  - two;- x;"),
        ({"text": "twice", "section": "Sub"}, "- deep;", "- deep;- twice;"),
        ({"text": "x", "section": "New"}, "## C;- twice;", "## C;- twice;;## New;;- x;"),
        ({"text": "a\n## b\r\n c"}, "## C;- twice;", "## C;- twice;- a ## b c;"),
        ({"text": "Status: done", "replaces": "Status: new"}, "Status: new", "Status: done"),
        ({"text": "[x] one", "replaces": "one"}, "- [ ] one", "- [x] one"),
        ({"text": "uno", "replaces": "- [ ] one"}, "- [ ] one", "- [ ] uno"),
        ({"text": "dos", "replaces": "two"}, "  - two", "  - dos"),
        ({"text": "", "replaces": "twice", "section": "C"}, "## C;- twice;", "## C;"),
    ],
)
def test_only_the_named_place_changes(arguments, old, new):
    assert changed(NOTES, **arguments) == NOTES.replace(old, new)


def test_a_line_and_its_section_are_found_however_their_accents_were_saved():
    assert (
        changed("## Cafe\u0301;- cre\u0300me;", "milk", "Caf\u00e9", "cr\u00e8me") == "## Cafe\u0301;- milk;"
    )


def test_the_files_bom_and_line_endings_stay(store):
    write(store, "\ufeff# N\r\n- one", "notes.md")
    taskman.remember(store, "two", "notes.md", "N")
    assert read(store, "notes.md") == "\ufeff# N\r\n- one\r\n- two\r\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": " "}, "no text"),
        ({"text": "<<<<<<< yours"}, "conflict markers"),
        ({"text": "x", "replaces": "Status"}, "Did you mean 'Status: new'"),
        ({"text": "x", "replaces": "one", "section": "B"}, "in that section"),
    ],
)
def test_a_line_that_cannot_be_meant(arguments, message):
    with pytest.raises(taskman.PlanworkError, match=message):
        changed(NOTES, **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": "x", "file": "notes.md", "replaces": "twice"}, "2 times"),
        ({"text": "x", "file": "login"}, "Did you mean 'tasks/TASK_login.md'"),
        ({"text": "x", "file": "TASK_login.md"}, "Did you mean 'tasks/TASK_login.md'"),
        ({"text": "x", "file": "tasks"}, "not a UTF-8 text file"),
        ({"text": "x", "file": "state.json"}, "would break"),
        ({"text": "x", "file": "../out.md"}, "not among"),
    ],
)
def test_refusals(store, arguments, message):
    write(store, text(NOTES), "notes.md")
    write(store, "# Login\n", "tasks/TASK_login.md")
    with pytest.raises(taskman.PlanworkError, match=message):
        taskman.remember(store, **arguments)
    assert read(store, "notes.md") == text(NOTES)


def test_a_hand_off_needs_no_question(pair):
    ada, bob = pair
    write(bob, '{\n  "pay": "doing"\n}\n', "state.json")
    sync_all(bob, ada)
    taskman.remember(ada, '"pay": "done"', "state.json", replaces='"pay": "doing"')
    assert taskman.sync(ada, "done").removed == [("state.json", ['-  "pay": "doing"'])]
    assert at_origin(ada, "state.json") == '{\n  "pay": "done"\n}\n'


def test_the_line_outlives_its_own_writers_overwrite(store):
    memory = read(store, MEMORY)
    taskman.remember(store, "redis needs TLS")
    write(store, memory + "- login is next\n", MEMORY)
    assert_all_have([store], ["- redis needs TLS", "- login is next"], MEMORY)


def test_knowing_a_remembered_line_is_no_proof_of_having_read_the_file(pair):
    ada, bob = pair
    memory = read(ada, MEMORY)
    append(bob, "- redis needs TLS", MEMORY)
    sync_all(bob, ada)
    taskman.remember(ada, "login is next")
    write(ada, memory + "- login is next\n", MEMORY)
    assert_all_have(pair, ["- redis needs TLS", "- login is next"], MEMORY)


def test_processes_that_remember_at_once(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: cli(store.root, "remember", f"lesson {number}"), range(8)))
    assert_all_have([store], [f"- lesson {number}" for number in range(8)], MEMORY)


def test_a_new_task_file_gets_its_title(store):
    taskman.remember(store, "cookies -> loops", "tasks/TASK_sso.md", "Attempts")
    assert read(store, "tasks/TASK_sso.md") == text("# TASK: sso;;## Attempts;;- cookies -> loops;")
