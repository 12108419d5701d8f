"""Scheduling a team, through the library."""

from itertools import pairwise
from threading import Event

import pytest
from hypothesis import given, settings

from agent_task_planner import Cancelled, CannotFit, InvalidRequest, ScheduleRequest, plan_schedule
from agent_task_planner.schedule_check import Booking, schedule_faults
from benchmarks.planner_projects import GRAPHS, project, with_deadline
from benchmarks.planner_schedule_peers import cp_sat
from schedule_oracles import Rules, exact, schedule_request, schedule_requests

AWKWARD = schedule_request(("a", 3), ("b", 3), ("c", 2), ("d", 2), ("e", 2), agents=2)
"""Longest first gives 7 here, and 6 is possible."""


def scheduled(sent, **more):
    return plan_schedule(ScheduleRequest.model_validate(sent | more))


def starts_of(result):
    return {slot.id: exact(slot.start) for slot in result.schedule}


@settings(max_examples=150)
@given(schedule_requests(most=5))
def test_the_finish_is_the_earliest_and_the_schedule_keeps_every_rule(sent):
    result, rules = scheduled(sent), Rules(sent)
    assert (exact(result.finish), exact(result.lower_bound)) == (rules.earliest_finish(),) * 2
    assert result.optimal
    assert rules.allow(starts_of(result))
    assert all((slot.agent is None) == (rules.cost[slot.id] == 0) for slot in result.schedule)
    path = result.critical_path
    assert all(need in rules.needs[task] for need, task in pairwise(path))
    unlimited = scheduled(sent, agents=None, resources=[])
    assert sum(rules.cost[task] for task in path) == exact(unlimited.finish)


@settings(max_examples=200)
@given(schedule_requests(deadline=True))
def test_with_a_deadline_the_utility_is_the_most_that_can_finish(sent):
    rules = Rules(sent)
    most = rules.most_utility()
    if most is None:
        with pytest.raises(CannotFit):
            scheduled(sent)
        return
    result = scheduled(sent)
    assert (exact(result.total_utility), exact(result.upper_bound), result.optimal) == (most, most, True)
    assert rules.allow(starts_of(result))
    assert sorted([*starts_of(result), *result.left_out]) == sorted(rules.cost)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("seed", range(3))
def test_larger_projects_agree_with_plain_cp_sat_and_repeat(graph, seed):
    sent = project(graph, "story points", 14, seed, shared_files=True) | {"time_limit_seconds": 300}
    result = scheduled(sent)
    assert (result.finish, result.optimal) == cp_sat(sent, 300)
    assert scheduled(sent) == result
    hurried = with_deadline(sent, seed)
    result = scheduled(hurried)
    assert (result.total_utility, result.optimal) == cp_sat(hurried, 300)


@pytest.mark.parametrize(("graph", "seed"), [("epics", 0), ("backlog", 10)])
def test_a_project_that_outlasts_the_first_rounds_agrees_with_plain_cp_sat(graph, seed):
    sent = project(graph, "minutes", 12, seed, shared_files=True) | {"time_limit_seconds": 300}
    result = scheduled(sent)
    assert (result.finish, result.optimal) == cp_sat(sent, 300)


def test_a_deadline_that_needs_a_fresh_choice_is_proved():
    sent = with_deadline(project("backlog", "minutes", 20, seed=1, shared_files=True), 1)
    result = scheduled(sent, time_limit_seconds=300)
    # Plain CP-SAT proves the same value, but takes minutes.
    assert (result.total_utility, result.optimal) == (164, True)
    assert Rules(sent).allow(starts_of(result))


@settings(max_examples=40)
@given(schedule_requests(most=5))
def test_explain_gives_each_teams_finish_until_more_agents_stop_helping(sent):
    teams = scheduled(sent, explain=True).explanation.teams
    finishes = [Rules(sent | {"agents": team.agents}).earliest_finish() for team in teams]
    assert [team.agents for team in teams] == list(range(1, len(teams) + 1))
    assert [exact(team.finish) for team in teams] == finishes
    assert finishes.index(Rules(sent | {"agents": None}).earliest_finish()) == len(teams) - 1


def test_large_teams_are_explained_in_steps_that_end_on_the_smallest_that_is_enough():
    sent = schedule_request(*((f"t{task}", 1) for task in range(41))) | {"agents": 20}
    teams = scheduled(sent, explain=True).explanation.teams
    assert [team.agents for team in teams] == [*range(1, 9), 12, 16, 19, 20, 21, 24, 32, 41]
    assert [team.finish for team in teams] == [-(-41 // team.agents) for team in teams]
    sent["tasks"][0]["cost"] = 4
    last = scheduled(sent, explain=True).explanation.teams[-1]
    assert (last.agents, last.finish) == (11, 4)


def test_the_percentiles_of_one_task_are_those_of_the_stated_error():
    outlook = scheduled(schedule_request(("a", 2.5)), explain=True).explanation
    assert outlook.finish_p50 == pytest.approx(2.5, rel=0.1)
    assert outlook.finish_p90 == pytest.approx(2.5 * 1.9, rel=0.1)
    assert "sigma 0.5" in outlook.assumption


def test_phases_behind_milestones_are_proved_one_by_one():
    tasks, needs = [], []
    for phase in range(30):
        names = [f"{phase}{task['id']}" for task in AWKWARD["tasks"]]
        tasks += [*zip(names, (3, 3, 2, 2, 3), strict=True), (f"end{phase}", 0)]
        needs += [(f"end{phase}", name) for name in names]
        needs += [(name, f"end{phase - 1}") for name in names if phase]
    result = scheduled(schedule_request(*tasks, needs=needs, agents=2))
    assert (result.finish, result.optimal) == (30 * 7, True)


def test_running_tasks_start_at_once_on_the_first_agents_whatever_they_need():
    sent = schedule_request(
        ("long", 9), ("x", 1), ("y", 2), needs=[("y", "long")], agents=2, running=["y", "x"]
    )
    assert [(slot.id, slot.agent, slot.start) for slot in scheduled(sent).schedule] == [
        ("x", 2, 0),
        ("y", 1, 0),
        ("long", 2, 1),
    ]


def test_a_running_task_past_the_deadline_holds_its_agent_and_gains_nothing():
    result = scheduled(
        schedule_request(("slow", 9, 5), ("a", 2, 1), ("b", 2, 2), agents=2, running=["slow"], deadline=3)
    )
    assert (result.total_utility, result.left_out) == (2, ["a"])
    assert "'slow'" in result.notes[0]


def test_minutes_given_as_hours_add_up_exactly():
    in_hours = [task | {"cost": task["cost"] * 10 / 60} for task in AWKWARD["tasks"]]
    result = scheduled(AWKWARD, tasks=in_hours)
    assert (result.finish, result.optimal) == (1, True)


def test_durations_with_every_digit_of_a_float_are_exact():
    result = scheduled(schedule_request(("a", 2**-0.5), ("b", 0.1 + 0.2), ("c", 700), agents=1))
    assert (result.finish, result.optimal) == (float(exact(2**-0.5) + exact(0.1 + 0.2) + 700), True)


def test_no_tasks_finish_at_once():
    for more in ({}, {"deadline": 0, "explain": True}):
        result = scheduled(schedule_request(), **more)
        assert (result.finish, result.optimal, result.schedule, result.critical_path) == (0, True, [], [])


def test_without_time_there_is_a_schedule_but_no_proof():
    result = scheduled(AWKWARD, time_limit_seconds=0, explain=True)
    assert (result.finish, result.lower_bound, result.optimal) == (7, 6, False)
    assert (result.explanation.finish_p50, len(result.notes)) == (None, 2)
    assert scheduled(AWKWARD, time_limit_seconds=0, deadline=6).total_utility >= 3
    assert scheduled(AWKWARD).finish == 6


def test_a_search_can_be_cancelled():
    cancelled = Event()
    cancelled.set()
    with pytest.raises(Cancelled):
        plan_schedule(ScheduleRequest.model_validate(AWKWARD), cancelled=cancelled)


def test_25_000_tasks_in_line_for_one_file():
    tasks = [(f"t{task}", 1 + task % 3) for task in range(25_000)]
    file = {"id": "file", "capacity": 1, "tasks": [name for name, _ in tasks]}
    result = scheduled(schedule_request(*tasks, agents=8, resources=[file]), time_limit_seconds=300)
    assert (result.finish, result.optimal) == (sum(cost for _, cost in tasks), True)


def resource(**fields):
    return {"resources": [{"id": "db", "capacity": 1, "tasks": ["a", "b"], **fields}]}


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"agents": 0}, "agents is 0"),
        ({"agents": 1.5}, "whole number from 1"),
        ({"conflicts": [["a", "b"]]}, "a resource of capacity 1"),
        ({"running": ["a", "b", "c"]}, "3 tasks are running, but agents is 2"),
        ({"running": ["a", "b"], **resource()}, "'a', 'b' hold 2 of resource 'db'"),
        (resource(tasks=["a", "z"]), "'z' in resource 'db'"),
        (resource(amounts=[1]), "2 tasks but 1 amounts"),
        (resource(amounts=[1, 1.5]), "'b' takes 1.5 of resource 'db'"),
        (resource(amounts=[1, -1]), "resources[0].amounts[1] is -1"),
        (resource(size=1), "The fields are id, capacity, tasks, amounts?"),
        ({"resources": resource()["resources"] * 2}, "Duplicate id 'db'"),
        ({"budget": 3}, "budget is not a known field"),
        ({"deadline": 2.5, "required": ["a"]}, "take at least 3, past the deadline of 2.5"),
        ({"deadline": 4, "required": ["a", "b", "c"]}, "take at least 5, past the deadline of 4"),
    ],
)
def test_a_refusal_names_the_cause(more, words):
    with pytest.raises(InvalidRequest) as caught:
        scheduled(AWKWARD, **more)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("more", "booking", "fault"),
    [
        ({}, (["a"], [1], [0], 2), "not scheduled"),
        ({}, (["a", "b"], [1, 2], [0, 0], 1), "to its finish"),
        ({}, (["a", "b"], [1, 1], [0, 1], 3), "still busy"),
        ({}, (["a", "b"], [1, None], [0, 0], 2), "no agent"),
        ({"agents": 1}, (["a", "b"], [1, 2], [0, 0], 2), "does not have"),
        ({"needs": ["ba"]}, (["a", "b"], [1, 2], [0, 1], 3), "before 'a' has ended"),
        (resource(), (["a", "b"], [1, 2], [0, 1], 3), "beyond its capacity"),
        ({"running": ["b"]}, (["a", "b"], [1, 1], [0, 2], 4), "does not start at 0"),
        ({"deadline": 3}, (["a", "b"], [1, 1], [0, 2], 4), "too late"),
        ({"deadline": 3, "required": ["b"]}, (["a"], [1], [0], 2), "is required"),
        ({"deadline": 3, "conflicts": [["a", "b"]]}, (["a", "b"], [1, 2], [0, 0], 2), "conflicts with"),
    ],
)
def test_the_judge_finds_each_kind_of_fault(more, booking, fault):
    request = ScheduleRequest.model_validate(schedule_request(("a", 2), ("b", 2), **more))
    [found] = schedule_faults(request, Booking(*booking))
    assert fault in found
