"""Explanations are true."""

from hypothesis import given, settings

from agent_task_planner.planner import NextActionRequest, PlanRequest, plan_next_action, select_tasks
from planner_oracles import as_next, feasible_plans, request_of, requests


def explained(sent, **more):
    return select_tasks(PlanRequest.model_validate(sent | {"explain": True} | more))


@settings(max_examples=200)
@given(requests(most=7))
def test_each_task_left_out_has_its_true_reason_and_loss(sent):
    result = explained(sent)
    rows = result.explanation.left_out
    assert [row.task for row in rows] == [t["id"] for t in sent["tasks"] if t["id"] not in result.selected]
    plans, at_any_cost = list(feasible_plans(sent)), list(feasible_plans(sent | {"budget": 2**62}))
    for row in rows:
        with_it = [utility for utility, _, ids in plans if row.task in ids]
        assert row.utility_lost == (result.total_utility - max(with_it) if with_it else None)
        assert (row.kind == "never") == all(row.task not in ids for *_, ids in at_any_cost)
        if row.kind == "conflict":
            assert set(row.because_of) <= set(result.selected)
            assert not any(ids >= {row.task, rival} for *_, ids in at_any_cost for rival in row.because_of)
        assert bool(with_it) == (row.kind in ("conflict", "outranked", "no_utility"))


@settings(max_examples=200)
@given(requests(most=7))
def test_the_next_budget_is_the_least_that_buys_more(sent):
    result = explained(sent)
    step = result.explanation.next_budget
    plans = feasible_plans(sent | {"budget": 2**62})
    richer = [(cost, -utility) for utility, cost, _ in plans if utility > result.total_utility]
    if richer:
        assert (sent["budget"] + step.extra_budget, -result.total_utility - step.utility_gained) == min(
            richer
        )
        after = set(result.selected).union(step.add).difference(step.drop)
        assert sum(task["utility"] for task in sent["tasks"] if task["id"] in after) == -min(richer)[1]
    else:
        assert (step, result.explanation.more_budget) == (None, "More budget would buy nothing.")


@given(requests(most=7, chances=True))
def test_under_uncertainty_every_task_is_planned_or_explained(sent):
    result = plan_next_action(NextActionRequest.model_validate(as_next(sent, explain=True)))
    rows = result.explanation.left_out
    assert sorted([row.task for row in rows] + result.selected) == sorted(t["id"] for t in sent["tasks"])
    assert all((row.utility_lost or 0) >= 0 for row in rows)


def test_outcomes_are_named_as_causes_all_the_way_down():
    tasks = [(name, 1, 1) for name in "abcdef"]
    sent = request_of(9, *tasks, conflicts=["ad"], needs=["ba", "cb", "fe"])
    request = NextActionRequest.model_validate(as_next(sent, failed=["a"], cancelled=["e"], explain=True))
    rows = plan_next_action(request).explanation.left_out
    assert [(row.task, row.kind, row.because_of, row.reason) for row in rows] == [
        ("b", "blocked", ["a"], "It requires 'a', which failed."),
        ("c", "blocked", ["a"], "It requires 'a', which failed."),
        ("d", "ruled_out", ["a"], "It conflicts with 'a', a task that was attempted."),
        ("f", "blocked", ["e"], "It requires 'e', which was cancelled."),
    ]


def test_a_task_that_could_not_be_afforded_anyway_is_not_blamed_on_a_conflict():
    sent = request_of(5, ("a", 1, 1), ("base", 0, 3), ("b", 9, 3), conflicts=["ab"], needs=[("b", "base")])
    row = explained(sent).explanation.left_out[-1]
    assert (row.task, row.kind) == ("b", "over_budget")
    assert row.reason == "With its prerequisites it costs 6, more than the budget of 5."


def test_out_of_time_no_figure_is_guessed():
    result = explained(request_of(1, ("a", 2, 1), ("b", 1, 1)), time_limit_seconds=0)
    explanation = result.explanation
    [row] = explanation.left_out
    assert (row.utility_lost, explanation.next_budget) == (None, None)
    assert "time limit was reached: the explanation is not complete" in result.notes[-1]
    assert "time limit" in explanation.more_budget


def test_a_loss_that_rests_on_a_gamble_says_so():
    tasks = ("safe", 6, 5), ("probe", 0, 1, 0.5), ("prize", 10, 5)
    sent = as_next(request_of(6, *tasks, needs=[("prize", "probe")]), explain=True)
    [row] = plan_next_action(NextActionRequest.model_validate(sent)).explanation.left_out
    assert row.reason.endswith("Forcing it in loses 4 expected utility, if 'probe' succeeds.")
