"""The forecast, as the page's timeline takes it."""

from __future__ import annotations

from typing import Any

from planwork_core.errors import PlanworkError
from powerplan.team.forecast import forecast_of
from powerplan.team.planner import planner_installed
from powerplan.team.readiness import Readiness
from powerplan.team.timeline import Workload

MOST_AGENTS = 50

_NO_COSTS = "No task has a cost, so each takes one round. Add markers such as [cost: 30m] for times."
_NO_PLANNER = "The forecast needs powerplan’s planner extra, which is not installed."
_ORDER = "The order of the tasks and of the iterations is what limits the team."


def outlook(readiness: Readiness, typed: str = "", run: dict[str, Any] | None = None) -> dict[str, Any]:
    """For the `typed` number of agents, else for those at work. If there is none, `problem` says why."""
    if typed and typed.lstrip("0") not in map(str, range(1, MOST_AGENTS + 1)):
        return {"problem": f"The number of agents must be a whole number from 1 to {MOST_AGENTS}."}
    if not planner_installed():
        return {"problem": _NO_PLANNER}
    at_work = len({claim.agent for claim in readiness.claims.values()})
    in_run = run["agents"] if run and not run["ended"] else 0
    agents = int(typed) if typed else min(max(at_work, in_run, 1), MOST_AGENTS)
    work = Workload(readiness, readiness.scope("all"), by_iteration=True)
    try:
        forecast, notes = forecast_of(readiness, work, agents)
    except PlanworkError as error:
        return {"problem": error.message}
    # Its reasons are worded for agents, and the cards have their own.
    forecast.pop("for_a_person", None)
    assumption = notes.pop("assumption", None)
    if "order" in notes and len({box.part.section for box in work.boxes if not box.part.is_phased}) > 1:
        notes["order"] = _ORDER
    if all(task.markers.cost is None for task in readiness.plan.entries):
        forecast["unit"], notes["costs"] = "rounds", _NO_COSTS
    return {**forecast, "agents": agents, "notes": list(notes.values()), "assumption": assumption}
