"""The one judge of plans. It reads the request as it was sent and shares no code with the engines."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from agent_task_planner.schema.numbers import Number, as_number, exact, exact_sum
from agent_task_planner.schema.parts import Prerequisite
from agent_task_planner.schema.requests import SelectionRequest
from agent_task_planner.schema.results import Violation


def violations(
    request: SelectionRequest,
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
    available = chosen.union(succeeded)
    found = [*_overspending(request, chosen, budget), *_clashes(request, chosen, chosen.union(attempted))]
    for group in request.alternatives:
        done = [task_id for task_id in dict.fromkeys(group) if task_id in available]
        if len(done) > 1 and not chosen.isdisjoint(done):
            message = f"{_listed(done)} are alternatives, and only one of them can succeed."
            found.append(Violation(kind="alternative", tasks=done, message=message))
    found += _unmet([each for each in request.prerequisites if each.task in chosen], available)
    for task_id in dict.fromkeys(request.required):
        if task_id not in available and task_id not in excused:
            message = f"{task_id!r} is required, but is not selected."
            found.append(Violation(kind="required", tasks=[task_id], message=message))
    return found


def _overspending(request: SelectionRequest, chosen: set[str], budget: Number) -> Iterator[Violation]:
    cost = exact_sum([task.cost for task in request.tasks if task.id in chosen])
    if (excess := cost - exact(budget)) > 0:
        message = (
            f"The plan costs {as_number(cost)}, which is {as_number(excess)} over the budget of {budget}."
        )
        yield Violation(kind="budget", tasks=[], message=message)
    for other in request.other_budgets:
        used = other.used_by(chosen)
        if (excess := used - exact(other.capacity)) > 0:
            message = (
                f"The plan uses {as_number(used)} of {other.id!r}, "
                f"which is {as_number(excess)} over its capacity of {other.capacity}."
            )
            yield Violation(kind="budget", tasks=[], message=message)


def _clashes(request: SelectionRequest, chosen: set[str], started: set[str]) -> Iterator[Violation]:
    clashes = {
        frozenset((first, second)): (first, second)
        for first, second in request.conflicts
        if first in started and second in started and (first in chosen or second in chosen)
    }
    for first, second in clashes.values():
        yield Violation(
            kind="conflict", tasks=[first, second], message=f"{first!r} conflicts with {second!r}."
        )


def _unmet(needs: list[Prerequisite], available: set[str]) -> Iterator[Violation]:
    missing = [
        each for each in needs if each.requires not in available and available.isdisjoint(each.options)
    ]
    for each in dict.fromkeys(missing):
        message = f"{each.task!r} requires {each.requires!r}, which is not selected."
        if each.requires_any:
            message = f"{each.task!r} requires one of {_listed(each.options)}, and none is selected."
        yield Violation(kind="prerequisite", tasks=[each.task, *each.options], message=message)
    if any(each.requires_any for each in needs) and (
        stuck := _never_starting({*needs} - {*missing}, available)
    ):
        message = f"{_listed(stuck)} cannot start in any order: each waits for one of these tasks."
        yield Violation(kind="prerequisite", tasks=stuck, message=message)


def _never_starting(needs: set[Prerequisite], available: set[str]) -> list[str]:
    waits = Counter(each.task for each in needs)
    helped_by = defaultdict(list)
    for each in needs:
        for option in each.options:
            helped_by[option].append(each)
    started = [task_id for task_id in available if task_id not in waits]
    for task_id in started:
        for each in needs.intersection(helped_by[task_id]):
            needs.remove(each)
            waits[each.task] -= 1
            if not waits[each.task]:
                started.append(each.task)
    return sorted(available.difference(started))


def _listed(ids: Iterable[str]) -> str:
    return ", ".join(map(repr, ids))
