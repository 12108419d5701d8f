"""What the server and the command line do around an operation: find the plan, and say who is calling."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from planwork_core.discovery import Surroundings, find_checkout
from planwork_core.tools import Call, Tool
from powerplan.operations.results import missing_changes
from powerplan.storage.locate import locate, locate_new
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.session import Session

_SAY_IT_THEMSELVES = ("next_task", "check_plan")


class ClaimPlaces:
    """Keeps a server's agents in the worktrees in which they claimed.

    Subagents share their client's servers, and no client says which worktree a subagent works in.
    """

    def __init__(self) -> None:
        self._latest: dict[tuple[str, str], Path] = {}
        """For the time between an agent's claims."""

    def copy_for(self, file: PlanFile) -> Path | None:
        """The other copy of this plan that a call without a path is about."""
        copy = None
        if claimed := file.claimed_copy():
            copy = Path(claimed)
        elif self._latest:
            copy = self._latest.get(_key(file))
        if copy is None or not copy.exists() or copy == file.path:
            return None
        # An agent that claims in the main checkout and then enters a worktree works in the worktree.
        checkout = find_checkout(copy.parent)
        return copy if checkout and checkout.name else None

    def remember(self, file: PlanFile) -> None:
        self._latest[_key(file)] = file.path


def call_operation(
    tool: Tool,
    surroundings: Surroundings,
    session: Session,
    arguments: dict[str, Any],
    call: Call | None = None,
    places: ClaimPlaces | None = None,
) -> tuple[Any, str | None]:
    """Its result, and any notice about where the plan is. `arguments` may hold `plan_path` and `agent`."""
    plan_path, agent = arguments.pop("plan_path", None), arguments.pop("agent", None)
    creates = tool.name == "create_plan"
    if creates:
        found = locate_new(surroundings, plan_path, arguments.get("force", False))
    else:
        found = locate(surroundings, plan_path, session)
    caller = (surroundings.agent or None) if agent is None else agent
    file, notice = PlanFile(found.path, caller, session), found.notice
    if places and file.agent and not (plan_path or creates) and (copy := places.copy_for(file)):
        file = PlanFile(copy, caller, session)
        notice = f"This is {copy}, where {file.agent} claimed. plan_path names another."
    result = tool.invoke(file, arguments=arguments, call=call)
    # An id from the environment may be a whole client's, so it follows a claim only while that lasts.
    if places and agent and tool.name == "claim_task" and result["task"]:
        places.remember(file)
    if notice and isinstance(result, dict) and not arguments.get("request"):
        result["notice"] = notice
    if tool.read_only and (missing := missing_changes(file)) and tool.name not in _SAY_IT_THEMSELVES:
        if isinstance(result, str):
            notice = " ".join(filter(None, (notice, *missing)))
        elif not arguments.get("request"):
            result["warning"] = " ".join(missing)
    return result, notice


def _key(file: PlanFile) -> tuple[str, str]:
    """The agent, and the plan in whichever checkout."""
    checkout = find_checkout(file.path.parent)
    plan = checkout.common_dir / file.path.relative_to(checkout.root) if checkout else file.path
    return file.agent or "", str(plan)
