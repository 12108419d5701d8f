"""What the other worktrees' copies of a plan say about its tasks."""

from __future__ import annotations

from collections.abc import Mapping

from powerplan.identity.tracing import counterpart
from powerplan.markdown.task_line import DONE_MARKS
from powerplan.plan.model import Plan, Task
from powerplan.storage import task_events
from powerplan.storage.state_folder import StateFolder


def settled_elsewhere(
    plan: Plan, other_copies: Mapping[str, Plan], folder: StateFolder
) -> dict[str, list[tuple[str, Task]]]:
    """By id, the copies that have a task done or failed where this one has not, each with its own task."""
    found: dict[str, list[tuple[str, Task]]] = {}
    if not other_copies:
        return found
    overruled, earlier_ids = task_events.reopened_ids(folder), task_events.earlier_ids(folder)
    for path, other in other_copies.items():
        settled = other.derived(_settled)
        for key in settled.keys() - plan.derived(_settled).keys():
            twin = other.entries.at(settled[key])
            task = counterpart(twin, other, plan)
            if not task and (earlier := earlier_ids.get(twin.id)) and earlier not in other.by_id:
                task = plan.by_id.get(earlier)
            if task and task.id not in overruled:
                found.setdefault(task.id, []).append((path, twin))
    return found


def _settled(plan: Plan) -> dict[tuple[str, str, bool], int]:
    """The positions of the done and the failed tasks, by what two copies would agree on."""
    return {
        (id, item.words, is_done): position
        for position, (id, item) in enumerate(zip(plan.ids, plan.entries.items, strict=True))
        if (is_done := item.mark in DONE_MARKS) or item.markers.status
    }
