"""Each edit changes the lines that it is about, and no others."""

import pytest

import powerplan
from plan_testing import SHOP, ids, iteration, plan_file, refusal, text_of, texts
from planwork_core.errors import InvalidArgument
from powerplan import TaskChange
from powerplan.errors import Ambiguous, NotFound, NotReady, PlanExists, Stale, UnsafeEdit

FAMILY = ("- [ ] Parent", "  more of it", "", "  - [ ] Child", "    ```", "    code", "    ```")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("### v0.1.0 — W\n- [ ] A", "### v0.1.0 — W\n- [ ] A\n- [ ] New"),
        ("### v0.1.0 — W", "### v0.1.0 — W\n- [ ] New"),
        ("\ufeff### v0.1.0 — W\r\n* [X] A\r\n", "\ufeff### v0.1.0 — W\r\n* [X] A\r\n* [ ] New\r\n"),
        ("### v0.1.0 — W\r+ [ ] A\r", "### v0.1.0 — W\r+ [ ] A\r+ [ ] New\r"),
        (iteration("9. [ ] A"), iteration("9. [ ] A", "10. [ ] New")),
        (iteration("> - [ ] A"), iteration("> - [ ] A", "> - [ ] New")),
        (iteration(*FAMILY, "", "Prose."), iteration(*FAMILY, "- [ ] New", "", "Prose.")),
        (
            iteration("```", "- [ ] no", "```", "", "---"),
            iteration("```", "- [ ] no", "```", "- [ ] New", "", "---"),
        ),
        (iteration("<div>", "</div>"), iteration("<div>", "</div>", "", "- [ ] New")),
    ],
)
def test_a_new_task_follows_the_files_style(tmp_path, before, after):
    plan = plan_file(tmp_path, before)
    powerplan.add_task(plan, "v0.1.0", "New")
    assert text_of(plan) == after


def test_nothing_is_written_into_an_unclosed_fence(tmp_path):
    plan = plan_file(tmp_path, iteration("```", "code"))
    refusal(UnsafeEdit, powerplan.add_task, plan, "v0.1.0", "New")
    refusal(UnsafeEdit, powerplan.create_iteration, plan, "v0.1.1", "New")


@pytest.mark.parametrize(
    "lines",
    [
        ("- [ ] A", "1. [ ] B", "  - [ ] C"),
        ("- [x] A", " - [ ] B", "  - [ ] C"),
        ("9. [ ] A", "10. [ ] B", "   - [ ] C"),
        ("- [ ] Top", "  - [ ] A", "   - [ ] B", "    - [ ] C"),
    ],
)
def test_a_removal_never_puts_the_next_task_under_another(tmp_path, lines):
    plan = plan_file(tmp_path, iteration(*lines))
    assert f"Line {len(lines) + 1} " in refusal(UnsafeEdit, powerplan.remove_task, plan, "B").message


def test_prose_cannot_swallow_the_backlog(tmp_path):
    refusal(UnsafeEdit, powerplan.append_prose, plan_file(tmp_path), "```\nnever closed")


def test_an_unresolved_merge_is_not_edited(tmp_path):
    plan = plan_file(tmp_path, iteration("<<<<<<< HEAD", "- [ ] A", "=======", "- [ ] B", ">>>>>>> other"))
    assert "Line 2" in refusal(UnsafeEdit, powerplan.remove_task, plan, "A").message


@pytest.mark.parametrize("text", ["x\n### v9.9.9 — x", "x\r- [ ] y", "x\u2028y", "x\0", "x\ud800", " "])
def test_text_that_is_not_one_line_is_refused(tmp_path, text):
    plan = plan_file(tmp_path)
    refusal(InvalidArgument, powerplan.add_task, plan, "v0.1.0", text)
    refusal(InvalidArgument, powerplan.add_tasks, plan, "v0.1.0", ["fine", text])
    refusal(InvalidArgument, powerplan.update_task, plan, "Alpha", text)
    refusal(InvalidArgument, powerplan.add_to_backlog, plan, text)
    refusal(InvalidArgument, powerplan.create_iteration, plan, "v0.1.2", text)


@pytest.mark.parametrize(
    "text", ["### v9.9.9 — x", "```", "<!-- open", '{"a": 1}', "- [x] y", "---", "a [b]"]
)
def test_text_stays_text(tmp_path, text):
    plan = plan_file(tmp_path)
    assert texts(powerplan.add_task(plan, "v0.1.0", text)["tasks"]) == [text]
    assert (len(plan.read().tasks), len(plan.read().iterations)) == (5, 2)


def test_a_goal_or_description_of_several_lines_adds_no_heading(tmp_path):
    plan = plan_file(tmp_path)
    powerplan.create_iteration(plan, "v0.1.2", "T", goal="a\n### v9.9.9 — x", description="b\n### v9.9.8 — y")
    assert "### v0.1.2 — T\n> b\n> ### v9.9.8 — y\n**Goal:** a ### v9.9.9 — x\n" in text_of(plan)
    assert len(plan.read().iterations) == 3


def test_a_tick_keeps_the_marker_unless_an_agent_is_given(tmp_path):
    plan = plan_file(tmp_path, iteration("* [ ]  A [cost: 2]  [agent: ada]  "))
    powerplan.complete_task(plan, "A")
    assert text_of(plan) == iteration("* [x]  A [cost: 2]  [agent: ada]  ")
    powerplan.reopen_task(plan.as_agent("bo"), "A")
    assert text_of(plan) == iteration("* [ ]  A [cost: 2] [agent: bo]  ")
    powerplan.update_task(plan.as_agent(""), "A", "A")
    assert text_of(plan) == iteration("* [ ]  A [cost: 2]  ")


def test_a_batch_is_all_or_nothing_and_keeps_the_requests_order(tmp_path):
    plan = plan_file(tmp_path)
    refusal(NotFound, powerplan.complete_task, plan, version="v0.1.0", indexes=[1, 9])
    refusal(InvalidArgument, powerplan.complete_task, plan, tasks=["Alpha", "alpha"])
    refusal(InvalidArgument, powerplan.complete_task, plan, task="Alpha", index=1)
    refusal(InvalidArgument, powerplan.complete_task, plan, index=1)
    reply = powerplan.remove_task(plan, version="0.1.0", indexes=[3, 1])
    assert [(row["index"], row["text"]) for row in reply["tasks"]] == [(3, "Gamma"), (1, "Alpha")]
    assert (reply["version"], reply["updated"], reply["message"]) == ("0.1.0", 2, "removed 2 task(s)")


def test_rewording_keeps_the_id_the_tick_and_the_markers(tmp_path):
    plan = plan_file(tmp_path, iteration("- [x] A [value: 3] [agent: ada]", "- [ ] B [id: b] [cost: 2]"))
    first = plan.read().ids[0]
    powerplan.update_task(plan, changes=[TaskChange("New", first), TaskChange("[cost:] [chance: 0.5]", "b")])
    assert text_of(plan) == iteration(
        f"- [x] New [id: {first}] [value: 3] [agent: ada]", "- [ ] B [id: b] [chance: 0.5]"
    )


def test_a_task_is_removed_and_deferred_whole(tmp_path):
    plan = plan_file(tmp_path, iteration(*FAMILY, "- [ ] Other"))
    powerplan.remove_task(plan, "Parent")
    assert text_of(plan) == iteration("- [ ] Other")
    powerplan.undo(plan)
    reply = powerplan.defer_task(plan, tasks=["Child", "Parent"], reason="no time")
    deferred = "Parent (deferred from v0.1.0: no time)"
    assert text_of(plan) == iteration("- [ ] Other", "", "## Future (Backlog)", f"- {deferred}", *FAMILY[1:])
    assert texts(reply["backlog"]) == powerplan.get_backlog(plan)["items"] == [deferred]


def test_a_task_keeps_its_id_in_the_backlog_and_out_of_it(tmp_path):
    plan = plan_file(tmp_path, SHOP.replace("[ ] Beta", "[x] Beta"))
    id = plan.read().ids[1]
    reply = powerplan.defer_task(plan, id)
    assert (reply["tasks"][0]["text"], reply["tasks"][0]["done"], ids(reply["backlog"])) == (
        "Beta",
        True,
        [id],
    )
    assert text_of(plan).endswith("- Someday\n- Beta (deferred from v0.1.0)\n")
    powerplan.add_task(plan, "v0.1.0", "Beta")
    assert texts(powerplan.move_task(plan, id, "v0.1.1")["tasks"]) == ["Beta (deferred from v0.1.0)"]


def test_removing_the_first_of_a_numbered_list_leaves_the_rest_tasks(tmp_path):
    plan = plan_file(tmp_path, iteration("Steps:", "1. [ ] A", "2. [ ] B"))
    powerplan.remove_task(plan, "A")
    assert text_of(plan) == iteration("Steps:", "", "2. [ ] B")


def test_a_file_without_a_final_newline_never_gains_one(tmp_path):
    plan = plan_file(tmp_path, "### v0.1.0 — W\n\n- [ ] A")
    powerplan.remove_task(plan, "A")
    assert text_of(plan) == "### v0.1.0 — W"


def test_twins_are_ambiguous_and_their_ids_work(tmp_path):
    plan = plan_file(tmp_path, iteration("- [x] Twin", "- [ ] Twin", "- [ ] Twin"))
    first, second, third = ids(
        refusal(Ambiguous, powerplan.complete_task, plan, "Twin").details["candidates"]
    )
    powerplan.remove_task(plan, first)
    powerplan.complete_task(plan, third)
    assert text_of(plan) == iteration(f"- [ ] Twin [id: {second}]", f"- [x] Twin [id: {third}]")
    refusal(NotFound, powerplan.complete_task, plan, first)


def test_two_iterations_with_one_version_are_ambiguous_and_their_ids_work(tmp_path):
    plan = plan_file(tmp_path, iteration("- [ ] A") + iteration("- [ ] A"))
    details = refusal(Ambiguous, powerplan.complete_task, plan, version="v0.1.0", index=1).details
    powerplan.complete_task(plan, details["candidates"][1]["id"], version="v0.1.0")
    powerplan.add_task(plan, details["iterations"][0]["version"], "B")
    assert text_of(plan) == iteration("- [ ] A", "- [ ] B") + iteration("- [x] A")


def test_text_matches_whole_words_only(tmp_path):
    plan = plan_file(
        tmp_path, iteration("- [ ] Fix build", "- [ ] Step 10", "- [ ] 型定義の作成", "- [ ] Café menu")
    )
    assert texts(refusal(NotFound, powerplan.complete_task, plan, "UI").details["near_matches"]) == [
        "Fix build"
    ]
    refusal(NotFound, powerplan.complete_task, plan, "Step 1")
    assert powerplan.complete_task(plan, tasks=[" BUILD ", "定義", "cafe\u0301"])["updated"] == 3


def test_expect_guards_against_other_text(tmp_path):
    plan = plan_file(tmp_path)
    refusal(Stale, powerplan.complete_task, plan, version="v0.1.0", index=1, expect="Beta")
    assert powerplan.complete_task(plan, version="v0.1.0", index=2, expect="Beta [agent: x]")["updated"] == 1


@pytest.mark.parametrize(
    "look",
    [
        lambda plan: powerplan.get_iteration(plan, "v0.1.0"),
        lambda plan: powerplan.find_task(plan, "Beta"),
        powerplan.get_current_iteration,
        powerplan.show_miniplan,
        powerplan.show_current_iteration,
        powerplan.next_task,
    ],
)
@pytest.mark.parametrize("interfere", ["remove", "insert above"])
def test_an_index_never_reaches_another_task_than_the_caller_saw(tmp_path, look, interfere):
    plan = plan_file(tmp_path)
    look(plan)
    now = SHOP.replace("- [ ] Alpha\n", "" if interfere == "remove" else "- [ ] New\n- [ ] Alpha\n")
    plan.path.write_bytes(now.encode())
    powerplan.add_task(plan, "v0.1.0", "Mine")
    rows = refusal(Stale, powerplan.complete_task, plan, version="v0.1.0", index=2).details["tasks"]
    refusal(Stale, powerplan.complete_task, plan, version="v0.1.0", index=2)
    beta = next(row for row in rows if row["text"] == "Beta")
    assert texts(powerplan.complete_task(plan, version="v0.1.0", index=beta["index"])["tasks"]) == ["Beta"]


def test_a_caller_knows_how_its_own_edits_shift_indexes_but_not_another_agents(tmp_path):
    ada = plan_file(tmp_path, agent="ada")
    powerplan.get_iteration(ada, "v0.1.0")
    powerplan.remove_task(ada, version="v0.1.0", index=1)
    assert texts(powerplan.remove_task(ada, version="v0.1.0", index=1)["tasks"]) == ["Beta"]
    refusal(Stale, powerplan.complete_task, ada.as_agent("bo"), version="v0.1.0", index=1)


def test_move_reorders_moves_and_promotes(tmp_path):
    plan = plan_file(tmp_path)
    before = plan.read().ids
    powerplan.move_task(plan, "Gamma", before="Alpha")
    assert "- [ ] Gamma\n- [ ] Alpha\n- [ ] Beta\n" in text_of(plan)
    powerplan.move_task(plan, "Alpha", "v0.1.1")
    powerplan.move_task(plan, "Someday", after="Delta")
    assert [task.words for task in plan.read().tasks] == ["Gamma", "Beta", "Delta", "Someday", "Alpha"]
    assert sorted(plan.read().ids) == sorted(before)
    refusal(InvalidArgument, powerplan.move_task, plan, "Beta", after="Beta")


def test_a_moved_task_takes_the_indentation_of_its_new_place(tmp_path):
    plan = plan_file(
        tmp_path, iteration("1. [ ] A", "   - [ ] B", "2. [ ] C [id: c]", "   - [ ] D", "     note")
    )
    powerplan.move_task(plan, "c", after="B")
    assert text_of(plan) == iteration(
        "1. [ ] A", "   - [ ] B", "   - [ ] C [id: c]", "     - [ ] D", "       note"
    )


def test_backlog_items_are_found_edited_and_removed(tmp_path):
    plan = plan_file(tmp_path)
    powerplan.add_to_backlog(plan, texts=["Boxed"], checkbox=True)
    powerplan.add_to_backlog(plan, "[x] is no box here")
    (row,) = powerplan.find_task(plan, "some")["backlog"]
    powerplan.update_task(plan, row["id"], "One day")
    assert powerplan.get_backlog(plan)["items"] == ["One day", "Boxed", "\\[x] is no box here"]
    refusal(InvalidArgument, powerplan.complete_task, plan, row["id"])
    powerplan.remove_task(plan, version="backlog", indexes=[1, 3])
    assert text_of(plan).endswith("## Backlog\n- [ ] Boxed\n")


def test_a_backlog_that_is_not_last_stays_where_it_is(tmp_path):
    plan = plan_file(tmp_path, "## Backlog\n- Later\n\n---\n" + iteration("- [ ] A"))
    powerplan.add_to_backlog(plan, "More")
    powerplan.create_major(plan, "0.2", "Two", "Why")
    assert text_of(plan) == "## Backlog\n- Later\n- More\n\n---\n" + iteration(
        "- [ ] A", "", "## v0.2 — Two", "> Why"
    )


def test_an_iteration_goes_under_the_major_that_its_number_names(tmp_path):
    plan = plan_file(
        tmp_path, "## v0.9 — Nine\n### v0.9.0 — A\n- [ ] a\n\n---\n\n## v0.10 — Ten\n## Backlog\n"
    )
    powerplan.create_iteration(plan, "0.9.1", "B", status="WIP")
    powerplan.create_iteration(plan, "v0.11.0", "C")
    assert text_of(plan) == (
        "## v0.9 — Nine\n### v0.9.0 — A\n- [ ] a\n\n### v0.9.1 — B (WIP)\n\n---\n\n"
        "## v0.10 — Ten\n\n### v0.11.0 — C\n\n## Backlog\n"
    )


@pytest.mark.parametrize("version", ["banana", "v1", "v0.2", "v0.1.x", "v0.1.2 — x", "", "v0.1.0"])
def test_a_malformed_or_taken_version_is_refused(tmp_path, version):
    refusal(InvalidArgument, powerplan.create_iteration, plan_file(tmp_path), version, "Title")


def test_starting_and_closing_touch_only_the_ends_of_headings(tmp_path):
    plan = plan_file(
        tmp_path, "### 0.1.0: One (current) (ACTIVE)\n- [x] a\n### v0.1.1 - Show current user\n- [x] b\n"
    )
    before = plan.read().ids
    powerplan.start_iteration(plan, "v0.1.1")
    assert (
        text_of(plan)
        == "### 0.1.0: One\n- [x] a\n### v0.1.1 - Show current user (current) (ACTIVE)\n- [x] b\n"
    )
    powerplan.close_iteration(plan, "v0.1.1", stamp="2027-01-02")
    powerplan.close_iteration(plan, "v0.1.1", stamp="2027-01-02")
    assert "### v0.1.1 - Show current user (2027-01-02) (COMPLETE)\n" in text_of(plan)
    assert plan.read().ids == before


def test_an_open_nested_task_blocks_closing_and_force_ends_being_current(tmp_path):
    plan = plan_file(tmp_path, "## Phase 1\n- [x] A\n  - [ ] B\n## Phase 2\n- [ ] C\n")
    assert texts(refusal(NotReady, powerplan.close_iteration, plan, "Phase 1").details["tasks"]) == ["B"]
    powerplan.close_iteration(plan, "Phase 1", force=True, stamp="today")
    assert powerplan.get_current_iteration(plan)["current"]["version"] == "Phase 2"
    assert "[id:" not in text_of(plan)
    powerplan.close_iteration(plan, "Phase 2", force=True)
    assert powerplan.get_current_iteration(plan)["current"] is None


def test_a_goal_is_set_under_the_description_then_replaced(tmp_path):
    plan = plan_file(tmp_path, iteration("> Why", "```", "**Goal:** example", "```"))
    powerplan.set_iteration_goal(plan, "v0.1.0", "one")
    powerplan.set_iteration_goal(plan, "v0.1.0", "two")
    assert text_of(plan) == iteration("> Why", "**Goal:** two", "```", "**Goal:** example", "```")


def test_prose_does_not_become_part_of_the_last_task(tmp_path):
    plan = plan_file(tmp_path)
    powerplan.append_prose(plan, "A note.\nMore.")
    powerplan.remove_task(plan, "Delta")
    assert "### v0.1.1 — Pay\n\nA note.\nMore.\n\n## Backlog" in text_of(plan)


def test_creating_a_plan(tmp_path):
    plan = powerplan.PlanFile(tmp_path)
    reply = powerplan.create_plan(plan, "Shop", goal="Sell", seed_major=False)
    assert text_of(plan) == "# Shop\n\n**Goal:** Sell\n\n---\n"
    assert (reply["created"], reply["iterations"], reply["path"]) == (True, 0, str(tmp_path / "PLAN.md"))


@pytest.mark.parametrize("old", [SHOP.encode(), SHOP.encode("utf-16")])
def test_creating_over_a_plan_needs_force_and_keeps_the_old_bytes(tmp_path, old):
    plan = plan_file(tmp_path, old)
    assert "force=true" in refusal(PlanExists, powerplan.create_plan, plan, "New").hint
    reply = powerplan.create_plan(plan, "New", force=True)
    assert powerplan.check_plan(plan)["current"] == "v0.1.0"
    assert (tmp_path / reply["backup"]).read_bytes() == old
    powerplan.undo(plan)
    assert plan.path.read_bytes() == old


@pytest.mark.parametrize("name", ["app.py", "Makefile", "requirements.txt", "a\0.md"])
def test_only_markdown_files_are_plans(tmp_path, name):
    with pytest.raises(InvalidArgument, match="not a Markdown file"):
        powerplan.PlanFile(tmp_path / name)


@pytest.mark.parametrize("text", ["```\ncode", "<!-- note", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs"])
def test_prose_that_would_block_later_edits_is_refused(tmp_path, text):
    plan = plan_file(tmp_path, iteration("- [ ] A"))
    refusal(UnsafeEdit, powerplan.append_prose, plan, text)
    powerplan.append_prose(plan, f"~~~\n{text}\n~~~")
    assert text_of(plan).endswith(f"{text}\n~~~\n")


@pytest.mark.parametrize("caption", ["**Tests:**", "**Goal:** ship", "Note: soon,\nor never", "Left to do:"])
def test_a_caption_just_below_a_task_is_no_part_of_it(tmp_path, caption):
    plan = plan_file(tmp_path, iteration("- [ ] A", "- [ ] B that", "wraps", caption))
    powerplan.add_task(plan, "v0.1.0", "C")
    powerplan.remove_task(plan, "B that")
    assert text_of(plan) == iteration("- [ ] A", "- [ ] C", caption)


def test_a_plan_of_phases_gets_another_phase(tmp_path):
    phases = "# App\n\n## Phase 1: Set up\n\n### Tests\n- [ ] A\n"
    plan = plan_file(tmp_path, f"{phases}\n## Notes\nNone\n")
    powerplan.create_iteration(plan, "Phase 2", "Launch")
    powerplan.add_task(plan, "Phase 2", "B")
    assert text_of(plan) == f"{phases}\n## Phase 2: Launch\n- [ ] B\n\n## Notes\nNone\n"
    refusal(InvalidArgument, powerplan.create_iteration, plan, "phase 1", "Again")
    refusal(InvalidArgument, powerplan.create_iteration, plan_file(tmp_path), "Phase 2", "Launch")
