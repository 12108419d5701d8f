"""The graph that `needs`, `excludes` and nesting make."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from powerplan.plan.model import Plan, Task


class Reference(NamedTuple):
    task: Task
    key: str
    """`needs` or `excludes`."""
    target: str


def references(plan: Plan) -> list[Reference]:
    found: list[Reference] = []
    for task in plan.entries.where(lambda item: item.markers.needs or item.markers.excludes):
        found += [Reference(task, "needs", target) for target in task.markers.needs]
        found += [Reference(task, "excludes", target) for target in task.markers.excludes]
    return found


def unknown_references(plan: Plan) -> list[Reference]:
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


def prerequisites(plan: Plan) -> dict[str, list[str]]:
    """For each id that has any, what must be done first: its needs and the tasks nested in it."""
    pairs = zip(plan.ids, plan.entries.items, strict=True)
    edges = {id: list(item.markers.needs) for id, item in pairs if item.markers.needs}
    for task in plan.entries.where(attrgetter("parent")):
        if task.parent:
            edges.setdefault(task.parent.id, []).append(task.id)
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
