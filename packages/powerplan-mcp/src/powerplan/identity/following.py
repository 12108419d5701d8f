"""Following tasks from one version of a plan to a later one, by the rules that the merge driver uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress, count
from operator import attrgetter, is_not
from typing import NamedTuple

from powerplan.identity.matching import match_with_base
from powerplan.identity.names import name_of
from powerplan.identity.similarity import ALIKE, are_unrelated, is_alike
from powerplan.identity.tree import LineTree, untouched_parts
from powerplan.markdown.items import Item
from powerplan.plan.model import Plan, Section, Task

_ALIKE_IN_ITS_PLACE = 0.4
"""Between the same two neighbours, little more is needed."""

Entries = dict[str, tuple[int, Item, object]]
"""By id: the position, the item, and how its heading sets it aside."""

_layout = attrgetter("first", "heading.aside")
_says = attrgetter("mark", "words", "markers", "dropped")


class Changes(NamedTuple):
    """How the tasks of two versions differ. Those that it does not name are the same in both."""

    became: dict[Task, Task | None]
    """For each old task that may differ, the new one; None if it is gone."""
    added: list[Task]

    def pairs(self) -> Iterator[tuple[Task, Task]]:
        return ((old, new) for old, new in self.became.items() if new)


def follow(old: Plan, new: Plan) -> Changes:
    """Work out what became of each task. It is quickest if one version was parsed with the other's help."""
    if old.data == new.data:
        return Changes({}, [])
    had, has = _own_entries(old, new), _own_entries(new, old)
    before, after = _differing(old, had, has), {name_of(task): task for task in _differing(new, has, had)}
    became = {task: after.pop(name_of(task), None) for task in before}
    if after and not all(became.values()):
        free = set(after.values())
        for was, now in _matched(old, new):
            if was in became and became[was] is None and now in free:
                became[was] = now
                del after[name_of(now)]
    return Changes(became, list(after.values()))


def _own_entries(plan: Plan, other: Plan) -> Entries:
    """Those that the other version does not share."""
    entries: Entries = {}
    for section, nths in _unshared(plan, other):
        for nth in nths:
            position = section.first + nth
            entries[plan.ids[position]] = (position, section.chapter.items[nth], section.heading.aside)
    return entries


def _unshared(plan: Plan, other: Plan) -> Iterator[tuple[Section, Iterable[int]]]:
    """Sections, each with the places of items in it. After most edits the versions still line up."""
    if plan.ids == other.ids and list(map(_layout, plan.sections)) == list(map(_layout, other.sections)):
        for section, twin in zip(plan.sections, other.sections, strict=True):
            if section.chapter is not twin.chapter:
                yield section, compress(count(), map(is_not, section.chapter.items, twin.chapter.items))
        return
    shared = {each.chapter: other.ids[each.first : each.stop] for each in other.sections}
    for section in plan.sections:
        if shared.get(section.chapter) != plan.ids[section.first : section.stop]:
            yield section, range(section.stop - section.first)


def _differing(plan: Plan, entries: Entries, others: Entries) -> list[Task]:
    found = []
    for id, (position, item, aside) in entries.items():
        _, twin, its_aside = others.get(id, (0, None, None))
        if twin is None or aside != its_aside or (twin is not item and _says(twin) != _says(item)):
            found.append(plan.entries.at(position))
    return found


def _matched(old: Plan, new: Plan) -> list[tuple[Task, Task]]:
    untouched = untouched_parts([old, new])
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
