"""Recognising a task whose id has changed: by an editor's hand, or in another worktree's copy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from powerplan.identity.similarity import ALIKE, is_touched_up, likeness, words_of
from powerplan.plan.model import Plan, Task

_EDGE = ""
"""Stands for the neighbour of the plan's first or last task."""
_ALIKE_IN_ITS_PLACE = 0.4
"""Between the same two neighbours, little more is needed."""
_MOST_NAMESAKES = 50
"""Words that more tasks have tell none of them apart."""


class Trace(NamedTuple):
    """What a task was like at one moment."""

    id: str
    words: str
    """Without a label."""
    labelled: bool
    """Whether the id was only a label."""
    above: str
    below: str
    """The ids of its neighbours."""
    namesakes: Sequence[str]
    """The ids of the other tasks with its words."""


def trace_of(plan: Plan, task: Task) -> Trace:
    words = task.item.unlabelled
    alike = plan.entries.where(lambda item: words in item.words and item.unlabelled == words)
    namesakes = [each.id for each in alike if each is not task][:_MOST_NAMESAKES]
    return Trace(task.id, words, _is_labelled(task), *_neighbours(plan, task), namesakes)


def retrace(plan: Plan, id: str, trace: Trace, *, same_copy: bool) -> Task | None:
    """The traced task, last known as `id`. Another copy may have added a similar one in its place."""
    named = plan.by_id.get(id) or plan.by_id.get(trace.id)
    if named and not (trace.labelled and _is_labelled(named) and named.item.unlabelled != trace.words):
        return named
    found = [each for each in _with_words(plan, trace.words) if each.id not in trace.namesakes]
    if len(found) == 1:
        return found[0]
    if named:
        return named if same_copy or not _unrelated(named.item.unlabelled, trace.words) else None
    old, place = words_of(trace.words), (trace.above, trace.below)
    for task in _between(plan, *place):
        if task.id not in (*place, *trace.namesakes):
            new = words_of(task.item.unlabelled)
            least = _ALIKE_IN_ITS_PLACE if _neighbours(plan, task) == place else ALIKE
            if is_touched_up(old, new) or (same_copy and likeness(old, new) > least):
                return task
    return None


def counterpart(task: Task, plan: Plan, other: Plan) -> Task | None:
    """A task of `plan` as another copy has it."""
    if twin := _by_id(task, plan, other):
        return twin

    def is_possible(each: Task) -> bool:
        # Chores such as "Update the changelog" recur, so the heading must agree too.
        return _under_one_heading(task, each) and not _by_id(each, other, plan)

    words = task.item.unlabelled
    found = list(filter(is_possible, _with_words(other, words)))
    if len(found) == 1:
        return found[0]
    near = filter(is_possible, _between(other, *_neighbours(plan, task)))
    return next(
        (each for each in near if is_touched_up(words_of(words), words_of(each.item.unlabelled))), None
    )


def _by_id(task: Task, plan: Plan, other: Plan) -> Task | None:
    twin, words = other.by_id.get(task.id), task.item.unlabelled
    if twin and _is_labelled(task) and _is_labelled(twin) and twin.item.unlabelled != words:
        is_renumbered = _with_words(other, words) or _with_words(plan, twin.item.unlabelled)
        return None if is_renumbered or _unrelated(words, twin.item.unlabelled) else twin
    return twin


def _is_labelled(task: Task) -> bool:
    return task.id == task.item.label and not task.markers.id


def _unrelated(one: str, other: str) -> bool:
    """A label such as T001 comes round again when a plan is rewritten, so the words must agree too."""
    ours, theirs = words_of(one), words_of(other)
    return 2 * len(ours & theirs) <= min(len(ours), len(theirs)) > 0


def _neighbours(plan: Plan, task: Task) -> tuple[str, str]:
    ids, position = plan.ids, task.position
    return ids[position - 1] if position else _EDGE, ids[position + 1] if position + 1 < len(ids) else _EDGE


def _between(plan: Plan, above: str, below: str) -> Iterator[Task]:
    """The task just below one neighbour, and the task just above the other."""
    for id, step, at_the_edge in ((above, 1, 0), (below, -1, len(plan.ids) - 1)):
        neighbour = plan.by_id.get(id)
        if neighbour or id == _EDGE:
            position = neighbour.position + step if neighbour else at_the_edge
            if 0 <= position < len(plan.ids):
                yield plan.entries[position]


def _with_words(plan: Plan, words: str) -> list[Task]:
    positions = plan.derived(_positions_by_words).get(words, [])
    return list(map(plan.entries.at, positions)) if len(positions) <= _MOST_NAMESAKES else []


def _positions_by_words(plan: Plan) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for position, item in enumerate(plan.entries.items):
        found.setdefault(item.unlabelled, []).append(position)
    return found


def _under_one_heading(one: Task, other: Task) -> bool:
    ours, theirs = one.section.heading, other.section.heading
    return ours.place == theirs.place or ours.bare_title == theirs.bare_title != ""
