"""Which plan a call from a front is about. Light, since the hook goes through it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from planwork_core.discovery import Surroundings, find_upward
from powerplan.errors import PlanExists, PlanNotFound
from powerplan.storage.places import (
    PLAN_NAME,
    PLAN_VARIABLE,
    Located,
    nearest_plans,
    plans_around,
    shown_from,
)

if TYPE_CHECKING:
    from powerplan.storage.session import Session


def locate(
    surroundings: Surroundings, plan_path: str | None = None, session: Session | None = None
) -> Located:
    """The plan that is named, else the nearest PLAN.md upward, else another tool's plan."""
    if named := surroundings.named(plan_path):
        return Located(named)
    if nearest := surroundings.search(PLAN_NAME):
        return Located(nearest.path, nearest.notice)
    folder, paths = plans_around(surroundings)
    found = None
    if paths:
        from powerplan.storage.choosing import choose

        found = choose(folder, paths, surroundings.cwd, session)
    if found is None:
        raise PlanNotFound(
            f"There is no {PLAN_NAME} in {surroundings.cwd} or above it.",
            f"Start one with create_plan, or name one with plan_path, --plan or {PLAN_VARIABLE}.",
        )
    return found


def locate_for_additions(surroundings: Surroundings) -> Located:
    """The plan, or where one would start. Another tool's, which is about one feature, must be named."""
    has_plan = surroundings.named(None) or surroundings.search(PLAN_NAME)
    return locate(surroundings) if has_plan else locate_new(surroundings, None, force=False)


def locate_new(surroundings: Surroundings, plan_path: str | None, force: bool) -> Located:
    """Where `create_plan` writes: never a folder above."""
    if named := surroundings.named(plan_path):
        return Located(named)
    folder = surroundings.folder_for_new(PLAN_NAME)
    above = find_upward(PLAN_NAME, folder)
    if above and above.path.parent != folder and not (force or above.left_worktree):
        raise PlanExists(
            f"There is a plan at {above.path} already, which one in {folder} would hide.",
            "Read it with show_miniplan, or pass force=true to start a separate plan here.",
        )
    home, others = nearest_plans(folder)
    if others and not above:
        notice = f"Calls now go to this plan. For {shown_from(home, others[0])}, pass plan_path."
        return Located(folder / PLAN_NAME, notice)
    return Located(folder / PLAN_NAME)
