"""Which lines are tasks and iterations, in the layouts that people use."""

import pytest

import powerplan
from plan_testing import SHOP, ids, iteration, plan_file, refusal, texts
from planwork_core.errors import InvalidArgument
from powerplan.errors import Ambiguous, NotFound, UnreadablePlan
from powerplan.plan import parse


def read(text):
    return powerplan.parse(text.encode())


@pytest.mark.parametrize(
    "line",
    [
        "- [ ] A",
        "* [x] A",
        "+ [X] A",
        "1. [ ] A",
        "12) [ ] A",
        "> - [ ] A",
        "-\t[ ] A",
        "- - [ ] A",
        "- [ ]* A",
    ],
)
def test_every_form_of_task_is_read(line):
    (task,) = read(iteration(line)).tasks
    assert (task.words, task.done, task.line) == ("A", "x" in line.lower(), 2)


@pytest.mark.parametrize("mark", "~-/?")
def test_another_mark_is_an_open_task_that_keeps_it(tmp_path, mark):
    plan = plan_file(tmp_path, iteration(f"- [{mark}] A"))
    (row,) = powerplan.update_task(plan, "A", "B")["tasks"]
    assert (row["done"], row["mark"], row["text"]) == (False, mark, "B")


@pytest.mark.parametrize(
    "text",
    [
        "```\n- [ ] A\n### v9.9.9 — x\n```",
        "~~~md\n- [ ] A\n~~~",
        "<!--\n- [ ] A\n\n### v9.9.9 — x\n-->",
        "\n    - [ ] A",
        "- [P] tasks may run in parallel",
        "- [1] A citation",
        "- [x](https://example.invalid)",
    ],
)
def test_these_are_no_tasks_or_headings(text):
    plan = read(iteration(text))
    assert (plan.tasks, [each.version for each in plan.iterations]) == ([], ["v0.1.0"])


def test_no_break_spaces_read_like_plain_ones(tmp_path):
    text = SHOP.replace("Beta", "Beta [needs: a] [cost: 2]").replace("Alpha", "Alpha [id: a]")
    plain, pasted = read(text), read(text.replace(" ", "\u00a0"))
    assert [each.version for each in pasted.iterations] == ["v0.1.0", "v0.1.1"]
    assert [(t.id, t.markers, t.done) for t in pasted.entries] == [
        (t.id, t.markers, t.done) for t in plain.entries
    ]


def test_a_title_that_starts_with_backlog_is_a_title():
    plan = read("# Backlog Manager\n- [ ] A\n# Backlog\n- B\n")
    assert (plan.current.version, [each.line for each in plan.backlogs]) == ("Backlog Manager", [3])


def test_front_matter_is_not_markdown():
    plan = read("---\n# comment\ntodo:\n- [ ] no\n---\n# Title\n- [ ] yes\n")
    assert (plan.title, [(task.words, task.line) for task in plan.tasks]) == ("Title", [("yes", 7)])


@pytest.mark.parametrize(
    ("heading", "version", "title", "status"),
    [
        ("v0.1.2: x", "v0.1.2", "x", None),
        ("v0.5.0.1 - x", "v0.5.0.1", "x", None),
        ("0.1.2–x", "v0.1.2", "x", None),
        ("v0.1.2 Just a space", "v0.1.2", "Just a space", None),
        ("**v0.1.2** — Bold ##", "v0.1.2", "Bold", None),
        ("v1.0.0-rc1 — x", "v1.0.0-rc1", "x", None),
        ("v0.1.2 — Cart (current) (ACTIVE)", "v0.1.2", "Cart (current)", "ACTIVE"),
        ("v0.1.2 — Cart (done 2027-01-02)", "v0.1.2", "Cart", "done 2027-01-02"),
        ("v0.1.2 — Cart — COMPLETE at last", "v0.1.2", "Cart", "COMPLETE at last"),
        ("v0.1.2 — Cart (PLANNED)", "v0.1.2", "Cart (PLANNED)", None),
        ("v0.1.2 — Web (Next.js)", "v0.1.2", "Web (Next.js)", None),
        ("v0.1.2 — Carts (abandoned)", "v0.1.2", "Carts (abandoned)", None),
        ("v0.1.2 — Charts (active users)", "v0.1.2", "Charts (active users)", None),
        ("v0.1.2 — Editor - complete rewrite", "v0.1.2", "Editor - complete rewrite", None),
    ],
)
def test_version_headings(heading, version, title, status):
    (_, found) = read(iteration("- [ ] A", f"### {heading}", "- [ ] B")).iterations
    assert (found.version, found.title, found.status, found.total) == (version, title, status, 1)


def test_an_iteration_takes_in_subheadings_and_ends_at_its_own_level():
    plan = read(
        iteration(
            "- [ ] A", "#### v0.1.0 notes", "- [ ] B", "", "Text\n---", "- [ ] C", "### Other", "- [ ] D"
        )
    )
    assert [(each.version, each.total) for each in plan.iterations] == [("v0.1.0", 3)]
    assert plan.tasks[-1].section.id == "Other"


@pytest.mark.parametrize(
    ("text", "current"),
    [
        ("### v0.1.0 — A\n- [ ] a\n### v0.1.1 — Show current user\n- [ ] b\n", "v0.1.0"),
        ("### v0.1.0 — A\n- [ ] a\n### v0.1.1 — B (current)\n- [ ] b\n", "v0.1.1"),
        ("### v0.1.0 — A\n- [ ] a\n### v0.1.1 — B (ACTIVE)\n- [ ] b\n", "v0.1.0"),
        ("| v0.1.1 | **current** |\n\n### v0.1.0 — A\n- [ ] a\n### v0.1.1 — B\n", "v0.1.1"),
        ("### v0.1.0 — A\n### v0.1.1 — B\n- [ ] b\n", "v0.1.1"),
        ("### v0.1.0 — A\n- [x] a\n### v0.1.1 — B\n- [x] b\n", "v0.1.1"),
        ("### v0.1.0 — A (COMPLETE)\n- [ ] a\n### v0.1.1 — B\n", "v0.1.1"),
        ("## v0.9.0 — Report\n- [ ] a\n## v0.1 — M\n### v0.1.0 — A\n- [ ] a\n### v0.1.1 — B\n", "v0.1.0"),
    ],
)
def test_the_current_iteration(text, current):
    assert read(text).current.version == current


SPEC_KIT = """\
# Tasks
- [ ] Before any section
## Phase 1: Setup ✅ COMPLETED
- [X] T001 Create the project
## Phase 2: Story one
### Implementation
- [ ] T002 [P] Model
## Phase 10: Story two
### Implementation
- [ ] T003 View
### Tests
- [ ] T004 Test the view
## Phase 11: Empty
"""


def test_without_versions_each_heading_with_tasks_is_an_iteration(tmp_path):
    plan = plan_file(tmp_path, SPEC_KIT)
    versions = [row["version"] for row in powerplan.list_iterations(plan)["iterations"]]
    assert versions == [
        "Tasks",
        "Phase 1: Setup",
        "Phase 2 / Implementation",
        "Phase 10 / Implementation",
        "Tests",
        "Phase 11: Empty",
    ]
    assert [powerplan.get_iteration(plan, each)["progress"]["total"] for each in versions] == [1] * 5 + [0]
    assert ids(powerplan.get_iteration(plan, "Implementation#2")["tasks"]) == ["T003"]
    assert ids(powerplan.get_iteration(plan, "phase 1")["tasks"]) == ["T001"]
    assert ids(powerplan.get_iteration(plan, "Phase 10")["tasks"]) == ["T003", "T004"]
    assert ids(powerplan.complete_task(plan, version="Phase 10", index=2)["tasks"]) == ["T004"]
    assert texts(powerplan.add_task(plan, "Phase 11", "First")["tasks"]) == ["First"]
    assert "'Phase 10 / Implementation'" in refusal(Ambiguous, powerplan.get_iteration, plan, "Impl").hint


def test_a_bare_list_is_a_plan(tmp_path):
    plan = plan_file(tmp_path, "- [ ] A\n- [ ] B\n")
    assert texts(powerplan.get_current_iteration(plan)["current"]["tasks"]) == ["A", "B"]
    assert powerplan.add_task(plan, "top", "C")["tasks"][0]["index"] == 3


def test_a_task_outside_any_iteration_is_found_and_addressed(tmp_path):
    plan = plan_file(tmp_path, "## Chores\n- [ ] Sweep\n\n" + SHOP)
    (match,) = powerplan.find_task(plan, "sweep")["matches"]
    powerplan.complete_task(plan, version=match["version"], index=match["index"])
    first = powerplan.export(plan)["tasks"][0]
    assert (first["text"], first["done"], first["iteration"], first["line"]) == ("Sweep", True, None, 2)


def test_a_major_is_no_start_of_an_iterations_version(tmp_path):
    plan = plan_file(tmp_path)
    assert "v0.1.0, v0.1.1" in refusal(NotFound, powerplan.add_task, plan, "v0.1", "x").hint
    assert powerplan.get_iteration(plan, " 0.1.1 ")["version"] == "v0.1.1"


def test_ids_come_from_a_marker_then_a_unique_label_then_a_hash():
    plan = read(
        iteration("- [ ] T01 A [id: mine]", "- [ ] T02 B", "- [ ] 2.1 C", "- [ ] T03 D", "- [ ] T03 E")
    )
    assert plan.ids[:3] == ["mine", "T02", "2.1"]
    assert "T03" not in plan.ids


def test_hashed_ids_never_change_since_users_store_them():
    assert read(iteration("- [ ] Alpha", "  - [ ] Beta", "- [ ] Alpha")).ids == ["zqkvk8", "cx4xmg", "x4qzb2"]


def test_markers_are_read_and_other_brackets_are_text(tmp_path):
    line = (
        "- [ ] See [docs] [P] [ID:a] [needs: b c] [needs: d] [value: 8] [cost: 0] [chance: 70%] [agent: bo]"
    )
    (task,) = powerplan.export(plan_file(tmp_path, iteration(line)))["tasks"]
    assert task["text"] == "See [docs] [P] [agent: bo]"
    assert task["markers"] == {
        "id": "a",
        "needs": list("bcd"),
        "value": 8,
        "cost": 0,
        "chance": 0.7,
        "agent": "bo",
    }


def test_the_miniplan_is_the_files_own_bytes(tmp_path):
    text = SHOP.replace("\n", "\r\n")
    plan = plan_file(tmp_path, text)
    target = text[text.index("### v0.1.0") : text.index("### v0.1.1")]
    assert powerplan.show_miniplan(plan) == f"## v0.1 — Basics\r\n{target}### v0.1.1 — Pay\r\n"
    assert powerplan.show_miniplan(plan, "0.1.1", before=0).startswith("## v0.1 — Basics\r\n### v0.1.1")
    refusal(InvalidArgument, powerplan.show_miniplan, plan, before=-1)


def test_the_text_views(tmp_path):
    plan = plan_file(
        tmp_path, iteration("**Goal:** ship", "- [x] A [id: a]", "  - [~] B [id: b] [agent: bo]")
    )
    assert powerplan.show_current_iteration(plan).splitlines() == [
        *("CURRENT ITERATION", "=" * 17, "v0.1.0 - Work", "-" * 24, "complete: False  progress: [1/2]"),
        *("goal: ship", "", "- [x] A", "  - [~] B [agent: bo]", "", "ids by index: 1=a 2=b"),
        *("", "No task is claimed. [agent:] only says who last changed a task."),
    ]
    assert powerplan.show_plan(plan).splitlines()[:8] == [
        *(
            "PLAN.md",
            "=" * 24,
            f"path: {plan.path}",
            "iterations: 1  (complete: 0, open: 1)  tasks: [1/2]",
            "",
        ),
        *("CURRENT ITERATION", "  v0.1.0 — Work [1/2] (open)", "  goal: ship"),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SHOP.encode("utf-16"), "UTF-16"),
        (SHOP.encode("utf-16-le"), "NUL"),
        (SHOP.encode("utf-32"), "UTF-32"),
        (SHOP.encode("cp1252"), "line 3 has the byte 0x97"),
        (("> " * 500 + "- [ ] deep").encode(), "100 deep"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, data, cause):
    assert (
        cause in refusal(UnreadablePlan, powerplan.add_task, plan_file(tmp_path, data), "v0.1.0", "x").message
    )


def test_a_plan_past_the_size_limit_is_refused(tmp_path):
    plan = plan_file(tmp_path)
    with plan.path.open("ab") as file:
        file.truncate(parse.MAX_PLAN_BYTES + 1)
    with pytest.raises(UnreadablePlan, match="32 MB"):
        powerplan.show_plan(plan)


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        (iteration("### v0.1.0 — Again"), "duplicate_version", 2),
        (iteration("### v0.1.1 — (ACTIVE)"), "empty_title", 2),
        ("### v0.1.0 — A (current)\n### v0.1.1 — B (WIP)\n", "multiple_current", 2),
        ("### v0.1.0 — A (COMPLETE)\n- [x] a\n  - [ ] b\n", "complete_with_open_tasks", 1),
        ("## Backlog\n" + iteration(), "content_after_backlog", 2),
        (iteration("- [ ] A [id: a]", "- [ ] B [id: a]"), "duplicate_id", 3),
        (iteration("- [ ] A [excludes: nobody]"), "unknown_reference", 2),
        (iteration("- [ ] A [id: a] [needs: b]", "- [ ] B [id: b] [needs: a]"), "dependency_cycle", 2),
        (iteration("- [ ] A [id: a]", "  - [ ] B [needs: a]"), "dependency_cycle", 2),
        (iteration("- [ ] A [cost: soon]"), "bad_marker", 2),
        (iteration("- [ ] A [needs: b] later"), "misplaced_marker", 2),
        (iteration("- [ ] A", "", "-[ ] B"), "malformed_task", 4),
        (iteration("<details>", "- [ ] B"), "malformed_task", 3),
        (iteration("", "```", "- [ ] B"), "unclosed_block", 3),
        (iteration("<<<<<<< HEAD", "- [ ] A", "=======", "- [x] A", ">>>>>>> other"), "merge_conflict", 2),
    ],
)
def test_check_gives_each_fault_its_line_and_fix(tmp_path, text, code, line):
    result = powerplan.check_plan(plan_file(tmp_path, text))
    assert [(issue["code"], issue["line"]) for issue in result["issues"]] == [(code, line)]
    assert result["issues"][0]["fix"]
    assert not result["ok"]


def test_a_sound_plan_passes_the_check(tmp_path):
    plan = plan_file(tmp_path, SHOP + "\n```\n- [ ] example\n```\n")
    assert powerplan.check_plan(plan) == {
        "ok": True,
        "issue_count": 0,
        "issues": [],
        "iteration_count": 2,
        "current": "v0.1.0",
        "task_progress": {"done": 0, "total": 4},
        "path": str(plan.path),
        "success": True,
    }


def test_too_many_items_are_refused_before_any_is_parsed(monkeypatch):
    monkeypatch.delattr("powerplan.plan.parse.Blocks")
    with pytest.raises(UnreadablePlan, match="more than 500,000 list items"):
        powerplan.parse(b"- [ ] x\n" * 500_001)


def test_many_long_tasks_in_one_list_are_read_whatever_their_words():
    text = ("- [ ] Same words\n" + "  - `a` *b* `c` *d*\n" * 1000) * 20
    assert len(powerplan.parse(text.encode()).tasks) == 20


@pytest.mark.parametrize("size", [7, 12])
def test_each_conflict_is_found_whatever_the_size_of_its_marks(size):
    conflict = f"{'<' * size} ours\nOne\n{'=' * size}\nOther\n{'>' * size} theirs\n"
    plan = powerplan.parse(f"```\n{conflict}```\n{conflict}{conflict}".encode())
    assert list(plan.conflict_lines()) == [8, 13]
