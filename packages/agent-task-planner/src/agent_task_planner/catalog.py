"""Each operation, declared once. The server's tools and the commands are derived from these."""

from typing import NamedTuple

from agent_task_planner import planner
from agent_task_planner.schema.requests import CheckRequest, NextActionRequest, PlanRequest, TaskRequest
from agent_task_planner.schema.results import CheckResult, NextActionResult, PlanResult, ScheduleResult
from agent_task_planner.schema.schedule_request import ScheduleRequest
from planwork_core.tools import Call, Tool

INFEASIBLE = 3
"""The exit status of `check` for a plan that breaks a rule."""


class Question(NamedTuple):
    """An operation whose arguments are one JSON request."""

    tool: Tool
    command: str
    summary: str
    example: str

    @property
    def model(self) -> type[TaskRequest]:
        model: type[TaskRequest] = self.tool.parameters[0].annotation
        return model


def plan_tasks(request: PlanRequest, call: Call) -> PlanResult:
    """Select the tasks with the most total utility within the budget; of equal plans, the cheapest. Returns
    selected, execution_order, totals, and optimal (true is a proof; if false, the time limit came first and
    upper_bound caps the best possible). Assumes that every task succeeds: to weigh success_probability, use
    plan_next_action."""
    return planner.select_tasks(request, cancelled=call.cancelled, progress=call.progress)


def plan_next_action(request: NextActionRequest, call: Call) -> NextActionResult:
    """Choose the one task to attempt now, given what has happened so far and each task's chance. Send all
    tasks, finished ones too. An attempt spends its cost and rules out its conflicts; only success gives
    utility and unlocks dependants. Weighs retries and fallbacks. Returns action (an id, or null with the
    reason), expected_utility still to gain, optimal (proved best), and the plan if the action succeeds."""
    return planner.plan_next_action(request, cancelled=call.cancelled, progress=call.progress)


def plan_schedule(request: ScheduleRequest, call: Call) -> ScheduleResult:
    """Schedule the tasks for a team, to finish earliest. Returns finish, lower_bound, optimal (true is a
    proof), schedule (id, agent, start) and critical_path. With a deadline it chooses the most utility that
    can finish by then, honouring conflicts and required, and adds total_utility and left_out."""
    return planner.plan_schedule(request, cancelled=call.cancelled, progress=call.progress)


def check_plan(request: CheckRequest) -> CheckResult:
    """Check a plan of your own against the budgets and all rules. Returns feasible, all
    violations and the totals."""
    return planner.check_plan(request)


_WORK = (
    '"tasks": [{"id": "a", "utility": 5, "cost": 4}, ...], "conflicts": [["a", "b"]], '
    '"prerequisites": [{"task": "c", "requires": "a"}]'
)

QUESTIONS = (
    Question(
        Tool(plan_tasks, read_only=True, paged=True, repeatable=False),
        command="plan",
        summary="select the best tasks within a budget",
        example=f'{{"budget": 10, {_WORK}}}',
    ),
    Question(
        Tool(plan_next_action, read_only=True, paged=True, repeatable=False),
        command="next",
        summary="choose the task to attempt now",
        example=f'{{"remaining_budget": 6, "succeeded": ["a"], "failed": [], "cancelled": [], {_WORK}}}',
    ),
    Question(
        Tool(plan_schedule, read_only=True, paged=True, repeatable=False),
        command="schedule",
        summary="schedule the tasks for a team, and draw the chart",
        example='{"agents": 2, "tasks": [{"id": "a", "cost": 1.5}, ...], '
        '"prerequisites": [{"task": "c", "requires": "a"}], '
        '"resources": [{"id": "db", "capacity": 1, "tasks": ["a", "b"]}]}',
    ),
    Question(
        Tool(check_plan, read_only=True, paged=True),
        command="check",
        summary=f"check a plan; exits with {INFEASIBLE} if it is not feasible",
        example=f'{{"budget": 10, "selected": ["a", "c"], {_WORK}}}',
    ),
)
BY_TOOL = {question.tool.name: question for question in QUESTIONS}
