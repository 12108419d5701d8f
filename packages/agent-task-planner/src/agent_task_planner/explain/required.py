"""Refusing a request whose required tasks cannot all be done."""

from __future__ import annotations

from collections.abc import Collection

from agent_task_planner.clock import Clock
from agent_task_planner.schema.errors import CannotFit
from agent_task_planner.schema.graph import TaskGraph
from agent_task_planner.schema.numbers import Number, Unit, as_number, exact, exact_sum
from agent_task_planner.schema.requests import SelectionRequest

_MOST_NAMED = 10


def require_no_conflict(graph: TaskGraph, promised: Collection[int], kind: str = "required") -> None:
    """`promised` holds the required tasks and all that they need."""
    for pair in graph.conflicts:
        if pair[0] in promised and pair[1] in promised:
            first, second = graph.names(pair)
            rival = "itself" if first == second else repr(second)
            raise CannotFit(
                f"The {kind} tasks cannot all run: they include or need {first!r}, "
                f"which conflicts with {rival}.",
                "Require less, or remove the conflict.",
                tasks=[first, second],
            )


def require_room(request: SelectionRequest, promised: Collection[int], budget: Number) -> None:
    graph = request.graph
    require_no_conflict(graph, promised)
    cost = exact_sum([graph.tasks[task].cost for task in promised])
    if cost > exact(budget):
        dearest = graph.names(sorted(promised, key=lambda task: (-graph.cost[task], task))[:_MOST_NAMED])
        raise CannotFit(
            f"The required tasks and their prerequisites cost {as_number(cost)}, "
            f"which is {as_number(cost - exact(budget))} over the budget of {budget}.",
            f"Raise the budget to {as_number(cost)}, or require less. The dearest: {', '.join(dearest)}.",
            needed=as_number(cost),
        )
    for other in request.other_budgets:
        if (used := other.used_by(set(graph.names(promised)))) > exact(other.capacity):
            raise CannotFit(
                f"The required tasks and their prerequisites use {as_number(used)} of {other.id!r}, "
                f"whose capacity is {other.capacity}.",
                f"Raise that capacity to {as_number(used)}, or require less.",
                needed=as_number(used),
            )


def no_options_fit(clock: Clock) -> CannotFit:
    """For required tasks that fit with their plain prerequisites."""
    if clock.cut_short:
        return CannotFit(
            "No plan with all the required tasks was found in time.", "Raise time_limit_seconds."
        )
    return CannotFit(
        "The required tasks cannot all run: no choice among requires_any keeps to all the rules.",
        "Raise a budget, add an option, or require less.",
    )


def out_of_reach(unit: Unit, deadline: Number | None, bound: int, found: int | None = None) -> CannotFit:
    """`bound` is the least that the required tasks could take, and `found` their best schedule's finish."""
    least = unit.number(bound)
    if found is not None and deadline is not None and bound <= unit.within(deadline):
        return CannotFit(
            f"No schedule of the required tasks was found in time for the deadline of {deadline}: "
            f"the best takes {unit.number(found)}, and none can take less than {least}.",
            f"Move the deadline to {unit.number(found)}, require less, or raise time_limit_seconds.",
        )
    later = "" if found is None else f" to {unit.number(found)}"
    return CannotFit(
        f"The required tasks and their prerequisites take at least {least}, past the deadline of {deadline}.",
        f"Move the deadline{later}, or require less.",
        needed=least,
    )
