"""A tick that a landing has written counts from the moment that its merge commit is on the trunk."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from planwork_core.git.refs import is_commit
from powerplan.storage.record.view import RecordView


def finish_landed(record: RecordView, is_on_trunk: Callable[[str], bool]) -> None:
    """Whoever sees it first records it, so a kill just after the trunk has moved loses nothing."""
    for origin, entry in record.active():
        event = entry.outcome if entry.kind == "reopened" else None
        task = record.find(origin) if event and is_commit(event.get("merge", "")) else None
        if event and task and is_on_trunk(event["merge"]):
            # The tick's commit is younger than this time and these heads, so that a revert is noticed.
            then: dict[str, Any] = {
                key: event.get(key) for key in ("time", "clone", "checkout", "where", "branch")
            }
            record.settle("finished", task, event["agent"], heads=[], **then)
