"""Other budgets, options, alternatives and retries, against brute force."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_task_planner.planner import (
    CannotFit,
    CheckRequest,
    NextActionRequest,
    PlanRequest,
    check_plan,
    plan_next_action,
    select_tasks,
)
from agent_task_planner.replan import advice
from agent_task_planner.selection import solve
from planner_oracles import (
    action_values,
    as_next,
    best_figures,
    can_start,
    feasible_plans,
    request_of,
    requests,
    with_more_rules,
)

PATCH_OR_REWRITE = request_of(
    6, ("patch", 10, 1, 0.8), ("rewrite", 10, 5, 0.9), alternatives=[["patch", "rewrite"]]
)
CACHE_OR_API = request_of(4, ("cache", 0, 1, 0.5), ("api", 0, 2, 0.9), ("report", 10, 1)) | {
    "prerequisites": [{"task": "report", "requires_any": ["cache", "api"]}]
}
TOKENS = {"id": "tokens", "capacity": 0.3, "tasks": ["a", "b", "c"], "amounts": [0.1, 0.2, 0.25]}
TWO_BUDGETS = request_of(9, ("a", 2, 1), ("b", 2, 1), ("c", 3, 1), other_budgets=[TOKENS])


def planned(sent, **more):
    return select_tasks(PlanRequest.model_validate(sent | more))


def advised(sent, **more):
    return plan_next_action(NextActionRequest.model_validate(as_next(sent, **more)))


def with_attempts(sent, **attempts):
    return sent | {"tasks": [task | {"max_attempts": attempts.get(task["id"], 1)} for task in sent["tasks"]]}


def some_ids(sent, **sizes):
    return st.sets(st.sampled_from([task["id"] for task in sent["tasks"]]), **sizes).map(sorted)


@st.composite
def histories(draw, sent):
    lists = {"failed": []}
    for task in sent["tasks"]:
        failures = draw(st.sampled_from([0] * 6 + [1, task["max_attempts"]]))
        lists["failed"] += [task["id"]] * failures
        kind = draw(st.sampled_from([None] * 12 + ["succeeded", "succeeded", "cancelled", "running"]))
        if kind and failures < task["max_attempts"]:
            lists.setdefault(kind, []).append(task["id"])
    return lists


@pytest.mark.parametrize("small", [30, 0], ids=["branching", "cores"])
@settings(max_examples=400)
@given(with_more_rules(requests(most=9)))
def test_the_plan_is_the_cheapest_best_one_in_a_workable_order_and_without_waste(small, sent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solve, "_SMALL", small)
        patch.setattr(solve, "_FIRST_WIDTH", 1)
        result = planned(sent)
    order, plans = result.execution_order, [ids for *_, ids in feasible_plans(sent)]
    assert (result.total_utility, result.total_cost) == best_figures(sent)
    assert result.optimal
    assert all(can_start(sent, name, set(order[:step])) for step, name in enumerate(order))
    useless = [task["id"] for task in sent["tasks"] if task["id"] in order and not task["utility"]]
    assert all(set(order) - {name} not in plans for name in useless)


@settings(max_examples=300)
@given(with_more_rules(requests(most=7)), st.data())
def test_required_tasks_are_planned_if_any_plan_has_them(sent, data):
    required = data.draw(some_ids(sent, min_size=1, max_size=2))
    figures = [(utility, -cost) for utility, cost, ids in feasible_plans(sent) if ids.issuperset(required)]
    if figures:
        result = planned(sent, required=required)
        assert (result.total_utility, -result.total_cost) == max(figures)
        assert result.optimal
    else:
        with pytest.raises(CannotFit):
            planned(sent, required=required)


@settings(max_examples=300)
@given(with_more_rules(requests(most=6)), st.data())
def test_check_plan_accepts_exactly_the_feasible_plans(sent, data):
    selected = data.draw(some_ids(sent))
    verdict = check_plan(CheckRequest.model_validate(sent | {"selected": selected}))
    assert verdict.feasible == (set(selected) in [ids for *_, ids in feasible_plans(sent)])


@settings(max_examples=500)
@given(with_more_rules(requests(most=6, chances=True)), st.sampled_from([1, 1, 4]), st.data())
def test_the_action_and_value_are_those_of_the_optimal_policy(sent, plenty, data):
    sent, history = sent | {"budget": plenty * sent["budget"]}, data.draw(histories(sent))
    values, result = action_values(as_next(sent, **history)), advised(sent, **history)
    assert result.optimal
    assert result.expected_utility == pytest.approx(max(values.values()), abs=1e-8)
    assert values[result.action] == pytest.approx(max(values.values()), abs=1e-8)
    assert (result.action is None) == (max(values.values()) == 0)


@settings(max_examples=300)
@given(with_more_rules(requests(most=6, chances=True)))
def test_the_lookahead_never_promises_more_than_its_action_gains(sent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(advice, "_MOVES_BY_SIZE", ())
        patch.setattr(advice, "_STATES_BY_SIZE", ())
        result = advised(sent)
    values = action_values(as_next(sent))
    assert result.expected_utility <= values[result.action] + 1e-8
    assert not result.optimal or result.expected_utility == pytest.approx(max(values.values()), abs=1e-8)
    assert (result.action is None) == (max(values.values()) == 0)


@settings(max_examples=300)
@given(with_more_rules(requests(most=6, chances=True)), st.data())
def test_a_loop_that_starts_with_required_tasks_is_never_refused_later(sent, data):
    state = as_next(
        sent, required=data.draw(some_ids(sent, max_size=2)), succeeded=[], failed=[], explain=True
    )
    while True:
        try:
            result = plan_next_action(NextActionRequest.model_validate(state))
        except CannotFit:
            assert state["succeeded"] + state["failed"] == []
            return
        if result.action is None:
            return
        assert can_start(sent, result.action, set(state["succeeded"]))
        [task] = [task for task in sent["tasks"] if task["id"] == result.action]
        fails = task["success_probability"] < 1 and data.draw(st.booleans())
        state["failed" if fails else "succeeded"].append(result.action)
        state["remaining_budget"] -= task["cost"]
        for other in state["other_budgets"]:
            other["capacity"] -= other["amounts"][other["tasks"].index(result.action)]


@settings(max_examples=250)
@given(with_more_rules(requests(most=6)))
def test_explanations_give_true_losses_and_name_the_budgets_that_bind(sent):
    result, plans = planned(sent, explain=True), list(feasible_plans(sent))
    at_any_cost = list(feasible_plans(sent | {"budget": 2**62, "other_budgets": []}))
    for row in result.explanation.left_out:
        with_it = [utility for utility, _, ids in plans if row.task in ids]
        assert row.utility_lost == (result.total_utility - max(with_it) if with_it else None)
        assert row.kind != "never" or all(row.task not in ids for *_, ids in at_any_cost)
        assert bool(with_it) == (row.kind in ("conflict", "outranked", "no_utility"))
    binding = [
        other["id"]
        for other in sent["other_budgets"]
        if best_figures(sent | {"other_budgets": [each for each in sent["other_budgets"] if each != other]})[
            0
        ]
        > result.total_utility
    ]
    assert [step.id for step in result.explanation.next_other_budgets or []] == binding
    is_complete = result.total_utility == max(utility for utility, *_ in at_any_cost)
    assert (result.explanation.more_budget == "More budget would buy nothing.") == is_complete


def test_the_cheap_alternative_goes_first_while_the_dear_one_still_fits():
    result = advised(PATCH_OR_REWRITE)
    assert result.action == "patch"
    assert result.expected_utility == 9.8
    assert advised(PATCH_OR_REWRITE, failed=["patch"]).action == "rewrite"
    assert advised(PATCH_OR_REWRITE, succeeded=["patch"]).action is None


def test_an_alternative_waits_while_another_is_running():
    [row] = advised(PATCH_OR_REWRITE, running=["patch"], explain=True).explanation.left_out
    assert row.reason == "It is an alternative to 'patch', a task that is still running."


def test_one_option_is_enough_and_a_failed_one_leaves_the_other():
    assert advised(CACHE_OR_API).expected_utility == 9.5
    assert advised(CACHE_OR_API, failed=["cache"]).execution_order == ["api", "report"]
    assert advised(CACHE_OR_API, succeeded=["cache"]).execution_order == ["report"]


def test_of_two_sure_options_the_cheaper_is_advised():
    sent = CACHE_OR_API | request_of(9, ("api", 0, 2), ("cache", 0, 1), ("report", 10, 1, 0.5))
    sent["prerequisites"] = CACHE_OR_API["prerequisites"]
    assert advised(with_attempts(sent, report=2)).action == "cache"


def test_a_task_is_tried_again_until_its_attempts_are_used():
    sent = with_attempts(request_of(9, ("flaky", 8, 1, 0.5)), flaky=3)
    assert advised(sent).expected_utility == 7
    assert advised(sent, failed=["flaky"] * 2).action == "flaky"
    assert advised(sent, failed=["flaky"] * 3).action is None
    assert advised(sent, failed=["flaky"], succeeded=["flaky"]).reason == "No tasks remain."


def test_a_required_task_whose_retry_no_longer_fits_is_named():
    sent = with_attempts(request_of(2, ("must", 1, 3, 0.5), ("rest", 1, 1), required=["must"]), must=2)
    result = advised(sent, failed=["must"])
    assert result.action == "rest"
    assert "The required 'must' cannot be done. It no longer fits" in result.notes[0]


def test_thirty_independent_fallbacks_with_an_ample_budget_are_proved():
    tasks = [(f"{way}{step}", 10, 1, 0.5) for step in range(30) for way in "ab"]
    result = advised(request_of(99, *tasks, alternatives=[[f"a{step}", f"b{step}"] for step in range(30)]))
    assert result.optimal
    assert result.expected_utility == 30 * 7.5


def test_results_say_what_is_used_of_each_budget_and_which_binds():
    result = planned(TWO_BUDGETS, explain=True)
    assert result.model_dump()["other_budgets"] == [{"id": "tokens", "used": 0.3, "capacity": 0.3}]
    assert result.explanation.more_budget == "0.05 more 'tokens' would buy 1 utility."


def test_budgets_that_only_bind_together_are_named():
    explanation = planned(
        TWO_BUDGETS, budget=0, other_budgets=[TOKENS | {"capacity": 0}], explain=True
    ).explanation
    assert explanation.more_budget.endswith("These bind together: budget, 'tokens'.")
    assert explanation.left_out[0].reason == (
        "It costs 1, more than the budget of 0 and uses 0.1 of 'tokens', more than its 0."
    )


def test_a_ring_of_options_is_entered_from_outside_or_named():
    ring = [{"task": "a", "requires_any": ["b", "door"]}, {"task": "b", "requires": "a"}]
    sent = request_of(3, ("b", 5, 1), ("a", 5, 1), ("door", 0, 1)) | {"prerequisites": ring}
    assert planned(sent).execution_order == ["door", "a", "b"]
    assert planned(sent, budget=2).selected == ["a", "door"]
    ring[0]["requires_any"].pop()
    assert planned(sent).notes[0] == "'a' can never run: it requires one of 'b', and none can run before it."
