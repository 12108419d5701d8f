"""Faults in a plan's markers and in its order."""

from __future__ import annotations

from collections.abc import Iterator

from planwork_core.errors import did_you_mean
from powerplan.markdown.markers import stranded_marker
from powerplan.plan.archive import archive_of
from powerplan.plan.archive_format import archive_link
from powerplan.plan.issue import Issue, issue
from powerplan.plan.model import Plan
from powerplan.plan.notes import notes_of
from powerplan.plan.order import written
from powerplan.plan.order.boxes import GIVEN_UP, LIVE
from powerplan.plan.order.needs import open_needs
from powerplan.plan.order.solved import order_of
from powerplan.plan.order.waves import read_waves

_MOST_SUGGESTIONS = 10
_MOST_IDS_COMPARED = 5000
_MOVE_IT = "Move it to the end of the task's first line."
_KEEP_AS_TEXT = "Correct it, or put it in backticks to keep it as text."


def link_issues(plan: Plan) -> Iterator[Issue]:
    yield from _unknown_references(plan)
    yield from _foreign_faults(plan)
    yield from _archive_faults(plan)
    yield from _cycles(plan)
    yield from _needs_that_cannot_be_met(plan)
    yield from _done_too_early(plan)
    yield from _marker_faults(plan)
    yield from _markers_in_notes(plan)
    yield from _heading_marker_faults(plan)
    waves = plan.derived(read_waves)
    if waves and not waves.is_readable:
        message = "The waves are not JSON of the usual form, so the tasks' numbers give the order instead."
        yield issue("bad_waves", waves.line, message, 'Write each as {"id": 0, "tasks": ["1.1", "1.2"]}.')


def _unknown_references(plan: Plan) -> Iterator[Issue]:
    for count, edge in enumerate(plan.derived(written.unknown_references)):
        may_suggest = count < _MOST_SUGGESTIONS and len(plan.ids) < _MOST_IDS_COMPARED
        near = did_you_mean(edge.target, plan.ids) if may_suggest else ""
        subject = f"Task {edge.task}" if edge.task in plan.by_id else edge.task
        message = f"{subject} {edge.kind} {edge.target}, which is the id of no task, or of several."
        yield issue(
            "unknown_reference", edge.line, message, f"{near}Correct the id, or drop it.", id=edge.task
        )


def _foreign_faults(plan: Plan) -> Iterator[Issue]:
    for edge in plan.derived(written.references) if plan.foreign else ():
        need, subject = plan.foreign.get(edge.target), plan.by_id.get(edge.task)
        # A finished feature's plan is often put away, and what needed it is no worse for that.
        if need is None or (subject and (subject.done or subject.item.dropped)):
            continue
        if need.state == "unknown":
            message = f"{edge.task} needs {edge.target}, but {need.detail}."
            yield issue("unknown_reference", edge.line, message, "Correct it, or drop it.", id=edge.task)
        elif need.state == "dropped":
            yield _not_doable(edge, need.detail)


def _not_doable(edge: written.Edge, why: str) -> Issue:
    message = f"{edge.task} needs {edge.target}, which is {why} and will not be done."
    return issue("need_not_doable", edge.line, message, "Drop that need, or this task.", id=edge.task)


def _archive_faults(plan: Plan) -> Iterator[Issue]:
    archive = archive_of(plan)
    if archive is None:
        return
    if archive.problem and (link := plan.derived(archive_link)):
        message = f"The tasks in {archive.name} do not count. {archive.problem}"
        yield issue("bad_archive", plan.line_number(link.offset), message, "Restore it, or delete this line.")
    for task in (each for each in plan.entries if archive.clashes_with(plan, each)):
        message = f"The id {task.id} is also that of a task in {archive.name}."
        yield issue("duplicate_id", task.line, message, "Give this one another id.", id=task.id)


def _cycles(plan: Plan) -> Iterator[Issue]:
    order = order_of(plan)
    for knot in order.knots:
        named = sorted(filter(order.is_named, knot))
        message = f"These tasks wait for each other: {order.cycle_in(knot)}."
        ids = [order.name(node) for node in named]
        yield issue("dependency_cycle", order.line(min(knot)), message, "Drop one of the needs.", ids=ids)


def _needs_that_cannot_be_met(plan: Plan) -> Iterator[Issue]:
    order = order_of(plan)
    needs: dict[tuple[str, int], list[int]] = {}
    for edge in plan.derived(written.references):
        subject, target = plan.by_id.get(edge.task), plan.by_id.get(edge.target)
        if edge.kind == "excludes" and edge.task == edge.target:
            yield issue("bad_marker", edge.line, f"Task {edge.task} excludes itself.", "Drop that id.")
        own = order.box(subject) if subject else None
        if edge.kind == "needs" and target and (subject is None or (own and own.role in LIVE)):
            needs.setdefault((edge.task, edge.line), []).append(target.position)
            if (box := order.box(target)) and box.role in GIVEN_UP:
                yield _not_doable(edge, box.role)
    for (name, line), positions in needs.items() if order.rivals else ():
        needed = {*positions, *([task.position] if (task := plan.by_id.get(name)) else [])}
        pairs = ((one, other) for one in positions for other in order.rivals.get(one, ()) if other in needed)
        if pair := next(pairs, None):
            one, other = (plan.ids[position] for position in pair)
            message = f"{name} needs both {one} and {other}, which exclude each other."
            if other == name:
                message = f"{name} both needs and excludes {one}."
            yield issue("conflicting_needs", line, message, "Drop one of them.", id=name)


def _done_too_early(plan: Plan) -> Iterator[Issue]:
    gone = {name for name, need in plan.foreign.items() if need.state == "unknown"}
    for task in (each for each in plan.entries if each.done and each.markers.needs):
        if names := [name for name in open_needs(plan, task) if name not in gone]:
            message = f"{task.id} is ticked, but needs {', '.join(names[:10])}, still open."
            fix = "Finish that, reopen this task, or drop the need."
            yield issue("done_before_needs", task.line, message, fix, id=task.id)


def _marker_faults(plan: Plan) -> Iterator[Issue]:
    for task in plan.entries:
        for fault in task.markers.faults:
            yield issue("bad_marker", task.line, str(fault), _KEEP_AS_TEXT)
        if marker := stranded_marker(task.item.paragraph):
            message = f"{marker[:80]} has no effect, since text follows it."
            yield issue("misplaced_marker", task.line, message, _MOVE_IT)


def _markers_in_notes(plan: Plan) -> Iterator[Issue]:
    for task in plan.entries:
        if b":" in plan.source[plan.line_end(task.bullet) : task.end]:
            notes = notes_of(plan, task)[len(task.item.wrapped) :]
            for marker in filter(None, (stranded_marker(note) for note in notes if note.startswith("["))):
                yield issue(
                    "misplaced_marker", task.line, f"{marker[:80]} has no effect in a note.", _MOVE_IT
                )


def _heading_marker_faults(plan: Plan) -> Iterator[Issue]:
    for heading, line in written.all_headings(plan):
        for fault in heading.markers.faults:
            yield issue("bad_marker", line, str(fault), _KEEP_AS_TEXT)
        if "[" in heading.title and (marker := stranded_marker(heading.title)):
            message = f"{marker[:80]} has no effect on a heading, which takes only [needs:]."
            yield issue("misplaced_marker", line, message, "Put it on the tasks.")
