"""The MCP front: each operation as a tool."""

from __future__ import annotations

from typing import Any

from planwork_core.discovery import Surroundings
from planwork_core.serving import serve
from planwork_core.tools import Call, Tool
from powerplan import __version__
from powerplan.operations.catalog import FOR_WORKERS, OPERATIONS
from powerplan.operations.dispatch import call_operation
from powerplan.storage.session import Session

INSTRUCTIONS = (
    "PLAN.md is this project's record of work. Begin with show_miniplan. Add a task before you do it and "
    "complete it afterwards, through these tools: other agents may be editing too. In a team, call "
    "claim_task, do the work, then complete_task, or release_task with a note of what you tried.\n"
    "Every tool takes plan_path (a file or folder; default: the nearest PLAN.md; pass it when you work in "
    "another worktree) and agent (your id: pass the same one each time; it marks your changes and keeps "
    "your claims). task takes an id, the text, or whole words of it; ids never shift, indexes (from 1) do. "
    "expect refuses unless the task has that text. force on a task overrides another agent's claim."
)

_DEFAULTS: dict[str, dict[str, object]] = {"next_task": {"limit": 30}}
"""Where a model should get less than a program does."""
_MOST_REPEATED_CHARACTERS = 2500


def run_server(surroundings: Surroundings, *, worker: bool = False) -> None:
    session = Session()

    def run(tool: Tool, arguments: dict[str, Any], call: Call) -> object:
        defaults = _DEFAULTS.get(tool.name, {})
        arguments |= {name: value for name, value in defaults.items() if arguments[name] is None}
        result, notice = call_operation(tool, surroundings, session, arguments, call)
        if tool.name == "get_backlog":
            _drop_repeated_items(result)
        return f"Note: {notice}\n{result}" if notice and isinstance(result, str) else result

    tools = [tool for tool in OPERATIONS if tool.name in FOR_WORKERS or not worker]
    serve("powerplan", __version__, INSTRUCTIONS, tools, run)


def _drop_repeated_items(backlog: dict[str, Any]) -> None:
    """Each section repeats its items in a list that paging cannot reach, so a long backlog gives counts."""
    if sum(map(len, backlog["items"])) > _MOST_REPEATED_CHARACTERS:
        backlog["sections"] = [
            {"title": each["title"], "count": len(each["items"])} for each in backlog["sections"]
        ]
