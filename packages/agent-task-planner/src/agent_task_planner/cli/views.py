"""Results as text for people."""

from __future__ import annotations

from functools import singledispatch
from typing import Any

from agent_task_planner.schema.requests import NextActionRequest, PlanRequest, Request
from agent_task_planner.schema.results import CheckResult, NextActionResult, PlanResult


@singledispatch
def view(result: object, request: Any) -> str:
    raise TypeError(f"There is no view of {type(result).__name__}.")


@view.register
def _plan_view(result: PlanResult, request: PlanRequest) -> str:
    proof = "proved optimal" if result.optimal else f"not proved optimal; at most {result.upper_bound}"
    summary = f"Utility {result.total_utility} ({proof}), cost {result.total_cost} of {request.budget}."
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
            f"Next: {_printable(result.action)}. {result.reason}",
            _table(request, result.execution_order, with_chance=with_chance),
            f"Expected utility {round(result.expected_utility, 4):.16g} ({proof}), "
            f"planned cost {result.total_cost} of {request.remaining_budget}.",
            *_remarks(result),
        ]
    )


@view.register
def _check_view(result: CheckResult, request: Request) -> str:
    verdict = "Feasible" if result.feasible else "Not feasible"
    summary = f"{verdict}: utility {result.total_utility}, cost {result.total_cost}."
    return "\n".join([summary, *(f"- {violation.message}" for violation in result.violations)])


def _table(request: Request, order: list[str], *, with_chance: bool) -> str:
    if not order:
        return ""
    rows = [["#", "utility", "cost", "chance", "task"]]
    for step, task_id in enumerate(order, 1):
        task = request.graph.tasks[request.graph.number[task_id]]
        chance = f"{task.success_probability or 1:g}"
        rows.append([str(step), str(task.utility), str(task.cost), chance, _printable(task_id)])
    if not with_chance:
        rows = [[*numbers, task_id] for *numbers, _, task_id in rows]
    # The id comes last, so that long or wide characters cannot push the numbers out of line.
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)][:-1]
    return "\n".join("  ".join([*map(str.rjust, row, widths), row[-1]]) for row in rows)


def _remarks(result: PlanResult | NextActionResult) -> list[str]:
    remarks = ["\n".join(f"Note: {note}" for note in result.notes)] if result.notes else []
    if explanation := result.explanation:
        if explanation.left_out:
            rows = (f"- {_printable(row.task)}: {row.reason}" for row in explanation.left_out)
            remarks.append("\n".join(["Left out:", *rows]))
        step = explanation.next_budget
        changes = (("Add", step.add), ("Drop", step.drop)) if step else ()
        told = (f"{verb} {', '.join(map(_printable, ids))}." for verb, ids in changes if ids)
        remarks.append(" ".join([explanation.more_budget, *told]))
    return remarks


def _printable(task_id: str) -> str:
    return task_id if task_id.isprintable() else repr(task_id)
