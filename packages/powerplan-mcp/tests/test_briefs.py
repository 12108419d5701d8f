"""A task carries its whole brief, and a worker can ask a person."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import powerplan
from harness.programs import git, git_project
from plan_testing import Clock, ids, iteration, plan_file, refusal, text_of, texts
from powerplan import Claimed, InvalidArgument, NotReady

WORK = iteration(
    "**Goal:** sell", "- [ ] Api [id: api]", "- [ ] Ship [id: ship] [needs: api]", "- [ ] Docs [id: docs]"
)


def brief(plan, task):
    return powerplan.get_task(plan, task)["task"]


def ready(plan):
    return ids(powerplan.next_task(plan)["ready"])


def test_notes_and_a_checklist_come_back_as_they_were_written(tmp_path):
    plan = plan_file(tmp_path, WORK)
    notes = ["Why", "  - nested", "Why", "```py", "# x", "  y = 1", "```"]
    powerplan.add_task(plan, "v0.1.0", "New [id: new]", notes=[*notes, "[ ] Works", "[ ] AC1: fast"])
    task = brief(plan, "new")
    assert (task["notes"], texts(task["checklist"]), task["goal"]) == (notes, ["Works", "AC1: fast"], "sell")
    assert ready(plan) == ["api", "docs", "new"]
    powerplan.add_task(plan, text="Part", parent="new")
    powerplan.update_task(plan, "new", notes=["Other", "[ ] Only"])
    task = brief(plan, "new")
    assert (task["notes"], texts(task["checklist"]), texts(task["subtasks"])) == (
        ["Other"],
        ["Only"],
        ["Part"],
    )
    assert "Part" in texts(powerplan.next_task(plan)["ready"])


def test_a_plan_with_bodies_is_one_call(tmp_path):
    plan = plan_file(tmp_path, iteration())
    added = powerplan.add_tasks(plan, "v0.1.0", ["A [id: a]\n  why\n  [ ] met", "B [needs: a]\n\t- how"])
    assert [(row["index"], row["text"]) for row in added["tasks"]] == [(1, "A"), (3, "B")]
    assert text_of(plan) == iteration(
        "- [ ] A [id: a]", "  - why", "  - [ ] met", "- [ ] B [needs: a]", "  - how"
    )


PIECES = [
    "",
    " ",
    "    ",
    "\t",
    "\n",
    "- ",
    "1. ",
    "> ",
    "# ",
    "### v9.9.9 — x",
    "```",
    "~~~",
    "<!--",
    "---",
    "===",
    "[~] ",
    "**Goal:** x",
]
PIECES += ["<<<<<<< HEAD", "word", "<!-- powerplan: any order -->", "| a |", "\\"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=4).map("".join), max_size=6), st.booleans())
def test_notes_stay_inside_their_task_whatever_they_contain(tmp_path_factory, notes, replacing):
    plan = plan_file(tmp_path_factory.mktemp("notes"), WORK + "### v0.2.0 — Next\n- [ ] Last\n")
    if replacing:
        powerplan.update_task(plan, "api", notes=notes)
    else:
        powerplan.add_task(plan, "v0.1.0", "New", notes=notes)
    content = plan.read()
    assert len(content.tasks) == 4 + (not replacing)
    assert ([each.id for each in content.iterations], content.goal(content.current)) == (
        ["v0.1.0", "v0.2.0"],
        "sell",
    )
    powerplan.remove_task(plan, "New") if not replacing else powerplan.update_task(plan, "api", notes=[])
    assert text_of(plan) == WORK + "### v0.2.0 — Next\n- [ ] Last\n"


def test_one_need_can_be_added_or_dropped(tmp_path):
    plan = plan_file(tmp_path, WORK)
    assert powerplan.update_task(plan, "ship", "[needs: +docs]")["tasks"][0]["needs"] == ["api", "docs"]
    assert powerplan.update_task(plan, "ship", "[needs: -api]")["tasks"][0]["needs"] == ["docs"]
    for text in ("[needs: -api]", "[needs: +api, docs]", "[depends: api]"):
        refusal(InvalidArgument, powerplan.update_task, plan, "ship", text)


def test_a_claim_brings_what_it_builds_on_and_what_was_tried(tmp_path):
    ada = plan_file(tmp_path, WORK, "ada", Clock())
    (tmp_path / ".agent-files" / "tasks").mkdir(parents=True)
    attempts = "# Ship\n## Attempts\n<!-- - one each -->\n- (bo) by rail\n  -> late\n## Next\n- fly\n"
    (tmp_path / ".agent-files" / "tasks" / "TASK_ship.md").write_text(attempts)
    assert powerplan.claim_task(ada)["task"]["unlocks"] == ["ship"]
    powerplan.complete_task(ada, "api", note="it is at /v2")
    powerplan.add_note(ada.as_agent("lead"), "ship", "Mind the\ncustoms")
    reply = powerplan.claim_task(ada, "ship")
    task = reply["task"]
    assert task["builds_on"] == [{"id": "api", "text": "Api", "notes": ["it is at /v2"]}]
    assert task["attempts"] == ["(bo) by rail -> late"]
    assert task["notes"][0].startswith("note (lead, 2027-01-1")
    assert len(json.dumps(reply)) < 2000


def test_find_searches_notes_and_filters(tmp_path):
    plan = plan_file(tmp_path, WORK + "- [x] Old [tags: ui, Bug]\n  - about Caching\n", "ada")
    powerplan.claim_task(plan, "api")

    def found(**filters):
        return texts(powerplan.find_task(plan, **filters)["matches"])

    assert found(text="caching") == found(tag="bug") == found(state="done") == ["Old"]
    assert found(holder="ada") == found(state="claimed") == ["Api"]
    assert (found(state="waiting"), found(state="open", text="s")) == (["Ship"], ["Ship", "Docs"])


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("typed", [True, False])
def test_a_question_holds_its_task_everywhere_until_it_is_answered(tmp_path, place, typed):
    (tmp_path / "main").mkdir()
    lead = plan_file(tmp_path / "main", WORK, "lead")
    git(git_project(tmp_path / "main"), "worktree", "add", "-q", "-b", "ada", tmp_path / "ada")
    ada = powerplan.PlanFile(tmp_path / "ada", "ada")
    powerplan.release_task(ada, "docs", ask="In which language?")
    powerplan.release_task(ada, powerplan.claim_task(ada)["task"]["id"], ask="REST or RPC?")
    assert ready(lead) == ready(ada) == []
    assert [(row["id"], row["blocks"]) for row in powerplan.next_task(lead)["questions"]] == [
        ("api", 1),
        ("docs", 0),
    ]
    assert "REST or RPC?" in powerplan.show_plan(lead)
    answerer, other = (lead, ada) if place else (ada, lead)
    if typed:
        answerer.path.write_bytes(
            text_of(answerer).replace("- [ ] Ship", "  Answer: REST\n- [ ] Ship").encode()
        )
    else:
        powerplan.add_note(answerer, "api", "REST", answer=True)
    assert ready(other) == ready(answerer) == ["api"]
    question, answer = powerplan.claim_task(other)["task"]["notes"]
    assert (question.endswith("REST or RPC?"), answer.endswith(": REST")) == (True, True)
    powerplan.release_task(other, "api", ask="Which version?")
    assert ready(lead) == ready(ada) == []


def test_an_answer_needs_a_question_and_the_file_alone_holds_one(tmp_path):
    plan = plan_file(tmp_path, WORK + "  - asked (ada, 2027-01-02): Which?\n")
    refusal(NotReady, powerplan.add_note, plan, "api", "Yes", answer=True)
    assert ready(plan) == ["api"]
    powerplan.add_note(plan, "docs", "This", answer=True)
    assert ready(plan) == ["api", "docs"]


def test_work_for_a_person_or_for_one_agent(tmp_path):
    text = iteration("- [ ] Sign [id: sign] [for: human]", "- [ ] Pay [needs: sign]", "- [ ] Mine [for: bo]")
    plan = plan_file(tmp_path, text, "ada")
    assert "meant for a person" in powerplan.claim_task(plan)["reason"]
    assert powerplan.claim_task(plan.as_agent("bo"))["task"]["for"] == "bo"


def test_costs_may_be_times_and_a_budget_says_what_was_missing(tmp_path):
    lines = [f"- [ ] Part {n} [cost: 40m] [value: 1.5]" for n in range(3)]
    plan = plan_file(tmp_path, iteration(*lines, "- [ ] Long [cost: 2d]", "- [ ] Unknown [value: 0.1]"))
    assert [task.markers.cost for task in plan.read().tasks][3] == 16
    request = powerplan.export(plan, request=True, budget="2h")
    assert (request["budget"], [task["cost"] for task in request["tasks"]]) == (120, [40, 40, 40, 960, 40])


def test_an_unknown_bracket_switches_no_marker_off(tmp_path):
    plan = plan_file(tmp_path, WORK.replace("[needs: api]", "[needs: api] [due: May] [priority: high]"))
    task = brief(plan, "ship")
    assert (task["text"], task["state"], task["priority"]) == ("Ship [due: May]", "waiting", "P1")


def test_the_merge_driver_merges_the_markers():
    base = iteration("- [ ] A [id: a] [tags: x] [due: May]")
    ours = base.replace("[tags: x]", "[priority: P1] [tags: x, new ui]").replace("May", "June")
    theirs = base.replace("[tags: x]", "[cost: 2h] [for: human] [tags: y] [files: a/*]")
    (task,) = powerplan.parse(powerplan.merge_plans(*map(str.encode, (base, ours, theirs))).data).tasks
    assert task.words == "A [due: June]"
    expected = {"cost": 2, "priority": "P1", "for": "human", "tags": ["new ui", "y"], "files": ["a/*"]}
    assert task.markers.given() == {"id": "a", **expected}


def test_done_means_done(tmp_path):
    ada = plan_file(tmp_path, WORK + "  - [ ] Spelt\n  - [ ] Linked\n", "ada")
    assert "api" in refusal(NotReady, powerplan.complete_task, ada, "ship").message
    powerplan.complete_task(ada, "ship", force=True)
    assert [each["code"] for each in powerplan.check_plan(ada)["issues"]] == ["done_before_needs"]
    powerplan.undo(ada)
    powerplan.complete_task(ada, tasks=["ship", "api"])
    powerplan.claim_task(ada, "docs")
    refusal(Claimed, powerplan.update_task, ada.as_agent("bo"), "docs", notes=[])
    left = refusal(NotReady, powerplan.complete_task, ada, tasks=["docs", "Spelt"]).details["checklist"]
    assert texts(left) == ["Linked"]
    powerplan.complete_task(ada, "docs", checklist=True)
    assert all(task.done for task in ada.read().tasks)
