"""What the server and the command line do around an operation: find the plan, and add notices."""

from typing import Any

from planwork_core.discovery import Surroundings
from planwork_core.tools import Call, Tool
from powerplan.operations.results import missing_changes
from powerplan.storage.locate import locate, locate_new
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.session import Session

_SAY_IT_THEMSELVES = ("next_task", "check_plan")


def plan_for(
    tool: Tool, surroundings: Surroundings, session: Session, arguments: dict[str, Any]
) -> tuple[PlanFile, str | None]:
    """The plan that a call is about, and any notice of why. It pops `plan_path` and `agent`."""
    plan_path, agent = arguments.pop("plan_path", None), arguments.pop("agent", None)
    if tool.name == "create_plan":
        found = locate_new(surroundings, plan_path, arguments.get("force", False))
    else:
        found = locate(surroundings, plan_path, session)
    caller = (surroundings.agent or None) if agent is None else agent
    return PlanFile(found.path, caller, session), found.notice


def call_operation(
    tool: Tool, file: PlanFile, notice: str | None, arguments: dict[str, Any], call: Call | None = None
) -> tuple[Any, str | None]:
    """Its result, and the notice to pass on with it. A view has no field for a warning, so that joins it."""
    result = tool.invoke(file, arguments=arguments, call=call)
    missing = missing_changes(file) if tool.read_only and tool.name not in _SAY_IT_THEMSELVES else None
    if isinstance(result, str):
        return result, " ".join(filter(None, (notice, *(missing or ()))))
    if not arguments.get("request"):  # The planner refuses unknown keys.
        if notice:
            result["notice"] = notice
        if missing:
            result["warning"] = " ".join(missing)
    return result, notice
