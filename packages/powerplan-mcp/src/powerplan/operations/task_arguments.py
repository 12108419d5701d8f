"""The arguments with which a call names its tasks."""

from collections.abc import Sequence
from typing import TypeVar

from planwork_core.errors import InvalidArgument
from powerplan.errors import Ambiguous, NotFound, Stale
from powerplan.identity.names import id_in
from powerplan.markdown.markers import without_markers
from powerplan.plan.lookup import MOST_CANDIDATES, ambiguous_version, find_sections, find_task
from powerplan.plan.model import Section, Task
from powerplan.plan.rows import task_row, task_rows
from powerplan.storage.editing import Edit

MAX_BATCH = 100

Entry = TypeVar("Entry")

TaskName = str | None

Selector = tuple[int | str, str | None]
"""An index, or an id or text; and the text that the task is expected to have."""


def selectors(
    task: str | None,
    index: int | None,
    expect: str | None,
    tasks: Sequence[str] | None = None,
    indexes: Sequence[int] | None = None,
) -> list[Selector]:
    single = [each for each in (task if task and task.strip() else None, index) if each is not None]
    batches = [each for each in (tasks, indexes) if each is not None]
    if len(single) + len(batches) != 1:
        raise InvalidArgument(
            "Name the task in exactly one way.",
            "Pass task (id or text), tasks, or version with index or indexes.",
        )
    if single:
        return [(single[0], expect)]
    if expect is not None:
        raise InvalidArgument("expect goes with one task, not with a list.", "Pass ids in tasks instead.")
    names: Sequence[int | str] = batch("tasks", tasks or ()) if indexes is None else batch("indexes", indexes)
    return [(each, None) for each in names]


def named_task(edit: Edit, name: str, version: str | None = None) -> Task:
    return Selection(edit, version, [(name, None)]).tasks[0]


def held_id(edit: Edit) -> str:
    """For a call that names no task: the id of the one that its agent holds."""
    held = edit.record.held_by(edit.agent)
    if len(held) > 1:
        raise Ambiguous(f"You hold {', '.join(held)}.", "Pass one as task.")
    if not held:
        cause = f"{edit.agent} holds no task." if edit.agent else "The call names no task and no agent."
        raise InvalidArgument(cause, "Pass task (id or text).")
    return held[0]


def batch(name: str, entries: Sequence[Entry], most: int = MAX_BATCH) -> Sequence[Entry]:
    if isinstance(entries, str) or not entries:
        raise InvalidArgument(f"{name} must be a list with at least one entry.", 'Pass it as ["one", "two"].')
    if len(entries) > most:
        raise InvalidArgument(f"{name} has {len(entries)} entries.", f"Pass at most {most} in one call.")
    return entries


class Selection:
    """Tasks resolved against one version of the plan, in the order asked for."""

    def __init__(self, edit: Edit, version: str | None, wanted: Sequence[Selector]) -> None:
        self._shown = edit.file.shown
        self._plan = plan = edit.plan
        self._record = edit.record
        self.version = version if version and version.strip() else None
        self._sections = find_sections(plan, self.version) if self.version else []
        self.tasks = [self._resolve(*each) for each in wanted]
        if len(set(self.tasks)) < len(self.tasks):
            twice = next(task for task in self.tasks if self.tasks.count(task) > 1)
            raise InvalidArgument(f"Task {twice.id} is named twice.", "Name each task once.")

    def index_of(self, task: Task) -> int:
        return task.position - self._sections[0].first + 1 if len(self._sections) == 1 else task.index

    def _resolve(self, name: int | str, expect: str | None) -> Task:
        if len(self._sections) > 1 and (isinstance(name, int) or name not in self._plan.by_id):
            raise self._ambiguous()
        task = self._at(name) if isinstance(name, int) else self._named(name)
        if expect is not None and without_markers(expect.strip())[0] != task.words:
            section = self._sections[0] if len(self._sections) == 1 else task.section
            raise self._stale(section, f"That task reads {task.words[:200]!r}, not {expect[:200]!r}.")
        return task

    def _named(self, name: str) -> Task:
        plan = self._plan
        try:
            return find_task(plan, name, self._sections)
        except NotFound:
            for id, claim in self._record.claims.items():
                if name != id and name in (claim.task, id_in(claim.name)):
                    raise Stale(
                        f"The task that was claimed as {name} is {id} here: {plan.by_id[id].words[:200]!r}.",
                        f"Nothing was written. If that is the task you mean, pass {id} as task.",
                    ) from None
            raise

    def _at(self, index: int) -> Task:
        if not self._sections:
            raise InvalidArgument("An index needs a version.", "Pass version too, or the task's id as task.")
        section = self._sections[0]
        count = section.stop - section.first
        task = self._plan.entries[section.first + index - 1] if 1 <= index <= count else None
        listing = self._shown.listing(section)
        shown = listing.get(index)
        if shown and (task is None or task.id != shown):
            # A retry may use that task's new index. Other calls may have been sent with the old list in mind.
            if meant := self._plan.by_id.get(shown):
                listing[meant.position - section.first + 1] = shown
            message = f"{section.version} has changed since you listed it: task {index} was {shown} then."
            raise self._stale(section, message)
        if task is None:
            raise NotFound(
                f"{section.version} has {count} task(s), so none at index {index}.",
                "Indexes count from 1; get_iteration lists them.",
            )
        return task

    def _stale(self, section: Section, message: str) -> Stale:
        hint = "Nothing was written. These are its tasks now; pass an id as task."
        return Stale(message, hint, tasks=task_rows(self._plan, section))

    def _ambiguous(self) -> Ambiguous:
        tasks = [task for each in self._sections for task in self._plan.tasks_in(each)[:MOST_CANDIDATES]]
        rows = [task_row(task, placed=True) for task in tasks[: 2 * MOST_CANDIDATES]]
        return ambiguous_version(self.version or "", self._sections, candidates=rows)
