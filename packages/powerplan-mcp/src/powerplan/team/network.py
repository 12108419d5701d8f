"""Open work as the planner takes it: tasks, milestones that cost nothing, and pairs of prerequisites."""

from __future__ import annotations

from collections.abc import Callable

from powerplan.plan.order.boxes import Box
from powerplan.team.readiness import Readiness

MILESTONE = "end of "
"""No task's id has a space."""


def is_milestone(id: str) -> bool:
    return id.startswith(MILESTONE)


class Network:
    def __init__(self, readiness: Readiness, wanted: Callable[[Box], bool]) -> None:
        """It has the wanted tasks that wait for nothing outside it."""
        self._order = order = readiness.order
        needs: dict[int, list[int]] = {}
        stands_for: dict[int, int] = {}
        for node in filter(order.holds_up, order.sequence):
            box = order.boxes.at.get(node)
            targets = [link.target for link in order.graph.links[node] if order.holds_up(link.target)]
            is_task = box is not None and box.role != "container"
            if not all(target in stands_for for target in targets):
                continue
            # A milestone is of use only while it waits for something.
            if not (wanted(box) if box and is_task else targets):
                continue
            own = list(dict.fromkeys(stands_for[target] for target in targets))
            # In a plain sequence, each gate has one task that already waits for all the rest.
            if not is_task and set(own[1:]) <= set(needs[own[0]]) and not (box and box.item.markers.value):
                stands_for[node] = own[0]
            else:
                stands_for[node], needs[node] = node, own
        used = {node for node in needs if node in order.boxes.at}
        for node in reversed(needs):
            if node in used:
                used.update(needs[node])
        self.needs = {node: needs[node] for node in sorted(used)}
        """By node: tasks in the file's order, then milestones."""

    def name(self, node: int) -> str:
        order = self._order
        box = order.boxes.at.get(node)
        if box and box.role != "container":
            return order.name(node)
        return f"{MILESTONE}{order.name(node) if order.is_named(node) else 'group'} #{node}"

    def prerequisites(self) -> list[dict[str, str]]:
        name = self.name
        return [
            {"task": name(node), "requires": name(need)} for node, own in self.needs.items() for need in own
        ]
