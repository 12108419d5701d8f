"""The one judge of plans. It reads the request as it was sent and shares no code with the engines."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from agent_task_planner.schema.numbers import Number, as_number, exact, exact_sum
from agent_task_planner.schema.requests import Request
from agent_task_planner.schema.results import Violation


def violations(
    request: Request,
    selected: Iterable[str],
    budget: Number,
    succeeded: Collection[str] = (),
    attempted: Collection[str] = (),
    excused: Collection[str] = (),
) -> list[Violation]:
    """Every rule that `selected` breaks, given the tasks that were attempted earlier and that succeeded.

    `excused` are required tasks that must wait, or can no longer be done.
    """
    chosen = set(selected)
    found = []
    cost = exact_sum([task.cost for task in request.tasks if task.id in chosen])
    if (excess := cost - exact(budget)) > 0:
        message = (
            f"The plan costs {as_number(cost)}, which is {as_number(excess)} over the budget of {budget}."
        )
        found.append(Violation(kind="budget", tasks=[], message=message))
    started = chosen.union(attempted)
    clashes = {
        frozenset((first, second)): (first, second)
        for first, second in request.conflicts
        if first in started and second in started and (first in chosen or second in chosen)
    }
    for first, second in clashes.values():
        message = f"{first!r} conflicts with {second!r}."
        found.append(Violation(kind="conflict", tasks=[first, second], message=message))
    available = chosen.union(succeeded)
    unmet = [each for each in request.prerequisites if each.task in chosen and each.requires not in available]
    for each in dict.fromkeys(unmet):
        message = f"{each.task!r} requires {each.requires!r}, which is not selected."
        found.append(Violation(kind="prerequisite", tasks=[each.task, each.requires], message=message))
    for task_id in dict.fromkeys(request.required):
        if task_id not in available and task_id not in excused:
            message = f"{task_id!r} is required, but is not selected."
            found.append(Violation(kind="required", tasks=[task_id], message=message))
    return found
