"""Claims and ticks follow a task whose id an editor or another worktree has changed."""

from contextlib import suppress

import pytest

import powerplan
from harness.programs import git, git_project
from plan_testing import iteration, plan_file, refusal, text_of, texts
from powerplan.errors import Claimed, Stale
from powerplan.identity.following import follow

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


def followed(old, new):
    """What each task of one version has become in the next."""
    old, new = powerplan.parse(old.encode()), powerplan.parse(new.encode())
    became = follow(old, new).became
    return [became[task] if task in became else new.by_id[task.id] for task in old.tasks], new.tasks


def test_renumbering_is_followed_by_the_words():
    became, tasks = followed(NUMBERED, RENUMBERED)
    assert became == tasks[1:]


def test_a_plan_that_is_written_anew_only_reuses_its_labels():
    assert followed(NUMBERED, iteration("- [ ] 1. Draw a logo", "- [ ] 2. Print it"))[0] == [None, None]


# One table of cases for all that asks which task is which.
@pytest.mark.parametrize("edit", EDITS)
def test_the_merge_driver_takes_a_tick_to_the_edited_task(edit):
    ticked = PLAN.replace(TASK, TASK.replace("[ ]", "[x]"))
    merged = powerplan.merge_plans(PLAN.encode(), EDITS[edit].encode(), ticked.encode())
    assert not merged.conflicts
    assert [" form" in task.words for task in powerplan.parse(merged.data).tasks if task.done] == [True]


@pytest.mark.parametrize("edit", EDITS | BOLDER_EDITS)
@pytest.mark.parametrize("finish", [powerplan.claim_task, powerplan.complete_task])
@pytest.mark.parametrize("edited", ["trunk", "worktree"])
def test_another_worktree_knows_the_edited_task(tmp_path, edit, finish, edited):
    (tmp_path / "main").mkdir()
    copies = [plan_file(tmp_path / "main", PLAN, agent="ada")]
    git(git_project(tmp_path / "main"), "worktree", "add", "-q", "-b", "work", tmp_path / "tree")
    copies.append(powerplan.PlanFile(tmp_path / "tree", "bo"))
    editor, other = copies if edited == "trunk" else copies[::-1]
    editor.path.write_bytes((EDITS | BOLDER_EDITS)[edit].encode())
    finish(other, "login form")
    assert not any(" form" in text for text in texts(powerplan.next_task(editor, "all")["ready"]))


@pytest.mark.parametrize("edit", EDITS)
def test_undo_never_doubles_the_edited_task(tmp_path, edit):
    plan = plan_file(tmp_path, PLAN)
    powerplan.remove_task(plan, "login form")
    plan.path.write_bytes((EDITS | BOLDER_EDITS)[edit].encode())
    with suppress(Stale):
        powerplan.undo(plan)
    assert text_of(plan).count(" form ") + text_of(plan).count(" form\n") == 1
