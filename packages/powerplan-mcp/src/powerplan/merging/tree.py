"""A version of a plan as a tree of lines: sections hold tasks and text, and tasks hold notes and tasks."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from typing import Literal

from powerplan.edits.placing import remargined
from powerplan.markdown.lines import TaskLine
from powerplan.model import Plan, Section, Task

Kind = Literal["edge", "section", "task", "text"]


class Node:
    """A line that is not blank. An edge is the root, or the end of the file."""

    task: Task
    section: Section
    is_goal = is_literal = continues_literal = False
    doubtful = False
    """It stands where its counterpart in the base stood, but reads so differently that it may be new."""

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


class Tree:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.root = Node("edge", plan, None, None)
        self.top = Node("edge", plan, self.root, self.root)
        """Holds what comes before any heading."""
        self.nodes = [self.root, self.top]
        """In the file's order."""
        self._lead = ""
        blocks = zip(plan.blocks.all, plan.blocks.starts, strict=False)
        self._literal_edges = [start + at for block, start in blocks for span in block.literal for at in span]
        for section in plan.sections:
            self._read_section(section)
        self.end = self._add("edge", self.root, "")

    def of_kind(self, kind: Kind) -> list[Node]:
        return [node for node in self.nodes if node.kind == kind]

    def _read_section(self, section: Section) -> None:
        plan = self.plan
        holders, offset = [self.top], section.start
        if section is not plan.sections[0]:
            holders = [self._add("section", self.root, plan.text_between(offset, section.body))]
            holders[0].section, offset = section, section.body
        tasks = plan.derived(tasks_by_line)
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
                # An odd number of edges above an offset puts it inside.
                edges = bisect_right(self._literal_edges, offset + len(line.rstrip()) - 1)
                node.is_literal = edges % 2 == 1
                node.continues_literal = node.is_literal and self._literal_edges[edges - 1] < offset
            offset += len(line)

    def _add(self, kind: Kind, parent: Node, text: str) -> Node:
        node = Node(kind, self.plan, parent, self.nodes[-1])
        node.line = text.rstrip("\r\n")
        node.ending = text[len(node.line) :]
        node.lead, self._lead = self._lead, ""
        self.nodes.append(node)
        return node


def tasks_by_line(plan: Plan) -> dict[int, Task]:
    """By the offset at which the line starts."""
    return {plan.line_start(task.bullet): task for task in plan.entries}


def outer_sections(plan: Plan) -> dict[Section, Section]:
    """For each section that has one, the nearest heading above it of a higher rank."""
    found: dict[Section, Section] = {}
    above: list[Section] = []
    for section in plan.sections[1:]:
        while above and above[-1].heading.level >= section.heading.level:
            above.pop()
        if above:
            found[section] = above[-1]
        above.append(section)
    return found
