"""The operations that the server and the command line offer. A command loads only its own."""

from importlib import import_module
from typing import Any

from planwork_core.tools import Parameter, Tool

_SHARED = (Parameter("agent", str | None, None), Parameter("plan_path", str | None, None))
_READS = {"read_only": True, "paged": True}
_WRITES: dict[str, Any] = {}
_REPLACES = {"destructive": True}

_MARKERS = ("needs", "excludes", "priority", "cost", "value", "chance", "for", "tags", "files")
_INSTEAD = {
    **{key: f"End the task's text with the marker [{key}: …]." for key in _MARKERS},
    **dict.fromkeys(("depends_on", "dependencies"), "End the task's text with the marker [needs: …]."),
    **dict.fromkeys(("status", "done"), "claim_task, complete_task and reopen_task change a task's state."),
}
_ADDS = {"instead": _INSTEAD | {"id": "End the task's text with the marker [id: …]."}}

_TOOLS: dict[str, tuple[str, dict[str, Any]]] = {
    "show_miniplan": ("read", _READS),
    "show_current_iteration": ("read", _READS),
    "show_plan": ("overview", {"read_only": True}),
    "get_current_iteration": ("read", _READS),
    "get_iteration": ("read", _READS),
    "list_iterations": ("read", _READS),
    "find_task": ("find", _READS),
    "get_task": ("notes", _READS),
    "get_backlog": ("read", _READS),
    "check_plan": ("check", _READS),
    "next_task": ("next_task", _READS),
    "forecast": ("forecast", _READS | {"repeatable": False}),
    "claim_task": ("claims", _WRITES),
    "release_task": ("release", _WRITES),
    "add_task": ("add", _ADDS),
    "add_tasks": ("add", _ADDS),
    "add_note": ("notes", _WRITES),
    "complete_task": ("outcomes", _WRITES),
    "land_task": ("land", {"open_world": True}),
    "reopen_task": ("outcomes", _WRITES),
    "update_task": ("tasks", _REPLACES | {"instead": _INSTEAD}),
    "remove_task": ("tasks", _REPLACES),
    "move_task": ("move", _WRITES),
    "defer_task": ("move", _WRITES),
    "add_to_backlog": ("move", _ADDS),
    "create_plan": ("create_plan", _REPLACES),
    "create_major": ("iterations", _WRITES),
    "create_iteration": ("iterations", _WRITES),
    "set_iteration_goal": ("iterations", _REPLACES),
    "start_iteration": ("iterations", _WRITES),
    "close_iteration": ("iterations", _WRITES),
    "append_prose": ("iterations", _WRITES),
    "undo": ("history", _REPLACES),
    "recover": ("recover", _WRITES),
    "log": ("history", _READS),
    "export": ("export", _READS),
}
"""For each, its module and what a client is told about it."""

_COMMANDS = {"archive": "archive", "share": "share"}
"""A tool costs tokens in every conversation, so what only people and scripts need is no tool."""

TOOL_NAMES = tuple(_TOOLS)
NAMES = (*_TOOLS, *_COMMANDS)
FOR_WORKERS = (
    "show_miniplan",
    "find_task",
    "get_task",
    "next_task",
    "claim_task",
    "release_task",
    "add_task",
    "add_note",
    "complete_task",
    "land_task",
    "recover",
)
"""What `--tools worker` keeps."""


def operation(name: str) -> Tool:
    module, traits = _TOOLS.get(name) or (_COMMANDS[name], _WRITES)
    return Tool(getattr(import_module(f"{__package__}.{module}"), name), shared=_SHARED, **traits)
