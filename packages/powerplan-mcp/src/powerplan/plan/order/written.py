"""The edges that markers and nesting spell out. Nothing outside `plan.order` reads `needs` or `excludes`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from powerplan.markdown.headings import Heading
from powerplan.markdown.markers import MarkerFault, Markers
from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Plan, Task
from powerplan.plan.order.graph import Source
from powerplan.plan.order.outline import Outline

_FOREIGN_NEED = pattern(rb"(?i)\[needs\s?:[^\[\]]*\.md#")


class Edge(NamedTuple):
    task: str
    target: str
    """An id, or a heading's label."""
    kind: Literal["needs", "excludes"]
    source: Source
    line: int
    first: str | None = None
    """If the target is the last of many tasks that run together, the first of them."""


def needs_of(plan: Plan, markers: Markers) -> list[str]:
    """The names that a task or a heading needs. `[needs: none]` names nothing."""
    names = (each for name in markers.needs for each in _ids_or_label(plan, name))
    return [name for name in names if name.lower() != "none" or name in plan.by_id]


def _ids_or_label(plan: Plan, name: str) -> list[str]:
    """ "Week 2" is a heading's label, whereas "setup 2" may be two ids with no comma between them."""
    ids = name.split()
    return ids if len(ids) > 1 and all(id in plan.by_id for id in ids) else [name]


def is_foreign(name: str) -> bool:
    """Whether it names something in another plan."""
    return "#" in name


def written_edges(plan: Plan, task: Task) -> list[Edge]:
    markers = task.markers
    needs = [Edge(task.id, name, "needs", "marker", task.line) for name in needs_of(plan, markers)]
    return needs + [Edge(task.id, name, "excludes", "marker", task.line) for name in markers.excludes]


def unreadable(markers: Markers) -> list[MarkerFault]:
    """Markers that were meant as edges. Nobody knows what such a task waits for, so it is never ready."""
    return [fault for fault in markers.faults if fault.key in ("needs", "excludes")]


def references(plan: Plan) -> list[Edge]:
    """The edges of all tasks' and headings' markers."""
    marked = (task for task in plan.entries if task.item.markers.needs or task.item.markers.excludes)
    return [edge for task in marked for edge in written_edges(plan, task)] + heading_edges(plan)


def foreign_names(plan: Plan) -> list[str]:
    """The plan's needs in other plans. For `plan.derived`."""
    edges = plan.derived(references) if _FOREIGN_NEED.search(plan.data) else ()
    return list(dict.fromkeys(edge.target for edge in edges if is_foreign(edge.target)))


def heading_edges(plan: Plan) -> list[Edge]:
    edges = []
    for heading, line in all_headings(plan):
        if heading.marker_source:
            name = heading.number.label if heading.number else heading.name
            edges += [Edge(name, each, "needs", "marker", line) for each in needs_of(plan, heading.markers)]
    return edges


def all_headings(plan: Plan) -> Iterator[tuple[Heading, int]]:
    """All headings, with their lines."""
    for section in plan.sections:
        yield section.heading, section.line
        for each in section.subheadings:
            yield each.heading, each.line


def unknown_references(plan: Plan) -> list[Edge]:
    """The edges that name nothing in this plan or its archive."""
    missing = [edge for edge in plan.derived(references) if not _is_known(plan, edge)]
    if not missing:
        return []
    outline = Outline(plan, whole=True)
    return [each for each in missing if not (each.kind == "needs" and _is_heading(outline, each))]


def _is_known(plan: Plan, edge: Edge) -> bool:
    if is_foreign(edge.target) or plan.by_id.position(edge.target) is not None:
        return True
    return (edge.kind == "needs" and plan.is_met_elsewhere(edge.target)) or edge.target in plan.by_id


def _is_heading(outline: Outline, edge: Edge) -> bool:
    return outline.find(edge.target, outline.part_at(edge.line)) is not None


def rivals(plan: Plan) -> dict[int, list[int]]:
    """For each position, those of the tasks that it excludes or that exclude it."""
    found: dict[int, dict[int, None]] = {}
    for task in [each for each in plan.entries if each.item.markers.excludes]:
        for rival in filter(None, map(plan.by_id.get, task.markers.excludes)):
            if rival is not task:
                found.setdefault(task.position, {})[rival.position] = None
                found.setdefault(rival.position, {})[task.position] = None
    return {position: list(others) for position, others in found.items()}
