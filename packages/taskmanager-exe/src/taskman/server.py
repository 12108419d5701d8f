"""The MCP server."""

import gc
from pathlib import Path
from typing import Any

import taskman
from planwork_core import serving
from planwork_core.discovery import Surroundings
from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call, Tool
from taskman.dispatch import call_operation
from taskman.operations import OPERATIONS

INSTRUCTIONS = (
    "Shared notes that outlive your context. Edit the files in .agent-files/ with your usual tools: "
    "STATUS.md (index), LONGTERM_MEM.md, MEDIUMTERM_MEM.md, tasks/TASK_<slug>.md (copy tasks/_template.md; "
    "log each attempt; move to tasks/_archive/ when done). Call resume at the start and after a context "
    "reset, history_search before retrying an idea, and sync after each meaningful step. Read a file again "
    "after a pull changed it. Every tool takes path, the folder of your project or worktree: pass it if you "
    "work elsewhere than where this server started. file counts from .agent-files/. agent is your name in "
    "history. A revision is an id from a result or a jj revset: @ is now, ID- the one before ID, root() the "
    "beginning."
)


def serve(surroundings: Surroundings) -> None:
    gc.enable()

    def run(tool: Tool, arguments: dict[str, Any], call: Call) -> str:
        if tool.name == "init" and not arguments["path"]:
            arguments["path"] = _project(surroundings)
        answer = call_operation(tool, surroundings, arguments, call.cancelled)
        lines = [answer.notice, answer.text(), f"in {answer.store}" if answer.wrote else None]
        return "\n".join(filter(None, lines))

    serving.serve("taskman", taskman.__version__, INSTRUCTIONS, OPERATIONS, run)


def _project(here: Surroundings) -> str:
    """Where `init` goes without a path. Some clients start a server in the home folder, or in /."""
    if named := here.named(None):
        return str(named)
    if here.client_project and not here.cwd.is_relative_to(Path(here.client_project).resolve()):
        return here.client_project
    if here.cwd in (Path.home(), here.cwd.parent):
        raise InvalidArgument(f"This server runs in {here.cwd}, not in a project.", "Pass path.")
    return str(here.cwd)
