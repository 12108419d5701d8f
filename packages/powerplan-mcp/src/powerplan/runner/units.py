"""Which tasks are one attempt and one landing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from powerplan.plan.model import Task
from powerplan.plan.order.boxes import Box
from powerplan.plan.order.outline import Part
from powerplan.team.network import Network
from powerplan.team.readiness import Readiness
from powerplan.team.scope import Scope

_TESTS_FIRST = re.compile(
    r"(?i)\btests?\b[^\n]{0,80}\b(?:must|should|they|to) (?:\w+ ){0,4}?fail\b|\bfailing (?:\w+ ){0,2}tests?\b"
    r"|\btests?[ -]first\b|\btests? (?:are|is) failing\b|\bTDD\b|\(RED\)"
)
_TESTS_HEADING = re.compile(r"(?i)\W*(?:\w+ )?tests\b")
_TEST = re.compile(r"(?i)test|\.spec\.")


class Unit(NamedTuple):
    title: str
    tasks: list[Task]
    """In an order that they can be done in."""
    is_whole: bool = True
    """If not, the rest of its heading waits for something else."""

    @property
    def name(self) -> str:
        first, last = self.tasks[0].id, self.tasks[-1].id
        return first if first == last else f"{first} to {last}"


class Units:
    def __init__(self, readiness: Readiness, *, by_phase: bool) -> None:
        self._readiness = readiness
        self._order = readiness.order
        self._by_phase = by_phase
        self._phases: dict[Part, list[Part]] = {}

    def headings(self, box: Box) -> list[Part]:
        """Those that land together with this task. None if it lands alone."""
        phase = box.part.phase
        if self._by_phase and phase:
            above = (each for each in phase.upward() if each.is_phase and each is not each.bundle)
            phase = next(above, phase)
        elif box.part.bundle:
            return [box.part.bundle]
        if phase and phase not in self._phases:
            self._phases[phase] = list(self._with_its_code(phase)) or ([phase] if self._by_phase else [])
        return self._phases[phase] if phase else []

    def around(self, task: Task) -> Unit:
        """`task` is ready."""
        readiness, box = self._readiness, self._order.box(task)
        headings = self.headings(box) if box else []
        members = {each.position for each in self._work_in(headings)} | {task.position}
        if len(members) == 1:
            return Unit(task.item.unlabelled, [task])
        doable = Network(readiness, lambda each: each.position in members and self._is_free(each)).needs
        positions = [node for node in self._order.sequence if node in members and node in doable]
        is_whole = all(self._order.boxes.at[each].optional for each in members - {task.position, *positions})
        tasks = [readiness.plan.entries.at(each) for each in positions or [task.position]]
        return Unit(headings[0].heading.title, tasks, is_whole)

    def ahead(self, scope: Scope) -> list[Unit]:
        """If all goes well, in an order that one agent could follow."""
        readiness, order = self._readiness, self._order
        doable = Network(readiness, lambda box: scope.offers(box) and readiness.is_free_to_plan(box)).needs
        units: list[Unit] = []
        of_heading: dict[Part, Unit] = {}
        for box in (order.boxes.at.get(node) for node in order.sequence if node in doable):
            if box and box.role != "container":
                task, headings = readiness.plan.entries.at(box.position), self.headings(box)
                unit = next(
                    (of_heading[each] for each in (*headings, box.part.phase) if each in of_heading), None
                )
                if unit is None:
                    unit = Unit(headings[0].heading.title if headings else task.item.unlabelled, [])
                    units.append(unit)
                    of_heading |= dict.fromkeys(headings, unit)
                unit.tasks.append(task)
        return units

    def _is_free(self, box: Box) -> bool:
        standing = self._readiness.standing(self._readiness.plan.entries.at(box.position))
        return self._readiness.is_free_to_plan(box) and not standing.involves("file")

    def _work_in(self, headings: list[Part]) -> list[Box]:
        parts = {part for heading in headings for part in heading.walk()}
        if not parts:
            return []
        return [box for box in self._order.open_boxes if box.part in parts and box.role == "work"]

    def _with_its_code(self, phase: Part) -> Iterator[Part]:
        """A phase that writes failing tests first; and the next, if it writes nothing else."""
        parts = list(phase.walk())
        tests = [part for part in parts if _TESTS_HEADING.match(part.heading.title)]
        has_tests_above_code = any(each.first < each.stop < parts[-1].stop for each in tests)
        if not (has_tests_above_code or _TESTS_FIRST.search(self._text_of(parts))):
            return
        yield phase
        if all(_TEST.search(box.item.unlabelled) for box in self._work_in([phase])):
            run = next(each for each in self._order.outline.sequences() if phase in each)
            yield from run[run.index(phase) + 1 :][:1]

    def _text_of(self, parts: list[Part]) -> str:
        plan = self._readiness.plan
        return plan.text_between(parts[0].offset, plan.entries.at(max(each.stop for each in parts) - 1).end)
