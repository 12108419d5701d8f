"""How a run has left the plan."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from powerplan.plan.order.boxes import LIVE
from powerplan.runner.units import Unit
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import reason_for
from powerplan.team.scope import Scope
from powerplan.team.waiting import open_in

_MOST_LISTED = 10
_GROUPS = {"failed": "Failed", "for_a_person": "Waiting for a person", "left": "Left"}


class Row(TypedDict):
    id: str
    text: str
    reason: str


class Summary(TypedDict):
    success: bool
    """Nothing is left."""
    trunk: str
    landed: list[str]
    failed: list[Row]
    for_a_person: list[Row]
    left: list[Row]
    stopped: str | None
    logs: str


def summary_of(
    readiness: Readiness, scope: Scope, trunk: str, landed: list[Unit], stopped: str | None
) -> Summary:
    groups: dict[str, list[Row]] = {name: [] for name in _GROUPS}
    for box in open_in(readiness, scope):
        task = readiness.plan.entries.at(box.position)
        standing = readiness.standing(task)
        if box.role in LIVE and box.role != "container" and not standing.involves("trunk finished"):
            is_persons = any(each.kind in ("asked", "for") for each in standing.obstacles)
            group = "failed" if standing.state == "failed" else "for_a_person" if is_persons else "left"
            groups[group].append(
                {"id": task.id, "text": task.item.unlabelled, "reason": reason_for(standing) or "ready"}
            )
    return {
        "success": not any(groups.values()),
        "trunk": trunk,
        "landed": [task.id for unit in landed for task in unit.tasks],
        "failed": groups["failed"],
        "for_a_person": groups["for_a_person"],
        "left": groups["left"],
        "stopped": stopped,
        "logs": readiness.record.folder.file("logs"),
    }


def summary_lines(summary: Summary) -> Iterator[str]:
    if summary["stopped"]:
        yield f"Stopped: {summary['stopped']}"
    yield (
        f"Landed {len(summary['landed'])} task(s) on {summary['trunk']}."
        + " Nothing is left." * summary["success"]
    )
    for rows, title in zip(
        (summary["failed"], summary["for_a_person"], summary["left"]), _GROUPS.values(), strict=True
    ):
        if rows:
            yield f"{title}: {len(rows)}"
            yield from (
                f"  {row['id']}  {row['text'][:60]}  ({row['reason']})" for row in rows[:_MOST_LISTED]
            )
    if not summary["success"]:
        yield f"Logs: {summary['logs']}"
