"""When the open work will be done."""

from typing import Annotated

from planwork_core.errors import InvalidArgument
from planwork_core.tools import Call
from powerplan.edits.guards import refuse_conflict
from powerplan.storage.plan_file import PlanFile
from powerplan.team.forecast import Forecast, forecast_of
from powerplan.team.readiness import Readiness
from powerplan.team.timeline import Workload

_MOST_AGENTS = 1000


def forecast(
    plan: PlanFile,
    agents: Annotated[int | None, "Default: no limit"] = None,
    version: Annotated[str | None, "Default: all"] = None,
    call: Call | None = None,
) -> Forecast:
    """When a team will finish the open tasks, by their costs, order, files and claims."""
    if agents is not None and not 0 < agents <= _MOST_AGENTS:
        raise InvalidArgument(f"agents is {agents}.", f"Pass 1 to {_MOST_AGENTS}, or leave it out.")
    readiness = Readiness.of(plan)
    refuse_conflict(readiness.plan)
    reply, _ = forecast_of(readiness, Workload(readiness, readiness.scope(version or "all")), agents, call)
    return reply
