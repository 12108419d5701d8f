"""The next action against a search of every policy."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_task_planner.planner import NextActionRequest, plan_next_action
from agent_task_planner.replan import advice
from benchmarks.planner_problems import uncertain_problem
from planner_oracles import action_values, as_next, request_of, requests

LURE = request_of(10, ("lure", 7, 6), ("base", 0, 5), ("prize", 11, 5), needs=[("prize", "base")])


def advised(sent, **more):
    return plan_next_action(NextActionRequest.model_validate(as_next(sent, **more)))


@st.composite
def outcomes(draw, sent):
    kinds = st.sampled_from([None] * 8 + ["succeeded", "succeeded", "failed", "cancelled", "running"])
    lists = {}
    for task in sent["tasks"]:
        if kind := draw(kinds):
            lists.setdefault(kind, []).append(task["id"])
    return lists


@pytest.mark.parametrize("moves", [10**6, -1], ids=["listing", "grid"])
@settings(max_examples=400)
@given(requests(most=8, chances=True), st.data())
def test_the_action_and_value_are_those_of_the_optimal_policy(moves, sent, data):
    history = data.draw(outcomes(sent))
    values = action_values(as_next(sent, **history))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(advice, "_MOVES_BY_SIZE", [(24, moves)])
        result = advised(sent, **history)
    assert result.optimal
    assert result.expected_utility == pytest.approx(max(values.values()), abs=1e-8)
    assert values[result.action] == pytest.approx(max(values.values()), abs=1e-8)
    assert (result.action is None) == (max(values.values()) == 0)


@settings(max_examples=200)
@given(requests(most=8, chances=True))
def test_the_lookahead_never_promises_more_than_its_action_gains(sent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(advice, "_MOVES_BY_SIZE", ())
        result = advised(sent)
    values = action_values(as_next(sent))
    assert result.expected_utility <= values[result.action] + 1e-8
    assert not result.optimal or result.expected_utility == pytest.approx(max(values.values()), abs=1e-8)


def test_groundwork_beats_the_lure():
    result = advised(LURE)
    assert (result.action, result.execution_order, result.expected_utility) == ("base", ["base", "prize"], 11)


def test_a_gamble_goes_first_while_the_budget_can_still_go_elsewhere():
    tasks = ("safe", 6, 5), ("probe", 0, 1, 0.5), ("prize", 10, 5)
    result = advised(request_of(6, *tasks, needs=[("prize", "probe")]))
    assert (result.action, result.expected_utility, result.optimal) == ("probe", 8, True)


def test_one_gamble_is_proved_among_any_number_of_tasks():
    chores = [(f"chore{place}", 1, 5) for place in range(100)]
    tasks = ("probe", 0, 1, 0.5), ("prize", 10, 5), *chores
    result = advised(request_of(16, *tasks, needs=[("prize", "probe")]))
    assert (result.action, result.expected_utility, result.optimal) == ("probe", 0.5 * 12 + 0.5 * 3, True)


def test_a_huge_utility_out_of_reach_does_not_blur_the_expected_utility():
    result = advised(request_of(1, ("dream", 2**52, 2), ("chore", 1, 1, 0.123456)))
    assert (result.action, result.expected_utility) == ("chore", 0.123456)


def test_an_attempt_rules_out_its_conflicts_and_a_cancellation_does_not():
    sent = request_of(5, ("a", 5, 1), ("b", 3, 1), conflicts=[("a", "b")])
    assert advised(sent, cancelled=["a"]).action == "b"
    for outcome in ("succeeded", "failed", "running"):
        assert advised(sent, **{outcome: ["a"]}).action is None


def test_spent_costs_are_not_charged_again():
    assert advised(LURE | {"budget": 5}, succeeded=["base"]).action == "prize"


def test_a_task_that_another_agent_holds_is_skipped_and_its_dependants_wait():
    result = advised(LURE, running=["base"])
    assert result.selected == ["lure"]
    assert "running" in advised(LURE, running=["base", "lure"]).reason


@pytest.mark.parametrize(
    ("history", "budget", "reason"),
    [
        ({}, 4, "fits the remaining budget of 4"),
        ({"succeeded": ["lure", "base", "prize"]}, 9, "No tasks remain"),
        ({"succeeded": ["lure"], "failed": ["base"]}, 9, "blocked"),
        ({"succeeded": ["lure"], "cancelled": ["prize"]}, 9, "no utility"),
    ],
)
def test_no_action_comes_with_its_reason(history, budget, reason):
    result = advised(LURE | {"budget": budget}, **history)
    assert result.model_dump()["action"] is None
    assert reason in result.reason


def test_a_long_chain_of_gambles_gets_an_answer():
    size = 3_000
    tasks = [(f"t{task}", 1, 1, 0.999) for task in range(size)]
    result = advised(request_of(size, *tasks, needs=[(f"t{n + 1}", f"t{n}") for n in range(size - 1)]))
    assert result.action == "t0"
    assert result.expected_utility == pytest.approx(sum(0.999**step for step in range(1, size + 1)))


@pytest.mark.parametrize("structure", ["mixed", "tree", "dag", "features", "pairs", "tangled"])
def test_nine_tasks_that_may_all_fail(structure):
    sent = uncertain_problem(9, seed=3, structure=structure, share=0.6)
    values = action_values(sent)
    result = plan_next_action(NextActionRequest.model_validate(sent))
    assert result.expected_utility == pytest.approx(max(values.values())) == values[result.action]


@pytest.mark.parametrize("structure", ["mixed", "features", "pairs", "wide"])
def test_24_tasks_are_proved_whatever_the_unit_and_worth_what_follows_the_action(structure):
    def after(sent, **changes):
        return plan_next_action(
            NextActionRequest.model_validate(sent | {"time_limit_seconds": 300} | changes)
        )

    sent = uncertain_problem(24, seed=1, structure=structure, share=0.7 if structure == "wide" else 0.25)
    result = after(sent)
    [task] = [task for task in sent["tasks"] if task["id"] == result.action]
    left, chance = sent["remaining_budget"] - task["cost"], task["success_probability"]
    won = task["utility"] + after(sent, remaining_budget=left, succeeded=[result.action]).expected_utility
    lost = after(sent, remaining_budget=left, failed=[result.action]).expected_utility
    assert result.optimal
    assert result.expected_utility == pytest.approx(chance * won + (1 - chance) * lost)
    dearer = [task | {"cost": task["cost"] << 40} for task in sent["tasks"]]
    in_small_units = after(sent, tasks=dearer, remaining_budget=sent["remaining_budget"] << 40)
    assert in_small_units.expected_utility == pytest.approx(result.expected_utility)


def test_twenty_gambles_that_feed_one_task_are_tried_riskiest_first():
    """Each failure ends the attempt, and only the first leaves enough budget for the fallback."""
    chances = [0.99] * 7 + [0.5] + [0.99] * 12
    steps = [(f"step{place}", 0, 1, chance) for place, chance in enumerate(chances)]
    needs = [("prize", name) for name, *_ in steps]
    result = advised(
        request_of(21, *steps, ("prize", 100, 1), ("fallback", 10, 20), needs=needs), time_limit_seconds=300
    )
    assert (result.action, result.optimal) == ("step7", True)
    assert result.expected_utility == pytest.approx(0.5 * 10 + 0.5 * 0.99**19 * 100)


def test_without_time_there_is_still_an_action_but_no_proof():
    result = plan_next_action(
        NextActionRequest.model_validate(uncertain_problem(24, 0) | {"time_limit_seconds": 0})
    )
    assert result.action is not None
    assert not result.optimal
