"""What a plan's archive holds. A task that is in both files counts once, as the plan has it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from powerplan.errors import UnreadablePlan
from powerplan.plan.archive_format import is_archive, written_ids
from powerplan.plan.iteration_names import phases_around
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.parse import parse


class Index(NamedTuple):
    """All that most calls need, so that they do not parse the archive."""

    tasks: dict[str, str]
    """By id: `x` if it is done, else `-`, then a checksum of its words. With spaces between, if several have
    it."""
    headings: list[str]
    """The keys of versions and phases."""
    done: int = 0
    total: int = 0
    problem: str = ""
    """Why it cannot be read."""


class Archive:
    """One version of the file. Nothing is read until it is asked for."""

    def __init__(
        self, name: str, read: Callable[[], bytes], index: Callable[[], Index], version: object = None
    ) -> None:
        self.name = name
        self.version = version
        self._read = read
        self._index = index

    @classmethod
    def of(cls, name: str, data: bytes) -> Archive:
        archive = cls(name, lambda: data, lambda: index_of(archive.content))
        return archive

    @cached_property
    def content(self) -> Plan:
        return parse_archive(self._read())

    @cached_property
    def index(self) -> Index:
        return self._index()

    def is_done(self, name: str) -> bool:
        """Of a task's id, or of a heading's label."""
        stamps = self.index.tasks.get(name)
        return "-" not in stamps if stamps else self.has_heading(name)

    def has_heading(self, label: str) -> bool:
        from powerplan.plan.order.outline import label_key

        return label_key(label) in self._headings

    @cached_property
    def _headings(self) -> set[str]:
        return set(self.index.headings)

    def clashes_with(self, plan: Plan, task: Task) -> bool:
        """Whether another task has its id here. Plain numbers come round again in each list."""
        is_chosen = task.markers.id == task.id or (task.item.label == task.id and task.id[0].isalpha())
        return is_chosen and task.id in self.index.tasks and not self._stamp_for(plan, task)

    def progress(self, plan: Plan) -> tuple[int, int]:
        """Of those that are not in the plan too."""
        index = self.index
        both = (plan.entries.at(position) for position, id in enumerate(plan.ids) if id in index.tasks)
        stamps = [stamp for task in both if (stamp := self._stamp_for(plan, task))]
        return index.done - sum(each[0] == "x" for each in stamps), index.total - len(stamps)

    def tasks_beside(self, plan: Plan) -> list[Task]:
        """Those that `progress` counts: not in the plan too, and the later of two."""
        content = self.content
        found = {(task.id, _checksum(content, task)): task for task in content.tasks}
        for position, id in enumerate(plan.ids):
            if id in self.index.tasks:
                found.pop((id, _checksum(plan, plan.entries.at(position))), None)
        return sorted(found.values(), key=lambda task: task.position)

    def _stamp_for(self, plan: Plan, task: Task) -> str | None:
        stamps = self.index.tasks[task.id].split()
        return next((each for each in stamps if each[1:] == _checksum(plan, task)), None)


def parse_archive(data: bytes) -> Plan:
    """With the ids that its tasks had in the plan. They were settled there, so none is settled again."""
    content = parse(data)
    if not is_archive(data):
        raise UnreadablePlan("It is not a file that powerplan archive wrote.", "Rename it, or restore it.")
    for line in content.conflict_lines():
        raise UnreadablePlan(f"Line {line} starts an unresolved merge conflict.", "Keep both halves.")
    content.ids[:] = chain.from_iterable(section.chapter.ids for section in content.sections)
    for position, id in written_ids(content).items():
        if 0 <= position < len(content.ids):
            content.ids[position] = id
    return content


def index_of(content: Plan) -> Index:
    """An iteration that came back and was archived again stands twice. The later one counts."""
    from powerplan.plan.order.outline import Outline

    marks = {(task.id, _checksum(content, task)): task.done for task in content.tasks}
    tasks: dict[str, list[str]] = {}
    for (id, checksum), is_done in marks.items():
        tasks.setdefault(id, []).append(("x" if is_done else "-") + checksum)
    stamps = {id: " ".join(each) for id, each in tasks.items()}
    return Index(stamps, Outline(content, whole=True).keys, sum(marks.values()), len(marks))


def _checksum(plan: Plan, task: Task) -> str:
    """With its phase, since each phase may have the same chore under the same subheading."""
    phase = plan.derived(_phase_places).get(task.section, "")
    return f"{crc32((phase + task.words).encode()):x}"


def _phase_places(plan: Plan) -> dict[Section, str]:
    phases = phases_around(plan.sections).items()
    return {section: around[0].heading.place for section, around in phases if section.kind != "iteration"}
