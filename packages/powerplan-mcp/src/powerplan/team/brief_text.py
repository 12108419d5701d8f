"""A task's brief as text, for a terminal or for an agent's prompt."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from powerplan.team.brief import Related, TaskBrief


def brief_lines(brief: TaskBrief) -> Iterator[str]:
    """All but its first line."""
    yield from brief["notes"]
    for item in (*brief.get("checklist", ()), *brief.get("subtasks", ())):
        yield from _related(f"[{'x' if item['done'] else ' '}]", item)
    for holder in brief.get("part_of", ()):
        yield from _related("Part of:", holder)
    if "goal" in brief:
        yield f"Goal: {brief['goal']}"
    for need in brief.get("builds_on", ()):
        yield from _related("Builds on:", need)
    if "files" in brief:
        yield f"Files: {', '.join(brief['files'])}"
    if "unlocks" in brief:
        yield f"Unlocks: {', '.join(brief['unlocks'])}"
    yield from (f"Attempt: {attempt}" for attempt in brief.get("attempts", ()))
    if "lapsed" in brief:
        yield brief["lapsed"]
    if "last_words" in brief:
        yield "Its last agent said:"
        yield from (f"  {line}" for line in brief["last_words"].splitlines())
    if "last_output" in brief:
        yield "The last attempt's output ended:"
        yield from (f"  {line}" for line in brief["last_output"].splitlines())


def _related(lead: str, task: Related) -> Iterator[str]:
    yield f"{lead} {task['text']} ({task['id']})"
    yield from (f"  {note}" for note in task.get("notes", ()))
