import os
import time

import pytest

import taskman
from harness.agent_files import append, cli, clones, jj, read, sync_all, write
from harness.programs import git
from planwork_core import processes
from planwork_core.errors import InvalidArgument
from taskman.errors import NotFound
from taskman.store import atomic_swap
from taskman.store.capture import fingerprint_of

VERSIONS = ["Use Redis for ÉTÉ\n", "Use Redis for ÉTÉ\nport (6379)\n", "port (6379)\n"]


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """A store in which ada wrote three versions of notes.md, and the ids of their checkpoints."""
    store = taskman.Store(clones(tmp_path_factory.mktemp("project"), 1)[0].root, "ada")
    revs = []
    for number, text in enumerate(VERSIONS):
        write(store, text, "notes.md")
        revs.append(taskman.describe(store, f"version {number}").rev)
    return store, revs


def lines_found(store, *arguments):
    return [line for hit in taskman.history_search(store, *arguments).hits for line in hit.lines]


def test_both_ends_of_a_range_count(past):
    store, revs = past
    batch = taskman.history_batch(store, "notes.md", revs[0], revs[1])
    assert [(each.revision.rev, each.text) for each in batch] == [
        (revs[1], VERSIONS[1]),
        (revs[0], VERSIONS[0]),
    ]
    (diff,) = taskman.history_diffs(store, "notes.md", "@-")
    assert "\n-Use Redis" in diff.diff


@pytest.mark.parametrize(
    "start",
    [
        "root()",
        "",
        *(
            pytest.param(each, marks=pytest.mark.jj)
            for each in ("none()", "all()", 'description(exact:"no \\" such")')
        ),
    ],
)
def test_from_the_beginning(past, start):
    store, revs = past
    assert [each.revision.rev for each in taskman.history_diffs(store, "notes.md", start)] == revs[::-1]


def test_batch_shows_the_start_even_if_it_left_the_file_alone(past):
    store, revs = past
    assert [each.text for each in taskman.history_batch(store, "STATUS.md", revs[1])] == [read(store)]
    assert taskman.history_batch(store, "notes.md", f"{revs[0]}-")[-1].text is None


@pytest.mark.parametrize(
    "file", ["./notes.md", ".agent-files/notes.md", "tasks/../notes.md", "{root}/notes.md"]
)
def test_ways_to_name_a_file(past, file):
    store, _ = past
    assert len(taskman.history_diffs(store, file.format(root=store.root), "root()")) == 3


@pytest.mark.parametrize(
    ("file", "rev", "refusal", "words"),
    [
        ("note.md", "@", NotFound, "Did you mean 'notes.md'"),
        pytest.param("notes.md", "nonsense", NotFound, "doesn't exist", marks=pytest.mark.jj),
        pytest.param("notes.md", "--help(", NotFound, "parse", marks=pytest.mark.jj),
        pytest.param("notes.md", "all()", NotFound, "not one", marks=pytest.mark.jj),
        ("notes.md", "zzzzzzzzzzzk", NotFound, "Cannot find"),
        ("notes.md", "root()", NotFound, "not one"),
        ("notes.md", "@----", NotFound, "has no file"),
        ("../outside.md", "@", InvalidArgument, "not among"),
        (".git/config", "@", InvalidArgument, "not among"),
    ],
)
def test_refusals_name_the_cause(past, file, rev, refusal, words):
    with pytest.raises(refusal, match=words):
        taskman.restore(past[0], file, rev)


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ("redis", 2),
        ("été", 2),
        ("(6379", 1),
        ("substring:redis", 0),
        ("exact:port (6379)", 1),
        ("exact:port", 0),
        ('exact-i:"PORT (6379)"', 1),
        ("glob:Use*", 2),
        ("glob:Redis*", 0),
        (r"regex:\d{4}\)$", 1),
        ("notes.md", 0),
    ],
)
def test_patterns(past, pattern, count):
    assert len(lines_found(past[0], pattern)) == count


@pytest.mark.parametrize("arguments", [("regex:(",), ("",), ("x", None, 0)])
def test_bad_searches(past, arguments):
    with pytest.raises(InvalidArgument):
        taskman.history_search(past[0], *arguments)


def test_a_runaway_regex_is_stopped(store):
    write(store, "a" * 80 + "!\n")
    with pytest.raises(InvalidArgument, match="takes over"):
        taskman.history_search(store, "regex:(a|aa)+$")


def test_a_hit_says_who_when_and_why(past):
    store, revs = past
    ((revision, file, lines),), more, *_ = taskman.history_search(store, "redis", "notes.md", 1)
    assert (revision.rev, revision.agent, revision.reason) == (revs[2], "ada", "version 2")
    assert (file, lines, more, revision.time[-1]) == ("notes.md", ["-Use Redis for ÉTÉ"], True, "Z")
    assert not lines_found(store, "redis", "STATUS.md")


def test_text_that_looks_like_gits_output_stays_text(pair):
    text = "commit " + "a" * 40 + "\n\ndiff --git a b\nindex 1\n" + "filler\n" * 30_000
    write(pair[0], text, "commit notes.md")
    taskman.sync(pair[0], text[:70].strip())
    assert taskman.resume(pair[1]).others[0].endswith("(commit notes.md)")
    (diff,) = taskman.history_diffs(pair[1], "commit notes.md", "root()")
    assert diff.revision.reason == text[:70].strip()
    assert diff.diff.endswith("+" + text[:-1].replace("\n", "\n+"))


def test_a_range_has_what_was_merged_in(pair):
    ada, bob = pair
    append(bob, "- theirs")
    sync_all(bob)
    append(ada, "- mine")
    start = taskman.sync(ada, "mine").checkpoint.rev
    assert {diff.revision.agent for diff in taskman.history_diffs(ada, "STATUS.md", start)} == {
        "project",
        "w1",
    }


@pytest.mark.parametrize(
    "record", [taskman.snapshot, pytest.param(lambda store: jj(store, "status"), marks=pytest.mark.jj)]
)
def test_an_overwritten_snapshot_is_found_and_restored(store, record):
    for text in ("a precious thought\n", "a precious thought\nand more\n", "overwritten\n"):
        write(store, text)
        record(store)
    taskman.describe(store, "only the last version")
    write(store, "unsaved\n")
    (hit,) = taskman.history_search(store, "and more").hits
    restored = taskman.restore(store, hit.file, hit.revision.rev)
    assert read(store) == "a precious thought\nand more\n"
    assert lines_found(store, "overwritten").count("+overwritten") == 1
    taskman.restore(store, "STATUS.md", restored.previous)
    assert read(store) == "unsaved\n"


def test_what_only_a_snapshot_has_is_never_pushed(store):
    for text in ("a private thought\n", "a public thought\n"):
        write(store, text)
        taskman.snapshot(store)
    sync_all(store)
    pushed = git(store.project / ".agent-files.git", "cat-file", "--batch-all-objects", "--batch-check")
    blobs = [line.split()[0] for line in pushed.splitlines() if " blob " in line]
    texts = git(store.project / ".agent-files.git", "show", *blobs)
    assert "public thought" in texts
    assert "private thought" not in texts


def test_a_snapshot_of_nothing_new_records_nothing(store):
    assert not taskman.snapshot(store).recorded
    append(store, "new")
    first, second = taskman.snapshot(store), taskman.snapshot(store)
    assert (first.recorded, second) == (True, (first.rev, False))


def test_a_deleted_file_with_an_odd_name_comes_back_and_spreads(pair):
    ada, bob = pair
    name = "tasks/-it's [odd] é.md" if os.name == "nt" else 'tasks/-it\'s "odd" [*] é\\.md'
    write(bob, "-- dashes\n", name)
    sync_all(bob)
    (bob.root / name).unlink()
    sync_all(bob, ada)
    hit = taskman.history_search(ada, "dashes").hits[0]
    assert (hit.file, hit.lines) == (name, ["--- dashes"])
    taskman.restore(ada, name, f"{hit.revision.rev}-")
    sync_all(ada, bob)
    assert [each.text for each in taskman.history_batch(bob, name, "root()")] == [
        "-- dashes\n",
        None,
        "-- dashes\n",
    ]


def test_the_number_of_processes_does_not_grow_with_history(store, monkeypatch):
    started, start = [], processes.run_child
    monkeypatch.setattr(
        processes, "run_child", lambda *command, **rest: started.append(1) or start(*command, **rest)
    )

    def count():
        started.clear()
        append(store, "line")
        # Within the same tick of the file system's clock, the next call rightly reads the files again.
        while not fingerprint_of(store):
            time.sleep(0.001)
        taskman.history_diffs(store, "STATUS.md", "root()")
        taskman.history_batch(store, "STATUS.md", "root()")
        taskman.history_search(store, "line")
        sync_all(store)
        return len(started)

    counts = [count() for _ in range(6)]
    assert counts[-1] <= counts[1]


def test_a_search_sees_a_rewrite_of_the_same_size_and_time(store):
    write(store, "zebra\n")
    then = (store.root / "STATUS.md").stat()
    time.sleep(0.05)
    assert lines_found(store, "zebra") == lines_found(store, "zebra") == ["+zebra"]
    write(store, "cobra\n")
    os.utime(store.root / "STATUS.md", ns=(then.st_atime_ns, then.st_mtime_ns))
    assert lines_found(store, "cobra") == ["+cobra"]


def test_search_finds_what_others_have_pushed_without_pulling_it(tmp_path):
    ada, bob = clones(tmp_path / "a:b", 2)
    write(bob, "- tried redis\n", "tasks/TASK_cache.md")
    rev = taskman.sync(bob, "no luck").checkpoint.rev
    for file in ([], ["tasks/TASK_cache.md"]):
        reply = cli(ada.root, "history-search", "redis", *file).stdout
        assert reply.startswith(rev)
        assert reply.endswith("no luck [tasks/TASK_cache.md] (not pulled yet)\n  +- tried redis\n")
    assert not lines_found(ada, "memcached", "tasks/TASK_cache.md")
    assert taskman.sync(ada, "pull").pulled == ["tasks/TASK_cache.md"]
    found = taskman.history_search(ada, "redis")
    assert (len(found.hits), found.unpulled, found.unsearched) == (1, [], None)


def test_search_names_an_origin_that_it_could_not_read(store):
    origin = store.project / ".agent-files.git"
    origin.rename(store.project / "away")
    found = taskman.history_search(store, "# Status")
    assert (len(found.hits), found.unsearched) == (1, str(origin))


def test_searching_a_mistyped_file_is_not_a_plain_no(store):
    with pytest.raises(NotFound, match="Did you mean 'STATUS"):
        taskman.history_search(store, "redis", "STATUS")


def test_the_next_command_finishes_an_interrupted_restore(store, monkeypatch):
    before = read(store)
    append(store, "- a mistake")

    def die(*paths):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(atomic_swap, "swap_in", die)
        taskman.restore(store, "STATUS.md", "@-")
    taskman.describe(taskman.Store(store.root), "carry on")
    assert read(store) == before
