"""What a plan's archive holds. A task that is in both files counts once, as the plan has it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

from powerplan.errors import UnreadablePlan
from powerplan.plan.archive_format import is_archive, written_ids
from powerplan.plan.iteration_names import phases_around
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.order.outline import Outline, label_key
from powerplan.plan.parse import parse


class ArchiveIndex(NamedTuple):
    """All that most calls need, so that they do not parse the archive."""

    tasks: dict[str, str]
    """By id, the stamp of each task that has it, with spaces between."""
    headings: list[str]
    """The keys of versions and phases."""
    places: list[str]
    """The checksums of all headings that hold tasks."""
    done: int = 0
    total: int = 0
    problem: str = ""
    """Why it cannot be read."""


class _Keys(NamedTuple):
    """The ways in which a task may be a later version of another."""

    moved: tuple[str, ...]
    renamed: tuple[str, ...]
    reworded: tuple[str, ...]


class _Stamp(NamedTuple):
    id: str
    state: str
    """`x` if it is done, else `-`."""
    words: str = ""
    place: str = ""
    """Two checksums. A task that a later one stands for has neither, and only keeps its id."""

    def __str__(self) -> str:
        return ":".join(self[1:])

    @property
    def keys(self) -> _Keys:
        return _Keys((self.id, self.words, ""), ("", self.words, self.place), (self.id, "", self.place))


class _Counted:
    """Stamps that later versions of their tasks can take the place of."""

    def __init__(self, stamps: Iterable[_Stamp] = ()) -> None:
        self.stamps: dict[_Stamp, None] = {}
        self._by_key: dict[tuple[str, ...], list[_Stamp]] = {}
        self.add(stamps)

    def add(self, stamps: Iterable[_Stamp]) -> None:
        for stamp in (each for each in stamps if each.words):
            self.stamps[stamp] = None
            for key in stamp.keys:
                self._by_key.setdefault(key, []).append(stamp)

    def take(self, plan: Plan, task: Task) -> _Stamp | None:
        """The one that this task is a later version of."""
        keys = _stamp_of(plan, task).keys
        possible = [keys.moved]
        if _rests_on_a_label(task):
            possible.append(keys.renamed)
        # A label alone may come round again under a like heading.
        if task.section.kind == "iteration" or task.markers.id == task.id:
            possible.append(keys.reworded)
        for key in possible:
            candidates = self._by_key.get(key, [])
            while candidates:
                if (stamp := candidates.pop()) in self.stamps:
                    del self.stamps[stamp]
                    return stamp
        return None


class Archive:
    """One version of the file. Nothing is read until it is asked for."""

    def __init__(
        self, name: str, read: Callable[[], bytes], index: Callable[[], ArchiveIndex], version: object = None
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
    def index(self) -> ArchiveIndex:
        return self._index()

    def is_done(self, name: str) -> bool:
        """Whether the task with this id, or the heading with this label, is here and finished."""
        stamps = self.index.tasks.get(name)
        return "-" not in stamps if stamps else self.has_heading(name)

    def has_heading(self, label: str) -> bool:
        return label_key(label) in self._headings

    @cached_property
    def _headings(self) -> set[str]:
        return set(self.index.headings)

    def clashes_with(self, plan: Plan, task: Task) -> bool:
        """Whether another task has its id here. Plain numbers come round again in each list."""
        is_chosen = task.markers.id == task.id or (task.item.label == task.id and task.id[0].isalpha())
        stamps = [each for each in self._stamps(task.id) if each.words] if is_chosen else []
        return bool(stamps) and not _Counted(stamps).take(plan, task)

    def progress(self, plan: Plan) -> tuple[int, int]:
        """Tasks done, and all tasks, of those that are not in the plan too."""
        both = self._also_in(plan)
        return self.index.done - sum(each.state == "x" for each in both), self.index.total - len(both)

    def tasks_beside(self, plan: Plan) -> list[Task]:
        """The tasks that `progress` counts: not in the plan too, and the later of two."""
        counted = {stamp for id in self.index.tasks for stamp in self._stamps(id)} - set(self._also_in(plan))
        tasks = {_stamp_of(self.content, task): task for task in self.content.tasks}
        return sorted((task for stamp, task in tasks.items() if stamp in counted), key=attrgetter("position"))

    def _also_in(self, plan: Plan) -> list[_Stamp]:
        known, places = self.index.tasks, set(self.index.places)
        positions = {position for position, id in enumerate(plan.ids) if id in known}
        ids: Iterable[str] = [plan.ids[position] for position in positions]
        for section in plan.sections:
            if section.total and _place_of(plan, section) in places:
                positions.update(range(section.first, section.stop))
                ids = known
        counted = _Counted(stamp for id in ids for stamp in self._stamps(id))
        return [stamp for at in sorted(positions) if (stamp := counted.take(plan, plan.entries.at(at)))]

    def _stamps(self, id: str) -> list[_Stamp]:
        return [_Stamp(id, *each.split(":")) for each in self.index.tasks.get(id, "").split()]


def archive_of(plan: Plan) -> Archive | None:
    """The archive that a `PlanFile` has linked this plan to."""
    return plan.past if isinstance(plan.past, Archive) else None


def parse_archive(data: bytes) -> Plan:
    """Read an archive. Its tasks keep the ids that were settled in the plan."""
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


def index_of(content: Plan) -> ArchiveIndex:
    """Index an archive. Of an iteration that came back and was archived again, the later counts."""
    counted, replaced = _Counted(), []
    for section in content.sections:
        tasks = [task for task in content.tasks_in(section) if task.mark]
        replaced += [stamp for task in tasks if (stamp := counted.take(content, task))]
        counted.add(_stamp_of(content, task) for task in tasks)
    stamps: dict[str, list[str]] = {}
    for stamp in counted.stamps:
        stamps.setdefault(stamp.id, []).append(str(stamp))
    for stamp in replaced:
        stamps.setdefault(stamp.id, [stamp.state])
    return ArchiveIndex(
        tasks={id: " ".join(each) for id, each in stamps.items()},
        headings=Outline(content, whole=True).keys,
        places=sorted({stamp.place for stamp in counted.stamps}),
        done=sum(stamp.state == "x" for stamp in counted.stamps),
        total=len(counted.stamps),
    )


def _stamp_of(plan: Plan, task: Task) -> _Stamp:
    words = _checksum(plan, task.section, task.words)
    return _Stamp(task.id, "x" if task.done else "-", words, _place_of(plan, task.section))


def _rests_on_a_label(task: Task | None) -> bool:
    """Its id changes when its own label, or a parent's, comes twice in the plan."""
    return task is not None and (bool(task.item.label) or _rests_on_a_label(task.parent))


def _place_of(plan: Plan, section: Section) -> str:
    return _checksum(plan, section, section.heading.place)


def _checksum(plan: Plan, section: Section, text: str) -> str:
    """A text's checksum with its phase, since each phase may have the same chore under the same
    subheading.
    """
    phase = plan.derived(_phase_places).get(section, "")
    return f"{crc32((phase + text).encode()):x}"


def is_title(plan: Plan, section: Section) -> bool:
    """Whether a section is the plan's title, which stays in the plan even if it is numbered like a phase."""
    return section is plan.sections[1] and section.heading.level == 1 and section.heading.text == plan.title


def _phase_places(plan: Plan) -> dict[Section, str]:
    """For each section, the outermost phase that would be archived with it."""
    places = {}
    for section, around in phases_around(plan.sections).items():
        phases = [each for each in around if not is_title(plan, each)]
        if phases and section.kind != "iteration":
            places[section] = phases[0].heading.place
    return places
