"""Which tasks are one attempt and one landing, because none of them could pass a check alone."""

from __future__ import annotations

import re
from typing import NamedTuple

from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Task
from powerplan.plan.order.boxes import Box
from powerplan.plan.order.directives import SEPARATELY, TOGETHER, comment_for, directives
from powerplan.plan.order.outline import Part
from powerplan.team.network import Network
from powerplan.team.readiness import Readiness
from powerplan.team.scope import Scope

# Each form says that tests are meant to fail for now. "Fix the failing tests" says the opposite.
_TESTS_FIRST = pattern(
    r"\b(?:writ(?:e|ing)|add|create) (?:\w+ ){0,2}failing (?:\w+ ){0,2}tests?\b|^#+ .*\bfailing tests?\b"
    r"|\b(?:tests?|they) (?:must|should|will) (?:(?:all|initially|be written and) )?fail\b"
    r"|\b(?:ensure|verify|confirm|watch|see|make sure|expect) (?:that )?(?:they|(?:\w+ ){0,3}tests?) "
    r"(?:to fail|fails?|(?:are|is) failing)\b(?! (?:when|if|on|for|with)\b)"
    r"|\btests?\b.{0,80}\bfail (?:first|initially|before impl)|\btests?-first\b"
    r"|\b(?:write|^#+) .{0,40}\btests? first\b"
    r"|(?:^#+ .*|^\*\*.*|\(|\b(?:using|with|via|follow) )\bTDD\b|\(RED\)",
    re.IGNORECASE,
)
_MENDING = pattern(r"(?i)\b(?:fix|repair|mend|debug|investigate)")
_TESTS_HEADING = pattern(r"(?i)\W*(?:\w+ )?tests\b")
_TEST = pattern(r"(?i)test|\.spec\.")


class Batch(NamedTuple):
    title: str
    tasks: list[Task]
    """In an order that they can be done in."""
    is_whole: bool = True
    """If not, the rest of its heading waits for something else."""
    reason: str = ""
    """Why they land together, and what overrules that. Empty for a task alone."""

    @property
    def name(self) -> str:
        first, last = self.tasks[0].id, self.tasks[-1].id
        return first if first == last else f"{first} to {last}"


class _Joined(NamedTuple):
    """Headings whose tasks land together."""

    headings: list[Part]
    reason: str


_ALONE = _Joined([], "")


class Batches:
    def __init__(self, readiness: Readiness, *, by_phase: bool) -> None:
        self._readiness = readiness
        self._order = order = readiness.order
        self._by_phase = by_phase
        self._phases: dict[Part, _Joined] = {}
        self._directives = {
            order.outline.part_at(line): (directive, line)
            for line, directive in readiness.plan.derived(directives).items()
            if directive in (TOGETHER, SEPARATELY) and order.outline.has_line(line)
        }

    def around(self, task: Task) -> Batch:
        """The batch of a task that is ready."""
        readiness, box = self._readiness, self._order.box(task)
        headings, reason = self._joined(box) if box else _ALONE
        members = {each.position for each in self._work_in(headings)} | {task.position}
        if len(members) == 1:
            return Batch(task.item.title, [task])
        doable = Network(readiness, lambda each: each.position in members and self._is_free(each)).needs
        positions = [node for node in self._order.sequence if node in members and node in doable]
        is_whole = all(self._order.boxes.at[each].optional for each in members - {task.position, *positions})
        tasks = [readiness.plan.entries[each] for each in positions or [task.position]]
        return Batch(headings[0].heading.title, tasks, is_whole, reason if len(tasks) > 1 else "")

    def ahead(self, scope: Scope) -> list[Batch]:
        """All batches if all goes well, in an order that one agent could follow."""
        readiness, order = self._readiness, self._order
        doable = Network(readiness, lambda box: scope.offers(box) and readiness.is_free_to_plan(box)).needs
        batches: list[Batch] = []
        of_heading: dict[Part, Batch] = {}
        for box in (order.boxes.at.get(node) for node in order.sequence if node in doable):
            if box and box.role != "container":
                task, (headings, reason) = box.task, self._joined(box)
                around = (*headings, *(() if self._is_separate(box.part) else box.part.upward()))
                batch = next((of_heading[each] for each in around if each in of_heading), None)
                if batch is None:
                    title = headings[0].heading.title if headings else task.item.title
                    batches.append(batch := Batch(title, [], reason=reason))
                    of_heading |= dict.fromkeys(headings, batch)
                batch.tasks.append(task)
        return [each if len(each.tasks) > 1 else each._replace(reason="") for each in batches]

    def _joined(self, box: Box) -> _Joined:
        part, phase = box.part, box.part.phase
        if self._is_separate(part):
            return _ALONE
        if marked := self._nearest_marked(part):
            return _Joined([marked], f"marked {comment_for(TOGETHER)} (line {self._directives[marked][1]})")
        if self._by_phase and phase:
            above = (each for each in phase.upward() if each.is_phase and each is not each.bundle)
            phase = next(above, phase)
        elif part.bundle:
            return _guessed([part.bundle], f"the steps of {part.bundle.name}", part.bundle.line)
        if phase and phase not in self._phases:
            whole = _Joined([phase], f"one phase (line {phase.line}), by --by phase")
            self._phases[phase] = self._tests_and_code(phase) or (whole if self._by_phase else _ALONE)
        return self._phases[phase] if phase else _ALONE

    def _nearest_marked(self, part: Part) -> Part | None:
        return next((each for each in part.upward() if each in self._directives), None)

    def _is_separate(self, part: Part) -> bool:
        marked = self._nearest_marked(part)
        return marked is not None and self._directives[marked][0] == SEPARATELY

    def _is_free(self, box: Box) -> bool:
        standing = self._readiness.standing(box.task)
        return self._readiness.is_free_to_plan(box) and not standing.involves("file")

    def _work_in(self, headings: list[Part]) -> list[Box]:
        """The open tasks under these headings, without a person's, for which no batch waits."""
        parts = {part for heading in headings for part in heading.walk() if not self._is_separate(part)}
        boxes = self._order.open_boxes if parts else []
        return [box for box in boxes if box.part in parts and box.role == "work" and not box.is_for_person]

    def _tests_and_code(self, phase: Part) -> _Joined | None:
        """A phase that writes failing tests first; and the next, if it writes nothing else."""
        line = self._says_tests_first(list(phase.walk()))
        if line is None:
            return None
        headings = [phase]
        if all(_TEST.search(box.item.unlabelled) for box in self._work_in([phase])):
            run = next(each for each in self._order.outline.sequences() if phase in each)
            headings += run[run.index(phase) + 1 :][:1]
        return _guessed(headings, "tests come before their code", line)

    def _says_tests_first(self, parts: list[Part]) -> int | None:
        """The line that does: a heading of tests above other work, or words."""
        plan, stop = self._readiness.plan, max(each.stop for each in parts)
        for part in parts:
            title = part.heading.title
            if _TESTS_HEADING.match(title) and not _MENDING.match(title) and part.first < part.stop < stop:
                return part.line
        text = plan.text_between(parts[0].offset, plan.entries[stop - 1].end)
        for number, line in enumerate(text.splitlines(), parts[0].line):
            if (found := _TESTS_FIRST.search(line)) and not _MENDING.search(line, 0, found.end()):
                return number
        return None


def _guessed(headings: list[Part], why: str, line: int) -> _Joined:
    return _Joined(headings, f"{why} (line {line}); {comment_for(SEPARATELY)} under the heading overrules it")
