"""Taking back one's own change among other people's."""

import pytest

import powerplan
from plan_testing import SHOP, iteration, plan_file, refusal, text_of
from powerplan.errors import Claimed, NotFound, Stale, UnsafeEdit
from powerplan.storage import journal

MINE = {
    "tick": lambda plan: powerplan.complete_task(plan, "Beta"),
    "add": lambda plan: powerplan.add_task(plan, "v0.1.0", "Mine"),
    "reword": lambda plan: powerplan.update_task(plan, "Beta", "Better"),
    "remove": lambda plan: powerplan.remove_task(plan, "Beta"),
    "defer": lambda plan: powerplan.defer_task(plan, "Beta"),
    "move": lambda plan: powerplan.move_task(plan, "Beta", "v0.1.1"),
    "fail": lambda plan: powerplan.release_task(plan, "Beta", "no luck", failed=True),
    "goal": lambda plan: powerplan.set_iteration_goal(plan, "v0.1.0", "other"),
    "start": lambda plan: powerplan.start_iteration(plan, "v0.1.0"),
    "iteration": lambda plan: powerplan.create_iteration(plan, "v0.1.2", "More"),
    "prose": lambda plan: powerplan.append_prose(plan, "Words."),
}
THEIRS = {
    "tick both neighbours": lambda plan: powerplan.complete_task(plan, tasks=["Alpha", "Gamma"]),
    "remove the one above": lambda plan: powerplan.remove_task(plan, "Alpha"),
    "note on the one above": lambda plan: powerplan.release_task(plan, "Alpha", "hard"),
    "add at the same place": lambda plan: powerplan.add_task(plan, "v0.1.0", "Theirs"),
    "add to the backlog": lambda plan: powerplan.add_to_backlog(plan, "Theirs"),
    "type above": lambda plan: plan.path.write_bytes(b"Typed.\n\n" + plan.path.read_bytes()),
}


@pytest.mark.parametrize("theirs", THEIRS)
@pytest.mark.parametrize("mine", MINE)
def test_undo_leaves_just_what_others_did(tmp_path, mine, theirs):
    ada = plan_file(tmp_path, agent="ada")
    THEIRS[theirs](ada.as_agent("bo"))
    only_theirs = text_of(ada)
    ada.path.write_bytes(SHOP.encode())
    MINE[mine](ada)
    THEIRS[theirs](ada.as_agent("bo"))
    powerplan.undo(ada)
    assert text_of(ada) == only_theirs


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ("tick", lambda plan: powerplan.update_task(plan, "Beta", "Theirs")),
        ("tick", lambda plan: powerplan.remove_task(plan, "Beta")),
        ("add", lambda plan: powerplan.complete_task(plan, "Mine")),
        ("add", lambda plan: powerplan.release_task(plan, "Mine", "hard")),
        ("goal", lambda plan: powerplan.set_iteration_goal(plan, "v0.1.0", "theirs")),
        ("iteration", lambda plan: powerplan.add_task(plan, "v0.1.2", "Theirs")),
    ],
)
def test_undo_refuses_where_others_have_edited_the_same_lines(tmp_path, mine, theirs):
    ada = plan_file(tmp_path, agent="ada")
    MINE[mine](ada)
    theirs(ada.as_agent("bo"))
    refusal(Stale, powerplan.undo, ada)


def test_undo_never_takes_a_twin_for_the_line_that_it_changed(tmp_path):
    plan = plan_file(tmp_path, iteration("- [ ] Twin", "- [x] Twin"))
    first = plan.read().ids[0]
    powerplan.complete_task(plan, first)
    powerplan.reopen_task(plan.as_agent("bo"), first)
    refusal(Stale, powerplan.undo, plan)


def test_undo_respects_what_others_now_need_or_hold(tmp_path):
    ada = plan_file(tmp_path, agent="ada")
    powerplan.add_task(ada, "v0.1.0", "Mine [id: mine]")
    powerplan.claim_task(ada.as_agent("bo"), "mine")
    refusal(Claimed, powerplan.undo, ada)
    powerplan.add_task(ada.as_agent("bo"), "v0.1.1", "Theirs [needs: mine]")
    refusal(UnsafeEdit, powerplan.undo, ada, force=True)


def test_a_removed_task_comes_back_with_the_fault_that_it_had(tmp_path):
    text = iteration("- [ ] A [needs: nobody]")
    plan = plan_file(tmp_path, text)
    powerplan.remove_task(plan, "A")
    powerplan.undo(plan)
    assert text_of(plan) == text


def test_a_new_backlog_stays_for_others_items(tmp_path):
    ada = plan_file(tmp_path, iteration("- [ ] A"), agent="ada")
    powerplan.add_to_backlog(ada, "Mine")
    powerplan.add_to_backlog(ada.as_agent(None), "Theirs")
    powerplan.undo(ada)
    assert powerplan.get_backlog(ada)["items"] == ["Theirs"]


def test_without_an_agent_each_session_takes_back_its_own(tmp_path):
    first = plan_file(tmp_path)
    powerplan.complete_task(first, "Alpha")
    powerplan.complete_task(powerplan.PlanFile(first.path), "Beta")
    powerplan.undo(first)
    assert text_of(first) == SHOP.replace("[ ] Beta", "[x] Beta")
    refusal(NotFound, powerplan.undo, first)
    powerplan.undo(powerplan.PlanFile(first.path))
    assert text_of(first) == SHOP


def test_a_very_large_change_is_undone_from_a_backup(tmp_path):
    plan = plan_file(tmp_path)
    powerplan.append_prose(plan, "word " * 100_000)
    powerplan.undo(plan)
    assert text_of(plan) == SHOP


def test_the_log_says_who_changed_what_and_stays_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "MAX_BYTES", 5000)
    ada = plan_file(tmp_path, agent="ada")
    for n in range(40):
        powerplan.add_task(ada, "v0.1.0", f"Task {n}")
    powerplan.claim_task(ada.as_agent("bo"), "Alpha")
    powerplan.undo(ada)
    entries = powerplan.log(ada, limit=100)["entries"]
    assert [(each["agent"], each["operation"], each["summary"]) for each in entries[:3]] == [
        ("ada", "undo", "add_task (Task 39)"),
        ("bo", "claim_task", "Alpha"),
        ("ada", "add_task", "Task 39"),
    ]
    assert len(ada.state().read("journal.jsonl")) <= 5000


def test_a_plan_that_was_left_empty_gets_no_final_newline_back(tmp_path):
    plan = plan_file(tmp_path, "- [ ] Only")
    powerplan.remove_task(plan, "Only")
    powerplan.undo(plan)
    assert text_of(plan) == "- [ ] Only"
