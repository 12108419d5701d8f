"""Several budgets as one, for the methods that know only one."""

from __future__ import annotations

from agent_task_planner.problem import Allowance, Problem

_LEAST_WEIGHT = 30
"""Weights are whole numbers, so this decides how closely they follow the prices."""


def summed(problem: Problem, prices: list[float] | None = None) -> Problem:
    """A looser problem, whose one budget is the sum of all at these prices for a unit of each."""
    if not problem.other_budgets:
        return problem
    allowances = problem.allowances
    if not (prices and any(prices)):  # Then the further a budget falls short, the more it counts.
        prices = [max(sum(each) / (room + 1) - 1, 0) ** 2 / (sum(each) + 1) for each, room in allowances]
    unit = _LEAST_WEIGHT / min(filter(None, prices), default=1)
    cost, budget = [0] * len(problem.cost), 0
    for (amounts, capacity), price in zip(allowances, prices, strict=True):
        weight = int(price * unit)
        cost = [each + weight * amount for each, amount in zip(cost, amounts, strict=True)]
        budget += weight * capacity
    return problem._replace(cost=cost, budget=budget, other_budgets=())


def packed(allowances: list[Allowance], times: int = 1) -> tuple[list[int], int, int]:
    """Each budget in a field of bits of its own: (each task's amounts, the room, the guards).

    A guard is the bit above a field. It is set in the room, and cleared by taking more than the field holds.
    No task may be taken more than `times`.
    """
    together, room, guards = [0] * len(allowances[0].amounts), 0, 0
    for amounts, capacity in allowances:
        start = guards.bit_length()
        together = [each | amount << start for each, amount in zip(together, amounts, strict=True)]
        room |= capacity << start
        guards |= 1 << start + max(times * sum(amounts), capacity).bit_length()
    return together, room | guards, guards


def for_branching(problem: Problem, prices: list[float] | None) -> tuple[Problem, int]:
    """A problem whose costs are the summed ones with the packed ones below them, and the guards.

    Such a cost breaks no ties, so each utility becomes a `score`.
    """
    one, (amounts, room, guards) = summed(problem, prices), packed(problem.allowances)
    shift = guards.bit_length()
    cost = [high << shift | low for high, low in zip(one.cost, amounts, strict=True)]
    utility = [score(problem, *each) for each in zip(problem.utility, problem.cost, strict=True)]
    return one._replace(utility=utility, cost=cost, budget=one.budget << shift | room), guards


def score(problem: Problem, utility: int, cost: int) -> int:
    """Higher for more utility, or for as much at less cost."""
    return utility * (problem.budget + 1) - cost
