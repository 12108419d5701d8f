"""The MCP server."""

from typing import Any

import taskman
from planwork_core import serving
from planwork_core.discovery import Surroundings
from planwork_core.tools import Call, Tool
from taskman.operations import OPERATIONS, call_operation

INSTRUCTIONS = (
    "Shared notes that outlive your context, in .agent-files/: STATUS.md (index), LONGTERM_MEM.md, "
    "MEDIUMTERM_MEM.md, tasks/TASK_<slug>.md (copy tasks/_template.md; log each attempt; move to "
    "tasks/_archive/ when done). Call resume at the start and after a context reset, recall before retrying "
    "an idea, and sync after each meaningful step. Add or change one line with remember. For more, edit with "
    "your usual tools, and read a file again after a pull changed it. Pass path if you work elsewhere than "
    "where this server started. file counts from .agent-files/. A revision is an id from a result, @ for "
    "now, ID- the one before ID, root() the beginning."
)


def serve(surroundings: Surroundings) -> None:
    def run(tool: Tool, arguments: dict[str, Any], call: Call) -> str:
        answer = call_operation(tool, surroundings.for_client(call.roots), arguments, call)
        # So that a write to the wrong project shows. The worktree tools name their folders themselves.
        wrote = answer.store and not tool.read_only and not tool.name.startswith("wt")
        lines = [answer.notice, answer.view(answer.result), f"in {answer.store}" if wrote else None]
        return "\n".join(filter(None, lines))

    serving.serve("taskman", taskman.__version__, INSTRUCTIONS, OPERATIONS, run, needs_roots=True)
