"""The order that a plan's numbering implies: of phases, of tasks, and of Kiro's waves."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import LIVE, Box, Boxes
from powerplan.plan.order.graph import Gate, Graph, Link, Source
from powerplan.plan.order.outline import Outline, Part
from powerplan.plan.order.waves import Waves


class Run:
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


def holding(box: Box) -> list[int]:
    """The nodes that must be finished before whatever follows this box."""
    if box.optional:
        return []
    if box.role in LIVE:
        return [box.position]
    return [node for child in box.children for node in holding(child)]


class Implied:
    """Gives each box and heading the links that its place implies."""

    def __init__(self, graph: Graph, outline: Outline, boxes: Boxes, end_of: Callable[[Part], int]) -> None:
        self._graph = graph
        self._outline = outline
        self._boxes = boxes
        self._end_of = end_of
        self.of_box: dict[Box, list[Link]] = {}
        self.of_part: dict[Part, list[Link]] = {}

    def order_phases(self) -> None:
        for sequence in self._outline.sequences():
            run = Run(self._graph)
            for part in sequence:
                self.of_part[part] = _links("phase", run.close())
                run.add([self._end_of(part)])

    def order_tasks(self) -> None:
        runs: dict[Part, dict[str, Run]] = {}
        for part in self._outline.parts:
            if part.heading.number and part.parent and part.parent.scope is not part.scope:
                self._join_phase(part, part.parent.scope, runs.setdefault(part.parent.scope, {}))
            if boxes := self._boxes.outermost.get(part):
                own = runs.setdefault(part.scope, {})
                self._go_past_heading(part, boxes, own)
                self._order_siblings(boxes, own, in_bundle=part.bundle is not None)

    def _join_phase(self, phase: Part, scope: Part, runs: dict[str, Run]) -> None:
        """A phase takes its place among the numbered tasks around it; at the top, only among `T001`s."""
        for family in {"T", *runs, ""} if scope.heading.number else {"T"}:
            run = runs.setdefault(family, Run(self._graph))
            if run.number:
                self.of_part[phase] = self.of_part[phase] + _links("numbered", run.close())
            run.add([self._end_of(phase)])
            run.is_parallel = False
            run.number = ()

    def _go_past_heading(self, part: Part, boxes: list[Box], runs: dict[str, Run]) -> None:
        """A heading ends a run of `[P]`. Outside a phase, numbers that start again are a new list."""
        firsts = {box.cues.family: box.cues.number for box in reversed(boxes)}
        for family, run in list(runs.items()):
            run.is_parallel = False
            starts_again = family in firsts and (run.number or not family) and firsts[family] <= run.number
            if starts_again and not part.scope.heading.number:
                del runs[family]

    def _order_siblings(self, boxes: list[Box], runs: dict[str, Run], *, in_bundle: bool) -> None:
        for box in boxes:
            family = "" if in_bundle else box.cues.family
            if family is not None and box.role not in ("checklist", "leftover"):
                run = runs.get(family) or runs.setdefault(family, Run(self._graph))
                is_parallel = box.cues.parallel and not in_bundle
                if not (is_parallel and run.is_parallel):
                    run.close()
                run.is_parallel, run.number = is_parallel, box.cues.number or (0,)
                self.of_box[box] = _links("steps" if in_bundle else "numbered", run.before)
                run.add(holding(box))
            if box.children:
                self._order_siblings(box.children, {}, in_bundle=in_bundle)

    def order_waves(self, plan: Plan, waves: Waves) -> None:
        """In place of `order_tasks`."""
        run = Run(self._graph)
        for ids in waves.ids:
            before = run.close()
            tasks = filter(None, map(plan.by_id.get, ids))
            for listed in filter(None, (self._boxes.at.get(task.position) for task in tasks)):
                for box in _work_in([listed]):
                    if box not in self.of_box:
                        self.of_box[box] = [] if before is None else [Link(before, "waves", waves.line)]
                        run.add(holding(box))
        above = Run(self._graph)
        for boxes in self._boxes.outermost.values():
            for box in _work_in(boxes):
                if box not in self.of_box and box.cues.family is not None:
                    self.of_box[box] = _links("numbered", above.close())
                above.add(holding(box))


def _work_in(boxes: list[Box]) -> Iterator[Box]:
    """Each comes after the subtasks that it waits for, and before its optional ones."""
    for box in boxes:
        yield from _work_in([child for child in box.children if not child.optional])
        if box.role in ("work", "started"):
            yield box
        yield from _work_in([child for child in box.children if child.optional])


def _links(source: Source, target: int | None) -> list[Link]:
    return [] if target is None else [Link(target, source)]
