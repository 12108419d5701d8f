"""Bad input is refused with the task, the field and the fix."""

import pytest

from agent_task_planner.planner import (
    CheckRequest,
    InvalidRequest,
    NextActionRequest,
    PlanRequest,
    ScheduleRequest,
)
from agent_task_planner.schema.limits import MAX_TASKS
from planner_oracles import as_next, request_of

TASKS = ("fetch", 5, 4), ("verify", 3, 3), ("report", 1, 1)
GOOD = request_of(9, *TASKS)
ONE = {"id": "a", "utility": 1, "cost": 1}
TOKENS = {"id": "tokens", "capacity": 5, "tasks": ["fetch"]}


def refusal(sent, model=PlanRequest):
    with pytest.raises(InvalidRequest) as caught:
        model.model_validate(sent)
    assert caught.value.hint
    return str(caught.value)


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (request_of(9, ("a", 1e-60, 1)), ["Task 'a'", "utility is 1e-60", "40 decimal places"]),
        (request_of(9, ("a", 1, "2h")), ["Task 'a'", "cost is '2h'", "without a unit"]),
        (GOOD | {"required": ["fech"]}, ["'fech' in required", "mean 'fetch'"]),
        (
            GOOD | {"tasks": [{"id": "a", "utility": 1, "cost": 1, "required": True}]},
            ["Task 'a'", '"required": ["a"]'],
        ),
        (GOOD | {"tasks": [{"id": "a", "value": 1, "cost": 1}]}, ["value is not", "mean 'utility'"]),
        (GOOD | {"tasks": [{"id": "a", "utility": 1, "duration": 1}]}, ["duration is not", "mean 'cost'"]),
        (
            GOOD | {"tasks": [{"id": "a", "utility": 1, "cost": 1, "depends_on": ["b"]}]},
            ["Task 'a'", 'beside "tasks", in "prerequisites"', '[{"task": "b", "requires": "a"}]'],
        ),
        (request_of(9, ("a", -1, 1)), ["Task 'a'", "utility is -1", "negative"]),
        (request_of(9, ("a", True, 1)), ["Task 'a'", "utility is true", "not a number"]),
        (request_of(9, ("a", 1, None)), ["Task 'a'", "cost is null"]),
        (request_of(9, ("a", 1, float("nan"))), ["Task 'a'", "cost is nan"]),
        (request_of(9, ("a", 1, "1,200")), ["Task 'a'", "cost is '1,200'", "digits alone"]),
        (request_of(9, ("a", 2**63, 1)), ["Task 'a'", "utility", "limit of 2^53"]),
        (request_of(10**5000, *TASKS), ["budget", "limit of 2^53"]),
        (request_of(9, *((f"t{n}", 2**53, 1) for n in range(512))), ["utility of all tasks", "2^62"]),
        (request_of(9, ("a", 1, 1, 80)), ["Task 'a'", "success_probability is 80", "0.8 for 80%"]),
        (request_of(9, ("a", 1)), ["Task 'a'", "cost is missing"]),
        (request_of(9, ("", 1, 1)), ["tasks[0].id"]),
        (request_of(9, *TASKS, TASKS[1]), ["Duplicate id 'verify'", "tasks[1] and tasks[3]"]),
        (request_of(9, *TASKS, conflicts=[("fetch", "verfy")]), ["'verfy' in conflicts", "mean 'verify'"]),
        (request_of(9, *TASKS, needs=[("verify", "FETCH")]), ["'FETCH' in prerequisites", "mean 'fetch'"]),
        (request_of(9, *TASKS, conflicts=[("fetch", "verify", "report")]), ["conflicts[0]", "pairs"]),
        (request_of(9, *TASKS, needs=[("fetch", "fetch")]), ["cycle", "fetch -> fetch"]),
        (
            request_of(9, *TASKS, needs=[("fetch", "verify"), ("verify", "report"), ("report", "verify")]),
            ["cycle", ": verify -> report -> verify."],
        ),
        (GOOD | {"prerequisites": [["verify", "fetch"]]}, ["prerequisites[0]", '"requires"']),
        (GOOD | {"prerequisites": [{"task": "verify"}]}, ["one of requires and requires_any"]),
        (GOOD | {"prerequisites": [{"task": "verify", "requires_any": []}]}, ["of 'verify', must have one"]),
        (
            GOOD | {"prerequisites": [{"task": "verify", "requires": ["fetch"]}]},
            ["[0].requires is", "requires_any"],
        ),
        (
            GOOD | {"prerequisites": [{"task": "verify", "requires_any": ["fech"]}]},
            ["'fech' in prerequisites"],
        ),
        (GOOD | {"alternatives": [["fetch", "verfy"]]}, ["'verfy' in alternatives", "mean 'verify'"]),
        (GOOD | {"alternatives": ["fetch", "verify"]}, ["alternatives[0]", "groups of ids"]),
        (GOOD | {"alternatives": [["fetch"] * 1500]}, ["1,000,000 pairs of alternatives"]),
        (GOOD | {"other_budgets": [TOKENS, TOKENS]}, ["Duplicate id 'tokens'"]),
        (GOOD | {"other_budgets": [TOKENS | {"amounts": [1, 2]}]}, ["'tokens' has 1 tasks but 2 amounts"]),
        (GOOD | {"other_budgets": {"tokens": 5}}, ["other_budgets is", '"capacity": 900']),
        (GOOD | {"tasks": [ONE | {"max_attempts": 0}]}, ["max_attempts is 0", "whole number from 1"]),
        (GOOD | {"tasks": [ONE | {"retries": 2}]}, ["retries is not", "mean 'max_attempts'"]),
        (GOOD | {"tasks": [ONE | {"tokens": 2}]}, ["tokens is not", 'in "other_budgets"']),
        (GOOD | {"tasks": [ONE | {"fallback": "b"}]}, ["fallback is not", 'in "alternatives"']),
        (GOOD | {"other_budgets": [{"id": "x", "capacity": 1}]}, ["[0].tasks is missing", '"amounts"']),
        (GOOD | {"conflict": []}, ["conflict is not a known field", "mean 'conflicts'"]),
        (GOOD | {"tasks": [{"id": "a", "utilty": 1, "cost": 1}]}, ["Task 'a'", "mean 'utility'"]),
        (GOOD | {"time_limit_seconds": 10**6}, ["time_limit_seconds", "3600"]),
        ({"tasks": []}, ["budget is missing"]),
        ([], ["not a JSON object"]),
    ],
    ids=lambda value: value[0] if value and isinstance(value, list) else "",
)
def test_a_refusal_names_the_cause(sent, words):
    message = refusal(sent)
    assert [word for word in words if word not in message] == [], message


def test_whole_floats_numeric_ids_and_nulls_are_read_as_meant():
    typed = request_of(9.0, (1, 5.0, "4", None), (2, 1, 1), needs=[(2, 1)]) | {"conflicts": None}
    clean = request_of(9, ("1", 5, 4), ("2", 1, 1), needs=[("2", "1")])
    assert PlanRequest.model_validate(typed) == PlanRequest.model_validate(clean)


def test_outcomes_and_selections_name_known_tasks_once():
    both = as_next(GOOD, succeeded=["fetch"], failed=["fetch"])
    assert "'fetch' is in both succeeded and failed" in refusal(both, NextActionRequest)
    assert "'fech' in cancelled" in refusal(as_next(GOOD, cancelled=["fech"]), NextActionRequest)
    assert "mean 'fetch'" in refusal(GOOD | {"selected": ["fech"]}, CheckRequest)
    assert "Duplicate id 'fetch'" in refusal(GOOD | {"selected": ["fetch", "fetch"]}, CheckRequest)


def test_the_next_action_takes_a_budget_only_where_that_is_what_remains():
    assert NextActionRequest.model_validate(GOOD).left_to_spend == 9
    assert "the whole or what is left" in refusal(GOOD | {"failed": ["fetch"]}, NextActionRequest)
    assert "both budget and remaining_budget" in refusal(GOOD | {"remaining_budget": 9}, NextActionRequest)
    assert "remaining_budget is missing" in refusal({"tasks": []}, NextActionRequest)


def test_a_schedule_refuses_the_rules_that_it_cannot_take():
    work = {"tasks": GOOD["tasks"]}
    choice = {"task": "verify", "requires_any": ["fetch", "report"]}
    assert "cannot take requires_any" in refusal(work | {"prerequisites": [choice]}, ScheduleRequest)
    assert "with plan_tasks first" in refusal(work | {"other_budgets": [TOKENS]}, ScheduleRequest)
    assert "with plan_tasks first" in refusal(work | {"alternatives": [["fetch", "verify"]]}, ScheduleRequest)


def test_the_limit_on_tasks():
    tasks = [(f"t{task}", 1, 1) for task in range(MAX_TASKS + 1)]
    assert len(PlanRequest.model_validate(request_of(1, *tasks[1:])).tasks) >= 20_000
    assert "limit of 25,000" in refusal(request_of(1, *tasks))


def test_a_long_cycle_is_shortened():
    tasks = [(f"t{task}", 1, 1) for task in range(5000)]
    message = refusal(request_of(1, *tasks, needs=[(f"t{n}", f"t{(n + 1) % 5000}") for n in range(5000)]))
    assert "t0 -> t1 -> t2" in message
    assert len(message) < 1000
