"""Selecting tasks through the library."""

import random
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_task_planner import planner
from agent_task_planner.clock import Clock
from agent_task_planner.planner import Cancelled, CheckRequest, PlanRequest, check_plan, select_tasks
from agent_task_planner.problem import Best
from agent_task_planner.selection.engines import cpsat
from benchmarks.planner_problems import SHAPES, plain_cp_sat, selection_problem
from planner_oracles import HUGE, best_figures, feasible_plans, request_of, requests

HARD = selection_problem("many conflicts", "subset sum", 1500) | {"budget": 10**9}
HARD["conflicts"] += selection_problem("dense conflicts", "small", 1500)["conflicts"]


def planned(sent, **more):
    return select_tasks(PlanRequest.model_validate(sent | more))


def checked(sent, selected):
    return check_plan(CheckRequest.model_validate(sent | {"selected": selected}))


@settings(max_examples=400)
@given(requests(most=10))
def test_the_plan_is_the_cheapest_best_one_in_a_workable_order_and_without_waste(sent):
    result = planned(sent)
    assert (result.total_utility, result.total_cost) == best_figures(sent)
    assert result.optimal
    assert result.upper_bound == result.total_utility
    order = result.execution_order
    assert result.selected == [task["id"] for task in sent["tasks"] if task["id"] in order]
    needs = [each for each in sent["prerequisites"] if each["task"] in order]
    assert all(order.index(each["requires"]) < order.index(each["task"]) for each in needs)
    useful = {task["id"] for task in sent["tasks"] if task["utility"]} | {each["requires"] for each in needs}
    assert useful >= set(order)


@pytest.mark.parametrize(("structure", "numbers"), SHAPES)
def test_larger_problems_agree_with_plain_cp_sat_and_repeat(structure, numbers):
    sent = selection_problem(structure, numbers, 45, seed=7)
    result = planned(sent, time_limit_seconds=300)
    assert (result.total_utility, result.optimal) == plain_cp_sat(sent, 300)
    assert planned(sent, time_limit_seconds=300) == result
    assert plain_cp_sat(sent | {"budget": result.total_cost - 1}, 300)[0] < result.total_utility


@pytest.mark.parametrize("seed", range(5))
def test_a_difference_of_one_counts_among_utilities_near_2_to_the_52(seed):
    rng = random.Random(seed)
    tasks = [(f"t{task}", HUGE + rng.randint(0, 9), rng.randint(5, 12)) for task in range(60)]
    most = [0] * 201
    for _, utility, cost in tasks:
        most = [
            max(each, most[room - cost] + utility if room >= cost else 0) for room, each in enumerate(most)
        ]
    result = planned(request_of(200, *tasks))
    assert (result.total_utility, result.total_cost, result.optimal) == (most[-1], most.index(most[-1]), True)


@pytest.mark.parametrize("step", [1, -1])
def test_a_chain_of_20_000_tasks(step):
    tasks = [(f"t{task}", task % 7, 1) for task in range(20_000)]
    needs = [(f"t{task + 1}", f"t{task}") for task in range(19_999)]
    result = planned(request_of(7_000, *tasks[::step], needs=needs), time_limit_seconds=300)
    assert result.execution_order == [f"t{task}" for task in range(7_000)]
    assert result.optimal


def test_no_tasks_make_an_empty_plan():
    assert planned(request_of(3)).model_dump() == {
        "selected": [],
        "execution_order": [],
        "total_utility": 0,
        "total_cost": 0,
        "optimal": True,
        "upper_bound": 0,
    }


def test_tasks_that_can_never_run_are_named_unasked():
    tasks = [(name, 1, 1) for name in ("a", "b", "c", "d")]
    result = planned(request_of(9, *tasks, conflicts=["ab", "dd"], needs=["ba", "cb"]))
    assert result.selected == ["a"]
    assert result.notes == [
        "'b' can never run: it conflicts with its own prerequisite 'a'.",
        "'d' can never run: it conflicts with itself.",
        "1 more can never run; explain lists them.",
    ]


def test_chances_are_not_ignored_in_silence():
    assert "plan_next_action" in planned(request_of(1, ("a", 1, 1, 0.5))).notes[0]


@pytest.mark.parametrize("seconds", [0, 0.3])
def test_the_time_limit_gives_a_feasible_plan_and_a_bound(seconds):
    result = planned(HARD, time_limit_seconds=seconds)
    assert not result.optimal
    assert 0 < result.total_utility < result.upper_bound
    assert checked(HARD, result.selected).feasible
    assert "time limit" in result.notes[0]


@pytest.mark.parametrize("looks", range(8))
def test_the_bound_is_true_wherever_the_time_runs_out(looks, monkeypatch):
    sent = selection_problem("mixed", "strongly correlated", 80)
    optimum = planned(sent).total_utility
    answers = iter([False] * 3 * looks)
    monkeypatch.setattr(Clock, "expired", lambda _: next(answers, True))
    result = planned(sent)
    assert result.total_utility <= optimum <= result.upper_bound
    assert result.optimal == (result.total_utility == result.upper_bound)


def test_the_utility_stays_proved_if_only_the_tie_break_is_cut_short(monkeypatch):
    def solve_until_the_tie_break(problem, required, clock):
        best = Best(problem)
        monkeypatch.setattr(Clock, "expired", lambda _: best.optimal)
        cpsat.cp_sat(best, clock, cpsat.LEAN, 10)
        return best

    monkeypatch.setattr(planner, "best_plan", solve_until_the_tie_break)
    result = planned(request_of(5, ("dear", 4, 5), ("cheap", 4, 3)))
    assert (result.optimal, result.upper_bound) == (True, 4)
    assert "a cheaper plan may match it" in result.notes[0]


def test_a_long_solve_reports_progress_and_can_be_cancelled():
    cancelled, reports = Event(), []

    def progress(*report):
        reports.append(report)
        cancelled.set()

    request = PlanRequest.model_validate(HARD | {"time_limit_seconds": 3000})
    with pytest.raises(Cancelled):
        select_tasks(request, cancelled=cancelled, progress=progress)
    assert [limit for _, limit, _ in reports] == [3000]


def test_an_infeasible_plan_never_leaves(monkeypatch):
    def take_all(problem, required, clock):
        best = Best(problem)
        best.offer(problem.tasks)
        return best

    monkeypatch.setattr(planner, "best_plan", take_all)
    with pytest.raises(RuntimeError, match="over the budget"):
        planned(request_of(1, ("a", 1, 2)))


def test_a_changed_copy_of_a_request_is_solved_afresh():
    request = PlanRequest.model_validate(request_of(2, ("a", 2, 1), ("b", 1, 1)))
    assert select_tasks(request.model_copy(update={"conflicts": [("a", "b")]})).selected == ["a"]


@given(requests(most=6), st.data())
def test_check_plan_accepts_exactly_the_feasible_plans(sent, data):
    selected = data.draw(st.sets(st.sampled_from([task["id"] for task in sent["tasks"]])))
    assert checked(sent, sorted(selected)).feasible == (selected in [ids for *_, ids in feasible_plans(sent)])


def test_check_plan_lists_every_violation_once():
    tasks = [(name, 1, 2) for name in "abc"]
    result = checked(request_of(3, *tasks, conflicts=["ab", "ba"], needs=["ac", "ac", "bc"]), ["a", "b"])
    assert [(each.kind, sorted(each.tasks)) for each in result.violations] == [
        ("budget", []),
        ("conflict", ["a", "b"]),
        ("prerequisite", ["a", "c"]),
        ("prerequisite", ["b", "c"]),
    ]
