"""Recognising a task whose id has changed: by an editor's hand, or in another worktree's copy."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from powerplan.likeness import ALIKE, is_touched_up, likeness, words_of
from powerplan.model import Plan, Task

_EDGE = ""
"""Stands for the neighbour of the plan's first or last task."""
_ALIKE_IN_ITS_PLACE = 0.4
"""Between the same two neighbours, little more is needed."""
_MOST_NAMESAKES = 50


class Trace(NamedTuple):
    """What a task was like at one moment."""

    id: str
    words: str
    above: str
    below: str
    """The ids of its neighbours."""
    namesakes: Sequence[str] = ()
    """The ids of the other tasks with its words."""


def trace_of(plan: Plan, task: Task) -> Trace:
    words = task.words
    namesakes = [each.id for each in plan.entries.where(lambda item: item.words == words) if each is not task]
    return Trace(task.id, words, *_neighbours(plan, task), namesakes[:_MOST_NAMESAKES])


def retrace(plan: Plan, trace: Trace, *, same_copy: bool) -> Task | None:
    """The traced task as `plan` has it. In another copy, a similar task may have been added in its place."""
    if task := plan.by_id.get(trace.id):
        return task
    others = {trace.above, trace.below, *trace.namesakes}
    if len(found := _with_words(plan, trace.words, others)) == 1:
        return found[0]
    old = words_of(trace.words)
    for task in _between(plan, trace.above, trace.below, others):
        new = words_of(task.words)
        least = _ALIKE_IN_ITS_PLACE if _neighbours(plan, task) == (trace.above, trace.below) else ALIKE
        if is_touched_up(old, new) or (same_copy and likeness(old, new) > least):
            return task
    return None


def counterpart(task: Task, plan: Plan, other: Plan) -> Task | None:
    """A task of `plan` as another copy has it."""
    if twin := other.by_id.get(task.id):
        return None if task.id == task.item.label and _share_only_a_label(task, twin) else twin
    # Chores such as "Update the changelog" recur, so the heading must agree too.
    found = [each for each in _with_words(other, task.words, plan.by_id) if _under_one_heading(task, each)]
    if len(found) == 1:
        return found[0]
    for each in _between(other, *_neighbours(plan, task), plan.by_id):
        if _under_one_heading(task, each) and is_touched_up(words_of(task.words), words_of(each.words)):
            return each
    return None


def _neighbours(plan: Plan, task: Task) -> tuple[str, str]:
    ids, position = plan.ids, task.position
    return ids[position - 1] if position else _EDGE, ids[position + 1] if position + 1 < len(ids) else _EDGE


def _between(plan: Plan, above: str, below: str, others: Container[str]) -> Iterator[Task]:
    """The task just below one neighbour, and the task just above the other."""
    for id, step, at_the_edge in ((above, 1, 0), (below, -1, len(plan.ids) - 1)):
        neighbour = plan.by_id.get(id)
        if neighbour or id == _EDGE:
            position = neighbour.position + step if neighbour else at_the_edge
            if 0 <= position < len(plan.ids) and plan.ids[position] not in others:
                yield plan.entries[position]


def _with_words(plan: Plan, words: str, others: Container[str]) -> list[Task]:
    positions = plan.derived(_positions_by_words).get(words, ())
    return [plan.entries[position] for position in positions if plan.ids[position] not in others]


def _positions_by_words(plan: Plan) -> dict[str, list[int]]:
    """Words that very many tasks have tell none of them apart."""
    found: dict[str, list[int]] = {}
    for position, item in enumerate(plan.entries.items):
        found.setdefault(item.words, []).append(position)
    return {words: positions for words, positions in found.items() if len(positions) <= _MOST_NAMESAKES}


def _under_one_heading(one: Task, other: Task) -> bool:
    ours, theirs = one.section.heading, other.section.heading
    return ours.place == theirs.place or ours.bare_title == theirs.bare_title != ""


def _share_only_a_label(one: Task, other: Task) -> bool:
    """A label such as T001 comes round again when a plan is rewritten, so the words must agree too."""
    ours, theirs = (set(task.words.casefold().split()[1:]) for task in (one, other))
    return 2 * len(ours & theirs) <= min(len(ours), len(theirs)) > 0
