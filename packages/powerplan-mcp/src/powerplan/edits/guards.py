"""Refusing an edit that would break the plan's ids or dependencies. Faults that it had already are let be."""

from __future__ import annotations

from planwork_core.errors import did_you_mean
from powerplan.edits.splice import Outcome
from powerplan.errors import UnsafeEdit
from powerplan.plan import dependencies
from powerplan.plan.issues import MERGE_FIX
from powerplan.plan.model import Plan, Task


def refuse_conflict(plan: Plan) -> None:
    """Its tasks stand twice, so none can be named or offered."""
    for line in plan.conflict_lines():
        raise UnsafeEdit(f"Line {line} starts an unresolved merge conflict.", MERGE_FIX)


def guard_links(outcome: Outcome) -> None:
    gone, fresh = outcome.gone, outcome.fresh
    _guard_ids(gone, fresh)
    lost = {task.id for task in gone} - {task.id for task in fresh}
    if lost:
        _guard_dependants(outcome.after, lost)
    new_links = _links(fresh) - _links(gone)
    for source, key, target in sorted(new_links):
        if target not in outcome.after.by_id:
            raise UnsafeEdit(
                f"[{key}: {target}] names no task, or several.",
                f"{did_you_mean(target, outcome.after.ids[:5000])}Markers take ids, which find_task gives.",
            )
        if key == "excludes" and source == target:
            raise UnsafeEdit(f"Task {source} would exclude itself.", "Name the task that it rules out.")
    _guard_order(outcome, {(source, target) for source, key, target in new_links if key != "excludes"})


def _links(tasks: list[Task]) -> set[tuple[str, str, str]]:
    edges = [edge for task in tasks for edge in dependencies.written_edges(task)]
    edges += filter(None, map(dependencies.nesting_edge, tasks))
    return {(edge.task, edge.kind, edge.target) for edge in edges}


def _guard_ids(gone: list[Task], fresh: list[Task]) -> None:
    shared_already = {task.markers.id for task in gone if task.markers.id != task.id}
    for task in fresh:
        if task.markers.id not in (None, task.id, *shared_already):
            raise UnsafeEdit(
                f"Another task has the id {task.markers.id!r}.", "Choose another, or leave it out."
            )


def _guard_dependants(after: Plan, lost: set[str]) -> None:
    broken = [each for each in after.derived(dependencies.unknown_references) if each.target in lost]
    if broken:
        task, key, target = after.by_id[broken[0].task], broken[0].kind, broken[0].target
        raise UnsafeEdit(
            f"Task {task.id} ({task.words[:80]}) {key} {target}, which would be gone.",
            f"First change its marker with update_task (an empty [{key}:] drops it), or remove both at once.",
            referred_to_by=list(dict.fromkeys(each.task for each in broken)),
        )


def _guard_order(outcome: Outcome, new_edges: set[tuple[str, str]]) -> None:
    if not new_edges:
        return
    for knot in outcome.after.derived(dependencies.knots):
        inside = set(knot)
        for source, target in sorted(new_edges):
            if source in inside and target in inside:
                raise UnsafeEdit(
                    f"That would make a cycle: {dependencies.cycle_through(outcome.after, source, knot)}.",
                    "Drop one of these needs. A task also waits for the tasks nested in it.",
                )
