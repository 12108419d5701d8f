"""Saying what is being waited for when nothing is ready. It never advises skipping ahead."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from powerplan.plan.lookup import NO_ITERATION
from powerplan.plan.no_work import table_instead_of_tasks
from powerplan.plan.order.boxes import LIVE, Box
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import reason_for
from powerplan.team.scope import Scope

_MOST_NAMED = 3
_STATES = {"backlog": "not offered unless named"}


class QuestionRow(TypedDict):
    id: str
    question: str
    by: str | None
    blocks: int
    """How many other tasks wait behind it."""


def question_rows(readiness: Readiness) -> list[QuestionRow]:
    """Those that hold up the most come first."""
    rows = [
        QuestionRow(
            id=each.task.id, question=each.text, by=each.agent, blocks=_count_behind(readiness, position)
        )
        for position, each in readiness.questions.items()
    ]
    return sorted(rows, key=lambda row: -row["blocks"])


def _count_behind(readiness: Readiness, position: int) -> int:
    order = readiness.order
    queue, seen = [position], {position}
    for node in queue:
        behind = [each for each in order.waiters.get(node, ()) if each not in seen]
        seen.update(behind)
        queue += behind
    return sum(node in order.boxes.at and order.boxes.at[node].role == "work" for node in queue[1:])


def open_in(readiness: Readiness, scope: Scope) -> list[Box]:
    """The open tasks, in the file's order. A checklist goes with its task."""
    boxes = readiness.order.open_boxes
    if claimed := [box for box in readiness.claimed_boxes() if box.role == "checklist"]:
        boxes = sorted((*boxes, *claimed), key=lambda box: box.position)
    return [box for box in boxes if scope.holds(box)]


def why_none(readiness: Readiness, scope: Scope) -> str:
    plan, section = readiness.plan, scope.section
    if table := table_instead_of_tasks(plan):
        return f"{table['message']} {table['fix']}"
    boxes = open_in(readiness, scope)
    is_wider = any(not section.first <= box.position < section.stop for box in boxes)
    where = section.id if section.heading.level and not is_wider else "the plan"
    reason = f"There is no open task in {where}." if plan.current or not plan.iterations else NO_ITERATION
    if any(box.role in LIVE and box.role != "started" for box in boxes):
        reason = f"Nothing in {where} is ready: {_summary(readiness, boxes)}."
        # Another list of tasks is not ahead of this one. What follows a phase or a version under way is.
        is_under_way = any(box.position in readiness.survey.held for box in boxes)
        is_ahead = any(box.part.is_phased for box in boxes) or (section.kind == "iteration" and is_under_way)
        return reason if is_ahead else " ".join((reason, *_ready_elsewhere(readiness)))
    if boxes:
        reason = f"No work is left to hand out in {where}: {_summary(readiness, boxes)}."
    return " ".join((reason, *_what_is_left(readiness, scope)))


def _summary(readiness: Readiness, boxes: list[Box]) -> str:
    """How many tasks are in each state, with the first few that the others wait for."""
    standings = (readiness.own_standing(box) for box in boxes)
    counts = Counter(own.state if own else "waiting" for own in standings)
    free = set(readiness.order.free)
    at_the_front = [box for box in boxes if box.role in LIVE and box.position in free]
    named = (at_the_front or sorted(boxes, key=lambda box: box.role not in LIVE))[:_MOST_NAMED]
    tasks = [box.task for box in named]
    some = "; ".join(f"{task.id}: {reason_for(readiness.standing(task))}" for task in tasks)
    summary = ", ".join(f"{count} {_STATES.get(state, state)}" for state, count in counts.items())
    return f"{summary} ({some}{'; …' if len(boxes) > len(named) else ''})"


def _ready_elsewhere(readiness: Readiness) -> Iterator[str]:
    ready = readiness.ready(readiness.plan.whole())
    if first := min(ready, key=lambda task: task.position, default=None):
        yield f"There is ready work in {first.section.id!r}: pass it as version."


def _what_is_left(readiness: Readiness, scope: Scope) -> Iterator[str]:
    """For a scope whose own work is over."""
    plan = readiness.plan
    yield from _ready_elsewhere(readiness)
    empty = [
        each.id for each in plan.iterations if each.heading.number and not (each.total or each.is_complete)
    ]
    if empty:
        yield f"No tasks are written yet for {', '.join(empty[:_MOST_NAMED])}."
    aside = ("closed", "parked", "criteria", "leftover", "started")
    if unseen := [box for box in readiness.order.open_boxes if box.role in aside and not scope.holds(box)]:
        first = unseen[0].part.section
        yield f"{len(unseen)} open box(es) are offered only when named, the first in {first.id!r}."
