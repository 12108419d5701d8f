"""The only module that imports the planner, which is an optional extra."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from planwork_core.tools import Call
from powerplan.errors import PlannerMissing

if TYPE_CHECKING:
    from agent_task_planner.planner import NextActionResult, ScheduleResult

INSTALL_HINT = (
    'From a checkout of planwork, run: uv tool install --python ">=3.11,<3.15" '
    '"./packages/powerplan-mcp[planner]" (or, on such a Python: pip install ./packages/planwork-core '
    './packages/agent-task-planner "./packages/powerplan-mcp[planner]").'
)


def planner_installed() -> bool:
    return find_spec("agent_task_planner") is not None


def next_action(request: dict[str, Any], call: Call | None) -> NextActionResult:
    try:
        from agent_task_planner.planner import NextActionRequest, plan_next_action
    except ImportError:
        raise _missing("A budget", " Without budget, this call works as it is.") from None
    return plan_next_action(NextActionRequest.model_validate(request), **_listeners(call))


def schedule(request: dict[str, Any], call: Call | None) -> ScheduleResult:
    try:
        from agent_task_planner.planner import ScheduleRequest, plan_schedule
    except ImportError:
        raise _missing("A forecast") from None
    return plan_schedule(ScheduleRequest.model_validate(request), **_listeners(call))


def _listeners(call: Call | None) -> dict[str, Any]:
    if call is None:
        return {}
    call.step_aside()
    return {"cancelled": call.cancelled, "progress": call.progress}


def _missing(what: str, otherwise: str = "") -> PlannerMissing:
    return PlannerMissing(
        f"{what} needs the planner extra, which {sys.executable} does not have.", INSTALL_HINT + otherwise
    )
