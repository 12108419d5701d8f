"""Who waits for whom. A node is an entry's position, or a gate that stands for several nodes at once.

Gates keep the graph as small as the plan: a phase is one node, not an edge to each of its tasks.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from powerplan.plan.order.outline import Part

Source = Literal["marker", "nesting", "member", "words", "waves", "numbered", "phase", "steps"]

WRITTEN, SAID, IMPLIED = 2, 1, 0
STRENGTH: dict[Source, int] = {
    "marker": WRITTEN,
    "nesting": WRITTEN,
    "member": WRITTEN,
    "words": SAID,
    "waves": SAID,
    "numbered": IMPLIED,
    "phase": IMPLIED,
    "steps": IMPLIED,
}
"""In a cycle, the weaker link gives way."""


class Link(NamedTuple):
    target: int
    source: Source
    line: int = 0
    """Where it is written; 0 if it follows from where the target stands."""


class Gate(NamedTuple):
    kind: Literal["start", "group", "earlier", "heading", "unknown"]
    """`start` holds what a heading or a parent waits for, for all under it. `group` is some tasks, and
    `earlier` the same with all before them. `heading` is all the work under one. `unknown` never opens."""
    part: Part | None = None
    name: str = ""
    far_end: int | None = None
    """If it stands for a range of tasks, the position of the one that is the most gates away."""


class Graph:
    def __init__(self, entries: int) -> None:
        self.entries = entries
        self.links: dict[int, Sequence[Link]] = {}
        """Has every node. A link to anything else holds nothing up."""
        self.gates: dict[int, Gate] = {}
        self.starts: dict[int, list[int]] = {}
        """For a parent or a heading's gate, the gates that hold what it waits for."""

    def gate(self, gate: Gate, links: list[Link]) -> int:
        node = self.entries + len(self.gates)
        self.gates[node], self.links[node] = gate, links
        return node

    def spelled_out(self, node: int) -> Iterator[Link]:
        """A node's links, with those that it inherits in place of the gates that hold them."""
        for link in self.links.get(node, ()):
            gate = self.gates.get(link.target)
            yield from self.spelled_out(link.target) if gate and gate.kind == "start" else [link]

    def sorted(self) -> tuple[list[int], dict[int, list[int]]]:
        """The nodes that no cycle holds up, each after all that it waits for; and who waits for a node."""
        links = self.links
        waiters: dict[int, list[int]] = {}
        missing = dict.fromkeys(links, 0)
        for node, own in links.items():
            for link in own:
                if link.target in links:
                    waiters.setdefault(link.target, []).append(node)
                    missing[node] += 1
        order = [node for node, count in missing.items() if not count]
        for node in order:
            for waiter in waiters.get(node, ()):
                missing[waiter] -= 1
                if not missing[waiter]:
                    order.append(waiter)
        return order, waiters

    def knots(self, among: Iterable[int]) -> list[list[int]]:
        """Each group of these nodes that wait for one another: the components that have a cycle."""
        nodes = dict.fromkeys(among)
        forward = {node: [link.target for link in self.links[node] if link.target in nodes] for node in nodes}
        backward: dict[int, list[int]] = {node: [] for node in nodes}
        for node, targets in forward.items():
            for target in targets:
                backward[target].append(node)
        seen: set[int] = set()
        finished = [node for root in nodes for node in _finishing_order(forward, root, seen)]
        seen = set()
        groups = (list(_finishing_order(backward, root, seen)) for root in reversed(finished))
        return [group for group in groups if len(group) > 1 or (group and group[0] in forward[group[0]])]

    def cycle_through(self, start: int, knot: Sequence[int]) -> list[int]:
        """A shortest cycle from a node of a knot back to it."""
        inside = set(knot)
        came_from: dict[int, int] = {}
        queue = [start]
        for node in queue:
            for link in self.links[node]:
                if link.target in inside and link.target not in came_from:
                    came_from[link.target] = node
                    queue.append(link.target)
        path = [start, came_from[start]]
        while path[-1] != start:
            path.append(came_from[path[-1]])
        return path[::-1]


def _finishing_order(edges: Mapping[int, list[int]], root: int, seen: set[int]) -> Iterator[int]:
    """Depth first, without recursion: a chain of needs can be as long as the plan."""
    if root in seen:
        return
    seen.add(root)
    stack = [(root, iter(edges[root]))]
    while stack:
        for target in stack[-1][1]:
            if target not in seen:
                seen.add(target)
                stack.append((target, iter(edges[target])))
                break
        else:
            yield stack.pop()[0]
