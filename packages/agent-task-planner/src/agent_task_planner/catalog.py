"""Each operation, declared once. The server's tools and the commands are derived from these."""

from __future__ import annotations

import agent_task_planner as library
from agent_task_planner.schema.limits import DEFAULT_SECONDS
from planwork_core.request_commands import Flag, RequestOperation
from planwork_core.tools import Call, Tool

INFEASIBLE = 3
"""The exit status of `check` for a plan that breaks a rule."""


def plan_tasks(request: library.PlanRequest, call: Call) -> library.PlanResult:
    """Select the tasks with the most total utility within the budget; of equal plans, the cheapest. Returns
    selected, execution_order, totals, and optimal (true is a proof; if false, the time limit came first and
    upper_bound caps the best possible). Assumes that every task succeeds: to weigh success_probability, use
    plan_next_action."""
    return library.select_tasks(request, cancelled=call.cancelled, progress=call.progress)


def plan_next_action(request: library.NextActionRequest, call: Call) -> library.NextActionResult:
    """Choose the one task to attempt now, given what has happened so far and each task's chance. Send all
    tasks, finished ones too. An attempt spends its cost and rules out its conflicts; only success gives
    utility and unlocks dependants. Weighs retries and fallbacks. Returns action (an id, or null with the
    reason), expected_utility still to gain, optimal (proved best), and the plan if the action succeeds."""
    return library.plan_next_action(request, cancelled=call.cancelled, progress=call.progress)


def plan_schedule(request: library.ScheduleRequest, call: Call) -> library.ScheduleResult:
    """Schedule the tasks for a team, to finish earliest. Returns finish, lower_bound, optimal (true is a
    proof), schedule (id, agent, start) and critical_path. With a deadline it chooses the most utility that
    can finish by then, honouring conflicts and required, and adds total_utility and left_out."""
    return library.plan_schedule(request, cancelled=call.cancelled, progress=call.progress)


def check_plan(request: library.CheckRequest) -> library.CheckResult:
    """Check a plan of your own against the budgets and all rules. Returns feasible, all
    violations and the totals."""
    return library.check_plan(request)


_TIME_LIMIT = Flag("--time-limit", "time_limit_seconds", float, f"default: {DEFAULT_SECONDS}")
_EXPLAIN = Flag("--explain", "explain", bool, "say why each task is left out")
_WORK = (
    '"tasks": [{"id": "a", "utility": 5, "cost": 4}, ...], "conflicts": [["a", "b"]], '
    '"prerequisites": [{"task": "c", "requires": "a"}]'
)

OPERATIONS = (
    RequestOperation(
        Tool(plan_tasks, read_only=True, paged=True, repeatable=False),
        model=lambda: library.PlanRequest,
        command="plan",
        summary="select the best tasks within a budget",
        example=f'{{"budget": 10, {_WORK}}}',
        flags=(_EXPLAIN, _TIME_LIMIT),
    ),
    RequestOperation(
        Tool(plan_next_action, read_only=True, paged=True, repeatable=False),
        model=lambda: library.NextActionRequest,
        command="next",
        summary="choose the task to attempt now",
        example=f'{{"remaining_budget": 6, "succeeded": ["a"], "failed": [], "cancelled": [], {_WORK}}}',
        flags=(_EXPLAIN, _TIME_LIMIT),
    ),
    RequestOperation(
        Tool(plan_schedule, read_only=True, paged=True, repeatable=False),
        model=lambda: library.ScheduleRequest,
        command="schedule",
        summary="schedule the tasks for a team, and draw the chart",
        example='{"agents": 2, "tasks": [{"id": "a", "cost": 1.5}, ...], '
        '"prerequisites": [{"task": "c", "requires": "a"}], '
        '"resources": [{"id": "db", "capacity": 1, "tasks": ["a", "b"]}]}',
        flags=(
            Flag("--agents", "agents", int, "the size of the team; default: no limit"),
            Flag("--deadline", "deadline", float, "do only the most utility that can finish by then"),
            _EXPLAIN._replace(note="also give the finish by team size, and if estimates are off"),
            _TIME_LIMIT,
        ),
    ),
    RequestOperation(
        Tool(check_plan, read_only=True, paged=True),
        model=lambda: library.CheckRequest,
        command="check",
        summary=f"check a plan; exits with {INFEASIBLE} if it is not feasible",
        example=f'{{"budget": 10, "selected": ["a", "c"], {_WORK}}}',
    ),
)
