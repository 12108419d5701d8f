"""The order that a plan's numbering implies: of phases, of tasks, and of Kiro's waves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import LIVE, WORK, Box, Boxes
from powerplan.plan.order.ends import HeadingEnds, holding
from powerplan.plan.order.graph import Gate, Graph, Link, Source
from powerplan.plan.order.outline import Outline, Part
from powerplan.plan.order.waves import Waves


class Chain:
    """Things that follow one another, some of them side by side."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.before: int | None = None
        """The gate of all that lies before the present group."""
        self._group: list[int] = []
        self.is_parallel = False
        self.number: tuple[int, ...] = ()

    def add(self, nodes: list[int]) -> None:
        self._group += nodes

    def close(self) -> int | None:
        """End the present group. Gives the gate of all so far."""
        if self._group:
            # The nearest first, since that is the one to name.
            members = [*reversed(self._group), *([] if self.before is None else [self.before])]
            self.before = self._graph.gate(_EARLIER, [Link(node, "member") for node in members])
            self._group = []
        self.is_parallel = False
        return self.before


_EARLIER = Gate("earlier")


class Implied:
    """Gives each box and heading the links that its place implies."""

    def __init__(self, graph: Graph, outline: Outline, boxes: Boxes, ends: HeadingEnds) -> None:
        self._graph = graph
        self._outline = outline
        self._boxes = boxes
        self._ends = ends
        self.of_box: dict[Box, list[Link]] = {}
        self.of_part: dict[Part, list[Link]] = {}

    def order_phases(self) -> None:
        for sequence in self._outline.sequences():
            chain = Chain(self._graph)
            for part in sequence:
                self.of_part[part] = _links("phase", chain.close())
                chain.add([self._ends.of(part)])

    def order_tasks(self) -> None:
        chains: dict[Part, dict[str, Chain]] = {}
        for part in self._outline.parts:
            if part.is_phase and part.parent and part.parent.scope is not part.scope:
                self._join_phase(part, part.parent.scope, chains.setdefault(part.parent.scope, {}))
            if boxes := self._boxes.outermost.get(part):
                own = chains.setdefault(part.scope, {})
                self._go_past_heading(part, boxes, own)
                self._order_siblings(boxes, own, in_bundle=part.bundle is not None)

    def _join_phase(self, phase: Part, scope: Part, chains: dict[str, Chain]) -> None:
        """A phase takes its place among the numbered tasks around it; at the top, only among `T001`s."""
        is_at_the_top = phase.number and not scope.is_phase
        for family in {"T"} if is_at_the_top else {"T", *chains, ""}:
            chain = chains.setdefault(family, Chain(self._graph))
            if chain.number:
                self.of_part[phase] = self.of_part.get(phase, []) + _links("numbered", chain.close())
            chain.add([self._ends.of(phase)])
            chain.is_parallel = False
            chain.number = ()

    def _go_past_heading(self, part: Part, boxes: Sequence[Box], chains: dict[str, Chain]) -> None:
        """A heading ends a group of `[P]`. Outside a phase, numbers that start again are a new list."""
        firsts = {box.cues.family: box.cues.number for box in reversed(boxes)}
        for family, first in firsts.items():
            if family is not None and (chain := chains.get(family)):
                chain.is_parallel = False
                if (chain.number or not family) and first <= chain.number and not part.scope.number:
                    del chains[family]

    def _order_siblings(self, boxes: Sequence[Box], chains: dict[str, Chain], *, in_bundle: bool) -> None:
        for box in boxes:
            family = "" if in_bundle else box.cues.family
            if family is not None and box.role not in ("checklist", "leftover"):
                chain = chains.get(family) or chains.setdefault(family, Chain(self._graph))
                is_parallel = box.cues.parallel and not in_bundle
                if not (is_parallel and chain.is_parallel):
                    chain.close()
                chain.is_parallel, chain.number = is_parallel, box.cues.number or (0,)
                self.of_box[box] = _links("steps" if in_bundle else "numbered", chain.before)
                # The steps of one optional task still follow one another.
                is_step = box.optional and not box.item.optional and box.role in LIVE
                chain.add([box.position] if is_step else holding(box))
            if box.children:
                self._order_siblings(box.children, {}, in_bundle=in_bundle)
                self._order_optional_subtasks(box)

    def _order_optional_subtasks(self, parent: Box) -> None:
        """An optional 2.1 follows a 2. that is work itself: it mostly tests what that builds."""
        if parent.role in WORK and not parent.optional:
            for box in parent.children:
                if box.optional and box in self.of_box:
                    self.of_box[box] = [*self.of_box[box], Link(parent.position, "numbered")]

    def order_waves(self, plan: Plan, waves: Waves) -> None:
        """Order the tasks by Kiro's waves, in place of `order_tasks`."""
        chain = Chain(self._graph)
        positions = [[task.position for task in map(plan.by_id.get, ids) if task] for ids in waves.ids]
        listed = {position for wave in positions for position in wave}
        for wave in positions:
            before = chain.close()
            links = [] if before is None else [Link(before, "waves", waves.line)]
            for task in filter(None, map(self._boxes.at.get, wave)):
                steps = Chain(self._graph)
                for box in _going_with(task, listed):
                    if box not in self.of_box:
                        self.of_box[box] = _links("numbered", steps.close()) + links
                        steps.add(holding(box))
                        chain.add(holding(box))
        above = Chain(self._graph)
        for boxes in self._boxes.outermost.values():
            for box in _work_in(boxes):
                if box not in self.of_box and (box.cues.family is not None or box.part.bundle):
                    self.of_box[box] = _links("numbered", above.close())
                above.add(holding(box))


def _work_in(boxes: Sequence[Box]) -> Iterator[Box]:
    """The work among these boxes, each after the subtasks that it waits for and before its optional ones."""
    for box in boxes:
        yield from _work_in([child for child in box.children if not child.optional])
        if box.role in WORK:
            yield box
        yield from _work_in([child for child in box.children if child.optional])


def _going_with(task: Box, listed: set[int]) -> Iterator[Box]:
    """The work of a task that a wave lists, without the subtasks that have a wave of their own."""
    for box in _work_in([task]):
        holder = box
        while holder.position not in listed and holder.parent:
            holder = holder.parent
        if holder is task:
            yield box


def _links(source: Source, target: int | None) -> list[Link]:
    return [] if target is None else [Link(target, source)]
