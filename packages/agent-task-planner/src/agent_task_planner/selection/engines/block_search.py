"""Branch and bound on minimum cuts. It is the engine for deep graphs of prerequisites.

There the relaxation takes a share of hundreds of tasks at once. Branching on the task whose needs and whose
dependants both matter most breaks that block up within a few dozen nodes, where CP-SAT takes thousands.
"""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from agent_task_planner.clock import Clock
from agent_task_planner.native.max_flow import Integers, Mask, MinimumCut
from agent_task_planner.problem import Best, Problem, both_ways
from agent_task_planner.selection.bounds.cuts import Split, TaskArrays, columns, split
from agent_task_planner.selection.engines.branch_and_bound import branch_and_bound
from agent_task_planner.selection.engines.reach import Reach

# Tuned on layered graphs and trees of 60 to 800 tasks, and on the public next-release problems.
_FEW_TASKS = 50
_NODES_FOR_FEW = 300
"""A node with so few tasks goes to plain branching first."""
_LARGEST_BLOCK_TO_FIX_AROUND = 0.7
"""As a share of a node's tasks. Only those outside the block can be ruled in or out by their margins."""
_MOST_PIVOTS = 256
"""The tasks of a block that are weighed for branching on."""
_DIVE_SHARE = 0.7
"""A dive goes on while it may gain this share of what the best open node may."""


class _Node(NamedTuple):
    free: Mask
    taken: Mask
    bound: int


class BlockSearch:
    """It dives from the open node with the highest bound, and can be run on where it stopped."""

    def __init__(self, best: Best, clock: Clock) -> None:
        self._best, self._clock = best, clock
        problem = best.problem
        self._whole = TaskArrays.of(problem)
        self._rivals = columns(both_ways(problem.conflicts))
        self._size = size = len(problem.cost)
        self._needs = Reach(size, problem.prerequisites)
        self._dependants = Reach(size, [pair[::-1] for pair in reversed(problem.prerequisites)])
        self._open: list[tuple[int, int, _Node]] = []
        self._arrivals = count()
        nothing = np.zeros(len(problem.cost), np.bool_)
        self._keep(_Node(~nothing, nothing, best.bound))

    def run(self, nodes: float) -> None:
        best = self._best
        node = None
        while (node or self._open) and nodes > 0 and not best.settled and not self._clock.expired():
            node = node or heappop(self._open)[-1]
            children = self._branch(node) if node.bound >= best.utility else None
            nodes -= 1
            node = self._dive(*children) if children else None
        if node:
            self._keep(node)
        if self._open:
            best.cap(self._open[0][-1].bound)
        else:
            best.settle()

    def _dive(self, child: _Node, sibling: _Node) -> _Node | None:
        """Keep the sibling for later, and the child too if others promise far more."""
        self._keep(sibling)
        utility = self._best.utility
        if child.bound - utility >= _DIVE_SHARE * (self._open[0][-1].bound - utility):
            return child
        self._keep(child)
        return None

    def _keep(self, node: _Node) -> None:
        heappush(self._open, (-node.bound, -next(self._arrivals), node))

    def _branch(self, node: _Node) -> tuple[_Node, _Node] | None:
        """The child to dive into, and the other. None if the node holds nothing better."""
        best, whole, taken = self._best, self._whole, node.taken
        room = best.problem.budget - int(whole.cost[taken].sum())
        if room < 0 or self._clash(taken) is not None:
            return None
        free = self._worth_trying(node.free, taken, room)
        if whole.cost[free].sum() <= room:
            clash = self._offer(taken | free)
            return None if clash is None else self._children(_Node(free, taken, node.bound), clash)
        part = whole.only(free)
        found = split(part, room)
        plan = taken.copy()
        plan[found.taken] = True
        clash = self._offer(plan)
        # From here on, utility is counted times the block's cost.
        scale, price = found.block_cost, found.block_utility
        ceiling = int(whole.utility[plan].sum()) * scale + price * found.room
        slack = best.slack_below(ceiling, price, scale)
        if slack < 0:
            return None
        node = _Node(free, taken, ceiling // scale)
        if len(found.block.cost) <= _LARGEST_BLOCK_TO_FIX_AROUND * len(part.cost):
            margins = self._margins(part, found)
            must_leave = self._needs.into(-margins > slack)
            must_take = free & self._dependants.into(margins > slack)
            node = _Node(free & ~must_leave & ~must_take, taken | must_take, node.bound)
        if np.count_nonzero(node.free) <= _FEW_TASKS and self._settled_by_branching(node):
            return None
        take, leave = self._children(node, self._pivot(found) if clash is None else clash)
        return (take, leave) if 2 * found.room > scale else (leave, take)

    def _worth_trying(self, free: Mask, taken: Mask, room: int) -> Mask:
        """Without the tasks that are ruled out, cost too much, or lead to nothing."""
        whole, (tasks, rivals) = self._whole, self._rivals
        barred = free & (whole.cost > room)
        barred[rivals[taken[tasks]]] = True
        if barred.any():
            free = free & ~self._needs.into(barred)
        useful = free & (whole.utility > 0)
        if np.count_nonzero(useful) < np.count_nonzero(free):
            free = free & self._dependants.into(useful)
        return free

    def _clash(self, plan: Mask) -> int | None:
        """A task of the plan that conflicts with another."""
        tasks, rivals = self._rivals
        clashing = tasks[plan[tasks] & plan[rivals]] if len(tasks) else tasks
        return int(clashing.max()) if len(clashing) else None

    def _offer(self, plan: Mask) -> int | None:
        """A task to branch on, if the plan has a conflict."""
        clash = self._clash(plan)
        if clash is None and self._whole.utility[plan].sum() >= self._best.utility:
            self._best.offer(plan.nonzero()[0].tolist())
        return clash

    def _margins(self, part: TaskArrays, found: Split) -> Integers:
        """What a plan gives away by leaving each task out, or if negative by taking it."""
        margins = part.weights(found.block_utility, found.block_cost)
        flows = MinimumCut(margins, part.tasks, part.needs).flows()
        np.subtract.at(margins, part.tasks, flows)
        np.add.at(margins, part.needs, flows)
        return self._of_all(part, margins)

    def _pivot(self, found: Split) -> int:
        """The task of the block whose needs lose most, and whose dependants gain most, at its price."""
        block = found.block
        weights = self._of_all(block, block.weights(found.block_utility, found.block_cost))
        every_nth = -(-len(block.numbers) // _MOST_PIVOTS)
        candidates = block.numbers[::every_nth]
        lost = np.maximum(-self._needs.sums(candidates, weights), 0)
        gained = np.maximum(self._dependants.sums(candidates, weights), 0)
        return int(candidates[((lost + 1.0) * (gained + 1.0)).argmax()])

    def _of_all(self, part: TaskArrays, amounts: Integers) -> Integers:
        """With zeros for the tasks outside the part."""
        of_all = np.zeros(self._size, np.int64)
        of_all[part.numbers] = amounts
        return of_all

    def _children(self, node: _Node, task: int) -> tuple[_Node, _Node]:
        own = self._whole.numbers == task
        needs, dependants = node.free & self._dependants.into(own), self._needs.into(own)
        take = _Node(node.free & ~needs, node.taken | needs, node.bound)
        return take, _Node(node.free & ~dependants, node.taken, node.bound)

    def _settled_by_branching(self, node: _Node) -> bool:
        best, (tasks, rivals) = self._best, self._rivals
        if len(tasks) and (node.taken | node.free)[tasks][(node.taken | node.free)[rivals]].any():
            return False
        taken, part = node.taken.nonzero()[0].tolist(), self._whole.only(node.free)
        utility, cost = best.problem.utility_of(taken), best.problem.cost_of(taken)
        problem = Problem(
            part.utility.tolist(), part.cost.tolist(), best.problem.budget - cost, part.links(), []
        )
        inner = Best(problem, best.utility - utility, best.cost - cost)
        branch_and_bound(inner, self._clock, _NODES_FOR_FEW)
        best.offer(taken + part.numbers[inner.plan].tolist())
        return inner.settled
