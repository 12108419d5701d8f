"""A plan's order with its cycles broken, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cached_property

from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.order.boxes import WORK, Box, Boxes
from powerplan.plan.order.cycles import break_cycles
from powerplan.plan.order.edges import GraphBuilder
from powerplan.plan.order.graph import Link
from powerplan.plan.order.outline import Outline, Part
from powerplan.plan.order.ranking import Ranking
from powerplan.plan.order.written import rivals

_LONGEST_CYCLE_SHOWN = 20


class Order:
    """What each open box is, and what it waits for.

    It leaves out finished versions. Get one from `order_of`.
    """

    def __init__(self, plan: Plan, reopened: Container[int], unattended: bool = False) -> None:
        self._entries = plan.entries
        self.is_unattended = unattended
        self.rivals = plan.derived(rivals)
        self.outline = Outline(plan, whole=bool(reopened), unattended=unattended)
        self.boxes = Boxes(plan, self.outline, reopened, self.rivals)
        self.graph = graph = GraphBuilder(plan, self.outline, self.boxes).build()
        self.sequence, self.waiters = graph.sorted()
        self.knots: list[list[int]] = []
        """The groups of nodes that wait for one another."""
        if len(self.sequence) < len(graph.links):
            self.knots = break_cycles(graph, graph.links.keys() - set(self.sequence))
            self.sequence, self.waiters = graph.sorted()
        self.passed: set[int] = set()
        """The gates and containers that hold nothing up."""
        self.free: list[int] = []
        """The other nodes that wait for nothing."""
        self._settle()
        self.ranking = Ranking(plan, self.boxes.at, self.sequence, self.waiters)

    def _settle(self) -> None:
        links, gates, boxes, passed = self.graph.links, self.graph.gates, self.boxes.at, self.passed
        for node in self.sequence:
            is_container = node in boxes and boxes[node].role == "container"
            for target, source, _ in links[node]:
                if target in links and target not in passed and (source == "nesting" or not is_container):
                    break
            else:
                if is_container or (node in gates and gates[node].kind != "unknown"):
                    passed.add(node)
                elif node not in gates:
                    self.free.append(node)

    def holds_up(self, node: int) -> bool:
        return node in self.graph.links and node not in self.passed

    def box(self, task: Task) -> Box | None:
        return self.boxes.at.get(task.position)

    @cached_property
    def ranked(self) -> list[Box]:
        """The boxes that wait for nothing, best first."""
        return [self.boxes.at[position] for position in sorted(self.free, key=self.ranking.key)]

    @cached_property
    def sections_with_work(self) -> dict[Section, None]:
        """The sections that have required work, in the file's order."""
        boxes = self.boxes.at.values()
        return dict.fromkeys(box.part.section for box in boxes if box.role == "work" and not box.optional)

    @cached_property
    def open_boxes(self) -> list[Box]:
        """In the file's order. It leaves out checklists, and containers whose work is over."""
        return [
            box
            for position, box in self.boxes.at.items()
            if box.role not in ("done", "checklist") and box.item.mark and position not in self.passed
        ]

    @cached_property
    def required_work(self) -> dict[Part, list[int]]:
        """The positions of what is left to do directly under each heading."""
        found: dict[Part, list[int]] = {}
        for box in self.open_boxes:
            if box.role in WORK and not box.optional:
                found.setdefault(box.part, []).append(box.position)
        return found

    @cached_property
    def stalled(self) -> list[int]:
        """The positions of the tasks that the plan itself marks as failed, begun or given up."""
        return [box.position for box in self.open_boxes if box.role != "work" or box.item.markers.status]

    def open_links(self, node: int) -> Iterator[Link]:
        """What a node still waits for, with what it inherits spelled out."""
        return (link for link in self.graph.spelled_out(node) if self.holds_up(link.target))

    def nearest(self, node: int) -> int:
        """The task or the heading to name for a node: of several, the nearest that is open."""
        return self._nearest.get(node, node)

    @cached_property
    def _nearest(self) -> dict[int, int]:
        found: dict[int, int] = {}
        for node, gate in self.graph.gates.items():
            if gate.kind in ("earlier", "group") and self.holds_up(node):
                # A gate's members are older than it, so theirs are known by now.
                first = next(
                    (link.target for link in self.graph.links[node] if self.holds_up(link.target)), node
                )
                found[node] = found.get(first, first)
        return found

    def name(self, node: int) -> str:
        gate = self.graph.gates.get(node)
        if gate is None:
            return self._entries[node].id
        return gate.part.name if gate.part and gate.kind == "heading" else gate.name

    def line(self, node: int) -> int:
        gate = self.graph.gates.get(node)
        if gate is None:
            return self._entries[node].line
        return gate.part.line if gate.part else 0

    def is_named(self, node: int) -> bool:
        gate = self.graph.gates.get(node)
        return gate is None or gate.kind in ("heading", "unknown")

    def cycle_in(self, knot: list[int], start: int | None = None) -> str:
        """A cycle through a knot, in words."""
        first = min(knot) if start is None else start
        names = [self.name(node) for node in self.graph.cycle_through(first, knot) if self.is_named(node)]
        return " → ".join(names if len(names) <= _LONGEST_CYCLE_SHOWN else [*names[:10], "…", *names[-9:]])


def order_of(plan: Plan, reopened: frozenset[int] = frozenset(), *, unattended: bool = False) -> Order:
    """The plan's order. The tasks at the positions in `reopened` count as open although they are ticked.

    `unattended` is a run's reading: a manual check counts as `[for: human]`, and future work as parked.
    """
    return plan.derived(Order, reopened, unattended)


def whole_order(plan: Plan) -> Order:
    """The order as if no task were done yet."""
    return Order(plan, range(len(plan.entries)))
