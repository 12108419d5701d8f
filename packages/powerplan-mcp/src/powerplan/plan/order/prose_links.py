"""The order that a plan gives in words, as links."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from powerplan.errors import UnreadablePlan
from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import LIVE, Boxes
from powerplan.plan.order.ends import HeadingEnds, holding
from powerplan.plan.order.graph import Gate, Graph, Link
from powerplan.plan.order.mentions import Mentioned
from powerplan.plan.order.outline import Outline, Part
from powerplan.plan.order.words import Mention, mentions_in, statements_in

_MANY = 50
"""More targets than this share a gate, which keeps the links as few as the words."""
_MOST_NAMED = 500_000
_MOST_NAMED_BY_EACH_TASK = 10
"""Ranges that share nothing name the square of a plan's length. The limit is the sum of these two."""


class ProseLinks:
    def __init__(self, plan: Plan, graph: Graph, outline: Outline, boxes: Boxes, ends: HeadingEnds) -> None:
        self._plan = plan
        self._graph = graph
        self._outline = outline
        self._boxes = boxes
        self._ends = ends
        self._mentioned = Mentioned(plan, outline, boxes)
        self._links: dict[int | Part, list[Link]] = {}
        self._namesakes: dict[Mention, int] = {}
        self._ranges: dict[int, tuple[int, int]] = {}
        """For the start of a range of labels, the end and the gate of the last range from there."""
        self._names_left = _MOST_NAMED + _MOST_NAMED_BY_EACH_TASK * len(plan.ids)

    def links(self) -> dict[int | Part, list[Link]]:
        """The links, by the position or the heading that waits."""
        has_labels = self._outline.has_phases
        for box in self._boxes.at.values():
            has_labels |= box.item.label is not None
            if box.cues.mentions and (box.role in LIVE or box.role == "checklist"):
                self._say([box.position], box.cues.mentions, box.part, box.task.line)
        if has_labels:
            for part in self._outline.parts:
                if mentions := mentions_in(part.heading.text, part.name):
                    self._say([part], mentions, part, part.line)
            self._read_prose()
        return self._links

    def _read_prose(self) -> None:
        for section in dict.fromkeys(part.section for part in self._outline.parts):
            for subjects, targets, offset in statements_in(self._plan, section):
                line = self._plan.line_number(offset)
                near = self._outline.part_at(line)
                named = [each for subject in subjects for each in self._named(subject, near)]
                self._say(named if subjects else self._field_subject(near, offset), targets, near, line)

    def _field_subject(self, part: Part, offset: int) -> list[int | Part]:
        """A field such as `**Depends on**:` is about the task that it stands in, else about its phase."""
        if task := self._plan.task_around(offset):
            return [task.position]
        return [part] if part.number else []

    def _say(self, subjects: list[int | Part], mentions: Sequence[Mention], near: Part, line: int) -> None:
        self._count(len(subjects) * min(len(mentions), _MANY))
        shared = None
        if len(subjects) > 1 and len(mentions) > _MANY:
            shared = [self._group(node for each in mentions for node in self._nodes(each, near, None))]
        for subject in map(self._worker_of, subjects):
            nodes = shared or [node for each in mentions for node in self._nodes(each, near, subject)]
            self._links.setdefault(subject, []).extend(Link(node, "words", line) for node in nodes)

    def _named(self, mention: Mention, near: Part) -> list[int | Part]:
        named = self._mentioned.all(mention, near)
        self._count(len(named))
        return named

    def _count(self, names: int) -> None:
        self._names_left -= names
        if self._names_left < 0:
            raise UnreadablePlan(
                f'Words such as "after T1-T900" name more than {_MOST_NAMED:,} tasks in all.',
                "Put the tasks of such a range under a heading, and name that. Or split the plan.",
            )

    def _worker_of(self, named: int | Part) -> int | Part:
        """What is said of a line of a checklist holds for its task."""
        box = self._boxes.at.get(named) if isinstance(named, int) else None
        return box.owner.position if box and box.role == "checklist" else named

    def _nodes(self, mention: Mention, near: Part, subject: int | Part | None) -> list[int]:
        if mention in self._namesakes:
            return [self._namesakes[mention]]
        labelled = self._mentioned.labelled
        if span := self._mentioned.span(mention) if mention.last else None:
            if not (isinstance(subject, int) and labelled(span[0]) <= subject <= labelled(span[-1])):
                return [self._range_gate(span)]
            # Of a range that it is in itself, a task waits for those above it.
            span = span[: bisect_left(span, subject, key=labelled)]
            if len(span) > _MANY and not self._boxes.holders(subject):
                return [self._range_gate(span)]
            self._count(len(span))
            return [node for index in span for node in self._holding(labelled(index), subject)]
        targets = self._named(mention, near)
        if mention.word == "obsidian" and len(targets) > _MANY:
            gate = self._group(node for target in targets for node in self._holding(target, None))
            return [self._namesakes.setdefault(mention, gate)]
        return [node for target in targets for node in self._holding(target, subject)]

    def _range_gate(self, span: range) -> int:
        """Many tasks name "all up to here", so a range builds on a shorter one with the same start."""
        stop, gate = self._ranges.get(span.start) or (span.start, None)
        if gate is not None and stop == span.stop:
            return gate
        shorter = [gate] if gate is not None and stop < span.stop else []
        labelled = self._mentioned.labelled
        rest = range(stop if shorter else span.start, span.stop)
        self._count(len(rest))
        members = [node for index in reversed(rest) for node in self._holding(labelled(index), None)]
        gate = self._group(members + shorter, labelled(span.start))
        self._ranges[span.start] = span.stop, gate
        return gate

    def _group(self, nodes: Iterable[int], far_end: int | None = None) -> int:
        return self._graph.gate(Gate("group", far_end=far_end), [Link(node, "member") for node in nodes])

    def _holding(self, target: int | Part, subject: int | Part | None) -> list[int]:
        """The nodes to wait for. Words about what a task is part of, or about itself, give none."""
        boxes, target = self._boxes, self._worker_of(target)
        box = boxes.at.get(subject) if isinstance(subject, int) else None
        if isinstance(target, Part):
            around = box.part if box else subject
            return [] if isinstance(around, Part) and target in around.upward() else [self._ends.of(target)]
        named = boxes.at.get(target)
        if named is None or named is box or (box and named in boxes.holders(box.position)):
            return []
        if box in boxes.holders(target) or (isinstance(subject, Part) and subject in named.part.upward()):
            return []
        return holding(named)
