"""How a run has left the plan."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypedDict

from planwork_core.wording import clipped, listed
from powerplan.landing.trunk_branch import TrunkBranch
from powerplan.logs import last_words
from powerplan.plan.order.boxes import LIVE
from powerplan.progress.events import RunEvent
from powerplan.runner.choosing import Chooser
from powerplan.runner.following import Moment
from powerplan.runner.reporting import Halt, Reporter
from powerplan.team.reasons import reason_for
from powerplan.team.standing import Standing
from powerplan.team.waiting import open_in

_MOST_LISTED = 10
_MOST_OUTPUT_LINES = 20
_TOOL_NAME = re.compile(r"\b(?:reopen|complete|move)_task\b")


class LeftTask(TypedDict):
    id: str
    text: str
    reason: str
    has_question: bool
    is_held: bool
    """A gate holds its work."""
    is_behind_others: bool


class WorkedTask(TypedDict):
    id: str
    tokens: int
    cost_usd: float | None
    last_words: str


class RunSummary(TypedDict):
    success: bool
    """Nothing is left."""
    trunk: str
    landed: list[str]
    failed: list[LeftTask]
    for_a_person: list[LeftTask]
    left: list[LeftTask]
    stopped: str | None
    output: str
    """The end of what the program printed that stopped it."""
    remedy: str
    flaky: list[str]
    """The tasks that failed the check, and then passed it unchanged."""
    tasks: list[WorkedTask]
    """All that an agent has worked on."""
    tokens: int
    cost_usd: float | None
    pull_request: str | None
    logs: str


def summary_of(
    moment: Moment,
    chooser: Chooser,
    trunk: TrunkBranch,
    reporter: Reporter,
    halt: Halt | None,
    address: str | None,
) -> RunSummary:
    readiness = moment.readiness
    scope = chooser.scope(readiness)
    groups: dict[str, list[LeftTask]] = {"failed": [], "for_a_person": [], "left": []}
    at_the_front = set(readiness.order.free)
    for box in open_in(readiness, scope):
        task = box.task
        standing = readiness.standing(task)
        if box.role in LIVE and box.role != "container" and not standing.involves("trunk finished"):
            row = LeftTask(
                id=task.id,
                text=task.item.title,
                reason=reason_for(standing) or "ready",
                has_question=box.position in readiness.questions,
                is_held=standing.involves("asked")
                and bool(moment.keys.facts(moment.keys.key(task)).candidate),
                is_behind_others=box.position not in at_the_front,
            )
            groups[_group_of(standing)].append(row)
    is_done = not any(groups.values())
    halt = None if is_done else halt
    sessions = [event for event in reporter.events if event.kind == "spent"]
    by_task: dict[str, list[RunEvent]] = {}
    for event in sessions:
        by_task.setdefault(event.tasks[0], []).append(event)
    logs = trunk.project.logs
    return {
        "success": is_done,
        "trunk": trunk.name,
        "landed": [id for event in reporter.events if event.kind == "landed" for id in event.tasks],
        "failed": groups["failed"],
        "for_a_person": groups["for_a_person"],
        "left": groups["left"],
        "stopped": halt.text if halt else None,
        "output": halt.output if halt else "",
        "remedy": halt.remedy if halt else "",
        "flaky": reporter.flaky,
        "tasks": [
            WorkedTask(
                id=id,
                tokens=sum(each.tokens for each in own),
                cost_usd=_cost(own),
                last_words=last_words(logs, id),
            )
            for id, own in by_task.items()
        ],
        "tokens": sum(each.tokens for each in sessions),
        "cost_usd": _cost(sessions),
        "pull_request": address,
        "logs": str(logs),
    }


def _cost(sessions: list[RunEvent]) -> float | None:
    costs = [each.cost_usd for each in sessions if each.cost_usd is not None]
    return round(sum(costs), 6) if costs else None


def _group_of(standing: Standing) -> str:
    if standing.state == "failed":
        return "failed"
    return "for_a_person" if any(each.kind in ("asked", "for") for each in standing.obstacles) else "left"


def summary_lines(summary: RunSummary) -> Iterator[str]:
    yield from _session_lines(summary)
    if summary["flaky"]:
        yield f"The check is flaky: it failed on {listed(summary['flaky'])}, and then passed with no change."
    if summary["stopped"]:
        yield f"Stopped: {summary['stopped']}"
        yield from (f"  | {line}" for line in summary["output"].splitlines()[-_MOST_OUTPUT_LINES:])
        yield from (f"  {line}" for line in summary["remedy"].splitlines())
    landed = f"Landed {len(summary['landed'])} task(s) on {summary['trunk']}."
    if summary["success"]:
        yield f"{landed} Nothing is left."
        return
    yield landed
    yield from _group_lines("Failed", summary["failed"])
    if summary["failed"]:
        yield f"  To try one again: powerplan reopen-task {summary['failed'][0]['id']}"
    yield from _group_lines("Waiting for a person", summary["for_a_person"])
    waiting = summary["for_a_person"]
    if asked := [row["id"] for row in waiting if row["has_question"] and not row["is_held"]]:
        yield f'  To answer: powerplan add-note {asked[0]} "your answer" --answer'
    if held := [row["id"] for row in waiting if row["is_held"]]:
        yield f"  To let it in: powerplan approve {held[0]}"
        yield f'  To send it back: powerplan add-note {held[0]} "what to change" --answer'
    left = summary["left"]
    at_the_front = [row for row in left if not row["is_behind_others"]]
    is_explained = bool(at_the_front or summary["failed"] or summary["for_a_person"])
    yield from _group_lines("Left", left, at_the_front if is_explained else left)
    yield f"Logs: {summary['logs']}"


def _group_lines(
    title: str, rows: list[LeftTask], worth_listing: list[LeftTask] | None = None
) -> Iterator[str]:
    if not rows:
        return
    shown = (rows if worth_listing is None else worth_listing)[:_MOST_LISTED]
    if not shown:
        yield f"{title}: {len(rows)}, waiting for other tasks: {listed([row['id'] for row in rows], 5)}"
        return
    yield f"{title}: {len(rows)}"
    for row in shown:
        reason = _TOOL_NAME.sub(lambda name: name[0].replace("_", "-"), row["reason"])
        yield f"  {row['id']}  {clipped(row['text'], 60)}  ({reason})"
    if len(shown) < len(rows):
        yield f"  and {len(rows) - len(shown)} more"


def _session_lines(summary: RunSummary) -> Iterator[str]:
    """What each task has cost, and the end of what its agent said."""
    for task in summary["tasks"]:
        words = " ".join(task["last_words"].split())
        said = words if len(words) <= 200 else f"…{words[-199:]}"
        if parts := list(filter(None, (_bill(task["tokens"], task["cost_usd"]), said))):
            yield f"{task['id']}: {'. '.join(parts)}"
    if bill := _bill(summary["tokens"], summary["cost_usd"]):
        yield f"In all: {bill}"


def _bill(tokens: int, cost: float | None) -> str:
    return ", ".join(
        filter(None, (f"{tokens:,} tokens" if tokens else "", "" if cost is None else f"${cost:.2f}"))
    )
