"""Dropping the tasks that a better one can always replace."""

from __future__ import annotations

from heapq import heappop, heappush

from agent_task_planner.problem import Part

_PLENTY = 4
"""Unless the unconstrained tasks fill the budget so many times, too few are dropped to repay the pass."""


def without_dominated(part: Part) -> Part:
    """A task can go if its unconstrained betters do not all fit beside it: one is always left to swap in.

    A better has at least the task's utility for at most its cost.
    """
    problem = part.problem
    utility, cost = problem.utility, problem.cost
    bound = {task for task, _ in problem.prerequisites}.union(*problem.conflicts)
    if sum(cost) - problem.cost_of(bound) < _PLENTY * problem.budget:
        return part
    required = {need for _, need in problem.prerequisites}
    betters: list[tuple[int, int]] = []
    betters_cost = 0
    kept = []
    richest_first = sorted(problem.tasks, key=utility.__getitem__, reverse=True)
    for task in sorted(richest_first, key=cost.__getitem__):
        beside = problem.budget - cost[task]
        while betters and betters_cost - betters[0][1] > beside:
            betters_cost -= heappop(betters)[1]
        if task in required or not betters or betters_cost <= beside or betters[0][0] < utility[task]:
            kept.append(task)
            if task not in bound:
                heappush(betters, (utility[task], cost[task]))
                betters_cost += cost[task]
    if len(kept) == len(cost):
        return part
    kept.sort()
    return Part(problem.only(kept, problem.budget), [part.tasks[task] for task in kept], part.taken)
