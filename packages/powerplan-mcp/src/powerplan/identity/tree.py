"""A version of a plan as a tree of lines: sections hold tasks and text, and tasks hold notes and tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

from powerplan.markdown.blocks import Block
from powerplan.markdown.task_line import TaskLine, remargined
from powerplan.plan.model import Plan, Section, Task

Kind = Literal["edge", "section", "task", "text"]


class Node:
    """A line that is not blank. An edge is the root, or the end of the file."""

    task: Task
    section: Section
    is_goal = is_literal = continues_literal = False
    folded_tasks = 0
    """The body of an untouched section is one node of text. This many tasks are in it."""
    doubtful = False
    """It stands where its counterpart in the base stood, but reads so differently that it may be new."""
    is_original = False
    """The base lacks it, as after a squash, but its id shows that its twin was once just like it."""

    def __init__(self, kind: Kind, plan: Plan, parent: Node | None, previous: Node | None) -> None:
        self.kind = kind
        self.plan = plan
        self.parent = parent or self
        self.children: list[Node] = []
        self.previous = previous or self
        self.next: Node = self
        self.previous.next = self
        self.key = self
        """Counterparts in the three versions share one."""
        self.lead = ""
        """The blank lines above it."""
        self.line = self.ending = ""
        if parent:
            parent.children.append(self)

    @property
    def is_own(self) -> bool:
        """Whether it has no counterpart in an earlier version: the base, or for their side, ours."""
        return self.key is self

    @cached_property
    def task_line(self) -> TaskLine:
        return self.plan.first_line(self.task)

    @cached_property
    def margin(self) -> str:
        """What stands before the lines that it holds."""
        return self.task_line.inner_margin if self.kind == "task" else ""

    @cached_property
    def words(self) -> str:
        """What it says, however deep it is nested."""
        if self.kind == "task":
            return self.task.words
        if self.kind == "section":
            return self.section.heading.name
        return remargined(self.line, self.parent.margin, "")


class LineTree:
    def __init__(self, plan: Plan, untouched: Container[str]) -> None:
        """The sections whose places are `untouched` are not read line by line."""
        self.plan = plan
        self.root = Node("edge", plan, None, None)
        self.top = Node("edge", plan, self.root, self.root)
        """Holds what comes before any heading."""
        self.nodes = [self.root, self.top]
        """In the file's order."""
        self._lead = ""
        for section in plan.sections:
            holder = self._read_heading(section)
            if section.heading.place in untouched:
                self._fold(section, holder)
            else:
                self._read_lines(section, holder)
        self.end = self._add("edge", self.root, "")

    def of_kind(self, kind: Kind) -> list[Node]:
        return [node for node in self.nodes if node.kind == kind]

    def _read_heading(self, section: Section) -> Node:
        if section is self.plan.sections[0]:
            return self.top
        node = self._add("section", self.root, self.plan.text_between(section.start, section.body))
        node.section = section
        return node

    def _fold(self, section: Section, holder: Node) -> None:
        text_end = self.plan.above_blank_lines(section.end)
        if text_end > section.body:
            node = self._add("text", holder, self.plan.text_between(section.body, text_end))
            node.folded_tasks = section.stop - section.first
        self._lead = self.plan.text_between(text_end, section.end)

    def _read_lines(self, section: Section, holder: Node) -> None:
        plan, holders = self.plan, [holder]
        offset = section.start if holder is self.top else section.body
        tasks = {plan.line_start(task.bullet): task for task in plan.tasks_in(section)}
        for line in plan.source[offset : section.end].splitlines(keepends=True):
            while len(holders) > 1 and holders[-1].task.end <= offset:
                holders.pop()
            if offset in tasks:
                holders.append(self._add("task", holders[-1], line.decode()))
                holders[-1].task = tasks[offset]
            elif line.isspace():
                self._lead += line.decode()
            else:
                node = self._add("text", holders[-1], line.decode())
                node.is_goal = section.goal is not None and offset <= section.goal[0] < offset + len(line)
                if (start := plan.literal_start(offset + len(line.rstrip()) - 1)) is not None:
                    node.is_literal, node.continues_literal = True, start < offset
            offset += len(line)

    def _add(self, kind: Kind, parent: Node, text: str) -> Node:
        node = Node(kind, self.plan, parent, self.nodes[-1])
        node.line = text.rstrip("\r\n")
        node.ending = text[len(node.line) :]
        node.lead, self._lead = self._lead, ""
        self.nodes.append(node)
        return node


def untouched_places(plans: Sequence[Plan]) -> set[str]:
    """Of the sections that need no matching: all versions have them, and the section below, as they were."""

    def surroundings(plan: Plan) -> set[tuple[str, tuple[Block, ...]]]:
        unique = sections_by_place(plan)
        pairs = (pair for pair in pairwise(plan.sections[1:]) if pair[0].heading.place in unique)
        return {(each.heading.place, (*each.blocks, *below.blocks)) for each, below in pairs}

    return {place for place, _ in set.intersection(*map(surroundings, plans))}


def sections_by_place(plan: Plan) -> dict[str, Section]:
    """The sections whose name no other has, by that name."""
    counts = Counter(each.heading.place for each in plan.sections)
    return {each.heading.place: each for each in plan.sections if counts[each.heading.place] == 1}
