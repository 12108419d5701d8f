import re
import tomllib
from pathlib import Path

import pytest

import taskman
from harness.agent_files import append, cli, clones, read, sync_all, write
from planwork_core.errors import InvalidArgument

NOTES = tomllib.loads(Path(__file__).with_name("data").joinpath("recall.toml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    root = clones(tmp_path_factory.mktemp("project"), 1)[0].root
    for agent, gone in (("ada", r"GONE "), ("bo", r"GONE .*\n")):
        store = taskman.Store(root, agent)
        for file, text in NOTES["files"].items():
            write(store, re.sub(gone, "", text), file)
        taskman.sync(store, "notes", "meant")
    return store


def texts(store, query):
    return [each.text for each in taskman.recall(store, query).passages]


def test_the_wanted_passage_is_among_the_first_three(team):
    queries = NOTES["queries"]
    missed = [
        query for query in queries if not any(queries[query] in text for text in texts(team, query)[:3])
    ]
    print(f"{len(queries) - len(missed)} of {len(queries)}; missed {missed}")
    assert len(missed) <= len(queries) / 10, missed


def test_a_line_names_the_file_the_agent_and_the_date(team):
    first = cli(team.root, "recall", "provider refunded").stdout.splitlines()[0]
    assert re.fullmatch(
        r"LONGTERM_MEM.md > Payments \(ada, [\d-]{10}\): Refunds go .* provider sometimes .* answer.", first
    )
    (gone,) = taskman.recall(team, "dinar").passages
    assert (gone.agent, gone.state) == ("ada", "deleted")
    assert "Kuwaiti" in taskman.history_batch(team, gone.file, gone.rev, gone.rev)[0].text


@pytest.mark.parametrize(
    "query", ['"cache', "NOT cache* OR (", "context: cache", "cache " * 5000, "-cache\0"]
)
def test_a_query_is_only_text(team, query):
    assert texts(team, query)


def test_no_words_and_no_matches(team):
    assert cli(team.root, "recall", "zeppelin").stdout == "no matches\n"
    with pytest.raises(InvalidArgument):
        taskman.recall(team, "?!")


@pytest.mark.parametrize("filler", ["word ", "語🙂", '"\\'])
def test_long_and_many_passages_fit_in_2_kb(store, filler):
    write(store, "".join(f"- {filler * 300} zebra {number} {filler * 300}\n" for number in range(400)))
    for options in ([], ["--json"]):
        reply = cli(store.root, "recall", "zebra 7", *options).stdout
        assert len(reply.encode()) <= 2000
        assert "zebra 7 " in reply[:800]


def test_a_ticked_extended_and_archived_passage_comes_once_under_its_writer(pair):
    ada, bob = pair
    write(bob, "- [ ] try the zebra\n", "tasks/TASK_x.md")
    sync_all(bob)
    assert [each.state for each in taskman.recall(ada, "zebra").passages] == ["not pulled yet"]
    sync_all(ada)
    (ada.root / "tasks/TASK_x.md").unlink()
    write(ada, "- [x] try the zebra\n  and it works\n", "tasks/_archive/TASK_x.md")
    (passage,) = taskman.recall(ada, "zebras").passages
    assert (passage.file, passage.agent, passage.state) == ("tasks/_archive/TASK_x.md", "w1", "present")


def test_an_old_passage_is_found_among_many_with_each_of_its_words(store):
    many = "".join(f"- {word} note {number}\n" for word in ("cache", "locale") for number in range(400))
    write(store, f"- the cache key lacks the locale\n{many}")
    assert texts(store, "locale cache")[0] == "the cache key lacks the locale"


def test_the_index_is_only_a_cache(store):
    append(store, "- a zebra")
    for damage in (lambda file: None, lambda file: file.write_bytes(b"x" * 9000), Path.unlink):
        for file in store.private.glob("*.sqlite"):
            damage(file)
        assert texts(store, "zebra") == ["a zebra"]


@pytest.mark.parametrize("name", ["export", "TASK_export", "tasks/TASK_export.md", "Export"])
def test_resume_leads_with_a_task(team, name):
    text = cli(team.root, "resume", name).stdout
    task, related = re.search(r"(?s)## Task\n(.*)## Related\n(.*)## Status", text).groups()
    assert task.startswith("tasks/TASK_export.md\n# TASK: CSV export")
    assert "forty seconds" in task
    assert "gunicorn" in related
    assert len(text.encode()) <= 4000


def test_resume_of_a_task_without_a_file(team):
    brief = taskman.resume(team, "sandbox")
    assert brief.task == ["No task file is called 'sandbox'. To begin one, copy tasks/_template.md."]
    assert any("Sundays" in line for line in brief.related)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_any_line_ending_gives_the_same_answers(pair, ending):
    ada, bob = pair
    start = ["# Notes", "", "- a zebra", "- a yak"]
    write(ada, ending.join([*start, ""]), "notes.md")
    sync_all(ada, bob)
    for store, line in ((ada, "- a gnu"), (bob, "- an okapi")):
        write(store, ending.join([*start, line, ""]), "notes.md")
    sync_all(ada, bob, ada)
    assert read(ada, "notes.md").splitlines() == [*start, "- a gnu", "- an okapi"]
    assert [(each.text, each.agent) for each in taskman.recall(ada, "okapi").passages] == [("an okapi", "w1")]
    assert [hit.lines for hit in taskman.history_search(ada, "yak").hits] == [["+- a yak"]]


@pytest.mark.parametrize("rest", ["x" * 2_000_000, "\0"], ids=["large", "binary"])
def test_a_file_that_is_passed_over_is_named(store, rest):
    write(store, f"- a zebra\n{rest}", "log.md")
    assert cli(store.root, "recall", "zebra").stdout.endswith("above 2 MB: log.md\n")
    write(store, "- a zebra\n", "log.md")
    recalled = taskman.recall(store, "zebra")
    assert (recalled.passages[0].text, recalled.passed_over) == ("a zebra", [])


def test_a_rare_phrase_of_common_words_is_found_beside_a_rare_word(store):
    many = "".join(f"- {word} note {number}\n" for word in ("create", "plan") for number in range(400))
    write(store, f"- create_plan takes a title\n- arguments are quoted\n{many}")
    assert "create_plan takes a title" in texts(store, "arguments of create_plan")[:2]


def test_a_quoted_list_has_a_passage_for_each_item(store):
    write(store, "> Feedback:\n>\n> - the zebra is slow\n> - the yak is fine\n")
    assert [(each.text, each.agent) for each in taskman.recall(store, "zebra").passages] == [
        ("the zebra is slow", "project")
    ]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_passage_comes_with_its_heading(store, is_deleted):
    start = "## Never do this\n- push by force\n"
    for text in (start, f"{start}- run alembic downgrade\n", *([start] if is_deleted else [])):
        write(store, text, "rules.md")
        taskman.describe(store, "rules")
    (passage,) = taskman.recall(store, "alembic").passages
    assert passage.heading == "Never do this"
    assert passage.state == ("deleted" if is_deleted else "present")


def test_headings_and_reasons_are_found(store):
    append(store, "### Attempt 3: switch to asyncpg\n## Locks\n- take the row first")
    checkpoint = taskman.describe(store, "ruled out the serializer")
    assert texts(store, "asyncpg") == ["Attempt 3: switch to asyncpg"]
    assert texts(store, "locks") == ["take the row first"]
    (reason,) = taskman.recall(store, "serializer").passages
    assert (reason.text, reason.state, reason.rev) == ("ruled out the serializer", "reason", checkpoint.rev)


def test_a_limit_overrides_the_2_kb(store):
    write(store, "".join(f"- zebra {number} {'stripes ' * 30}\n" for number in range(100)))
    assert len(taskman.recall(store, "zebra").passages) < 8
    assert len(cli(store.root, "recall", "zebra", "--limit", "40").stdout.splitlines()) == 40
    with pytest.raises(InvalidArgument):
        taskman.recall(store, "zebra", 0)


def test_the_oldest_of_many_matches_can_be_the_best(store):
    many = "".join(f"- note {number} names the cache among other things\n" for number in range(1000))
    write(store, f"- cache the cache\n{many}")
    assert texts(store, "cache")[0] == "cache the cache"
