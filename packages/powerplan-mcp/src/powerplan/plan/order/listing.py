"""A task's edges, spelled out for other programs and for the board."""

from __future__ import annotations

from powerplan.plan.model import Plan, Task
from powerplan.plan.order.solved import Order
from powerplan.plan.order.written import Edge, written_edges

_MOST_LISTED = 50
"""Of tasks that run together. More are given by their first and their last."""


def edges_of(plan: Plan, order: Order, task: Task) -> list[Edge]:
    """A task's edges in the plan's `whole_order`, met or not. What follows from two others is left out."""
    edges = written_edges(plan, task)
    for link in order.graph.spelled_out(task.position):
        nodes = _members(order, link.target)
        first = None
        if len(nodes) > _MOST_LISTED:
            far_end = order.graph.gates[link.target].far_end
            nodes += [] if far_end is None else [far_end]
            first, nodes = order.name(min(nodes)), [max(nodes)]
        if not (link.source == "marker" and link.line == task.line):
            edges += [
                Edge(task.id, order.name(node), "needs", link.source, link.line or order.line(node), first)
                for node in sorted(nodes)
            ]
    return list({(edge.target, edge.kind): edge for edge in reversed(edges)}.values())[::-1]


def _members(order: Order, node: int) -> list[int]:
    """The tasks and headings that a gate stands for, without those that one of them waits for anyway."""
    found: list[int] = []
    following: int | None = node
    while following is not None and not order.is_named(following) and len(found) <= _MOST_LISTED:
        gate, targets = order.graph.gates[following], [link.target for link in order.graph.links[following]]
        named = [target for target in targets if order.is_named(target) and order.holds_up(target)]
        following = next((target for target in targets if not order.is_named(target)), None)
        found += named
        if gate.kind == "earlier" and any(_waits_for(order, each, following) for each in named):
            break
    return found if node != following else [node]


def _waits_for(order: Order, node: int, target: int | None) -> bool:
    starts = order.graph.starts.get(node, [])
    return any(link.target == target for each in (node, *starts) for link in order.graph.links[each])
