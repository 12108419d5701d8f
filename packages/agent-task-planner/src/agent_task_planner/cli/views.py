"""Results as text for people."""

from __future__ import annotations

from functools import singledispatch
from textwrap import fill
from typing import Any

from agent_task_planner.cli.chart import chart
from agent_task_planner.cli.labels import aligned, brief, label
from agent_task_planner.schema.requests import NextActionRequest, PlanRequest, TaskRequest
from agent_task_planner.schema.results import (
    CheckResult,
    Explanation,
    NextActionResult,
    Outlook,
    PlanResult,
    ScheduleResult,
)
from agent_task_planner.schema.schedule_request import ScheduleRequest

_TEXT_WIDTH = 100


@singledispatch
def view(result: object, request: Any) -> str:
    raise TypeError(f"There is no view of {type(result).__name__}.")


@view.register
def _plan_view(result: PlanResult, request: PlanRequest) -> str:
    proof = "proved optimal" if result.optimal else f"not proved optimal; at most {result.upper_bound}"
    spent = f"cost {result.total_cost} of {request.budget}{_others(result)}"
    summary = f"Utility {result.total_utility} ({proof}), {spent}."
    table = _table(request, result.execution_order, with_chance=False) or "No task is selected."
    return "\n\n".join([table, summary, *_remarks(result)])


@view.register
def _next_action_view(result: NextActionResult, request: NextActionRequest) -> str:
    if result.action is None:
        return "\n\n".join([f"No action. {result.reason}", *_remarks(result)])
    proof = "proved optimal" if result.optimal else "at least; not proved optimal"
    with_chance = any(task.success_probability is not None for task in request.tasks)
    return "\n\n".join(
        [
            f"Next: {label(result.action)}. {result.reason}",
            _table(request, result.execution_order, with_chance=with_chance),
            f"Expected utility {round(result.expected_utility, 4):.15g} ({proof}), "
            f"planned cost {result.total_cost} of {request.left_to_spend}{_others(result)}.",
            *_remarks(result),
        ]
    )


@view.register
def _check_view(result: CheckResult, request: TaskRequest) -> str:
    verdict = "Feasible" if result.feasible else "Not feasible"
    summary = f"{verdict}: utility {result.total_utility}, cost {result.total_cost}{_others(result)}."
    return "\n".join([summary, *(f"- {violation.message}" for violation in result.violations)])


@view.register
def _schedule_view(result: ScheduleResult, request: ScheduleRequest) -> str:
    if request.deadline is None:
        proof = "proved optimal" if result.optimal else f"not proved optimal; at least {result.lower_bound}"
        lines = [f"Finish {result.finish} ({proof})."]
    else:
        proof = "proved optimal" if result.optimal else f"not proved optimal; at most {result.upper_bound}"
        lines = [f"Utility {result.total_utility} ({proof}), finish {result.finish} of {request.deadline}."]
    if result.critical_path:
        lines.append(f"Critical path: {' -> '.join(map(label, result.critical_path))}.")
    if result.left_out:
        lines.append(f"Left out: {', '.join(map(label, result.left_out))}.")
    parts = [chart(request, result) if result.schedule else "No task is scheduled.", "\n".join(lines)]
    parts += _notes(result.notes)
    if result.explanation:
        parts += _outlook(result.explanation)
    return "\n\n".join(parts)


def _outlook(outlook: Outlook) -> list[str]:
    parts = []
    if outlook.teams:
        rows = [
            [str(team.agents), brief(team.finish), "yes" if team.optimal else "no"] for team in outlook.teams
        ]
        parts.append(aligned([["agents", "finish", "proved"], *rows]))
    if outlook.finish_p50 is not None:
        parts.append(
            f"If estimates are off, half of the runs finish by {outlook.finish_p50:.15g}, "
            f"and 9 in 10 by {outlook.finish_p90:.15g}.\n{fill(outlook.assumption, _TEXT_WIDTH)}"
        )
    return parts


def _table(request: TaskRequest, order: list[str], *, with_chance: bool) -> str:
    if not order:
        return ""
    rows = [["#", "utility", "cost", "chance", "task"]]
    for step, task_id in enumerate(order, 1):
        task = request.graph.tasks[request.graph.number[task_id]]
        chance = f"{task.success_probability or 1:g}"
        rows.append([str(step), str(task.utility), str(task.cost), chance, label(task_id, task.title)])
    if not with_chance:
        rows = [[*numbers, name] for *numbers, _, name in rows]
    return aligned(rows)


def _others(result: PlanResult | NextActionResult | CheckResult) -> str:
    return "".join(
        f", {label(each.id)} {each.used} of {each.capacity}" for each in result.other_budgets or ()
    )


def _notes(notes: list[str] | None) -> list[str]:
    return ["\n".join(f"Note: {note}" for note in notes)] if notes else []


def _remarks(result: PlanResult | NextActionResult) -> list[str]:
    remarks = _notes(result.notes)
    if explanation := result.explanation:
        if explanation.left_out:
            rows = [f"- {label(row.task, row.title)}: {row.reason}" for row in explanation.left_out]
            remarks.append("\n".join(["Left out:", *rows]))
        remarks.append(_more_budget(explanation))
    return remarks


def _more_budget(explanation: Explanation) -> str:
    sentences = [explanation.more_budget]
    if (step := explanation.next_budget) and not explanation.next_other_budgets:
        if step.add:
            sentences.append(f"Add {', '.join(map(label, step.add))}.")
        if step.drop:
            sentences.append(f"Drop {', '.join(map(label, step.drop))}.")
    return " ".join(sentences)
