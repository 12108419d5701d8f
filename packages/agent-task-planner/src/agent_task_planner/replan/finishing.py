"""What each state gains if no more gambles are taken: a great many small selections, solved together."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_task_planner.clock import Clock
from agent_task_planner.engines.fronts import Integers, entries_of, undominated
from agent_task_planner.problem import bits
from agent_task_planner.replan.odds import Odds

Floats = NDArray[np.float64]


class TooLarge(Exception):
    """The exact search ran out of time or of its allowance."""


class TaskMasks(NamedTuple):
    """The constraints as bit masks. `needs` and `dependants` are direct or not, and hold the task itself."""

    cost: list[int]
    gain: list[float]
    """The expected utility of an attempt."""
    needs: list[int]
    dependants: list[int]
    bans: list[int]
    runnable: int
    sure: int

    @classmethod
    def of(cls, odds: Odds) -> TaskMasks:
        problem = odds.problem
        own = [1 << task for task in problem.tasks]
        needs, dependants, bans = problem.reach(own)
        gain = [utility * chance for utility, chance in zip(problem.utility, odds.chance, strict=True)]
        runnable = sum(bit for bit, banned in zip(own, bans, strict=True) if not bit & banned)
        sure = sum(bit for bit, chance in zip(own, odds.chance, strict=True) if chance == 1)
        return cls(problem.cost, gain, needs, dependants, bans, runnable, sure)

    def cost_of(self, tasks: Integers) -> Integers:
        total = np.zeros(len(tasks), np.int64)
        for task in bits(int(np.bitwise_or.reduce(tasks))):
            total += (tasks >> task & 1) * self.cost[task]
        return total


def finishing_values(masks: TaskMasks, safe: Integers, budget: Integers, clock: Clock, most: int) -> Floats:
    """Sets of tasks shrink to the same few as tasks are decided, so they share their Pareto fronts."""
    sets, set_of_state = np.unique(safe, return_inverse=True)
    present, constant = int(np.bitwise_or.reduce(sets)), int(np.bitwise_and.reduce(sets))
    # Unconstrained tasks that every set has go last, where only one set is left.
    shared = [t for t in bits(constant) if masks.needs[t] == masks.dependants[t] and not masks.bans[t]]
    order = [task for task in sorted(bits(present)) if task not in shared] + shared
    layers = []
    for task in order:
        holders = (sets >> task & 1).nonzero()[0]
        if_left = sets.copy()
        if_left[holders] &= ~masks.dependants[task]
        if_taken = sets[holders] & ~(masks.bans[task] | 1 << task)
        parents = np.concatenate([np.arange(len(sets)), holders])
        taken = np.arange(len(parents)) >= len(sets)
        sets, children = np.unique(np.concatenate([if_left, if_taken]), return_inverse=True)
        layers.append((task, parents, children, taken))
        if clock.expired():
            raise TooLarge

    node, cost, gain = np.zeros(1, np.int64), np.zeros(1, np.int64), np.zeros(1)
    most_cost = budget.max()
    for task, parents, children, taken in reversed(layers):
        if len(node) > most // 4 or clock.expired():
            raise TooLarge
        entries, counts = entries_of(node, children)
        node, taken = parents.repeat(counts), taken.repeat(counts)
        cost, gain = cost[entries] + taken * masks.cost[task], gain[entries] + taken * masks.gain[task]
        kept = (cost <= most_cost).nonzero()[0]
        kept = kept[undominated(_by_node(node[kept], cost[kept]), _by_node(node[kept], gain[kept]))]
        node, cost, gain = node[kept], cost[kept], gain[kept]
    return gain[_by_node(node, cost).searchsorted(_by_node(set_of_state, budget), "right") - 1]


def _by_node(node: Integers, amount: Integers | Floats) -> NDArray[np.complex128]:
    """numpy orders complex numbers as pairs, and a float holds any budget exactly."""
    keys = np.empty(len(node), np.complex128)
    keys.real, keys.imag = node, amount
    return keys
