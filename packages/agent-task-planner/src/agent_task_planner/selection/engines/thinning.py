"""A good plan where the relaxation shares out a huge block: give up its poorest tasks and cut again."""

from __future__ import annotations

import numpy as np

from agent_task_planner.clock import Clock
from agent_task_planner.native.max_flow import Integers
from agent_task_planner.problem import Problem
from agent_task_planner.selection.bounds.cuts import Network, split
from agent_task_planner.selection.engines.reach import Reach

# Tuned on layered graphs of 25,000 tasks.
_GIVEN_UP = 0.15
_SMALL_BLOCK = 10


def thinned_shares(problem: Problem, clock: Clock) -> list[float]:
    """1 for the tasks to take first, as `greedy_plan` reads it."""
    network, room = Network.of(problem), problem.budget
    taken = np.zeros(len(problem.cost), np.bool_)
    while network.cost.sum() > room:
        found = split(network, room)
        taken[found.taken], room = True, found.room
        if len(found.block.numbers) <= _SMALL_BLOCK or clock.expired():
            break
        poorest = np.isin(network.numbers, _least_promising(found.block))
        given_up = Reach(len(poorest), network.links()).into(poorest)
        network = network.only(~given_up & ~taken[network.numbers])
    else:
        taken[network.numbers] = True
    return [float(each) for each in taken.tolist()]


def _least_promising(block: Network) -> Integers:
    """By the best utility per cost, needs included, of the task or of anything that it leads to."""
    links = block.links()
    cost = (block.cost + 1.0).tolist()
    for task, need in links:
        cost[task] += cost[need]
    promise = (block.utility / np.array(cost)).tolist()
    for task, need in reversed(links):
        promise[need] = max(promise[need], promise[task])
    # Of equals the last go first, so that a task never goes before its dependants.
    most_promising_first = (-np.array(promise)).argsort(kind="stable")
    return block.numbers[most_promising_first[-int(_GIVEN_UP * len(cost)) :]]
