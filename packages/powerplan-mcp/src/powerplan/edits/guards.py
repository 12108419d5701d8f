"""Refusing an edit that would break the plan's ids or dependencies. Faults that it had already are let be."""

from __future__ import annotations

from collections.abc import Iterable

from planwork_core.errors import did_you_mean
from powerplan.edits.splice import Outcome
from powerplan.errors import UnsafeEdit
from powerplan.plan.archive import Archive, archive_of
from powerplan.plan.issues import merge_fix
from powerplan.plan.model import Plan, Task
from powerplan.plan.order import written
from powerplan.plan.order.solved import order_of


def refuse_conflict(plan: Plan) -> None:
    """Refuse a plan with merge marks: its tasks stand twice, so none can be named or offered."""
    for line in plan.conflict_lines():
        raise UnsafeEdit(f"Line {line} starts an unresolved merge conflict.", merge_fix(plan))


def guard_links(outcome: Outcome) -> None:
    gone, fresh = outcome.gone, outcome.fresh
    _guard_ids(gone, fresh)
    if archive := archive_of(outcome.before):
        _guard_archived(outcome, archive)
    lost = {task.id for task in gone} - {task.id for task in fresh}
    if lost:
        _guard_dependants(outcome.after, lost)
    before, after = outcome.before, outcome.after
    new_edges = _edges(after, fresh) - _edges(before, gone)
    if any(hunk.new != hunk.old and b"#" in hunk.new and not hunk.fresh for hunk in outcome.hunks):
        new_edges |= _triples(written.heading_edges(after)) - _triples(written.heading_edges(before))
    if any(target not in after.by_id for _, _, target in new_edges):
        for _, key, target in sorted(new_edges & _triples(after.derived(written.unknown_references))):
            raise UnsafeEdit(
                f"[{key}: {target}] names no task, or several.",
                f"{did_you_mean(target, after.ids[:5000])}Markers take ids, which find_task gives, "
                "or a heading's label such as Phase 2.",
            )
    for source, key, target in new_edges:
        if key == "excludes" and source == target:
            raise UnsafeEdit(f"Task {source} would exclude itself.", "Name the task that it rules out.")
    has_moved = {task.id for task in fresh if task.parent} & {task.id for task in outcome.added}
    if changed := {source for source, key, _ in new_edges if key == "needs"} | has_moved:
        _guard_order(outcome, changed)


def _edges(plan: Plan, tasks: list[Task]) -> set[tuple[str, str, str]]:
    return _triples(edge for task in tasks for edge in written.written_edges(plan, task))


def _triples(edges: Iterable[written.Edge]) -> set[tuple[str, str, str]]:
    return {(edge.task, edge.kind, edge.target) for edge in edges}


def _guard_ids(gone: list[Task], fresh: list[Task]) -> None:
    shared_already = {task.markers.id for task in gone if task.markers.id != task.id}
    for task in fresh:
        if task.markers.id not in (None, task.id, *shared_already):
            raise UnsafeEdit(
                f"Another task has the id {task.markers.id!r}.", "Choose another, or leave it out."
            )


def _guard_archived(outcome: Outcome, archive: Archive) -> None:
    """Refuse an id or a version that the archive has."""
    had = {task.id for task in outcome.gone}
    for task in outcome.fresh:
        if task.id not in had and archive.clashes_with(outcome.after, task):
            raise UnsafeEdit(f"A task in {archive.name} has the id {task.id!r}.", "Choose another.")
    for hunk in outcome.hunks:
        added = (
            ()
            if hunk.old or hunk.fresh
            else outcome.after.sections_between(hunk.offset, hunk.offset + len(hunk.new))
        )
        for section in added:
            if section.kind == "iteration" and archive.has_heading(section.version):
                raise UnsafeEdit(
                    f"Iteration {section.version} is in {archive.name}.", "Pick another version."
                )


def _guard_dependants(after: Plan, lost: set[str]) -> None:
    broken = [each for each in after.derived(written.unknown_references) if each.target in lost]
    if broken:
        name, key, target = broken[0].task, broken[0].kind, broken[0].target
        task = after.by_id.get(name)
        raise UnsafeEdit(
            f"{f'Task {name} ({task.words[:80]})' if task else name} {key} {target}, which would be gone.",
            f"First change its marker with update_task (an empty [{key}:] drops it), or remove both at once.",
            referred_to_by=list(dict.fromkeys(each.task for each in broken)),
        )


def _guard_order(outcome: Outcome, changed: set[str]) -> None:
    """Refuse a new cycle. `changed` names the tasks and headings that wait for more than they did."""
    order = order_of(outcome.after)
    if not order.knots:
        return
    earlier = order_of(outcome.before)
    known = {frozenset(map(earlier.name, filter(earlier.is_named, knot))) for knot in earlier.knots}
    for knot in order.knots:
        named = {order.name(node): node for node in sorted(filter(order.is_named, knot))}
        if frozenset(named) not in known:
            start = next((node for name, node in named.items() if name in changed), None)
            raise UnsafeEdit(
                f"That would make a cycle: {order.cycle_in(knot, start)}.",
                "Drop one of these needs. A task also waits for the tasks nested in it.",
            )
