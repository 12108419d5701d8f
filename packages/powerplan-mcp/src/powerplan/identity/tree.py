"""A version of a plan as a tree of lines: sections hold tasks and text, and tasks hold notes and tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal

from powerplan.markdown.blocks import Block
from powerplan.markdown.chapters import Chapter
from powerplan.markdown.task_line import TaskLine, remargined
from powerplan.plan.model import Plan, Section, Task

Kind = Literal["edge", "section", "task", "text"]

_FEWEST_BLOCKS = 10
"""Folding parts of a shorter chapter would save next to nothing."""


class Node:
    """A line that is not blank. An edge is the root, or the end of the file."""

    task: Task
    section: Section
    is_goal = is_literal = continues_literal = False
    folded_tasks = 0
    """A stretch that is the same in all versions is one node of text. This many tasks are in it."""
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
    def __init__(self, plan: Plan, untouched: Container[Chapter | Block]) -> None:
        self.plan = plan
        self.root = Node("edge", plan, None, None)
        self.top = Node("edge", plan, self.root, self.root)
        """Holds what comes before any heading."""
        self.nodes = [self.root, self.top]
        """In the file's order."""
        self._lead = ""
        for section in plan.sections:
            holder = self._read_heading(section)
            if section.chapter in untouched:
                self._fold(section.body, section.end, holder)
            else:
                self._read_body(section, holder, untouched)
        self.end = self._add("edge", self.root, "")

    def of_kind(self, kind: Kind) -> list[Node]:
        return [node for node in self.nodes if node.kind == kind]

    def _read_heading(self, section: Section) -> Node:
        if section is self.plan.sections[0]:
            return self.top
        node = self._add("section", self.root, self.plan.text_between(section.start, section.body))
        node.section = section
        return node

    def _read_body(self, section: Section, holder: Node, untouched: Container[Chapter | Block]) -> None:
        start = section.start if holder is self.top else section.body
        end = section.start
        for is_untouched, blocks in groupby(section.chapter.blocks, key=untouched.__contains__):
            end += sum(block.size for block in blocks)
            if is_untouched:
                self._fold(start, end, holder)
            else:
                self._read_lines(start, end, section, holder)
            start = end

    def _fold(self, start: int, end: int, holder: Node) -> None:
        text_end = self.plan.above_blank_lines(end)
        if text_end > start:
            node = self._add("text", holder, self.plan.text_between(start, text_end))
            node.folded_tasks = len(self.plan.tasks_between(start, end))
        self._lead = self.plan.text_between(text_end, end)

    def _read_lines(self, offset: int, end: int, section: Section, holder: Node) -> None:
        plan, holders = self.plan, [holder]
        tasks = {
            plan.line_start(task.bullet): task
            for task in map(plan.entries.at, plan.tasks_between(offset, end))
        }
        for line in plan.source[offset:end].splitlines(keepends=True):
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


def untouched_parts(plans: Sequence[Plan]) -> set[Chapter | Block]:
    """What needs no matching, since all versions have it in the same surroundings."""
    first, *others = map(sections_by_place, plans)
    whole = {chapter for chapter, _ in set.intersection(*map(_chapters_with_the_next, plans))}
    untouched: set[Chapter | Block] = set()
    for place, section in first.items():
        if all(place in each for each in others):
            if section.chapter in whole:
                untouched.add(section.chapter)
            else:
                versions = [section.chapter.blocks, *(each[place].chapter.blocks for each in others)]
                untouched.update(_inner_blocks(versions))
    return untouched


def sections_by_place(plan: Plan) -> dict[str, Section]:
    """The sections whose name no other has, by that name."""
    counts = Counter(each.heading.place for each in plan.sections)
    return {each.heading.place: each for each in plan.sections if counts[each.heading.place] == 1}


def _chapters_with_the_next(plan: Plan) -> set[tuple[Chapter, Chapter]]:
    return set(pairwise(each.chapter for each in plan.sections[1:]))


def _inner_blocks(versions: list[list[Block]]) -> set[Block]:
    """Those with the same neighbours in each version of a long chapter, unless a version has reordered it."""
    if len(versions[0]) < _FEWEST_BLOCKS:
        return set()
    shared = set(versions[0]).intersection(*versions[1:])
    first, *others = ([block for block in blocks if block in shared] for blocks in versions)
    if len(first) > len(shared) or any(each != first for each in others):
        return set()
    triples = (set(zip(blocks, blocks[1:], blocks[2:], strict=False)) for blocks in versions)
    return {block for _, block, _ in set.intersection(*triples) if not block.goal}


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
