"""Ranking tasks by how firmly the relaxation decides them, so that only the doubtful need searching."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from heapq import heapify, heappop, heappush
from math import inf
from typing import NamedTuple

from agent_task_planner.problem import Best
from agent_task_planner.selection.bounds.relaxation import TOLERANCE, Relaxation

_LARGE_SPLIT = 400
"""Every core holds all the split tasks, so with more than these a partial one saves too little."""


class Core(NamedTuple):
    taken: list[int]
    free: list[int]
    complete: bool
    """Every better plan lies inside it."""


class Cores:
    def __init__(self, relaxation: Relaxation) -> None:
        self.relaxation = relaxation
        self._taken: list[int] = []
        self._left: list[int] = []
        self._split: list[int] = []
        self._firmness = firmness = [0] * len(relaxation.shares)
        """The least that a plan gives away if it differs from the relaxation on this task."""
        for task, (share, margin) in enumerate(zip(relaxation.shares, relaxation.margins, strict=True)):
            if share > 1 - TOLERANCE:
                self._taken.append(task)
                firmness[task] = margin if margin > 0 else 0
            elif share < TOLERANCE:
                self._left.append(task)
                firmness[task] = -margin if margin < 0 else 0
            else:
                self._split.append(task)
        if relaxation.cliques or relaxation.problem.prerequisites:
            self._spread_firmness()
        self._taken.sort(key=firmness.__getitem__)
        self._left.sort(key=firmness.__getitem__)

    def core(self, width: int, best: Best) -> Core:
        """Reopen about `width` of the least firm tasks on each side, and all that the relaxation split."""
        taken, left = self._doubtful(best)
        complete = taken + left <= 3 * width + len(self._split) or len(self._split) > _LARGE_SPLIT
        if not complete:
            taken, left = min(taken, width), min(left, width)
        return Core(self._taken[taken:], self._taken[:taken] + self._left[:left] + self._split, complete)

    def in_doubt(self, best: Best) -> int:
        """The size of the complete core."""
        return sum(self._doubtful(best)) + len(self._split)

    def _doubtful(self, best: Best) -> list[int]:
        """How many of the tasks taken, and of those left, could be otherwise in a plan that beats `best`."""
        shortfall, firmness = self.relaxation.shortfall(best), self._firmness.__getitem__
        return [bisect_right(side, shortfall, key=firmness) for side in (self._taken, self._left)]

    def _spread_firmness(self) -> None:
        """A task is as firm as one that drags it along, up to the price of letting the two part."""
        drags = self._drags()
        firmness = self._firmness
        queue = [(-firmness[task], task) for task in drags if firmness[task]]
        heapify(queue)
        while queue:
            _, task = heappop(queue)
            own = firmness[task]
            for other, limit in drags.pop(task, ()):
                if (strength := own if own < limit else int(limit)) > firmness[other]:
                    firmness[other] = strength
                    heappush(queue, (-strength, other))

    def _drags(self) -> dict[int, list[tuple[int, float]]]:
        """For each task: the others that follow its lead, and the price of not following."""
        relaxation = self.relaxation
        taken, left = set(self._taken), set(self._left)
        drags: dict[int, list[tuple[int, float]]] = defaultdict(list)

        def bind(leader: int, follower: int, price: int) -> None:
            drags[leader].append((follower, inf))
            if price:
                drags[follower].append((leader, price))

        prerequisites = relaxation.problem.prerequisites
        for (task, required), price in zip(prerequisites, relaxation.prerequisite_prices, strict=True):
            if task in taken and required in taken:
                bind(task, required, price)
            elif task in left and required in left:
                bind(required, task, price)
        for clique, price in zip(relaxation.cliques, relaxation.clique_prices, strict=True):
            for winner in taken.intersection(clique):
                for loser in left.intersection(clique):
                    bind(winner, loser, price if len(clique) == 2 else 0)
        return drags
