"""What a run leaves alone, takes one at a time, and lands together."""

import pytest

import powerplan
from plan_testing import plan_file
from powerplan.plan.no_work import why_no_work
from powerplan.team.batches import Batches
from powerplan.team.caution import Caution
from powerplan.team.readiness import Readiness


def unattended(tmp_path, *lines):
    """Each line that starts with a letter or a digit becomes an open task."""
    text = "".join(f"- [ ] {line}\n" if line[:1].isalnum() else f"{line}\n" for line in ("# Plan", *lines))
    return Readiness.of(plan_file(tmp_path, text, "run-1"), unattended=True)


def offered(readiness, version="all"):
    return [task.words for task in readiness.ready(readiness.scope(version))]


def kind_of_last(readiness):
    guesses = Caution(readiness, any_order=True).guesses(readiness.scope("all"))
    return next((each.kind for each in guesses if readiness.plan.tasks[-1].id in each.task_ids), None)


def silent(readiness, any_order=False):
    ids = Caution(readiness, any_order=any_order).silent_ids()
    return " ".join(readiness.plan.by_id[id].words.split()[0] for id in ids)


def ahead(readiness, by_phase=False):
    return Batches(readiness, by_phase=by_phase).ahead(readiness.scope("all"))


def sizes(readiness, by_phase=False):
    return [len(batch.tasks) for batch in ahead(readiness, by_phase)]


TASKS = {
    "person": [
        "Task: Conductor - User Manual Verification 'Storage' (Protocol in workflow.md)",
        "T022 [P] Verify all acceptance scenarios manually against the running app",
        "Manual testing on a phone",
        "Manually verify the receipt",
        "Product owner demo: UX sign-off",
        "Get approval from legal",
        "Code review approved by a maintainer",
        "Deploy application",
        "T090 Deploy the API to production",
        "Tag and publish to PyPI",
        "Release v1.2.0",
    ],
    "backlog": ["Add a palette (future)", "Out of scope: phones", "Dark mode — nice to have"],
    None: [
        "Add a manual refresh button",
        "Automate the manual tests",
        "Write the user manual",
        "Test that manually added rows are kept",
        "Add an approval workflow",
        "Add a sign-off button",
        "Write the deploy script",
        "Document how to deploy to production",
        "Release reserved units back to stock",
        "Reject dates in the future",
        "Rename `Deploy application`",
        "Deploy to production [for: agent]",
    ],
}
HEADINGS = {
    "person": ["Manual QA", "Phase 4: Sign-off", "✅ Success Metrics (v1)", "7. Go-live", "Tests (Manual)"],
    "backlog": ["🚀 Future Enhancements (Optional)", "Out of Scope", "Non-goals", "Priority 3: Nice to have"],
    None: ["Approval workflow", "Future-proofing", "User manual", "Phase 2: Metrics", "Release tooling"],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in TASKS.items() for text in texts])
def test_a_task_is_left_alone_by_its_words(tmp_path, kind, text):
    readiness = unattended(tmp_path, text)
    assert kind_of_last(readiness) == kind
    assert bool(offered(readiness)) == (kind is None)


@pytest.mark.parametrize(("kind", "title"), [(kind, each) for kind, all in HEADINGS.items() for each in all])
def test_a_task_is_left_alone_by_a_heading_above_it(tmp_path, kind, title):
    readiness = unattended(tmp_path, f"## {title}", "### Details", "Do it")
    assert kind_of_last(readiness) == kind
    assert bool(offered(readiness)) == (kind is None)


def test_a_persons_task_holds_back_what_follows_and_future_work_does_not(tmp_path):
    assert offered(unattended(tmp_path, "T1 Manual check of the form", "T2 b")) == []
    assert offered(unattended(tmp_path, "T1 a (future)", "T2 b")) == ["T2 b"]
    assert offered(unattended(tmp_path, "## Phase 1", "### Future work", "A", "## Phase 2", "B")) == ["B"]


@pytest.mark.parametrize("title", ["Future work", "Sign-off", "Success criteria"])
def test_for_agent_overrules_a_heading(tmp_path, title):
    assert offered(unattended(tmp_path, f"## {title}", "A [for: Agent]", "B")) == ["A"]


def test_for_agent_is_no_agents_name(tmp_path):
    plan = plan_file(tmp_path, "- [ ] Ship it [for: agent]\n", "ada")
    assert powerplan.claim_task(plan)["task"]["text"] == "Ship it"


def test_a_claim_makes_none_of_these_guesses(tmp_path):
    plan = plan_file(tmp_path, "## Future work\n- [ ] Deploy to production\n", "ada")
    assert powerplan.claim_task(plan)["task"]


def test_future_work_is_offered_when_its_heading_is_named(tmp_path):
    readiness = unattended(tmp_path, "## Now", "A", "## Future work", "B")
    assert offered(readiness, "Future work") == ["B"]
    assert Caution(readiness, any_order=False).guesses(readiness.scope("Future work")) == []


def test_guesses_are_grouped_and_name_their_lines(tmp_path):
    readiness = unattended(
        tmp_path, "## Work", "A [id: a]", "B [id: b]", "## Non-goals", "C [id: c]", "D [id: d]"
    )
    backlog, order = Caution(readiness, any_order=False).guesses(readiness.scope("all"))
    assert backlog.task_ids == ["c", "d"]
    assert '"Non-goals" (line 5)' in backlog.text
    assert "[for: agent]" in backlog.remedy
    assert order.task_ids == ["a", "b"]
    assert "line 3" in order.text


SILENT = {
    "plain bullets": (["A", "- [x] B", "C"], "A C"),
    "several lists": (["## Two", "A", "B", "## One", "C"], "A B C"),
    "a priority within its heading": (["## X", "A", "B [priority: P0]", "## Y", "C [priority: P0]"], "B A C"),
    "phases newest first": (["## Sprint 2", "B", "## Sprint 1", "A"], "A B"),
    "subtasks before their parent": (["A", "  - [ ] B [id: b]", "  - [ ] a checklist"], "B A"),
    "words that only look like labels": (["S3 upload", "MP3 export"], "S3 MP3"),
    "words that name nothing": (["A depends on the network", "B"], "A B"),
    "a person's step": (["A", "B [for: human]", "C"], "A B C"),
    "a person's list": (["## Success metrics", "A", "## Work", "B"], "B"),
    "what can never start goes last": (["## X [needs: gone]", "A", "## Y", "B"], "B A"),
    "numbers": (["T1 a", "T2 b"], ""),
    "needs": (["- [x] A [needs: none]", "B", "C"], ""),
    "parallel": (["- [ ] [P] A", "B"], ""),
    "words": (["- [x] A [id: a]", "B depends on a", "C"], ""),
    "any order": (["<!-- powerplan: any order -->", "A", "B"], ""),
    "a tracker's tasks": (["## Imported from beads", "A", "B"], ""),
}


@pytest.mark.parametrize(("lines", "expected"), SILENT.values(), ids=SILENT)
def test_lists_that_say_nothing_of_order(tmp_path, lines, expected):
    assert silent(unattended(tmp_path, *lines)) == expected


def test_any_order_leaves_no_list_silent(tmp_path):
    assert silent(unattended(tmp_path, "A", "B"), any_order=True) == ""


@pytest.mark.parametrize(
    ("line", "is_one_batch"),
    [
        ("T1 Fix the failing tests in auth.py", False),
        ("T1 Find out why the tests are failing", False),
        ("T1 Fix what causes the tests to fail", False),
        ("T1 The tests must not fail on Windows", False),
        ("T1 Test that a wrong password should fail", False),
        ("T1 Document the TDD workflow", False),
        ("T1 Write a failing test for the parser", True),
        ("T1 Add tests, and verify that they fail", True),
        ("T1 Contract tests (TDD)", True),
        ("T1 Add the parser's tests (RED)", True),
    ],
)
def test_only_tests_that_are_meant_to_fail_join_a_phase(tmp_path, line, is_one_batch):
    readiness = unattended(tmp_path, "## Phase 1", line, "T2 Parse")
    assert sizes(readiness) == ([2] if is_one_batch else [1, 1])


def test_a_batch_says_why_and_what_overrules_it(tmp_path):
    readiness = unattended(
        tmp_path, "## Phase 1", "T1 Write a failing test", "## Phase 2", "T2 Parse", "T3 Print"
    )
    (batch,) = ahead(readiness)
    assert batch.name == "T1 to T3"
    assert "(line 3)" in batch.reason
    assert "<!-- powerplan: land separately -->" in batch.reason
    assert Batches(readiness, by_phase=False).around(batch.tasks[0]) == batch


def test_a_task_alone_has_no_reason(tmp_path):
    assert [each.reason for each in ahead(unattended(tmp_path, "## Task 1", "A"))] == [""]


def test_the_nearest_comment_decides_what_lands_together(tmp_path):
    apart, together = "<!-- powerplan: land separately -->", "<!-- powerplan: land together -->"
    assert sizes(unattended(tmp_path, "## Task 1", apart, "A", "B", "## Task 2", "C", "D")) == [1, 1, 2]
    assert sizes(unattended(tmp_path, apart, "## Task 1", "A", "B", "## Task 2", together, "C", "D")) == [
        1,
        1,
        2,
    ]


def test_a_batch_does_not_wait_for_a_person(tmp_path):
    readiness = unattended(tmp_path, "## Task 1", "Build it", "Test it", "Manual check on a phone")
    batch = Batches(readiness, by_phase=False).around(readiness.plan.tasks[0])
    assert len(batch.tasks) == 2
    assert batch.is_whole


NO_WORK = {
    "headings": ("## Step 1: Add it\nProse.\n", "no_tasks"),
    "a table": ("| Task | Status |\n|---|---|\n| Add it | open |\n", "tasks_in_table"),
    "criteria": ("## Step 1\nProse.\n## Success criteria\n- [ ] Fast\n  - [ ] Very\n", "only_checks"),
    "verification": ("## Verification\n- [x] Tests pass\n## Sign-off\n- [ ] Ada\n", "only_checks"),
    "a person's tasks": ("- [ ] Buy a domain [for: human]\n", "no_tasks"),
    "future work": ("## Future work\n- [ ] Themes\n", "no_tasks"),
    "finished work": ("- [x] Add it\n## Verification\n- [ ] Tests pass\n", None),
    "an overruled check": ("## Verification\n- [ ] Tests pass [for: agent]\n", None),
}


@pytest.mark.parametrize(("text", "code"), NO_WORK.values(), ids=NO_WORK)
def test_a_file_with_no_work_for_an_agent_names_a_way_forward(tmp_path, text, code):
    plan = plan_file(tmp_path, f"# Plan\n{text}")
    why = why_no_work(plan.read())
    assert (why and why["code"]) == code
    assert why is None or "powerplan draft" in why["fix"]
    faults = [each["code"] for each in powerplan.check_plan(plan)["issues"]]
    assert faults == ([] if code in (None, "no_tasks") else [code])
