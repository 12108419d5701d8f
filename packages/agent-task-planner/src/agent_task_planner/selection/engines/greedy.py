"""A feasible plan at once: where exact engines start, and the answer if they get no time."""

from __future__ import annotations

from collections import defaultdict

from agent_task_planner.problem import Problem, both_ways
from agent_task_planner.selection.bounds.one_budget import packed, summed


def greedy_plan(problem: Problem, shares: list[float] | None = None) -> list[int]:
    """Take what fits: by its share in a fractional plan, then by utility per cost, needs included."""
    if problem.any_of:
        part = problem.pinned(
            problem.tasks, shares.__getitem__ if shares else lambda task: -problem.cost[task]
        )
        return part.whole_plan(greedy_plan(part.problem, shares and [shares[task] for task in part.tasks]))
    urgency = ratios_with_needs(summed(problem))
    if shares:
        urgency = [1_000 * share + ratio / (1 + ratio) for share, ratio in zip(shares, urgency, strict=True)]
    needs, rivals = defaultdict(list), defaultdict(list)
    for task, required in reversed(problem.prerequisites):
        needs[task].append(required)
        if urgency[task] > urgency[required]:
            urgency[required] = urgency[task]
    for task, rival in both_ways(problem.conflicts):
        rivals[task].append(rival)
    taken: set[int] = set()
    banned = {first for first, second in problem.conflicts if first == second}
    cost, room, guards = packed(problem.allowances)
    # The sort is stable, so a prerequisite comes before its dependants.
    for task in sorted(problem.tasks, key=urgency.__getitem__, reverse=True):
        if (
            (room - cost[task]) & guards == guards
            and task not in banned
            and taken.issuperset(needs.get(task, ()))
        ):
            taken.add(task)
            if task in rivals:
                banned.update(rivals[task])
            room -= cost[task]
    return list(taken)


def ratios_with_needs(problem: Problem) -> list[float]:
    # Shared prerequisites count once for each path, which is close enough here.
    cost = [each + 1e-9 for each in problem.cost]
    for task, required in problem.prerequisites:
        cost[task] += cost[required]
    return [utility / each for utility, each in zip(problem.utility, cost, strict=True)]
