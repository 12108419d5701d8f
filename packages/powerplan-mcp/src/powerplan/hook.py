"""Shows the miniplan when a client's session starts, is cleared or is compacted."""

from __future__ import annotations

import os

from planwork_core.discovery import Surroundings
from planwork_core.hooks import HookEvent, fitted, run_hook
from powerplan.errors import Ambiguous, PlanNotFound
from powerplan.storage.locate import locate
from powerplan.storage.places import PLAN_VARIABLE

_CUT = "\n[Cut here. show_miniplan gives all of it.]"


def miniplan_for(event: HookEvent) -> str | None:
    surroundings = Surroundings.of_process(PLAN_VARIABLE)._replace(cwd=event.cwd)
    try:
        found = locate(surroundings)
    except PlanNotFound:
        return None
    except Ambiguous as several:
        return f"{several.message} {several.hint}" if several.details.get("open_plans") else None
    if not os.path.exists(found.path):
        return None
    from powerplan.operations.overview import team_lines
    from powerplan.operations.views import holders, miniplan
    from powerplan.storage.plan_file import PlanFile

    # Without the agent: renewing its claims could wait for the lock.
    file = PlanFile(found.path)
    plan, claims = file.check_in()
    if plan.current is None:
        return None
    lead = f"The current iteration in {file.location}, which the powerplan tools read and change:"
    claimed = holders(plan, claims, plan.current).strip()
    parts = (found.notice, claimed, *team_lines(file), lead, miniplan(plan, plan.current, 1, 1))
    return fitted("\n".join(filter(None, parts)), _CUT)


if __name__ == "__main__":
    run_hook(miniplan_for)
