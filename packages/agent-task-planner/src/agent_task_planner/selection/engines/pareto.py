"""Dynamic programming along the decision diagram, from both ends until they meet.

Each node keeps only the part-plans that no other beats on both cost and utility, so the work does not depend
on the size of the numbers. It is the engine for ties and near-ties, among which branching gets lost.
"""

from __future__ import annotations

from math import inf

import numpy as np
from numpy.typing import NDArray

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best
from agent_task_planner.selection.engines.decision_diagram import Layer, build_diagram
from agent_task_planner.selection.engines.greedy import greedy_plan
from agent_task_planner.selection.engines.pareto_arrays import Integers, entries_of, undominated
from agent_task_planner.selection.engines.table import fill_tables, suits_tables

_MOST_STATES_IN_A_LAYER = 800_000
_MOST_NODES = 200_000


def pareto_search(best: Best, cost_price: float, clock: Clock, width: int, states: int) -> None:
    """`cost_price` is any guess at the utility of one unit of cost; a good one prunes more."""
    problem = best.problem
    margins = [u - cost_price * c for u, c in zip(problem.utility, problem.cost, strict=True)]
    clearest_first = sorted(problem.tasks, key=lambda task: -abs(margins[task]))
    layers = build_diagram(problem, clearest_first, min(width, _MOST_NODES // (len(margins) + 1)))
    if layers and suits_tables(problem, layers):
        fill_tables(best, layers)
        return
    # Node and amount share one 64-bit sort key.
    span = max(problem.budget, sum(problem.utility)) + 1
    if layers is None or span * max(layer.nodes_after for layer in layers) >= 2**63:
        return
    mirrored = [layer.mirrored() for layer in reversed(layers)]
    # The margin that a better plan has at least: it gains one more utility, or leaves more budget unspent.
    least_gain = min(1, cost_price * (problem.budget - best.cost + 1))
    needed = best.utility + least_gain - cost_price * problem.budget
    needed -= 1e-11 * (span + cost_price * (problem.budget + sum(problem.cost)))  # Covers all rounding.
    head = _Sweep(best, layers, _best_margins(mirrored, margins), cost_price, needed, span)
    tail = _Sweep(best, mirrored, _best_margins(layers, margins), cost_price, needed, span)
    for _ in layers:
        sweep = head if len(head.cost) <= len(tail.cost) else tail
        states -= len(sweep.cost)
        if states < 0 or len(sweep.cost) > _MOST_STATES_IN_A_LAYER or clock.expired():
            best.offer(_bridged(head, tail, layers, best, span))
            return
        if not sweep.advance():
            break
    else:
        best.offer(_best_join(head, tail, head.node, problem.budget, span) or [])
    best.settle()


def _best_margins(layers: list[Layer], margins: list[float]) -> list[list[float]]:
    """Before each layer and after the last: the most margin on any path from the start to each node."""
    reached = [[0.0]]
    for task, arcs, _, nodes in layers:
        before, after = reached[-1], [-inf] * nodes
        for start, end, taken in arcs:
            after[end] = max(after[end], before[start] + taken * margins[task])
        reached.append(after)
    return reached


class _Sweep:
    """The part-plans over the first layers of one direction, sorted by node and then by cost."""

    def __init__(
        self,
        best: Best,
        layers: list[Layer],
        margins_to_come: list[list[float]],
        cost_price: float,
        needed: float,
        span: int,
    ) -> None:
        self._problem, self._layers, self._margins_to_come = best.problem, layers, margins_to_come
        self._cost_price, self._needed, self._span = cost_price, needed, span
        self._least_utility = best.utility - sum(best.problem.utility)
        """With less, even all the tasks to come would not make up for it."""
        self.node: Integers = np.zeros(1, np.int64)
        self.cost = self.utility = self.node
        self._trail: list[tuple[NDArray[np.int32], NDArray[np.bool_]]] = []

    @property
    def depth(self) -> int:
        return len(self._trail)

    def advance(self) -> bool:
        """Decide one more task. False if no part-plan can still beat the best."""
        task, arcs, *_ = self._layers[self.depth]
        start, end, taken = np.array(arcs, np.int64).T
        origin, counts = entries_of(self.node, start)
        node, taken = end.repeat(counts), taken.repeat(counts)
        cost = self.cost[origin] + taken * self._problem.cost[task]
        utility = self.utility[origin] + taken * self._problem.utility[task]
        to_come = np.array(self._margins_to_come[-2 - self.depth])[node]
        hopeful = utility - self._cost_price * cost + to_come >= self._needed
        self._least_utility += self._problem.utility[task]
        kept = (hopeful & (utility >= self._least_utility) & (cost <= self._problem.budget)).nonzero()[0]
        if not len(kept):
            return False
        offset = node[kept] * self._span
        kept = kept[undominated(offset + cost[kept], offset + utility[kept])]
        self.node, self.cost, self.utility = node[kept], cost[kept], utility[kept]
        self._trail.append((origin[kept].astype(np.int32), taken[kept].astype(np.bool_)))
        return True

    def plan(self, state: int) -> list[int]:
        plan = []
        for layer, (origin, taken) in reversed(list(zip(self._layers, self._trail, strict=False))):
            if taken[state]:
                plan.append(layer.task)
            state = origin[state]
        return plan


def _bridged(head: _Sweep, tail: _Sweep, layers: list[Layer], best: Best, span: int) -> list[int]:
    """Sweeps that have not met still offer a vast choice, with the tasks between them as in a known plan."""
    known = set(best.plan or greedy_plan(best.problem))
    passed, nodes = layers[: len(layers) - tail.depth], [0]
    for task, arcs, *_ in passed:
        nodes += [end for start, end, taken in arcs if start == nodes[-1] and taken == (task in known)]
    bridge = [layer.task for layer in passed[head.depth :] if layer.task in known]
    meets = np.where(head.node == nodes[head.depth], nodes[-1], -1)
    ends = _best_join(head, tail, meets, best.problem.budget - best.problem.cost_of(bridge), span)
    return [] if ends is None else ends + bridge


def _best_join(head: _Sweep, tail: _Sweep, meets: Integers, budget: int, span: int) -> list[int] | None:
    """Each part-plan of `head` goes on from the node of `tail` that it `meets`."""
    partner = (tail.node * span + tail.cost).searchsorted(meets * span + budget - head.cost, "right") - 1
    states = ((partner >= 0) & (tail.node[partner] == meets)).nonzero()[0]
    if not len(states):
        return None
    utility = head.utility[states] + tail.utility[partner[states]]
    states = states[utility == utility.max()]
    state = states[(head.cost[states] + tail.cost[partner[states]]).argmin()]
    return head.plan(state) + tail.plan(partner[state])
