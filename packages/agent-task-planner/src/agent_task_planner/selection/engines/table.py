"""Dynamic programming along the decision diagram, with a table of the best utility for every budget.

Its work grows with the budget, but while that is small nothing is quicker.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from agent_task_planner.problem import Best, Problem
from agent_task_planner.selection.engines.decision_diagram import Layer

Table = NDArray[np.int32]

_UNREACHED = -(2**30)
# In the time that one cell takes; measured on cores of 20 to 500 tasks.
_CELLS_AN_ARC_COSTS = 2_000
_CELLS_A_PARETO_LAYER_COSTS = 80_000
_MOST_CELLS = 6_000_000


def suits_tables(problem: Problem, layers: list[Layer]) -> bool:
    """Whether they are quicker than Pareto fronts, and fit in memory and in 32 bits."""
    cells = sum([len(layer.arcs) for layer in layers]) * (problem.budget + _CELLS_AN_ARC_COSTS)
    most_cells = min(_CELLS_A_PARETO_LAYER_COSTS * len(layers), _MOST_CELLS)
    return cells <= most_cells and sum(problem.utility) < -_UNREACHED


def fill_tables(best: Best, layers: list[Layer]) -> None:
    problem = best.problem
    width = problem.budget + 1
    reached: list[list[Table]] = [[np.zeros(width, np.int32)]]
    unreached = np.full(width, _UNREACHED, np.int32)
    for task, arcs, _, nodes in layers:
        before, after = reached[-1], [unreached] * nodes
        utility, cost = problem.utility[task], problem.cost[task]
        for start, end, taken in arcs:
            if not taken and after[end] is unreached:
                after[end] = before[start]
            elif not taken:
                after[end] = np.maximum(after[end], before[start])
            elif cost < width:
                after[end] = table = after[end].copy()
                affordable = table[cost:]
                np.maximum(affordable, before[start][: width - cost] + utility, out=affordable)
        reached.append(after)
    best.offer(_traced(best, layers, reached))
    best.settle()


def _traced(best: Best, layers: list[Layer], reached: list[list[Table]]) -> list[int]:
    """Back from the least budget that buys the most."""
    problem, plan = best.problem, []
    node, room = 0, int(reached[-1][0].argmax())
    wanted = reached[-1][0].item(room)
    for (task, arcs, *_), before in zip(reversed(layers), reversed(reached[:-1]), strict=True):
        for start, end, taken in arcs:
            left = room - problem.cost[task] if taken else room
            rest = wanted - problem.utility[task] if taken else wanted
            if end == node and left >= 0 and before[start].item(left) == rest:
                node, room, wanted = start, left, rest
                if taken:
                    plan.append(task)
                break
    return plan
