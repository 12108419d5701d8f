import json

import pytest

import taskman
from harness.agent_files import append, share, sync_all, write
from taskman import views

OUR_TASK = """# TASK: Cache
Status: in progress
## Checklist
- [x] measure
- [ ] pick a store
## Attempts
<!-- a comment
of two lines -->
- (bob) redis -> needs TLS
  and a licence
- (bob) files -> too slow
## Notes
- not an attempt
"""
ORIGINALS_TASK = """# TASK: Login
## Meta
- **Status:** blocked
## Attempts
### Attempt 1 (today)
Approach: cookies
Result: failed
"""


def test_the_brief(pair):
    ada, bob = pair
    append(bob, "- cache: bob")
    write(bob, OUR_TASK.replace("\n", "\r\n"), "tasks/TASK_cache.md")
    write(bob, "\ufeff" + ORIGINALS_TASK, "tasks/TASK_login.md")
    write(bob, "Status: complete\n", "tasks/TASK_finished.md")
    taskman.sync(bob, "handoff: cache")
    append(ada, "- unfinished", "LONGTERM_MEM.md")
    brief = taskman.resume(ada)
    assert brief.status == ["- cache: bob"]
    assert sorted(brief.tasks) == [
        "tasks/TASK_cache.md: Cache [in progress] next: pick a store",
        "tasks/TASK_login.md: Login [blocked]",
    ]
    assert sorted(brief.attempts) == [
        "TASK_cache: (bob) files -> too slow",
        "TASK_cache: (bob) redis -> needs TLS and a licence",
        "TASK_login: Attempt 1 (today) Approach: cookies Result: failed",
    ]
    assert "w1: handoff: cache (STATUS.md" in brief.others[0]
    assert taskman.resume(ada).others == brief.others
    assert not taskman.sync(bob, "resume pushes nothing").pulled


@pytest.mark.parametrize("filler", ["word ", "語🙂", '"\\'])
def test_a_large_store_fits_in_4_kb(store, filler):
    write(store, "".join(f"- status {number} {filler * 20}\n" for number in range(3000)))
    for number in range(300):
        write(store, f"# {filler * 99}\n## Attempts\n" + f"- {filler * 200}\n" * 5, f"tasks/TASK_{number}.md")
    brief = taskman.resume(store)
    text = views.brief(brief)
    assert len(text.encode()) < len(json.dumps(views.plain(brief), ensure_ascii=False).encode()) <= 4000
    assert all(
        part in text for part in ("status 0 ", "status 2999 ", "more: read STATUS.md", "Already tried")
    )


def test_the_brief_hides_no_namesake_and_no_unfinished_task(store):
    statuses = {"a": "done with the schema", "b": "Done (2027-01-02) ✅", "c": "complete\n- [ ] the API"}
    for slug, status in statuses.items():
        write(store, f"Status: {status}\n", f"tasks/TASK_{slug}.md")
    taskman.sync(taskman.Store(store.root, "code-reviewer"), "zebra")
    brief = taskman.resume(taskman.Store(store.root, "reviewer"))
    assert "code-reviewer: zebra" in brief.others[0]
    assert sorted(line[:15] for line in brief.tasks) == ["tasks/TASK_a.md", "tasks/TASK_c.md"]


def test_a_long_line_is_whole_while_there_is_room(store):
    write(store, "word " * 400 + "end\n")
    assert taskman.resume(store).status[0].endswith("word end")


def test_the_brief_comes_even_if_the_pull_stops(pair):
    ada, bob = pair
    share(pair, "plan\n")
    write(bob, "bob's plan\n")
    sync_all(bob)
    write(ada, "ada's plan\n")
    text = views.brief(taskman.resume(ada))
    assert "PULL NOT COMPLETED: Conflict in STATUS.md" in text
    assert "bob's plan" in text


def test_the_memory_is_shown_newest_first(store):
    write(store, "## Never\n- push by force\n\n## Safe\n- make lint\n", "LONGTERM_MEM.md")
    sync_all(store)
    taskman.remember(store, "redis needs TLS")
    sync_all(store)
    taskman.remember(store, "migrate twice", "LONGTERM_MEM.md", "Never")
    assert taskman.resume(store).memory == [
        "- (Never) migrate twice",
        "- redis needs TLS",
        "- (Safe) make lint",
        "- (Never) push by force",
    ]


def test_a_large_memory_shows_what_is_newest_and_what_concerns_the_task(store):
    many = "".join(f"- lesson {number} about something else\n" for number in range(2000))
    write(store, f"- refunds go through the queue\n{many}", "LONGTERM_MEM.md")
    write(store, "".join(f"- refunds {number}\n" for number in range(30)), "tasks/_archive/TASK_old.md")
    write(store, "# TASK: refunds\n", "tasks/TASK_refunds.md")
    text = views.brief(taskman.resume(store, "refunds"))
    assert "refunds go through the queue" in text
    assert "- lesson 1999 about" in text
    assert len(text.encode()) <= 4000


def test_a_comment_in_a_code_fence_hides_no_attempt(store):
    write(store, "## Attempts\n- ran\n```sh\n# as root\nmake\n```\n- retried\n", "tasks/TASK_x.md")
    assert taskman.resume(store).attempts == ["TASK_x: retried", "TASK_x: ran ```sh # as root make ```"]
