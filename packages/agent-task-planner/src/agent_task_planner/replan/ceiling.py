"""A ceiling on what any policy gains: let the budget hold only on average, and forget the conflicts."""

from __future__ import annotations

from functools import cache
from math import inf, prod

from agent_task_planner.engines.branching import Tree
from agent_task_planner.problem import bits

Slice = tuple[float, float, float]
"""Gain per cost, expected cost and expected gain of tasks that are best taken together."""


class Ceiling:
    def __init__(self, tree: Tree, chance: list[float]) -> None:
        self._tree, self._chance = tree, chance
        self._families: list[int] = []
        """The groups that prerequisites connect. States share most of theirs, so each is sliced once."""
        for family in tree.needs:
            joined = [other for other in self._families if other & family]
            self._families = [other for other in self._families if not other & family]
            self._families.append(family | sum(joined))
        self._slices = cache(self._slices_of)

    def of(self, live: int, budget: float) -> float:
        slices: list[Slice] = []
        for family in self._families:
            slices += self._slices(family & live)
        slices.sort(reverse=True)
        total = 0.0
        for ratio, cost, gain in slices:
            if cost > budget:
                return total + ratio * budget
            budget -= cost
            total += gain
        return total

    def _slices_of(self, live: int) -> list[Slice]:
        """A task absorbs the slices behind it that pay better, as they cannot be had without it."""
        tree = self._tree
        above = {task: tree.needs[task] & live ^ 1 << task for task in bits(live)}
        behind: dict[int, list[Slice]] = {needs | 1 << task: [] for task, needs in above.items()}
        loose: list[Slice] = []
        for task in sorted(above, key=lambda task: -above[task].bit_count()):
            reached = prod(self._chance[each] for each in bits(above[task]))
            cost, gain = reached * tree.cost[task], reached * tree.utility[task]
            slices = sorted(behind[above[task] | 1 << task])
            while slices and slices[-1][0] * cost > gain:
                _, more_cost, more_gain = slices.pop()
                cost, gain = cost + more_cost, gain + more_gain
            slices.append((gain / cost if cost else inf, cost, gain))
            # A task with several independent prerequisites is tied to none of them.
            behind.get(above[task], loose).extend(slices)
        return loose
