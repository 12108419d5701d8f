"""Claims and ticks follow a task whose id an editor or another worktree has changed."""

import pytest

import powerplan
from plan_testing import iteration, plan_file, refusal, text_of, texts
from powerplan.errors import Claimed, Stale
from powerplan.identity.tracing import counterpart

TASK = "- [ ] Write the login form"
PLAN = iteration("- [ ] Plan", TASK, "- [ ] Write the login tests") + "### v0.2.0 — Later\n- [ ] Ship\n"
EDITS = {
    "words added": PLAN.replace(TASK, f"{TASK} (see the sketch)"),
    "respelled": PLAN.replace("login form", "logins form"),
    "id typed": PLAN.replace(TASK, f"{TASK} [id: form]"),
    "iteration renumbered": PLAN.replace("v0.1.0", "v0.1.1"),
    "nested": PLAN.replace(TASK, f"  {TASK}"),
}
BOLDER_EDITS = {
    "reworded": PLAN.replace("Write the login form", "Build the login form"),
    "moved": PLAN.replace(f"{TASK}\n", "") + f"{TASK}\n",
}


def claimed(plan):
    waiting = powerplan.next_task(plan, "all")["waiting"]
    return texts(row for row in waiting if row["state"] == "claimed")


@pytest.mark.parametrize("edit", EDITS | BOLDER_EDITS)
def test_a_claim_follows_an_edit_by_hand(tmp_path, edit):
    ada = plan_file(tmp_path, PLAN, agent="ada")
    old_id = powerplan.claim_task(ada, "login form")["task"]["id"]
    bo = plan_file(tmp_path, (EDITS | BOLDER_EDITS)[edit], agent="bo")
    task = next(each for each in bo.read().tasks if " form" in each.words)
    powerplan.claim_task(bo, "Ship")
    assert set(claimed(bo)) == {task.words, "Ship"}
    refusal(Claimed, powerplan.complete_task, bo, task.id)
    assert task.id in refusal(Stale, powerplan.complete_task, ada, old_id).hint
    powerplan.release_task(ada, task.id)
    assert claimed(bo) == ["Ship"]


def test_a_claim_outlasts_an_edit_by_hand_and_then_one_by_its_holder(tmp_path):
    plan = plan_file(tmp_path, PLAN, agent="ada")
    powerplan.claim_task(plan, "login form")
    plan_file(tmp_path, EDITS["words added"])
    powerplan.update_task(plan, "login form", "Sign in")
    assert claimed(plan) == ["Sign in [agent: ada]"]


@pytest.mark.parametrize("instead", ["", "- [ ] Order pizza\n"])
def test_a_deleted_tasks_claim_passes_to_no_neighbour_or_namesake(tmp_path, instead):
    plan = plan_file(tmp_path, f"{PLAN}{TASK}\n", agent="ada")
    powerplan.claim_task(plan, "login form", "v0.1.0")
    plan_file(tmp_path, text_of(plan).replace(f"{TASK}\n", instead, 1))
    assert claimed(plan) == []


def test_a_claim_does_not_pass_to_the_first_task_of_another_plan(tmp_path):
    plan = plan_file(tmp_path, iteration(TASK, "- [ ] Ship"), agent="ada")
    powerplan.claim_task(plan)
    plan_file(tmp_path, iteration("- [ ] Write the docs", "- [ ] Rest"))
    assert claimed(plan) == []


NUMBERED = iteration("- [ ] 1. Test the cart", "- [ ] 2. Test the till")
RENUMBERED = iteration("- [ ] 1. Test the door", "- [ ] 2. Test the cart", "- [ ] 3. Test the till")


def test_a_claim_stays_with_its_task_when_the_numbers_move_on(tmp_path):
    ada = plan_file(tmp_path, NUMBERED, agent="ada")
    powerplan.claim_task(ada, "1")
    bo = plan_file(tmp_path, RENUMBERED, agent="bo")
    assert powerplan.claim_task(bo)["task"]["text"] == "1. Test the door"
    waiting = powerplan.next_task(bo)["waiting"]
    assert {row["id"]: row.get("holder") for row in waiting} == {"1": "bo", "2": "ada", "3": None}


def test_a_tick_in_a_renumbered_copy_is_not_taken_for_another_tasks():
    own, other = powerplan.parse(NUMBERED.encode()), powerplan.parse(RENUMBERED.encode())
    assert [counterpart(task, own, other) for task in own.tasks] == other.tasks[1:]
    assert [counterpart(task, other, own) for task in other.tasks] == [None, *own.tasks]


@pytest.mark.parametrize("edit", EDITS)
def test_another_copy_has_the_task_under_another_id(edit):
    own, other = powerplan.parse(PLAN.encode()), powerplan.parse(EDITS[edit].encode())
    assert [counterpart(task, own, other) for task in own.tasks] == other.tasks


@pytest.mark.parametrize(
    "other",
    [PLAN.replace("login form", "logout form"), f"### v0.0.9 — Earlier\n{TASK}\n"],
    ids=["added at the same place", "a chore that recurs"],
)
def test_a_similar_task_in_another_copy_is_not_the_same(other):
    own = powerplan.parse(PLAN.encode())
    assert counterpart(own.tasks[1], own, powerplan.parse(other.encode())) is None
