"""Work is handed out in the order that a plan's author wrote, whatever the convention."""

import random

import pytest

import powerplan
from plan_testing import ids, plan_file, refusal, text_of, texts
from powerplan import NotReady, UnreadablePlan, UnsafeEdit
from powerplan.plan.order.solved import order_of


def written(*lines):
    """Each line that is no heading, prose or box becomes an open task."""
    kept = ("#", "-", "`", "{", "<", "*", "|", ">", " ", "1. [", "2. [")
    return "".join(f"{line}\n" if not line or line.startswith(kept) else f"- [ ] {line}\n" for line in lines)


def rounds(tmp_path, *lines):
    """What a team of any size does in each round, by the first word of each task."""
    plan = plan_file(tmp_path, written(*lines))
    agents = [plan.as_agent(f"agent-{n}") for n in range(6)]
    done = []
    while taken := [(each, task) for each in agents if (task := powerplan.claim_task(each)["task"])]:
        done.append("+".join(sorted(task["text"].split()[0].strip("*.:") for _, task in taken)))
        for agent, task in taken:
            powerplan.complete_task(agent, task["id"], force=True)
    return " ".join(done)


def reasons(plan):
    return {row["text"].split()[0]: row["reason"] for row in powerplan.next_task(plan)["waiting"]}


def codes(tmp_path, *lines):
    return [each["code"] for each in powerplan.check_plan(plan_file(tmp_path, written(*lines)))["issues"]]


def waves(lists):
    return "```json", f'{{"waves": [{lists}]}}', "```"


WAVES = ("```json", '{"waves": [{"id": 0, "tasks": ["2.1", "1.2"]}, {"id": 1, "tasks": ["1.1"]}]}', "```")
ORDERS = {
    "plain bullets": (["A", "B"], "A+B"),
    "labels": (["T001 a", "T002 [P] b", "T003 (P) c", "T004 d"], "T001 T002+T003 T004"),
    "a heading ends a run": (["## Phase 1", "T1 [P] a", "### Tests", "T2 [P] b"], "T1 T2"),
    "a done task ends a run": (["T1 [P] a", "- [x] T2 b", "T3 [P] c"], "T1 T3"),
    "an ordered list": (["1. [ ] A", "2. [ ] B"], "A B"),
    "a roadmap's plans": (["01-01: a", "01-02: b"], "01-01 01-02"),
    "words that look like labels": (["S3 upload", "MP3 export", "P1 fix", "P2 fix"], "MP3+P1+P2+S3"),
    "phases": (["## Phase 1", "A", "### More", "B", "## Phase 2: Empty", "## Phase 3", "C"], "A+B C"),
    "bare numbers": (["## 1. One", "A", "## 2) Two", "B"], "A B"),
    "newest first": (["## Sprint 3", "C", "## Sprint 2", "B"], "B C"),
    "phases under milestones": (["## Now", "### Phase 4", "A", "## Later", "### Phase 5", "B"], "A B"),
    "priorities": (["## Priority 1", "A", "## Priority 2", "B [needs: none]"], "A B"),
    **{
        f"phases by shape: {first}": ([f"## {first}", "A", "### More", "B", f"## {second}", "C"], "A+B C")
        for first, second in [
            ("🚀 Fase 1: Base", "**Fase 2** - Lancio"),
            ("Week 1", "Weeks 2-3"),
            ("Этап IV", "Этап V"),
            ("User Story 1.9", "User Story 1.10"),
            ("第九阶段基础", "第十阶段发布"),
            ("阶段一 基础", "阶段二 发布"),
            ("フェーズ１", "フェーズ２"),
            ("1단계 준비", "2단계 배포"),
            ("चरण १", "चरण २"),
            ("1st week", "2nd week"),
            ("一、基础", "二、发布"),
            ("I. Base", "II. Launch"),
            ("M1: Base", "M2: Launch"),
            ("2027-01-02 Milestone 1", "2027-01-09 Milestone 2"),
        ]
    },
    "shapes, newest first": (["## Woche 2", "B", "## Woche 1", "A"], "A B"),
    "a need on a shape": (["## Fase 1", "A", "## Fase 2", "B", "## Fase 3 [needs: Fase 1]", "C"], "A B+C"),
    "an overview of shapes": (["Fase 1: a", "Fase 2: b", "## Fase 1", "A", "## Fase 2", "B"], "A B"),
    "two ids with no comma": (["A [id: setup]", "B [id: 2]", "C [needs: setup 2]"], "A+B C"),
    "a date before a number": (
        ["(2027-01-02) Step 1", "(2027-01-03 13:00Z) **Step 2**"],
        "(2027-01-02) (2027-01-03",
    ),
    "bold before a number": (["- [ ] **[P]** T1 a", "- [ ] ✨ **T2** b"], "[P] ✨"),
    "a complete phase": (["## Phase 1", "A", "## Phase 2 (DONE)", "B", "## Phase 3", "C"], "A C"),
    "a tick in an overview": (["- [x] Phase 1: a", "Phase 2: b", "## Phase 1", "A", "## Phase 2", "B"], "B"),
    "a roadmap of rows alone": (["Phase 1: a", "Phase 2: b"], "Phase Phase"),
    "a version among phases": (["## Phase 1", "A", "## Phase 2", "B", "### v0.1.0 — Old", "- [x] c"], "A B"),
    "phases of a later version": (["### v0.1.0 — A", "A", "### v0.2.0 — B", "#### Phase 1", "B"], "A B"),
    "needs on a heading": (
        ["## Phase 1", "A", "## Phase 2", "B", "## Phase 3 [needs: Phase 1]", "C", "## Phase 4", "D"],
        "A B+C D",
    ),
    "a free phase": (["## Phase 1", "A", "## Phase 2 [needs: none]", "B"], "A+B"),
    "needs replace numbering": (["T1 a", "T2 b", "T3 c [needs: T1]", "T4 d"], "T1 T2+T3 T4"),
    "but not the phase": (["## Phase 1", "A", "## Phase 2", "T1 b", "T2 c [needs: none]"], "A T1+T2"),
    "a need on a phase": (["## Notes", "B [needs: phase 1]", "## Phase 1", "A"], "A B"),
    "words": (["T1 [P] a", "T2 [P] b (depends on T1)", "T3 [P] c, after T1 and T2"], "T1 T2 T3"),
    "a range": (["T1 [P] a", "T2 [P] b", "T3 [P] c", "  requires T1–T2"], "T1+T2 T3"),
    "prose": (["T1 [P] a", "T2 [P] b", "T3 [P] c", "", "*T1 depends on T2; T1 (x) → T3*"], "T2 T1 T3"),
    "numbers that are no ids": (["1. (P) a", "2. (P) Retry after 1 second", "  - _Requirements: 1_"], "1+2"),
    "a number after task": (["1. (P) a", "2. (P) b, blocked by task 1"], "1 2"),
    "a possessive": (["T1 run again after T2's fix", "T2 b"], "T1 T2"),
    "obsidian": (["B ⛔ x,y", "A 🆔 x", "C ⛔ nothing"], "A+C B"),
    "waves": (
        ["1. a", "  - [ ] 1.1 a", "  - [ ] 1.2 a", "2. b", "  - [ ] 2.1 b", "3. c", *WAVES],
        "1.2+2.1 1.1 3",
    ),
    "containers": (["1. a", "  - [ ] 1.1 a", "  - [ ] 1.2 a", "2. b", "2.1 b"], "1.1 1.2 2.1"),
    "optional": (["1. a", "  - [ ]* 1.1 t", "- [ ]* 2. t", "3. c", "4. d"], "1 1.1+2+3 4"),
    "an optional task's steps": (["- [ ]* 1. a", "  - [ ] 1.1 a", "  - [ ] 1.2 a", "2. b"], "1.1+2 1.2"),
    "other containers": (["1.0 a", "  - [ ] 1.1 a", "Task 2: b", "  - [ ] 2.1 b"], "1.1 2.1"),
    "a subtask's own wave": (
        ["1. a", "  - [ ] 1.1 a", "  - [ ] 1.2 a", "2. b", *waves('["1"], ["2"], ["1.2"]')],
        "1.1 2 1.2",
    ),
    "a container's wave": (
        ["1. a", "  - [ ] 1.1 a", "  - [ ] 1.2 a", "2. b", *waves('["1", "2"]')],
        "1.1+2 1.2",
    ),
    "waves spelled otherwise": (
        ["1. a", "2. b", "3. c", *waves('[{"id": 3}], ["Task 2"], ["1. a"]')],
        "3 2 1",
    ),
    "steps beside waves": (["### Task 1", "A", "B", "### Task 2", "1. c", *waves('["1"]')], "A B 1"),
    "a field in the notes": (
        ["1.1 (P) a", "1.2 (P) b", "  - Dig", "  - _Depends: 1.1_", "1.3 (P) c"],
        "1.1+1.3 1.2",
    ),
    "a field below a checklist": (["T1 [P] a", "T2 [P] b", "  - [ ] c", "  - Depends on: T1"], "T1 T2"),
    "blocks, before and after": (
        [
            *(f"T{n} [P] a" for n in range(1, 6)),
            "",
            "- T1 and T2 block T3",
            "- T3 (x) must finish before T4",
            "- T5 after T4",
        ],
        "T1+T2 T3 T4 T5",
    ),
    "arrows between groups": (
        [*(f"T{n} [P] a" for n in range(1, 5)), "", "*T1 → (T2, T3) → T4*"],
        "T1 T2+T3 T4",
    ),
    "words about another task": (["T1 a (T3 comes after T2)", "T2 b", "T3 c"], "T1 T2 T3"),
    "a warning in prose": (["T1 a", "T2 b", "", "*Never run T2 before T1, or T1 after T2*"], "T1 T2"),
    "any letter but P": (["H1 a", "H2 b", "Q1 c", "Q2 d"], "H1+Q1 H2+Q2"),
    "a no-break space": (["Step\xa01: a", "Step\xa02: b"], "Step Step"),
    "words on a checklist": (["A", "  - [ ] b ⛔ d", "C", "  - [ ] d 🆔 d"], "C A"),
    "words on a heading": (
        ["## Phase 1 (blocked by Phase 2)", "A", "## Phase 2", "B", "## Phase 3: Blocked on Phase 1", "C"],
        "B A C",
    ),
    "needs on any heading": (
        ["## Setup", "T1 a", "## Beds", "T2 b", "## Pond [needs: T1]", "T3 c", "T4 d", "## End", "T5 e"],
        "T1 T2+T3 T4 T5",
    ),
    "a checklist": (["A", "  - [ ] b", "    - [ ] c"], "A"),
    "a subtask waits with its parent": (["A [id: a]", "C [needs: a]", "  - [ ] B [id: b]"], "A B C"),
    "a failed parent": (["A [status: failed]", "  - [ ] B [id: b]"], ""),
    "an excluded parent": (["- [x] A [id: a]", "B [excludes: a]", "  - [ ] C [id: c]"], ""),
    "one task's steps": (["### Task 1", "#### Prerequisites", "A", "#### Do", "B", "### T-2", "C"], "A B C"),
    "dropped": (["T1 ~~a~~ (no)", "- [-] T2 b ❌ 2030-04-01", "T3 c [status: dropped]", "T4 d"], "T4"),
    "struck out and reworded": (["~~Pond~~ Bed instead"], "~~Pond~~"),
    "the loser": (["## Phase 1", "- [x] A [excludes: b]", "B [id: b]", "## Phase 2", "C"], "C"),
    "started": (["- [/] T1 a", "T2 b", "C"], "C"),
    "criteria": (["## Success criteria", "A", "## Phase 2: Base (Blocking Prerequisites)", "B"], "B"),
    "parked": (["## Deferred", "A", "## Phase 1 (BLOCKED)", "B", "## Phase 2: Blocked users", "C"], "C"),
    "one file": (["A in `src/a.py`", "B", "  - Edit a.py", "C on Node.js", "D on Node.js"], "A+C+D B"),
    "globs": (["A [files: src/*.py]", "B in src/b.py", "C in src/c.py [files: none]"], "A+C B"),
    "any order": (
        ["<!-- powerplan: any order -->", "## Phase 1", "T1 x.py", "## Phase 2", "T2 x.py", "T3 [needs: T1]"],
        "T1+T2 T3",
    ),
    "the written edge wins": (["T1 a", "T2 b [needs: T4]", "T3 c", "T4 d", "T5 e"], "T1+T4 T2 T3 T5"),
    "so do words": (["T1 a", "T2 b, depends on T4", "T3 c", "T4 d", "T5 e"], "T1 T4 T2 T3 T5"),
    "and a heading's": (["## Phase 1 [needs: Phase 2]", "A", "## Phase 2", "T1 a", "T2 b"], "T1 T2 A"),
    "a marker beats words": (["T1 [P] a [needs: T2]", "T2 [P] b, after T1"], "T2 T1"),
    "a marker on a wrapped line": (["B in", "  two rows [needs: a]", "A [id: a]"], "A B"),
}


@pytest.mark.parametrize("name", ORDERS)
def test_order(tmp_path, name):
    lines, expected = ORDERS[name]
    assert rounds(tmp_path, *lines) == expected


@pytest.mark.parametrize(
    ("lines", "first"),
    [
        (["Loose", "Head [id: h]", "Tail [needs: h]"], "Head"),
        (["Head [id: h]", "Tail [needs: h]", "Dear [value: 5]"], "Dear"),
        (["Dear [value: 5]", "Head [id: h]", "Urgent [needs: h] [priority: P0]"], "Head"),
        (["Low [priority: low]", "Usual"], "Usual"),
        (["- [ ]* Extra [priority: P0]", "Usual"], "Usual"),
        (["Outage [value: 10] [cost: 90]", "Rewrite", "Replace"], "Outage"),
    ],
)
def test_which_comes_first(tmp_path, lines, first):
    assert powerplan.next_task(plan_file(tmp_path, written(*lines)))["task"]["text"] == first


def test_a_waiting_task_names_the_nearest_cause_its_source_and_the_root(tmp_path):
    text = written("## Phase 1", "T1 a [status: failed]", "T2 b", "T3 c", "## Phase 2", "T4 d")
    assert reasons(plan_file(tmp_path, text)) == {
        "T1": "failed, until reopen_task",
        "T2": "after T1 (numbered, line 2), failed, until reopen_task",
        "T3": "after T2 (numbered, line 3); held up by T1 (failed, until reopen_task)",
        "T4": "after Phase 1 (phase, line 1); held up by T1 (failed, until reopen_task)",
    }


def test_nobody_is_told_to_skip_ahead_and_force_overrides_only_what_is_implied(tmp_path):
    ada = plan_file(tmp_path, written("## Phase 1", "T1 a", "## Phase 2", "T2 b", "T3 c [needs: T1]"), "ada")
    bo = ada.as_agent("bo")
    powerplan.claim_task(ada)
    for version in (None, "all", "Phase 2"):
        assert "ready work" not in powerplan.claim_task(bo, version=version)["reason"]
    assert "force" in refusal(NotReady, powerplan.claim_task, bo, "T2").hint
    assert powerplan.claim_task(bo, "T2", force=True)["task"]["id"] == "T2"
    refusal(NotReady, powerplan.claim_task, bo, "T3", force=True)
    assert powerplan.complete_task(bo, "T2")["updated"] == 1


def test_what_is_set_aside_is_offered_when_it_is_named(tmp_path):
    plan = plan_file(tmp_path, written("## Deferred", "A", "B", "## Work", "- [-] C"), "ada")
    assert powerplan.claim_task(plan)["task"] is None
    assert texts(powerplan.next_task(plan, "Deferred")["ready"]) == ["A", "B"]
    assert [powerplan.claim_task(plan, name)["task"]["text"] for name in "AC"] == ["A", "C"]


def test_a_container_is_ticked_with_its_last_claimed_subtask(tmp_path):
    text = written("1. a", "  - [ ] 1.1 a", "  - [ ]* 1.2 t", "2. b", "  - [ ] 2.1 b")
    plan = plan_file(tmp_path, text, "ada")
    powerplan.complete_task(plan, powerplan.claim_task(plan)["task"]["id"])
    powerplan.complete_task(plan.as_agent(None), "2.1")
    assert [task.id for task in plan.read().tasks if task.done] == ["1", "1.1", "2.1"]


def test_loosening_is_one_edit_that_changes_no_id(tmp_path):
    plan = plan_file(tmp_path, written("## Phase 1", "A", "## Phase 2", "B", "## Phase 3: Story", "C"))
    before = plan.read().ids
    powerplan.set_iteration_goal(plan, "Phase 3", needs=["Phase 1"])
    powerplan.complete_task(plan, "A")
    assert texts(powerplan.next_task(plan)["ready"]) == ["B", "C"]
    powerplan.start_iteration(plan, "Phase 3")
    assert "## Phase 3: Story (current) (ACTIVE) [needs: Phase 1]\n" in text_of(plan)
    assert plan.read().ids == before
    refusal(UnsafeEdit, powerplan.set_iteration_goal, plan, "Phase 2", needs=["Phase 9"])
    refusal(UnsafeEdit, powerplan.set_iteration_goal, plan, "Phase 2", needs=["Phase 2"])
    powerplan.set_iteration_goal(plan, "Phase 3", needs=[])
    assert "needs" not in text_of(plan)


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        (["- [x] a", "- [o] b"], "unknown_box"),
        (["A [id: a] [excludes: b]", "B [id: b]", "C [needs: a, b]"], "conflicting_needs"),
        (["A [id: a] [status: dropped]", "C [needs: a]"], "need_not_doable"),
        (["A [status: failed] see log"], "misplaced_marker"),
        (["A", "  - [cost: 3]"], "misplaced_marker"),
        (["## Phase 1 [cost: 3]", "A"], "misplaced_marker"),
        (["## Phase 1 [needs: Phase 7]", "A"], "unknown_reference"),
        (["A [depends: b]", "B [id: b]"], "bad_marker"),
        (["A 🆔 a ⛔ b", "B 🆔 b ⛔ a"], "dependency_cycle"),
        (["| Task | Status |", "|---|---|", "| Dig | Todo |"], "tasks_in_table"),
        (["- [x] Phase 1: a", "## Phase 1", "### Tests", "A"], "complete_with_open_tasks"),
        (["1. a", "```json", '{"waves": [{"tasks": ["1"],}]}', "```"], "bad_waves"),
    ],
)
def test_nothing_is_hidden_in_silence(tmp_path, lines, code):
    assert codes(tmp_path, *lines) == [code]


@pytest.mark.parametrize(
    "titles",
    [
        ("Priority 1", "Priority 2"),
        ("P0: Now", "P1: Next"),
        ("Prioridad 1", "Prioridad 2"),
        ("Tier 1", "Tier 2"),
        ("Option 1", "Option 2"),
        ("方案一", "方案二"),
        ("Version 1", "Version 2"),
        ("v1", "v2"),
        ("Python 3", "Vue 4"),
        ("Issue 45", "Issue 12", "Issue 80"),
        ("2027-01-02", "2027-01-03"),
        ("Notes 2026", "Notes 2027"),
    ],
)
def test_other_numbers_make_no_phases(titles):
    plan = powerplan.parse("".join(f"## {title}\n- [ ] a\n" for title in titles).encode())
    assert len(order_of(plan).ranked) == len(titles)


@pytest.mark.parametrize(
    ("words", "title"),
    [("**1. Set up** the module", "Set up the module"), ("**T1** A **bold** word", "A **bold** word")],
)
def test_a_title_has_no_half_of_its_bold(words, title):
    assert powerplan.parse(f"- [ ] {words}\n".encode()).tasks[0].item.title == title


def test_waves_inside_a_task_or_of_a_game_give_no_order(tmp_path):
    sample = [f"  {line}" for line in waves('["2"], ["1"]')]
    assert rounds(tmp_path, "1. a", *sample, "2. b") == "1 2"
    (tmp_path := tmp_path / "other").mkdir()
    assert rounds(tmp_path, "1. a", "2. b", *waves('["orcs"]'), *waves('["2"], ["1"]')) == "2 1"


def answers(plan):
    order = order_of(plan)

    def waits(box):
        links = order.open_links(box.position)
        return [(order.name(order.nearest(link.target)), link.source, link.line) for link in links]

    assert {gate.part for gate in order.graph.gates.values()} <= {None, *order.outline.parts}
    return [box.position for box in order.ranked], [
        (box.position, box.role, waits(box)) for box in order.open_boxes
    ]


@pytest.mark.parametrize("name", ORDERS)
def test_the_order_after_a_tick_is_that_of_a_fresh_read(name):
    chance = random.Random(name)
    for _ in range(6):
        lines = written(*ORDERS[name][0]).splitlines(keepends=True)
        plan = powerplan.parse("".join(lines).encode())
        for at in chance.sample(range(len(lines)), len(lines)):
            order_of(plan)
            lines[at] = (
                lines[at]
                .replace("[ ]", "[x]")
                .replace("\n", " [agent: ada]\n" if "[ ]" in lines[at] else "\n")
            )
            plan = powerplan.parse("".join(lines).encode(), plan)
            assert answers(plan) == answers(powerplan.parse(plan.data))


def test_an_empty_phase_a_table_and_the_placeholder_are_named(tmp_path):
    plan = plan_file(tmp_path, written("## Phase 1", "- [x] A", "## Phase 2"), "ada")
    assert [row["is_complete"] for row in powerplan.list_iterations(plan)["iterations"]] == [True, False]
    assert "Phase 2" in powerplan.claim_task(plan)["reason"]
    plan_file(tmp_path, written("| Task | Status |", "|---|---|", "| Dig | Todo |"))
    assert "table" in powerplan.next_task(plan)["reason"]
    powerplan.create_plan(plan, "New", force=True)
    assert "placeholder" in powerplan.claim_task(plan)["reason"]


STEPS = "### Task 1\n\n- [ ] **Step 1: Test**\n\nRun:\n\n```sh\n# check\n```\n\n### Task 2\n\n- [ ] Nap\n"


def test_a_steps_unindented_body_stays_with_it(tmp_path):
    plan = plan_file(tmp_path, STEPS)
    powerplan.add_task(plan, "Task 1", "Tell")
    assert "```\n- [ ] Tell\n" in text_of(plan)
    powerplan.move_task(plan, "Step 1", "Task 2")
    assert text_of(plan).endswith("]\n\nRun:\n\n```sh\n# check\n```\n")
    powerplan.remove_task(plan, "Step 1")
    assert "check" not in text_of(plan)


@pytest.mark.parametrize("tail", ["^bed1", "📅 2030-04-01", "⏫ 🆔 a ⛔ b,c ^bed", "[due:: 2030-04-01]"])
def test_a_signature_goes_before_what_must_end_the_line(tmp_path, tail):
    plan = plan_file(tmp_path, f"- [ ] Dig {tail}\n", "ada")
    before = plan.read().ids
    powerplan.complete_task(plan, "Dig")
    assert (text_of(plan), plan.read().ids) == (f"- [x] Dig [agent: ada] {tail}\n", before)


def test_a_marker_on_a_wrapped_line_can_be_changed(tmp_path):
    plan = plan_file(tmp_path, written("A [id: a]", "B in [id: b]", "  rows [needs: a] [status: failed]"))
    powerplan.reopen_task(plan, "b")
    powerplan.update_task(plan, "b", "[needs:]")
    assert text_of(plan).endswith("[id: b]\n  rows\n")


@pytest.mark.parametrize("below", ["  - [ ] Child [cost: 3]", "  - as quoted [cost: 3]"])
def test_setting_a_marker_leaves_that_of_the_line_below(tmp_path, below):
    plan = plan_file(tmp_path, f"- [ ] Parent\n{below}\n")
    powerplan.update_task(plan, "Parent", "[cost: 5]")
    assert text_of(plan) == f"- [ ] Parent [cost: 5]\n{below}\n"


def test_a_wrapped_line_may_hold_only_markers(tmp_path):
    plan = plan_file(tmp_path, "- [ ] A [id: a]\n- [ ] B [id: b]\n  [needs: a]\n")
    assert powerplan.check_plan(plan)["issues"] == []
    powerplan.update_task(plan, "b", "[needs:]")
    assert text_of(plan) == "- [ ] A [id: a]\n- [ ] B [id: b]\n"


def test_an_id_from_before_a_marker_was_known_still_finds_its_task(tmp_path):
    """The ids are those that version 0.1.0 gave these lines."""
    plan = plan_file(
        tmp_path, written("## W", "Dig [priority: P0]", "  - [ ] Deep", "Sow [cost: 2] [due: May]")
    )
    assert [plan.read().by_id[id].words for id in ("rhgq54", "dqfjzw", "zfbwsf")] == [
        "Dig",
        "Deep",
        "Sow [due: May]",
    ]


def test_export_has_edges_and_files(tmp_path):
    text = written("## Phase 1", "- [x] T1 [P] a.py", "T2 [P] b", "T3 c", "## Phase 2", "T4 d [excludes: T3]")
    rows = powerplan.export(plan_file(tmp_path, text))["tasks"]
    edges = {row["id"]: [tuple(edge.values()) for edge in row.get("edges", ())] for row in rows}
    assert edges == {
        "T1": [],
        "T2": [],
        "T3": [("T1", "needs", "numbered", 2), ("T2", "needs", "numbered", 3)],
        "T4": [("T3", "excludes", "marker", 6), ("Phase 1", "needs", "phase", 1)],
    }
    assert rows[0]["files"] == ["a.py"]


def test_export_gives_a_long_range_by_its_ends(tmp_path):
    text = written(*(f"T{n} [P] a" for n in range(1, 201)), "Last, after T1-T200")
    (edge,) = powerplan.export(plan_file(tmp_path, text))["tasks"][-1]["edges"]
    assert (edge["first"], edge["target"]) == ("T1", "T200")


def test_a_budget_keeps_to_the_order(tmp_path):
    text = written("## Phase 1", "A [id: a]", "B [id: b]", "## Phase 2", "T1 c [value: 9]", "T2 d")
    advice = powerplan.export(plan_file(tmp_path, text), request=True, budget=3)
    needs = {(each["task"], each["requires"]) for each in advice["prerequisites"]}
    (end,) = [id for id in ids(advice["tasks"]) if " " in id]
    assert needs == {(end, "a"), (end, "b"), ("T1", end), ("T2", "T1"), ("T2", end)}


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("@src/a.py, _src/b.py_ and ../src/c.py", ["src/a.py", "src/b.py", "src/c.py"]),
        ("src/{a,b}.py", ["src/a.py", "src/b.py"]),
        ("app/(shop)/page.tsx (see b.md)", ["app/(shop)/page.tsx", "b.md"]),
        ("src/café.py and docs/設計.md", ["src/café.py", "docs/設計.md"]),
        ("建立src/a.ts並測試", ["src/a.ts"]),
        (".eslintrc, .env.local and __init__.py", [".eslintrc", ".env.local", "__init__.py"]),
    ],
)
def test_paths_as_people_type_them(tmp_path, text, files):
    assert powerplan.export(plan_file(tmp_path, f"- [ ] Edit {text}\n"))["tasks"][0]["files"] == files


def links_in(lines):
    graph = order_of(powerplan.parse("".join(lines).encode())).graph
    return sum(map(len, graph.links.values()))


def test_edges_are_linear_in_the_plan():
    lines = [f"- [ ] T{n} {'[P] ' * (n % 1000 > 0)}work, after T1-T{n - 1}\n" for n in range(1, 5001)]
    assert links_in(lines) < 6 * 5000


@pytest.mark.parametrize(
    "line",
    [
        lambda n: f"- [ ] T{n} [P] after T1-T2000\n",
        lambda n: f"- [ ] {'⛔' if n % 2 else '🆔'} same\n",
        lambda n: (
            "- [ ] a [needs: Phase 9]\n"
            if n < 1000
            else "## Phase 9 (deferred)\n"
            if n == 1000
            else "- [ ] b\n"
        ),
    ],
)
def test_many_tasks_that_name_many_share_their_edges(line):
    assert links_in(map(line, range(1, 2001))) < 20 * 2000


def sliding_ranges(count):
    return [f"- [ ] T{n} [P] after T{n // 2}-T{n - 1}\n" for n in range(2, count)]


def test_a_thousand_ranges_that_share_nothing_are_read(tmp_path):
    assert ids(powerplan.next_task(plan_file(tmp_path, "".join(sliding_ranges(1000))))["ready"]) == ["T2"]


@pytest.mark.parametrize(
    "lines",
    [
        sliding_ranges(5000),
        [*(f"- [ ] T{n} [P] a\n" for n in range(1, 3001)), *["\nT2-T3000 depend on T1.\n"] * 3000],
        ["- [ ] Parent\n", *(f"  - [ ] T{n} [P] after T1-T3000\n" for n in range(1, 3001))],
    ],
    ids=["targets", "subjects", "nested"],
)
def test_ranges_that_name_the_square_of_the_plan_are_refused(tmp_path, lines):
    with pytest.raises(UnreadablePlan, match="more than 500,000 tasks"):
        powerplan.next_task(plan_file(tmp_path, "".join(lines)))


@pytest.mark.parametrize("still_open", [6, 7, 64, 65, 66, 130, 131])
def test_a_long_range_holds_just_its_tasks(tmp_path, still_open):
    lines = [f"- [{' ' if n == still_open else 'x'}] T{n} [P] a" for n in range(1, 140)]
    plan = plan_file(tmp_path, written(*lines, "Last, after T7-T130"))
    assert ("Last," in reasons(plan)) == (7 <= still_open <= 130)


def test_a_stretch_too_dense_to_parse_is_refused():
    with pytest.raises(UnreadablePlan, match="no heading"):
        powerplan.parse(b"- [ ] a\n\n" + b"a\n\n" * 1_000_000)
