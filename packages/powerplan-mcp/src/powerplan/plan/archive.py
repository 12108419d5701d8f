"""What a plan's archive holds. A task that is in both files counts once, as the plan has it."""

from __future__ import annotations

from functools import cached_property

from planwork_core.errors import PlanworkError
from powerplan.errors import UnreadablePlan
from powerplan.plan.archive_format import is_archive, written_ids
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.order.outline import Outline
from powerplan.plan.parse import parse


class Archive:
    """One version of the file. It is parsed when it is first asked about."""

    def __init__(self, name: str, data: bytes, refusal: PlanworkError | None = None) -> None:
        """`refusal` says why the file's bytes could not be had."""
        self.name = name
        self.data = data
        self._refusal = refusal

    @cached_property
    def content(self) -> Plan:
        """It raises if there is a `problem`. For all else, such an archive is empty."""
        if self._refusal:
            raise self._refusal
        return parse_archive(self.data)

    @cached_property
    def problem(self) -> str:
        """Why it cannot be read."""
        try:
            self.content  # noqa: B018
        except PlanworkError as error:
            return error.message
        return ""

    @property
    def _readable(self) -> Plan:
        return parse(b"") if self.problem else self.content

    @cached_property
    def ids(self) -> dict[str, bool]:
        """Whether the tasks with each id are done. One that a later version stands for keeps its id."""
        counted = self._versions.counted
        done = {task.id: task.done for task in reversed(self._readable.tasks)}
        done |= {task.id: True for task in counted}
        return done | {task.id: False for task in counted if not task.done}

    def is_done(self, name: str) -> bool:
        """Whether the task with this id, or the heading with this label, is here and finished."""
        return self.ids[name] if name in self.ids else self.has_heading(name)

    def has_heading(self, label: str) -> bool:
        return bool(self._outline.namesakes(label))

    def clashes_with(self, plan: Plan, task: Task) -> bool:
        """Whether another task has its id here. Plain numbers come round again in each list."""
        is_chosen = task.markers.id == task.id or (task.item.label == task.id and task.id[0].isalpha())
        namesakes = self._versions.with_key(task.id) if is_chosen else []
        return bool(namesakes) and not any(each.id == task.id for each in self._versions.of(plan, task))

    def progress(self, plan: Plan) -> tuple[int, int]:
        """Tasks done, and all tasks, of those that are not in the plan too."""
        tasks = self.tasks_beside(plan)
        return len([task for task in tasks if task.done]), len(tasks)

    def tasks_beside(self, plan: Plan) -> list[Task]:
        """The tasks that `progress` counts: not in the plan too, and the later of two."""
        left = dict(self._versions.counted)
        for task in plan.entries:
            self._versions.take_out(plan, task, left)
        return list(left)

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._readable, whole=True)

    @cached_property
    def _versions(self) -> _Versions:
        return _Versions(self._readable)


class _Versions:
    """Tells which of an archive's tasks another task is a later version of."""

    def __init__(self, content: Plan) -> None:
        self.counted: dict[Task, None] = {}
        """In the file's order. Of an iteration that came back and was archived again, the later counts."""
        self._by_key: dict[object, list[Task]] = {}
        for section in content.sections:
            tasks = [task for task in content.tasks_in(section) if task.mark]
            for task in tasks:
                self.take_out(content, task, self.counted)
            for task in tasks:
                self.counted[task] = None
                for key in (task.id, *_keys(content, task)):
                    self._by_key.setdefault(key, []).append(task)

    def with_key(self, key: object) -> list[Task]:
        return [task for task in reversed(self._by_key.get(key, ())) if task in self.counted]

    def of(self, plan: Plan, task: Task) -> list[Task]:
        """Those that a task may be a later version of, the likeliest first."""
        moved, renamed, reworded = _keys(plan, task)
        found = self.with_key(moved)
        if _rests_on_a_label(task):
            found += self.with_key(renamed)
        # A label alone may come round again under a like heading.
        if task.section.kind == "iteration" or task.markers.id == task.id:
            found += self.with_key(reworded)
        return found

    def take_out(self, plan: Plan, task: Task, tasks: dict[Task, None]) -> None:
        """Take the earlier version of a task out of these, if they have one."""
        if earlier := next((each for each in self.of(plan, task) if each in tasks), None):
            del tasks[earlier]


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
    for task in content.entries:
        task.id = task.markers.id or task.item.label or task.item.hash_in(task.place)
    written = written_ids(content)
    for task in content.entries:
        task.id = written.get(task.position, task.id)
    return content


def is_title(plan: Plan, section: Section) -> bool:
    """Whether a section is the plan's title, which stays in the plan even if it is numbered like a phase."""
    return section is plan.sections[1] and section.heading.level == 1 and section.heading.text == plan.title


def _keys(plan: Plan, task: Task) -> tuple[object, object, object]:
    """What a task keeps if it is moved, if it gets another id, and if it is reworded."""
    section = task.section
    # Each phase may have the same chore under the same subheading.
    phases = [] if section.kind == "iteration" else section.phases
    phase = next((each.heading.place for each in phases if not is_title(plan, each)), "")
    id, words, place = task.id, task.words, section.heading.place
    return (phase, id, words, None), (phase, None, words, place), (phase, id, None, place)


def _rests_on_a_label(task: Task | None) -> bool:
    """Its id changes when its own label, or a parent's, comes twice in the plan."""
    return task is not None and (bool(task.item.label) or _rests_on_a_label(task.parent))
