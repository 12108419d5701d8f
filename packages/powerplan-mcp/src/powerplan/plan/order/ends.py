"""What must be finished before whatever follows a task or a heading."""

from __future__ import annotations

from powerplan.plan.order.boxes import GIVEN_UP, LIVE, Box, Boxes
from powerplan.plan.order.graph import Gate, Graph, Link
from powerplan.plan.order.outline import Part


def holding(box: Box) -> list[int]:
    """The nodes that must be finished before whatever follows this box."""
    if box.optional:
        return []
    if box.role in LIVE:
        return [box.position]
    return [node for child in box.children for node in holding(child)]


class HeadingEnds:
    """Makes one gate for the end of each heading, when it is first asked for."""

    def __init__(self, graph: Graph, boxes: Boxes) -> None:
        self._graph = graph
        self._outermost = boxes.outermost
        self._ends: dict[Part, int] = {}
        self._parked_ends: dict[Part, int] = {}

    def of(self, part: Part) -> int:
        """The gate of all the required work under a heading."""
        if part not in self._ends:
            members = [node for box in self._outermost.get(part, ()) for node in holding(box)]
            self._ends[part] = self._gate(part, [*members, *map(self.of, part.children)])
        return self._ends[part]

    def of_parked(self, part: Part) -> int:
        """The gate of the work under a parked heading, which holds up only a marker that asks for it."""
        if part not in self._parked_ends:
            boxes = (box for each in part.walk() for box in self._outermost.get(each, ()))
            members = [box.position for box in boxes if box.role not in ("done", *GIVEN_UP)]
            self._parked_ends[part] = self._gate(part, members)
        return self._parked_ends[part]

    def _gate(self, part: Part, members: list[int]) -> int:
        return self._graph.gate(Gate("heading", part), [Link(node, "member") for node in members])
