"""Which plan a call from a front is about. Light, since the hook goes through it."""

from __future__ import annotations

from planwork_core.discovery import Found, Surroundings, find_upward
from powerplan.errors import PlanExists, PlanNotFound

PLAN_NAME = "PLAN.md"
PLAN_VARIABLE = "POWERPLAN_PLAN"


def locate(surroundings: Surroundings, plan_path: str | None = None) -> Found:
    """The path that the call or the setting names, else the nearest PLAN.md upward."""
    named = surroundings.named(plan_path)
    found = Found(named) if named else surroundings.search(PLAN_NAME)
    if found is None:
        raise PlanNotFound(
            f"There is no {PLAN_NAME} in {surroundings.cwd} or above it.",
            f"Start one with create_plan, or name one with plan_path, --plan or {PLAN_VARIABLE}.",
        )
    return found


def locate_new(surroundings: Surroundings, plan_path: str | None, force: bool) -> Found:
    """Where `create_plan` writes: never a folder above."""
    if named := surroundings.named(plan_path):
        return Found(named)
    folder = surroundings.folder_for_new(PLAN_NAME)
    above = find_upward(PLAN_NAME, folder)
    if above and above.path.parent != folder and not (force or above.left_worktree):
        raise PlanExists(
            f"There is a plan at {above.path} already, which one in {folder} would hide.",
            "Read it with show_miniplan, or pass force=true to start a separate plan here.",
        )
    return Found(folder / PLAN_NAME)
