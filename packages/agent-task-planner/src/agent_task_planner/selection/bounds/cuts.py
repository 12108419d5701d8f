"""The relaxation of the budget and the prerequisites, by minimum cuts, which beat the simplex solver at it.

At the right price for a unit of cost, the best fractional plan takes some tasks whole and an equal share of
each task in one *block*. Each cut tries the block's own utility per cost as that price, and shrinks it.
"""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

import numpy as np

from agent_task_planner.native.max_flow import MOST_WEIGHT, Integers, Mask, MinimumCut
from agent_task_planner.problem import Pair, Problem
from agent_task_planner.selection.bounds.fractional import Fractional


class TaskArrays(NamedTuple):
    """Some of a problem's tasks, in arrays. Prerequisites go from `tasks` to `needs`, which are positions."""

    numbers: Integers
    """Of each task in the problem."""
    utility: Integers
    cost: Integers
    tasks: Integers
    needs: Integers

    @classmethod
    def of(cls, problem: Problem) -> TaskArrays:
        utility, cost = np.array(problem.utility, np.int64), np.array(problem.cost, np.int64)
        return cls(np.arange(len(cost), dtype=np.int64), utility, cost, *columns(problem.prerequisites))

    def only(self, kept: Mask) -> TaskArrays:
        position, links = kept.cumsum() - 1, kept[self.tasks] & kept[self.needs]
        return TaskArrays(
            self.numbers[kept],
            self.utility[kept],
            self.cost[kept],
            position[self.tasks[links]],
            position[self.needs[links]],
        )

    def links(self) -> list[Pair]:
        return list(zip(self.tasks.tolist(), self.needs.tolist(), strict=True))

    def weights(self, block_utility: int, block_cost: int) -> Integers:
        """Each task's utility less the price of its cost, times the block's cost."""
        return self.utility * block_cost - self.cost * block_utility


class Split(NamedTuple):
    taken: Integers
    block: TaskArrays
    block_utility: int
    block_cost: int
    room: int
    """What is left for the block, and less than it costs."""


def columns(pairs: list[Pair]) -> tuple[Integers, Integers]:
    flat = np.fromiter(chain.from_iterable(pairs), np.int64, 2 * len(pairs))
    return flat[::2], flat[1::2]


def suits_cuts(problem: Problem) -> bool:
    return (
        bool(problem.prerequisites)
        and not (problem.other_budgets or problem.any_of)
        and sum(problem.utility) * sum(problem.cost) < MOST_WEIGHT
        and problem.fits_64_bits
    )


def split(network: TaskArrays, room: int) -> Split:
    """The tasks together must cost more than `room`."""
    taken = [network.numbers[:0]]
    while True:
        utility, cost = int(network.utility.sum()), int(network.cost.sum())
        better = MinimumCut(network.weights(utility, cost), network.tasks, network.needs).heaviest()
        if better is None:
            return Split(np.concatenate(taken), network, utility, cost, room)
        spent = int(network.cost[better].sum())
        if spent <= room:
            room -= spent
            taken.append(network.numbers[better])
            network = network.only(~better)
        else:
            network = network.only(better)


def fractional_by_cuts(problem: Problem) -> Fractional:
    if sum(problem.cost) <= problem.budget:
        return Fractional([1.0] * len(problem.cost), [0], [0.0] * len(problem.prerequisites), [])
    network = TaskArrays.of(problem)
    taken, block, utility, cost, room = split(network, problem.budget)
    shares = np.zeros(len(problem.cost))
    shares[taken], shares[block.numbers] = 1, room / cost
    flows = MinimumCut(network.weights(utility, cost), network.tasks, network.needs).flows()
    return Fractional(shares.tolist(), [utility / cost], (flows / cost).tolist(), [])
