"""A short cut for problems whose only constraint is the budget.

In order of utility per cost, the best plan takes the first tasks and leaves the last. Only those around the
*break*, the first task that no longer fits, are in doubt, and a table over the budget settles them.
"""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate, compress

from agent_task_planner.native.knapsack import MOST_PROFIT, most_profitable
from agent_task_planner.problem import Best

# Tuned on the public knapsacks. With larger tables, the general engines are quicker.
_NEIGHBOURS = 8
"""The tasks on each side of the break that the first table holds."""
_FIRST_CELLS = 200_000
_MOST_CELLS = 3_000_000


def solve_knapsack(best: Best) -> None:
    """Leaves `best` unsettled if that would take too large a table."""
    problem = best.problem
    utility, cost, budget = problem.utility, problem.cost, problem.budget
    order = problem.by_ratio()
    spent = [0, *accumulate(map(cost.__getitem__, order))]
    fitting = bisect_right(spent, budget) - 1
    if fitting == len(order) or not utility[order[fitting]]:
        best.offer(order[:fitting])
        best.settle()
        return

    first = max(fitting - _NEIGHBOURS, 0)
    neighbours = order[first : fitting + _NEIGHBOURS]
    if not _fill_table(best, order[:first], neighbours, _FIRST_CELLS):
        return

    # From here on, utility is counted times the break's cost, so that a unit of cost has a whole price.
    price, scale = utility[order[fitting]], cost[order[fitting]]
    ceiling = problem.utility_of(order[:fitting]) * scale + (budget - spent[fitting]) * price
    slack = best.slack_below(ceiling, price, scale)
    doubtful = [task for task in order if -slack <= utility[task] * scale - cost[task] * price <= slack]
    in_doubt = set(doubtful)
    if not in_doubt.issubset(neighbours):
        certain = [task for task in order[:fitting] if task not in in_doubt]
        if not _fill_table(best, certain, doubtful, _MOST_CELLS):
            return
    best.settle()


def _fill_table(best: Best, taken: list[int], free: list[int], most_cells: int) -> bool:
    """Offer `taken` with the best choice of `free`. False if the table would be too large."""
    utility, cost = best.problem.utility, best.problem.cost
    room = best.problem.budget - best.problem.cost_of(taken)
    free = [task for task in free if cost[task] <= room and utility[task]]
    # One unit of utility outweighs any saving, so of the best plans the cheapest has the most profit.
    profits = [utility[task] * (room + 1) - cost[task] for task in free]
    if len(free) * room > most_cells or sum(profits) >= MOST_PROFIT:
        return False
    chosen = most_profitable(profits, [cost[task] for task in free], room) if free else []
    best.offer([*taken, *compress(free, chosen)])
    return True
