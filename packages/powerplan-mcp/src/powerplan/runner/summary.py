"""How a run has left the plan."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from powerplan.plan.order.boxes import LIVE
from powerplan.runner.units import Unit
from powerplan.runner.wording import clipped
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import reason_for
from powerplan.team.scope import Scope
from powerplan.team.standing import Standing
from powerplan.team.waiting import open_in

_MOST_LISTED = 10


class Row(TypedDict):
    id: str
    text: str
    reason: str
    has_question: bool
    is_behind_others: bool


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
    groups: dict[str, list[Row]] = {"failed": [], "for_a_person": [], "left": []}
    at_the_front = set(readiness.order.free)
    for box in open_in(readiness, scope):
        task = readiness.plan.entries.at(box.position)
        standing = readiness.standing(task)
        if box.role in LIVE and box.role != "container" and not standing.involves("trunk finished"):
            row = Row(
                id=task.id,
                text=task.item.unlabelled,
                reason=reason_for(standing) or "ready",
                has_question=box.position in readiness.questions,
                is_behind_others=box.position not in at_the_front,
            )
            groups[_group_of(standing)].append(row)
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


def _group_of(standing: Standing) -> str:
    if standing.state == "failed":
        return "failed"
    return "for_a_person" if any(each.kind in ("asked", "for") for each in standing.obstacles) else "left"


def summary_lines(summary: Summary) -> Iterator[str]:
    if summary["stopped"]:
        yield f"Stopped: {summary['stopped']}"
    landed = f"Landed {len(summary['landed'])} task(s) on {summary['trunk']}."
    if summary["success"]:
        yield f"{landed} Nothing is left."
        return
    yield landed
    yield from _group_lines("Failed", summary["failed"])
    if summary["failed"]:
        yield f"  To try one again: powerplan reopen-task {summary['failed'][0]['id']}"
    yield from _group_lines("Waiting for a person", summary["for_a_person"])
    if asked := [row["id"] for row in summary["for_a_person"] if row["has_question"]]:
        yield f'  To answer: powerplan add-note {asked[0]} "your answer" --answer'
    left = summary["left"]
    at_the_front = [row for row in left if not row["is_behind_others"]]
    is_explained = bool(at_the_front or summary["failed"] or summary["for_a_person"])
    yield from _group_lines("Left", left, at_the_front if is_explained else left)
    yield f"Logs: {summary['logs']}"


def _group_lines(title: str, rows: list[Row], worth_listing: list[Row] | None = None) -> Iterator[str]:
    if not rows:
        return
    listed = (rows if worth_listing is None else worth_listing)[:_MOST_LISTED]
    if not listed:
        yield f"{title}: {len(rows)}, waiting for other tasks"
        return
    yield f"{title}: {len(rows)}"
    for row in listed:
        yield f"  {row['id']}  {clipped(row['text'], 60)}  ({row['reason']})"
    if len(listed) < len(rows):
        yield f"  and {len(rows) - len(listed)} more"
