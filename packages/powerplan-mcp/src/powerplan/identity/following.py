"""Following tasks from one version of a plan to a later one, by the rules that the merge driver uses."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from powerplan.identity.matching import match_with_base
from powerplan.identity.names import name_of
from powerplan.identity.similarity import ALIKE, are_unrelated, is_alike
from powerplan.identity.tree import LineTree, untouched_places
from powerplan.plan.model import Plan, Task

_ALIKE_IN_ITS_PLACE = 0.4
"""Between the same two neighbours, little more is needed."""

_says = attrgetter("mark", "words", "markers", "dropped")


class TaskChanges(NamedTuple):
    """How the tasks of two versions differ. Those that it does not name are the same in both."""

    became: dict[Task, Task | None]
    """For each old task that may differ, the new one; None if it is gone."""
    added: list[Task]

    def pairs(self) -> Iterator[tuple[Task, Task]]:
        return ((old, new) for old, new in self.became.items() if new)


def follow(old: Plan, new: Plan) -> TaskChanges:
    """Work out what became of each task. It is quickest if one version was parsed with the other's help."""
    if old.data == new.data:
        return TaskChanges({}, [])
    before, after = _differing(old, new), {name_of(task): task for task in _differing(new, old)}
    became = {task: after.pop(name_of(task), None) for task in before}
    if after and not all(became.values()):
        free = set(after.values())
        for was, now in _matched(old, new):
            if was in became and became[was] is None and now in free:
                became[was] = now
                del after[name_of(now)]
    return TaskChanges(became, list(after.values()))


def _differing(plan: Plan, other: Plan) -> list[Task]:
    """The tasks that the other version lacks, or has otherwise."""
    twins = other.by_id.now
    return [task for task in plan.entries if task.id not in twins or not _are_same(task, twins[task.id])]


def _are_same(one: Task, other: Task) -> bool:
    is_set_aside_alike = one.section.heading.aside == other.section.heading.aside
    return is_set_aside_alike and (one.item is other.item or _says(one.item) == _says(other.item))


def _matched(old: Plan, new: Plan) -> list[tuple[Task, Task]]:
    untouched = untouched_places([old, new])
    base, side = LineTree(old, untouched), LineTree(new, untouched)
    match_with_base(base, side)
    nodes = [node for node in side.of_kind("task") if not node.is_own]
    pairs = {node.key.task: node.task for node in nodes}
    doubtful = [
        node.key.task for node in nodes if node.doubtful and not _is_likely(node.key.task, old, pairs)
    ]
    # A label comes round again when a whole plan is written anew.
    relabelled = [
        was
        for was, now in pairs.items()
        if was.id == now.id == now.item.label and are_unrelated(was.item.unlabelled, now.item.unlabelled)
    ]
    if len(relabelled) > max(min(len(old.ids), len(new.ids)) // 2, 1):
        doubtful += relabelled
    excluded = set(doubtful)
    return [(was, now) for was, now in pairs.items() if was not in excluded]


def _is_likely(was: Task, old: Plan, pairs: dict[Task, Task]) -> bool:
    now = pairs[was]
    neighbours = [
        each for each in old.entries[max(was.position - 1, 0) : was.position + 2] if each is not was
    ]
    is_in_place = all(each not in pairs or pairs[each].words == each.words for each in neighbours)
    return is_alike(was.item.unlabelled, now.item.unlabelled, _ALIKE_IN_ITS_PLACE if is_in_place else ALIKE)
