"""What each state gains if no more gambles are taken: a great many small selections, solved together."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from agent_task_planner.clock import Clock, TooLarge
from agent_task_planner.problem import bits
from agent_task_planner.replan.exact.masks import TaskMasks
from agent_task_planner.selection.engines.pareto_arrays import Floats, Integers, entries_of, undominated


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
        TooLarge.unless_in_time(clock)

    node, cost, gain = np.zeros(1, np.int64), np.zeros(1, np.int64), np.zeros(1)
    most_cost = budget.max()
    for task, parents, children, taken in reversed(layers):
        if len(node) > most or clock.expired():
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
