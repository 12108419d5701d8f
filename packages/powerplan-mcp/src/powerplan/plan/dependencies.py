"""The one source of edges between tasks. Nothing else reads `needs` or `excludes`."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter
from typing import Literal, NamedTuple

from powerplan.markdown.markers import MarkerFault
from powerplan.plan.model import Plan, Task


class Edge(NamedTuple):
    task: str
    target: str
    """Both are ids."""
    kind: Literal["needs", "excludes"]
    source: Literal["marker", "nesting"]
    line: int


def written_edges(task: Task) -> list[Edge]:
    """Those of its own markers."""
    markers = task.markers
    needs = [Edge(task.id, target, "needs", "marker", task.line) for target in markers.needs]
    return needs + [Edge(task.id, target, "excludes", "marker", task.line) for target in markers.excludes]


def nesting_edge(task: Task) -> Edge | None:
    """The task that it is nested in waits for it."""
    return Edge(task.parent.id, task.id, "needs", "nesting", task.line) if task.parent else None


def unreadable(task: Task) -> list[MarkerFault]:
    """Its markers that were meant as edges. Nobody knows what the task waits for, so it is never ready."""
    return [fault for fault in task.markers.faults if fault.key in ("needs", "excludes")]


def references(plan: Plan) -> list[Edge]:
    marked = plan.entries.where(lambda item: item.markers.needs or item.markers.excludes)
    return [edge for task in marked for edge in written_edges(task)]


def unknown_references(plan: Plan) -> list[Edge]:
    return [each for each in plan.derived(references) if each.target not in plan.by_id]


def rivals(plan: Plan) -> dict[str, list[str]]:
    """For each id, those that it excludes or that exclude it."""
    found: dict[str, list[str]] = {}
    for task in plan.entries.where(attrgetter("markers.excludes")):
        for target in task.item.markers.excludes:
            if target != task.id:
                found.setdefault(task.id, []).append(target)
                found.setdefault(target, []).append(task.id)
    return found


def needs(plan: Plan) -> dict[str, tuple[str, ...]]:
    """For each id that has any, its written needs."""
    pairs = zip(plan.ids, plan.entries.items, strict=True)
    return {id: item.markers.needs for id, item in pairs if item.markers.needs}


def prerequisites(plan: Plan) -> dict[str, list[str]]:
    """For each id that has any, what must be done first: its needs and the tasks nested in it."""
    edges = {id: list(targets) for id, targets in plan.derived(needs).items()}
    for edge in filter(None, map(nesting_edge, plan.entries.where(attrgetter("parent")))):
        edges.setdefault(edge.task, []).append(edge.target)
    return edges


def knots(plan: Plan) -> list[list[str]]:
    """Each group of tasks that wait for one another: the strongly connected components that have a cycle."""
    edges = plan.derived(prerequisites)
    reverse: dict[str, list[str]] = {}
    for source, targets in edges.items():
        for target in targets:
            reverse.setdefault(target, []).append(source)
    seen: set[str] = set()
    finished = [node for root in edges for node in _finishing_order(edges, root, seen)]
    seen = set()
    groups = (list(_finishing_order(reverse, root, seen)) for root in reversed(finished) if root not in seen)
    return [group for group in groups if len(group) > 1 or group[0] in edges.get(group[0], ())]


def cycle_through(plan: Plan, start: str, knot: list[str]) -> str:
    """A shortest cycle from a task of a knot back to it, in words."""
    edges, inside = plan.derived(prerequisites), set(knot)
    came_from: dict[str, str] = {}
    queue = [start]
    for node in queue:
        for target in edges[node]:
            if target in inside and target not in came_from:
                came_from[target] = node
                queue.append(target)
    path = [start, came_from[start]]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    path.reverse()
    return " → ".join(path if len(path) <= 20 else [*path[:10], "…", *path[-9:]])


def _finishing_order(edges: dict[str, list[str]], root: str, seen: set[str]) -> Iterator[str]:
    """Depth first, without recursion: a chain of needs can be as long as the plan."""
    if root in seen:
        return
    seen.add(root)
    stack = [(root, iter(edges.get(root, ())))]
    while stack:
        for target in stack[-1][1]:
            if target not in seen:
                seen.add(target)
                stack.append((target, iter(edges.get(target, ()))))
                break
        else:
            yield stack.pop()[0]
