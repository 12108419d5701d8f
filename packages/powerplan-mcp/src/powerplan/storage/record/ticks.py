"""Telling a task's ticks apart once it has had several. A failure's marker is a tick too.

All that the file shows of one is its stamp: its kind, and who signed the line.
"""

from __future__ import annotations

from typing import Any

from powerplan.plan.model import Task
from powerplan.storage.record.events import Event, Kind

_MOST_STAMPS = 8


def is_settled(task: Task) -> bool:
    return task.done or task.failed


def kind_shown(task: Task) -> Kind:
    return "finished" if task.done else "failed" if task.failed else "reopened"


def stamp(kind: Kind, signer: str | None) -> str:
    """A failure does not sign its line."""
    return f"{kind} {signer}" if signer and kind == "finished" else kind


def stamp_shown(task: Task) -> str:
    return stamp(kind_shown(task), task.markers.agent)


def is_old(task: Task, outcome: Event) -> bool:
    """Whether this copy shows a tick that the record has overruled."""
    if not is_settled(task):
        return False
    if outcome["kind"] == "finished":
        return outcome.get("stamp") != stamp_shown(task) and stamp_shown(task) in outcome.get("overruled", ())
    return outcome["kind"] == "reopened" or (task.done and "overruled" in outcome)


def what_is_overruled(earlier: Event | None, others: list[str], *, was_here: bool) -> dict[str, Any]:
    """The details of an outcome that follows `earlier`, or else ticks by hand with the stamps `others`."""
    ended = [earlier["stamp"]] if earlier and "stamp" in earlier else others
    details: dict[str, Any] = {}
    if earlier or ended:
        details["overruled"] = _latest(earlier.get("overruled", []) if earlier else [], ended)
    if unmerged := _latest(earlier.get("unmerged", []) if earlier else [], [] if was_here else ended):
        details["unmerged"] = unmerged
    return details


def _latest(older: list[str], newer: list[str]) -> list[str]:
    return [*(each for each in older if each not in newer), *newer][-_MOST_STAMPS:]
