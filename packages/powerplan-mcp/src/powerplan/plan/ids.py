"""Giving every task an id without writing anything, and finding tasks by it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from functools import cached_property

from powerplan.markdown.ids import is_hashed, made_up_id
from powerplan.markdown.items import Item, leading_label
from powerplan.markdown.markers import NO_MARKERS, read_markers
from powerplan.markdown.task_line import TaskLine
from powerplan.plan.tasks import Task

_FIRST_KEYS = ("id", "needs", "excludes", "value", "cost", "chance", "status", "agent")
"""The markers that the first release knew. It took any other for words, and hashed it."""


def assign_ids(tasks: list[Task]) -> None:
    """Give each its `[id: x]`, else its label, else its hash. A name that several have is no one's."""
    written = Counter([id for task in tasks if (id := task.item.markers.id)])
    labels = Counter([task.item.label for task in tasks if task.item.label and not task.item.markers.id])
    taken = {*written, *labels}
    twins: Counter[tuple[str, str]] = Counter()
    for task in tasks:
        item = task.item
        name = item.markers.id or item.label
        if name and (written.get(name) or labels[name]) == 1 and (item.markers.id or name not in written):
            task.id = name
            continue
        place = task.place
        id = item.hash_in(place)
        while id in taken:
            twins[place, item.words] += 1
            id = made_up_id(place, item.words, twins[place, item.words])
        task.id = id
        taken.add(id)


class TasksById(Mapping[str, Task]):
    """Tasks by id. An id that the first release gave a task finds it too, since users have stored those."""

    def __init__(self, tasks: list[Task], line_of: Callable[[Task], TaskLine]) -> None:
        self._tasks = tasks
        self._line_of = line_of
        self.now = {task.id: task for task in tasks}
        """Without the former ids."""

    def position(self, id: str) -> int | None:
        """The position of the task that has this id now."""
        return self.now[id].position if id in self.now else None

    def __getitem__(self, id: str) -> Task:
        may_be_former = id not in self.now and (is_hashed(id) or leading_label(id) == id)
        return (self._former if may_be_former else self.now)[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self.now)

    def __len__(self) -> int:
        return len(self.now)

    @cached_property
    def _former(self) -> dict[str, Task]:
        as_then = [copy(task) for task in self._tasks]
        for task in as_then:
            task.parent = task.parent and as_then[task.parent.position]
            if task.markers is not NO_MARKERS:
                task.item = _as_read_then(task.item, self._line_of(task))
        assign_ids(as_then)
        return {then.id: task for then, task in zip(as_then, self._tasks, strict=True)}


def _as_read_then(item: Item, line: TaskLine) -> Item:
    """As the first release read it: only its first line, back to the last thing that was no marker."""
    count = len(line.markers)
    while count and line.markers[count - 1].key in _FIRST_KEYS:
        count -= 1
    then = copy(item)
    then.words = line.words + "".join(each.source for each in line.markers[:count])
    then.markers, then.hashed = read_markers(line.markers[count:]), ("", "")
    return then
