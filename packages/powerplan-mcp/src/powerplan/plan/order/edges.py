"""The one source of edges: from a plan's markers, nesting, words and numbering to its graph."""

from __future__ import annotations

from itertools import groupby

from powerplan.markdown.markers import Markers
from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import LIVE, Box, Boxes
from powerplan.plan.order.directives import is_any_order
from powerplan.plan.order.ends import HeadingEnds, holding
from powerplan.plan.order.graph import STRENGTH, WRITTEN, Gate, Graph, Link
from powerplan.plan.order.implied import Implied
from powerplan.plan.order.outline import Outline, Part, holds_tasks
from powerplan.plan.order.prose_links import ProseLinks
from powerplan.plan.order.waves import read_waves
from powerplan.plan.order.written import is_foreign, needs_of, unreadable


class GraphBuilder:
    def __init__(self, plan: Plan, outline: Outline, boxes: Boxes) -> None:
        self._plan = plan
        self._outline = outline
        self._boxes = boxes
        self._graph = Graph(len(plan.ids))
        self._ends = HeadingEnds(self._graph, boxes)
        self._implied = Implied(self._graph, outline, boxes, self._ends)
        self._in_words: dict[int | Part, list[Link]] = {}

    def build(self) -> Graph:
        plan, implied = self._plan, self._implied
        if not is_any_order(plan):
            implied.order_phases()
            waves = plan.derived(read_waves) if self._boxes.at else None
            if waves and waves.is_readable:
                implied.order_waves(plan, waves)
            else:
                implied.order_tasks()
            self._in_words = ProseLinks(plan, self._graph, self._outline, self._boxes, self._ends).links()
        self._add_part(self._outline.root, [])
        return self._graph

    def _add_part(self, part: Part, inherited: list[Link]) -> None:
        markers = part.heading.markers
        if markers.needs or markers.faults:
            own = self._marker_links(markers, part, part.line)
        else:
            own = self._implied.of_part.get(part, []) + self._in_words.get(part, [])
        if own:
            inherited = self._start(self._ends.of(part), own + inherited, Gate("start", part))
            if not holds_tasks(part) and not part.aside:
                # It is not finished before it could have begun.
                end = self._ends.of(part)
                self._graph.links[end] = [*self._graph.links[end], *inherited]
        for box in self._boxes.outermost.get(part, ()):
            self._add_box(box, inherited)
        for child in part.children:
            self._add_part(child, inherited)

    def _add_box(self, box: Box, inherited: list[Link]) -> None:
        own = self._own_links(box)
        links = own + inherited
        if own and box.children:
            links = self._start(box.position, links, Gate("start", name=str(box.position)))
        if box.role in LIVE:
            self._graph.links[box.position] = (*links, *self._nesting(box))
        elif box.role != "done":
            self._graph.links[box.position] = [link for link in links if STRENGTH[link.source] == WRITTEN]
        for child in box.children:
            self._add_box(child, links)

    def _nesting(self, box: Box) -> list[Link]:
        if not box.children:
            return []
        nodes = [node for child in box.children for node in holding(child)]
        if box.optional:
            nodes = [child.position for child in box.children if child.role in LIVE]
        return [Link(node, "nesting") for node in nodes]

    def _own_links(self, box: Box) -> list[Link]:
        markers = box.item.markers
        if box.role == "done":
            # Its open subtasks keep their place among the numbered tasks.
            return self._implied.of_box.get(box, []) if box.children else []
        implied, in_words = self._implied.of_box.get(box, []), self._in_words.get(box.position, [])
        if not (markers.needs or markers.faults):
            return in_words + implied
        written = self._marker_links(markers, box.part, box.task.line)
        if box.children:
            # It waits for those anyway, and they must not wait for themselves.
            written = [link for link in written if box not in self._boxes.holders(link.target)]
        if not markers.needs:
            return written + in_words + implied
        if not (implied or in_words) or not needs_of(self._plan, markers):
            return written
        return written + in_words + [link for link in implied if link.source != "numbered"]

    def _start(self, owner: int, links: list[Link], gate: Gate) -> list[Link]:
        """One link of each strength that stands for all these, so that each task under them needs few."""
        passed_on = []
        ordered = sorted(links, key=lambda link: -STRENGTH[link.source])
        for _, group in groupby(ordered, key=lambda link: STRENGTH[link.source]):
            same = list(group)
            node = self._graph.gate(gate, same)
            self._graph.starts.setdefault(owner, []).append(node)
            passed_on.append(Link(node, same[0].source))
        return passed_on

    def _marker_links(self, markers: Markers, near: Part, line: int) -> list[Link]:
        links = []
        for name in needs_of(self._plan, markers):
            node = self._plan.by_id.position(name)
            if node is None:
                node = self._named(name, near)
            elif self._boxes.is_done(node):
                continue
            if node is not None:
                links.append(Link(node, "marker", line))
        for fault in unreadable(markers) if markers.faults else ():
            never = self._graph.gate(Gate("unknown", near, fault.source), [])
            links.append(Link(never, "marker", line))
        return links

    def _named(self, name: str, near: Part) -> int | None:
        """What a marker names that is no task's id, unless that is done."""
        part = self._outline.find(name, near)
        if part and part.aside and part.aside[0] != "closed":
            return self._ends.of_parked(part)
        if part:
            return self._ends.of(part)
        if not self._outline.namesakes(name) and self._plan.is_met_elsewhere(name):
            return None
        if not is_foreign(name) and (renamed := self._plan.by_id.get(name)):
            return None if self._boxes.is_done(renamed.position) else renamed.position
        if self._outline.is_finished_version(name):
            return None
        return self._graph.gate(Gate("unknown", None, name), [])
