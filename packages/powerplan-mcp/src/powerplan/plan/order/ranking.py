"""Which ready task comes first."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import LIVE, WORK, Box

USUAL_PRIORITY = 2


def usual_cost(plan: Plan) -> float:
    """What a missing cost counts as: the median of those that the plan states."""
    costs = sorted(cost for task in plan.entries if (cost := task.item.markers.cost) is not None) or [1]
    middle = (costs[len(costs) // 2] + costs[(len(costs) - 1) // 2]) / 2
    return int(middle) if middle == int(middle) else middle


class Ranking:
    def __init__(
        self, plan: Plan, boxes: Mapping[int, Box], order: Sequence[int], waiters: Mapping[int, list[int]]
    ) -> None:
        """`order` has each node after those that it waits for."""
        self._boxes = boxes
        self._usual_cost = plan.derived(usual_cost)
        self._has_values = any(task.item.markers.value is not None for task in plan.entries)
        self._chains: dict[int, float] = {}
        """The cost of the longest chain of work that starts at each node."""
        self.priorities: dict[int, int] = {}
        """With what each inherits. Empty if the plan gives none."""
        for node in reversed(order):
            longest = max([self._chains.get(waiter, 0) for waiter in waiters.get(node, ())], default=0)
            box = boxes.get(node)
            self._chains[node] = longest + self.cost(box) if box and box.role in WORK else longest
        if any(box.item.markers.priority is not None for box in boxes.values()):
            self._inherit_priorities(order, waiters)

    def _inherit_priorities(self, order: Sequence[int], waiters: Mapping[int, list[int]]) -> None:
        for node in reversed(order):
            given = [self.priorities[waiter] for waiter in waiters.get(node, ()) if waiter in self.priorities]
            box = self._boxes.get(node)
            if box and box.role in LIVE:
                given.append(_own_priority(box))
            if given:
                self.priorities[node] = min(given)

    def cost(self, box: Box) -> float:
        cost = box.item.markers.cost
        return self._usual_cost if cost is None else cost

    def key(self, position: int) -> tuple[bool, int, float, float, int]:
        """What ready tasks are sorted by. The lowest is the best."""
        box = self._boxes[position]
        rate = 0.0
        if self._has_values:
            markers, cost = box.item.markers, self.cost(box)
            value = 1 if markers.value is None else markers.value
            rate = value * markers.chance / cost if cost else math.inf
        priority = self.priorities.get(position, USUAL_PRIORITY)
        return box.optional, priority, -rate, -self._chains.get(position, 0), position


def _own_priority(box: Box | None) -> int:
    """A task's priority before it inherits any. A subtask without one has its parent's."""
    while box and box.item.markers.priority is None:
        box = box.parent
    return USUAL_PRIORITY if box is None else box.item.markers.priority or 0
