"""Dependencies, claims, failure and budgets in one copy of a plan."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import powerplan
from plan_testing import Clock, ids, iteration, plan_file, refusal, text_of
from planwork_core.errors import InvalidArgument
from powerplan.errors import Claimed, NotReady, PlannerMissing, UnsafeEdit

GRAPH = iteration(
    "- [ ] Base [id: base]",
    "- [ ] Top [id: top] [needs: base]",
    "- [ ] Rival [id: rival] [excludes: base] [value: 0]",
)


def ready(plan, **arguments):
    return ids(powerplan.next_task(plan, **arguments)["ready"])


def reasons(plan):
    return {row["id"]: row["reason"] for row in powerplan.next_task(plan)["waiting"]}


def test_what_is_ready_and_what_the_others_wait_for(tmp_path):
    text = iteration(
        "- [ ] Plain [id: plain]",
        "- [ ] Dear [id: dear] [value: 9] [cost: 3]",
        "- [ ] Risky [id: risky] [value: 9] [chance: 0.2]",
        "- [ ] Parent [id: parent]",
        "  - [x] Child",
        "    - [ ] Grandchild [id: grandchild]",
        "- [ ] Far [id: far] [needs: later]",
        "- [ ] Typo [id: typo] [needs: nobody]",
        "- [ ] Beaten [id: beaten]",
        "- [x] Winner [id: winner] [excludes: beaten]",
        "### v0.1.1 — Next",
        "- [ ] Later [id: later]",
    )
    plan = plan_file(tmp_path, text)
    assert ready(plan) == ["dear", "risky", "grandchild", "plain"]
    assert reasons(plan) == {
        "parent": "holds the open grandchild",
        "far": "needs later (in v0.1.1)",
        "typo": "needs nobody (no such task)",
        "beaten": "excluded by winner (done)",
    }
    assert ready(plan, version="v0.1.1") == ["later"]
    assert "later" in ready(plan, version="all")
    short = powerplan.next_task(plan, limit=1)
    assert (len(short["ready"]), short["ready_count"], short["waiting_count"]) == (1, 4, 4)


def test_referring_to_a_task_writes_its_id(tmp_path):
    plan = plan_file(tmp_path, iteration("- [ ] A", "- [ ] T01 B"))
    first = plan.read().ids[0]
    powerplan.add_tasks(plan, "v0.1.0", [f"C [needs: {first}, T01, d]", "D [id: d]"])
    assert text_of(plan).startswith(iteration(f"- [ ] A [id: {first}]", "- [ ] T01 B"))


def test_writes_that_would_break_the_graph_are_refused(tmp_path):
    plan = plan_file(tmp_path, GRAPH)
    assert (
        "base → top → base"
        in refusal(UnsafeEdit, powerplan.update_task, plan, "base", "[needs: top]").message
    )
    assert "'base'" in refusal(UnsafeEdit, powerplan.add_task, plan, "v0.1.0", "X [needs: bsae]").hint
    refusal(UnsafeEdit, powerplan.add_task, plan, "v0.1.0", "X [id: x] [needs: x]")
    refusal(UnsafeEdit, powerplan.add_task, plan, "v0.1.0", "X [id: x] [excludes: x]")
    refusal(UnsafeEdit, powerplan.add_task, plan, "v0.1.0", "X [id: top]")
    refusal(UnsafeEdit, powerplan.update_task, plan, "base", "[id: renamed]")
    refusal(InvalidArgument, powerplan.add_task, plan, "v0.1.0", "X [chance: 7]")
    assert refusal(UnsafeEdit, powerplan.remove_task, plan, "base").details == {
        "referred_to_by": ["top", "rival"]
    }
    assert powerplan.remove_task(plan, tasks=["base", "top", "rival"])["updated"] == 3


def test_a_fault_typed_by_hand_stops_no_other_edit(tmp_path):
    plan = plan_file(tmp_path, iteration("- [ ] A [id: a] [needs: a, nobody]"))
    powerplan.add_task(plan, "v0.1.0", "B [needs: a]")
    powerplan.update_task(plan, "a", "Reworded")
    powerplan.update_task(plan, "a", "[needs:]")
    assert powerplan.check_plan(plan)["ok"]


def test_a_long_chain_needs_no_recursion(tmp_path):
    plan = plan_file(tmp_path, iteration("- [ ] N [id: n0]"))
    powerplan.add_tasks(plan, "v0.1.0", [f"N [id: n{n + 1}] [needs: n{n}]" for n in range(3000)])
    assert "…" in refusal(UnsafeEdit, powerplan.update_task, plan, "n0", "[needs: n3000]").message


def test_a_claim_keeps_others_off_without_touching_the_file(tmp_path):
    ada = plan_file(tmp_path, GRAPH, agent="ada")
    bo = ada.as_agent("bo")
    assert (
        powerplan.claim_task(ada)["task"]["id"] == powerplan.claim_task(ada, "base")["task"]["id"] == "base"
    )
    assert text_of(ada) == GRAPH
    nothing = powerplan.claim_task(bo)
    assert (nothing["success"], nothing["task"]) == (True, None)
    assert "claimed by ada" in nothing["reason"]
    assert reasons(bo)["rival"] == "excluded by base (claimed by ada)"
    refusal(NotReady, powerplan.claim_task, bo, "top")
    refusal(InvalidArgument, powerplan.claim_task, ada.as_agent(None))
    powerplan.complete_task(ada, "base")
    assert powerplan.claim_task(bo)["task"]["id"] == "top"


@pytest.mark.parametrize("other", ["bo", None])
@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        (powerplan.complete_task, ["a"]),
        (powerplan.update_task, ["a", "Mine now"]),
        (powerplan.remove_task, ["Parent"]),
        (powerplan.defer_task, ["a"]),
        (powerplan.move_task, ["a", "v0.1.1"]),
        (powerplan.release_task, ["a"]),
    ],
)
def test_changing_anothers_task_needs_force(tmp_path, other, operation, arguments):
    ada = plan_file(
        tmp_path, iteration("- [ ] Parent", "  - [ ] A [id: a]", "### v0.1.1 — Next"), agent="ada"
    )
    powerplan.claim_task(ada, "a")
    assert refusal(Claimed, operation, ada.as_agent(other), *arguments).details == {"holder": "ada"}
    assert operation(ada.as_agent(other), *arguments, force=True)["success"]


def test_a_claim_outlasts_rewording_by_its_holder_and_references_by_others(tmp_path):
    ada = plan_file(tmp_path, iteration("- [ ] A"), agent="ada")
    id = powerplan.claim_task(ada)["task"]["id"]
    powerplan.add_task(ada.as_agent("bo"), "v0.1.0", f"B [needs: {id}]")
    powerplan.update_task(ada, id, "Reworded")
    assert reasons(ada)[id] == "claimed by ada"


def test_one_of_sixteen_claimants_wins_and_a_lapsed_claim_is_free(tmp_path):
    clock = Clock()
    plan = plan_file(tmp_path, iteration("- [ ] A [id: a]"), clock=clock)
    agents = [plan.as_agent(f"agent-{n}") for n in range(16)]
    with ThreadPoolExecutor(16) as pool:
        (holder,) = [
            each
            for each, reply in zip(agents, pool.map(powerplan.claim_task, agents), strict=True)
            if reply["task"]
        ]
    for call in (powerplan.show_plan, powerplan.next_task, lambda plan: powerplan.add_to_backlog(plan, "x")):
        clock.now += 59 * 60
        call(holder)
    clock.now += 59 * 60
    assert ready(plan) == []
    clock.now += 2 * 60
    assert powerplan.claim_task(plan.as_agent("next"))["task"]["id"] == "a"
    refusal(Claimed, powerplan.complete_task, holder, "a")


def test_the_next_agent_reads_what_was_tried(tmp_path):
    ada = plan_file(tmp_path, iteration("1. [ ] A", "   details"), agent="ada", clock=Clock())
    powerplan.release_task(ada, powerplan.claim_task(ada)["task"]["id"], note="the API\n- [ ] is down")
    first, second = powerplan.claim_task(ada.as_agent("bo"))["task"]["notes"]
    assert first == "details"
    assert text_of(ada) == iteration("1. [ ] A", "   details", f"   - {second}")
    assert second.startswith("tried (ada, 2027-01-1")
    assert second.endswith("): the API - [ ] is down")


def test_a_failed_task_blocks_its_dependants_until_reopened(tmp_path):
    ada = plan_file(tmp_path, GRAPH, agent="ada")
    powerplan.claim_task(ada)
    powerplan.release_task(ada, "base", failed=True)
    assert "- [ ] Base [id: base] [status: failed]\n" in text_of(ada)
    assert reasons(ada)["top"] == "needs base (failed, until reopen_task)"
    powerplan.reopen_task(ada.as_agent(None), "base")
    assert (text_of(ada), ready(ada)[0]) == (GRAPH, "base")


def test_with_nothing_ready_the_reason_points_to_other_work(tmp_path):
    plan = plan_file(tmp_path, "### v0.1.0 — A (current)\n- [x] a\n### v0.1.1 — B\n- [ ] b\n", agent="ada")
    assert "'v0.1.1'" in powerplan.claim_task(plan)["reason"]


def test_without_the_planner_a_budget_is_refused_with_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "agent_task_planner.planner", None)
    plan = plan_file(tmp_path, GRAPH, agent="ada")
    for operation in (powerplan.next_task, powerplan.claim_task):
        assert "./packages/powerplan-mcp[planner]" in refusal(PlannerMissing, operation, plan, budget=5).hint


def test_the_request_holds_only_work_that_can_be_reached(tmp_path):
    text = iteration(
        "- [ ] Taken [id: taken]",
        "- [ ] After [needs: taken]",
        "- [ ] Loop [id: loop] [needs: loop]",
        "- [x] Done [id: done]",
        "- [ ] Whole [id: whole] [value: 5] [needs: done]",
        "  - [ ] Part [id: part] [cost: 2] [chance: 0.5]",
        "- [ ] Else [id: else] [excludes: part]",
    )
    plan = plan_file(tmp_path, text, agent="ada")
    powerplan.claim_task(plan, "taken")
    assert powerplan.export(plan, request=True, budget=4) == {
        "tasks": [
            {"id": "whole", "utility": 5, "cost": 2},
            {"id": "part", "utility": 1, "cost": 2, "success_probability": 0.5},
            {"id": "else", "utility": 1, "cost": 2},
        ],
        "conflicts": [["else", "part"]],
        "prerequisites": [{"task": "whole", "requires": "part"}],
        "budget": 4,
    }


def test_a_budget_is_not_spent_on_a_cost_that_cannot_be_read(tmp_path):
    plan = plan_file(tmp_path, iteration("- [ ] A [cost: soon]"))
    assert "Line 2" in refusal(InvalidArgument, powerplan.export, plan, request=True, budget=4).message


def test_an_agent_that_has_lost_its_context_learns_what_it_holds(tmp_path):
    text = iteration("- [ ] Alpha [id: a]", "- [ ] Beta [id: b]")
    ada = plan_file(tmp_path, text, agent="ada")
    assert "you_hold" not in powerplan.claim_task(ada)
    assert powerplan.show_miniplan(ada) == f"{text}\nClaimed by ada: Alpha (a)\n"
    assert powerplan.show_miniplan(ada.as_agent("bo")) == powerplan.show_miniplan(ada)
    assert powerplan.show_current_iteration(ada.as_agent(None)).endswith("Claimed by ada: Alpha (a)\n")
    assert powerplan.next_task(ada)["you_hold"] == powerplan.claim_task(ada)["you_hold"] == ["a"]


def test_a_conflicted_plan_offers_nothing_and_names_only_the_conflict(tmp_path):
    sides = ("<<<<<<< HEAD", "- [ ] A [id: a]", "=======", "- [x] A [id: a]", ">>>>>>> other")
    plan = plan_file(tmp_path, iteration(*sides), agent="ada")
    assert [issue["code"] for issue in powerplan.check_plan(plan)["issues"]] == ["merge_conflict"]
    for operation in (powerplan.next_task, powerplan.claim_task):
        assert "install-merge-driver" in refusal(UnsafeEdit, operation, plan).hint
    refusal(UnsafeEdit, powerplan.complete_task, plan, "a")
