"""What a model is told, and given by default, beyond the operations' own declarations."""

import json
from typing import Any

INSTRUCTIONS = (
    "PLAN.md is this project's record of work. Begin with show_miniplan. Add a task before you do it and "
    "complete it afterwards, through these tools: other agents may be editing too. In a team, call "
    "claim_task, do the work, then land_task (on a branch) or complete_task, "
    "or release_task with a note of what you tried.\n"
    "Every tool takes plan_path (a file or folder; default: the nearest PLAN.md; pass it when you work in "
    "another worktree) and agent (your id: pass the same one each time; it marks your changes and keeps "
    "your claims). task takes an id, the text, or whole words of it; ids never shift, indexes (from 1) do. "
    "expect refuses unless the task has that text. force on a task overrides another agent's claim."
)

NEXT_TASKS = 10
"""The default `limit` of `next_task`, since a model should get less than a program does."""

_MOST_BYTES = 1150
_LONGEST_TEXT = 100
_MOST_REPEATED_CHARACTERS = 2500


def shorten(tool: str, result: Any, limit: int | None) -> None:
    """`limit` is the one that the model gave, if any."""
    if tool == "next_task":
        _shorten_next(result, limit)
    elif tool == "get_backlog" and sum(map(len, result["items"])) > _MOST_REPEATED_CHARACTERS:
        # Each section repeats its items in a list that paging cannot reach.
        result["sections"] = [
            {"title": each["title"], "count": len(each["items"])} for each in result["sections"]
        ]


def _shorten_next(reply: dict[str, Any], limit: int | None) -> None:
    """Ids and words, the ready tasks first. get_task and find_task have the rest."""
    if reply["task"]:
        reply["task"] = _short_row(reply["task"])
    room = max((limit or NEXT_TASKS) - len(reply["ready"]), 0)
    reply["waiting"] = reply["waiting"][:room]
    lists = [key for key in ("waiting", "left_out", "ready", "questions") if key in reply]
    for key in lists:
        reply[key] = [_short_row(row) for row in reply[key]]
    for key in lists if limit is None else ():
        least = 1 if key in ("ready", "questions") else 0
        while (
            len(reply[key]) > least
            and len(json.dumps(reply, ensure_ascii=False, separators=(",", ":")).encode()) > _MOST_BYTES
        ):
            reply[key].pop()


def _short_row(row: dict[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {
        key: row[key]
        for key in ("id", "text", "question", "blocks", "state", "reason", "holder")
        if key in row
    }
    if len(kept.get("text", "")) > _LONGEST_TEXT:
        kept["text"] = kept["text"][:_LONGEST_TEXT] + "…"
    return kept
