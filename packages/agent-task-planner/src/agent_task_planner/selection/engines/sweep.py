"""Branch and bound, breadth first: all part-plans pass through the decision diagram together, in numpy.

Each is bounded at several sets of prices for the budgets, which comes close to solving the relaxation again
for it, and is dropped if another beats it on both cost and utility. So this is the engine for several
budgets, and for near-ties, among which depth-first branching gets lost.
"""

from __future__ import annotations

from math import inf, prod

import numpy as np
from numpy.typing import NDArray

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem
from agent_task_planner.selection.engines.decision_diagram import DiagramLayer
from agent_task_planner.selection.engines.greedy import greedy_plan
from agent_task_planner.selection.engines.pareto_arrays import Floats, Integers, undominated

# Tuned on the benchmarks' problems with one to five budgets.
_PRICE_SETS_A_BUDGET = 4
_MOST_PRICE_SETS = 24
_SPREADS = (0.02, 0.08, 0.3, 1)
"""Of the other prices around the given ones, as a share of a usual price."""
_FEW_STATES = 200
"""So few are not worth sorting, or meeting from the other end."""
_LAYERS_AT_FULL_WIDTH = 20
_STEPS_A_LAYER = 1_000
_MOST_BYTES = 250_000_000
_PRODUCTS_AT_ONCE = 2**17
"""So few stay in the processor's cache, and do not make numpy start threads."""
_ROUNDING = 1e-11


def sweep(best: Best, layers: list[DiagramLayer], prices: list[float], clock: Clock, states: int) -> None:
    """`prices` are any guess at the utility of a unit of each budget; a good one prunes more.

    It is a proof if it needs no more than about `states` part-plans at a time, and otherwise a good plan.
    """
    search = _with_the_most_hopeful if best.problem.other_budgets else _from_both_ends
    search(best, layers, _price_sets(best.problem, prices), clock, states)


def _with_the_most_hopeful(
    best: Best, layers: list[DiagramLayer], prices: Floats, clock: Clock, most: int
) -> None:
    front, to_beat = _Front(best, layers, prices), best.utility
    while front.depth < len(layers) and len(front.node):
        if clock.expired():
            return
        front.advance(min(most, front.most_states, _MOST_BYTES // 8 // len(layers)))
    if len(front.node):
        best.offer(front.plan(_best(front.totals)))
    if front.hope_given_up < 0:
        best.settle()
    else:
        best.cap(to_beat + 1 + int(front.hope_given_up))


def _from_both_ends(
    best: Best, layers: list[DiagramLayer], prices: Floats, clock: Clock, states: int
) -> None:
    """With one budget, part-plans from the two ends can be joined by a binary search."""
    head = _Front(best, layers, prices)
    while head.depth < len(layers) and 0 < len(head.node) <= _FEW_STATES and not clock.expired():
        head.advance()
    if head.depth == len(layers) or not len(head.node):
        best.offer(head.plan(_best(head.totals)) if len(head.node) else [])
        best.settle()
        return
    tail = _Front(best, [layer.mirrored() for layer in reversed(layers)], prices)
    steps = _LAYERS_AT_FULL_WIDTH * states + _STEPS_A_LAYER * len(layers)
    while head.depth + tail.depth < len(layers) and len(head.node) and len(tail.node):
        front = min(head, tail, key=lambda each: len(each.node))
        steps -= len(front.node)
        if steps < 0 or len(front.node) > front.most_states or clock.expired():
            best.offer(_bridged(head, tail, layers, best))
            return
        front.advance()
    for node in np.intersect1d(head.node, tail.node):
        best.offer(_joined(head, node, tail, node, best.problem.budget) or [])
    best.settle()


class _Front:
    """The part-plans over the first layers of one direction."""

    def __init__(self, best: Best, layers: list[DiagramLayer], prices: Floats) -> None:
        self._problem = problem = best.problem
        self._amounts = np.array([problem.utility, *[each.amounts for each in problem.allowances]])
        self._capacity = np.array([[each.capacity] for each in problem.allowances])
        self._weights = np.hstack([np.ones((len(prices), 1)), -prices])
        # A better plan gains one more utility, or leaves more of the first budget unspent.
        least_gain = np.minimum(1, prices[:, :1] * (problem.budget - best.cost + 1))
        unspent = prices @ self._capacity
        rounding = _ROUNDING * (abs(self._weights) @ self._amounts.sum(1, keepdims=True) + unspent)
        self._steps = self._looked_back(layers, unspent + rounding - least_gain - best.utility)
        self._trail: list[tuple[int, NDArray[np.int32]]] = []
        """For each state of each layer: twice the state that it came from, plus 1 if it took the task."""
        self.node = np.zeros(1, np.int64)
        self.totals = np.zeros((len(self._amounts), 1), np.int64)
        """A row for the utility, and one for each budget."""
        self.hope_given_up = -inf
        self.most_states = _MOST_BYTES // 32 // (len(self._amounts) + 8)
        """Each has two children, whose totals and some indexes take 8 bytes each, and are copied once."""

    def _looked_back(
        self, layers: list[DiagramLayer], at_the_end: Floats
    ) -> list[tuple[DiagramLayer, Integers, Floats]]:
        """From the last layer: its successors, and the most margin to come after it, by price and node."""
        margins, steps = self._weights @ self._amounts, []
        to_come = np.hstack([at_the_end, np.full_like(at_the_end, -inf)])
        for layer in reversed(layers):
            steps.append((layer, successors := np.array(layer.successors()), to_come))
            by_way = to_come.take(successors, 1)
            by_way[:, 1::2] += margins[:, layer.task, None, None]
            to_come = by_way.max(1)
        return steps

    @property
    def depth(self) -> int:
        return len(self._trail)

    def advance(self, most_states: int | None = None) -> None:
        """Decide one more task, and keep the part-plans that may still beat the best."""
        layer, successors, to_come = self._steps.pop()
        reached = successors.take(self.node, 1)
        way, origin = (reached >= 0).nonzero()
        node, taken = reached[way, origin], way & 1
        totals = self.totals.take(origin, 1)
        totals += self._amounts[:, layer.task, None] * taken
        hope = self._hope(node, totals, to_come)
        kept = ((hope >= 0) & (totals[1:] <= self._capacity).all(0)).nonzero()[0]
        if len(kept) > _FEW_STATES:
            kept = kept[self._undominated(node[kept], totals.take(kept, 1), layer.nodes_after)]
        if most_states and len(kept) > most_states:
            ranked = kept[(-hope[kept]).argpartition(most_states)]
            kept, self.hope_given_up = (
                ranked[:most_states],
                max(self.hope_given_up, hope[ranked[most_states]]),
            )
        self._trail.append((layer.task, (2 * origin + taken)[kept].astype(np.int32)))
        self.node, self.totals = node[kept], totals.take(kept, 1)

    def _hope(self, node: Integers, totals: Integers, to_come: Floats) -> Floats:
        """How far each state's least bound lies above what a better plan needs."""
        hope, step = np.empty(len(node)), _PRODUCTS_AT_ONCE // self._weights.size
        for start in range(0, len(node), step):
            some = slice(start, start + step)
            bounds = self._weights @ totals[:, some].astype(np.float64)
            bounds += to_come.take(node[some], 1)
            bounds.min(0, out=hope[some])
        return hope

    def _undominated(self, group: Integers, totals: Integers, nodes: int) -> Integers | slice:
        """Of those at one node that use the same of the other budgets, the best for each cost."""
        span = max(self._problem.budget, int(totals[0].max())) + 1
        spans = [each.capacity + 1 for each in self._problem.other_budgets]
        if nodes * span * prod(spans) >= 2**63:
            return slice(None)
        for used, size in zip(totals[2:], spans, strict=True):
            group = group * size + used
        return undominated(group * span + totals[1], group * span + totals[0])

    def plan(self, state: int) -> list[int]:
        plan = []
        for task, steps in reversed(self._trail):
            state, taken = divmod(steps.item(state), 2)
            if taken:
                plan.append(task)
        return plan


def _price_sets(problem: Problem, prices: list[float]) -> Floats:
    """The given prices, and others scattered around them."""
    usual = [sum(problem.utility) / (sum(each.amounts) + 1) / len(prices) for each in problem.allowances]
    count = min(_PRICE_SETS_A_BUDGET * len(prices), _MOST_PRICE_SETS)
    scatter = np.random.default_rng(0).normal(0, usual, (count, len(prices)))
    scatter *= np.resize(_SPREADS, len(scatter))[:, None]
    return np.vstack([prices, prices + scatter, prices - scatter]).clip(0)


def _bridged(head: _Front, tail: _Front, layers: list[DiagramLayer], best: Best) -> list[int]:
    """Fronts that have not met still offer a vast choice, with the tasks between them as in a known plan."""
    known = set(best.plan or greedy_plan(best.problem))
    passed, nodes = layers[: len(layers) - tail.depth], [0]
    for task, arcs, *_ in passed:
        nodes += [end for start, end, taken in arcs if start == nodes[-1] and taken == (task in known)]
    bridge = [layer.task for layer in passed[head.depth :] if layer.task in known]
    ends = _joined(
        head, nodes[head.depth], tail, nodes[-1], best.problem.budget - best.problem.cost_of(bridge)
    )
    return [] if ends is None else ends + bridge


def _joined(head: _Front, head_node: int, tail: _Front, tail_node: int, budget: int) -> list[int] | None:
    """The best plan of one part from each of these two nodes."""
    starts, ends = (head.node == head_node).nonzero()[0], (tail.node == tail_node).nonzero()[0]
    ends = ends[undominated(tail.totals[1, ends], tail.totals[0, ends])]
    partners = tail.totals[1, ends].searchsorted(budget - head.totals[1, starts], "right") - 1
    starts, ends = starts[partners >= 0], ends[partners[partners >= 0]]
    if not len(starts):
        return None
    pair = _best(head.totals[:, starts] + tail.totals[:, ends])
    return head.plan(starts[pair]) + tail.plan(ends[pair])


def _best(totals: Integers) -> int:
    """The state with the most utility, and of those the cheapest."""
    richest = (totals[0] == totals[0].max()).nonzero()[0]
    return int(richest[totals[1, richest].argmin()])
