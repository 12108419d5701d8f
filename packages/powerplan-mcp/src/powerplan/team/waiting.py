"""Saying what is being waited for when nothing is ready. It never advises skipping ahead."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from powerplan.plan.issues import table_instead_of_tasks
from powerplan.plan.lookup import NO_ITERATION
from powerplan.plan.order.boxes import LIVE, Box
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import reason_for
from powerplan.team.scope import Scope

_MOST_NAMED = 3
_STATES = {"backlog": "not offered unless named"}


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
        return f"Nothing in {where} is ready: {_summary(readiness, boxes)}."
    if boxes:
        reason = f"No work is left to hand out in {where}: {_summary(readiness, boxes)}."
    return " ".join((reason, *_what_is_left(readiness, scope)))


def _summary(readiness: Readiness, boxes: list[Box]) -> str:
    """First those that the others wait for."""
    states = [(own.state if (own := readiness.own_standing(box)) else "waiting", box) for box in boxes]
    counts = Counter(state for state, _ in states)
    free = set(readiness.order.free)
    first = sorted(
        (box for _, box in states), key=lambda box: (box.role not in LIVE, box.position not in free)
    )[:_MOST_NAMED]
    tasks = [readiness.plan.entries.at(box.position) for box in first]
    some = "; ".join(f"{task.id}: {reason_for(readiness.standing(task))}" for task in tasks)
    summary = ", ".join(f"{count} {_STATES.get(state, state)}" for state, count in counts.items())
    return f"{summary} ({some}{'; …' if len(boxes) > _MOST_NAMED else ''})"


def _what_is_left(readiness: Readiness, scope: Scope) -> Iterator[str]:
    """For a scope whose own work is over."""
    plan = readiness.plan
    if elsewhere := next(readiness.each_ready(Scope(plan.whole(), is_named=True)), None):
        first = next(
            each
            for each in readiness.order.sections_with_work | {elsewhere.section: None}
            if readiness.ready(each)
        )
        yield f"There is ready work in {first.id!r}: pass it as version."
    empty = [
        each.id for each in plan.iterations if each.heading.number and not (each.total or each.is_complete)
    ]
    if empty:
        yield f"No tasks are written yet for {', '.join(empty[:_MOST_NAMED])}."
    aside = ("closed", "parked", "criteria", "leftover", "started")
    if unseen := [box for box in readiness.order.open_boxes if box.role in aside and not scope.holds(box)]:
        first = unseen[0].part.section
        yield f"{len(unseen)} open box(es) are offered only when named, the first in {first.id!r}."
