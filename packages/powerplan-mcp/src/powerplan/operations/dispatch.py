"""What the server and the command line do around an operation: find the plan, and say who is calling."""

from __future__ import annotations

from typing import Any

from planwork_core.discovery import Surroundings
from planwork_core.tools import Call, Tool
from powerplan.operations.create_plan import create_plan
from powerplan.storage.locate import locate, locate_new
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.session import Session


def call_operation(
    tool: Tool,
    surroundings: Surroundings,
    session: Session,
    arguments: dict[str, Any],
    call: Call | None = None,
) -> tuple[Any, str | None]:
    """Its result, and any notice about where the plan is. `arguments` may hold `plan_path` and `agent`."""
    plan_path, agent = arguments.pop("plan_path", None), arguments.pop("agent", None)
    if tool.function is create_plan:
        found = locate_new(surroundings, plan_path, arguments.get("force", False))
    else:
        found = locate(surroundings, plan_path)
    file = PlanFile(found.path, (surroundings.agent or None) if agent is None else agent, session)
    result = tool.invoke(file, arguments=arguments, call=call)
    if found.notice and isinstance(result, dict) and not arguments.get("request"):
        result["notice"] = found.notice
    return result, found.notice
