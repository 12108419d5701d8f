"""Decimals, required tasks and titles, in selection and in the next action."""

from decimal import Decimal
from fractions import Fraction
from functools import cache
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_task_planner import (
    CannotFit,
    CheckRequest,
    NextActionRequest,
    PlanRequest,
    check_plan,
    plan_next_action,
    select_tasks,
)
from planner_oracles import action_values, as_next, best_figures, feasible_plans, request_of, requests
from schedule_oracles import exact


def planned(sent, **more):
    return select_tasks(PlanRequest.model_validate(sent | more))


def advised(sent, **more):
    return plan_next_action(NextActionRequest.model_validate(as_next(sent, **more)))


def converted(sent, convert):
    tasks = [task | {name: convert(task[name]) for name in ("utility", "cost")} for task in sent["tasks"]]
    return sent | {"tasks": tasks, "budget": convert(sent["budget"])}


def some_ids(sent):
    return st.lists(st.sampled_from([task["id"] for task in sent["tasks"]]), min_size=1, max_size=2)


@settings(max_examples=150)
@given(requests(most=7, chances=True), st.sampled_from([10, 1000, 60, 7e20]))
def test_decimals_are_exact_however_many_digits_they_have(whole, divisor):
    sent = converted(whole, lambda amount: amount / divisor)
    in_fractions = (
        converted(whole, lambda amount: Fraction(amount, 60)) if divisor == 60 else converted(sent, exact)
    )
    result = planned(sent)
    assert (result.total_utility, result.total_cost) == tuple(map(float, best_figures(in_fractions)))
    assert (result.optimal, result.upper_bound) == (True, result.total_utility)
    assert check_plan(CheckRequest.model_validate(sent | {"selected": result.selected})).feasible
    advice, values = advised(sent), action_values(as_next(in_fractions))
    assert advice.optimal or divisor == 7e20
    assert not advice.optimal or advice.expected_utility == pytest.approx(
        max(values.values()), abs=1e-8 / divisor
    )


def test_a_tenth_and_two_tenths_fit_three_tenths():
    sent = request_of(0.3, ("a", 1.5, 0.1), ("b", "0.25", Decimal("0.2")), ("c", np.float64(0.1), 0.05))
    result = planned(sent, explain=True)
    assert (result.selected, result.total_utility, result.total_cost) == (["a", "b"], 1.75, 0.3)
    assert result.explanation.left_out[0].utility_lost == 0.15
    assert result.explanation.more_budget == "0.05 more budget would buy 0.1 utility."
    [violation] = check_plan(CheckRequest.model_validate(sent | {"selected": ["a", "b", "c"]})).violations
    assert violation.message == "The plan costs 0.35, which is 0.05 over the budget of 0.3."


@pytest.mark.parametrize(
    ("budget", "cost"), [(1 - 0.9, 0.1), (1000.3 - 1000, 0.3), (0.3, 0.1 + 0.2), (2 - 100 / 60, 20 / 60)]
)
def test_a_budget_worked_out_in_floats_still_buys_the_last_task(budget, cost):
    assert advised(request_of(budget, ("last", 1, cost))).action == "last"


def test_a_budget_spent_to_the_end_in_floats_is_zero():
    assert advised(request_of(0.3 - 0.1 - 0.2, ("free", 1, 0), ("dear", 9, 0.1))).selected == ["free"]


def test_a_typed_budget_that_falls_just_short_is_not_rounded():
    assert planned(request_of(0.09999999999, ("last", 1, 0.1))).selected == []


def test_hundreds_of_raw_floats_are_proved():
    random = Random(0)
    tasks = [(f"t{task}", random.random(), random.random() * 100) for task in range(300)]
    needs = [(f"t{task}", f"t{random.randrange(task)}") for task in range(1, 300, 2)]
    sent = request_of(5000.5, *tasks, needs=needs, time_limit_seconds=300)
    result = planned(sent)
    assert result.optimal
    rounded = planned(converted(sent, lambda amount: round(amount, 7)))
    assert result.total_utility == pytest.approx(rounded.total_utility, abs=1e-4)


@settings(max_examples=200)
@given(requests(most=8), st.data())
def test_the_plan_is_the_best_that_holds_the_required_tasks(sent, data):
    required = data.draw(some_ids(sent))
    plans = [(utility, -cost, ids) for utility, cost, ids in feasible_plans(sent) if ids >= set(required)]
    if not plans:
        with pytest.raises(CannotFit):
            planned(sent, required=required)
        return
    result = planned(sent, required=required, explain=True)
    assert (result.total_utility, -result.total_cost) == max(plan[:2] for plan in plans)
    for row in result.explanation.left_out:
        with_it = [utility for utility, _, ids in plans if row.task in ids]
        assert row.utility_lost == (result.total_utility - max(with_it) if with_it else None)


def best_policy_that_keeps_its_promises(sent, required):
    """By action. A policy may stop only when every required task is attempted or blocked by a failure."""
    needs = {task["id"]: set() for task in sent["tasks"]}
    for each in sent["prerequisites"]:
        needs[each["task"]].add(each["requires"])

    def blocked(name, failed):
        return any(need in failed or blocked(need, failed) for need in needs[name])

    @cache
    def values(succeeded, failed, budget):
        attempted = succeeded | failed
        found = {None: 0.0} if all(name in attempted or blocked(name, failed) for name in required) else {}
        for task in sent["tasks"]:
            name, chance, left = task["id"], task["success_probability"], budget - task["cost"]
            clash = any(name in pair and (attempted | {name}).issuperset(pair) for pair in sent["conflicts"])
            if left >= 0 and needs[name] <= succeeded and not clash and name not in attempted:
                won, lost = values(succeeded | {name}, failed, left), values(succeeded, failed | {name}, left)
                if won and lost:
                    found[name] = chance * (task["utility"] + max(won.values())) + (1 - chance) * max(
                        lost.values()
                    )
        return found

    return values(frozenset(), frozenset(), sent["budget"])


@settings(max_examples=200)
@given(requests(most=7, chances=True), st.data())
def test_the_next_action_is_the_best_that_never_gives_up_a_required_task(sent, data):
    for task in sent["tasks"]:
        task["success_probability"] = task["success_probability"] or 0.4
    required = data.draw(some_ids(sent))
    values = best_policy_that_keeps_its_promises(sent, required)
    if not values:
        with pytest.raises(CannotFit):
            advised(sent, required=required)
        return
    result = advised(sent, required=required)
    assert result.optimal
    assert result.expected_utility == pytest.approx(max(values.values()), abs=1e-7)
    assert values[result.action] == pytest.approx(max(values.values()), abs=1e-7)


def test_required_tasks_that_cannot_fit_are_refused_with_the_cause():
    sent = request_of(5, ("base", 0, 3.5), ("fix", 1, 2), ("other", 1, 1), needs=[("fix", "base")])
    with pytest.raises(CannotFit, match=r"cost 5\.5, which is 0\.5 over the budget of 5"):
        planned(sent, required=["fix"])
    with pytest.raises(CannotFit, match="'base', which conflicts with 'other'"):
        planned(sent, required=["fix", "other"], conflicts=[["base", "other"]], budget=9)
    verdict = check_plan(CheckRequest.model_validate(sent | {"required": ["other"], "selected": []}))
    assert [(each.kind, each.tasks) for each in verdict.violations] == [("required", ["other"])]


def test_a_required_task_keeps_its_budget_and_bars_its_rivals_while_it_waits():
    tasks = ("base", 0, 1), ("fix", 1, 3), ("lure", 9, 3), ("rival", 5, 1), ("small", 1, 2)
    sent = request_of(5, *tasks, needs=[("fix", "base")], conflicts=[("rival", "fix")], required=["fix"])
    assert advised(sent, running=["base"]).selected == ["small"]
    result = advised(sent, failed=["base"])
    assert result.selected == ["lure", "rival"]
    assert result.notes == ["The required 'fix' cannot be done. It requires 'base', which failed."]


def test_titles_are_echoed():
    sent = request_of(1, ("a", 2, 1), ("b", 1, 1), ("c", 1, 0), explain=True)
    sent["tasks"][0]["title"], sent["tasks"][1]["title"] = "Write it", "Ship it"
    for result in (planned(sent), advised(sent)):
        assert result.model_dump()["titles"] == [{"id": "a", "title": "Write it"}]
        assert result.explanation.left_out[0].title == "Ship it"
