"""What `powerplan doctor` looks at."""

from __future__ import annotations

import os
import shutil

from planwork_core.discovery import Surroundings
from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.setup.product import Check
from powerplan.agents.presets import PRESETS
from powerplan.agents.sandbox import require_sandbox
from powerplan.errors import Ambiguous, PlanNotFound
from powerplan.install.merge_driver import is_covered
from powerplan.operations.check import check_plan
from powerplan.storage.locate import locate
from powerplan.storage.plan_file import PlanFile
from powerplan.team.planner import INSTALL_HINT, planner_installed
from powerplan.workspaces.preview import preparation
from powerplan.workspaces.project import Project


def checks(surroundings: Surroundings) -> list[Check]:
    try:
        return [*_project(surroundings), _planner()]
    except (PlanworkError, OSError) as error:
        return [_failed("plan", error), _planner()]


def _project(surroundings: Surroundings) -> list[Check]:
    """Having no plan yet, or several, is no fault. A plan that is named and missing is one."""
    try:
        file = PlanFile(locate(surroundings).path)
    except PlanNotFound:
        start = 'In your project, run `powerplan create-plan "TITLE"`, or write a task list in PLAN.md.'
        return [Check("plan", True, f"none yet in {surroundings.cwd} or above it", start)]
    except Ambiguous as several:
        return [Check("plan", True, several.message, several.hint)]
    return [_plan(file), _state(file), *_merge_driver(file), *_run(file)]


def _plan(file: PlanFile) -> Check:
    result = check_plan(file)
    if result["ok"]:
        return Check("plan", True, f"{file.location}, {result['task_progress']['total']} tasks")
    first = result["issues"][0]
    detail = f"{file.location}:{first['line']}: {first['message']}"
    return Check(
        "plan", False, detail, f"{first['fix']} `powerplan check-plan` lists all {result['issue_count']}."
    )


def _state(file: PlanFile) -> Check:
    folder = file.state()
    try:
        folder.check_format()
    except (PlanworkError, OSError) as error:
        return _failed("local state", error)
    nearest = folder.path
    while not os.path.exists(nearest):
        nearest = os.path.dirname(nearest)
    if os.path.isdir(nearest) and os.access(nearest, os.W_OK):
        return Check("local state", True, folder.path)
    return Check(
        "local state", False, f"{nearest} cannot be written to.", "Make it a folder that you can write to."
    )


def _merge_driver(file: PlanFile) -> list[Check]:
    """A missing driver is a fault once there are several worktrees."""
    folder = file.state()
    if not (folder.checkout and folder.checkout.is_git):
        return []
    if is_covered(file.path, folder.checkout):
        return [Check("merge driver", True, "git merges this plan task by task")]
    detail = "this repository has several worktrees, and git merges their plans line by line"
    fix = f"Run `powerplan install-merge-driver --plan {folder.inside}`."
    return [Check("merge driver", False, detail, fix)] if folder.other_checkouts() else []


def _run(file: PlanFile) -> list[Check]:
    """What a run would copy, set up and check. Not running one is no fault."""
    checkout = file.state().checkout
    if not (checkout and checkout.is_git):
        return []
    try:
        said = dict(preparation(Project(file)))
    except PlanworkError as error:
        return [_failed("git", error)]
    said.setdefault("check", "none yet; a run needs --check, or git config powerplan.check")
    return [*(Check(f"a run's {name}", True, text) for name, text in said.items()), *_agents()]


def _agents() -> list[Check]:
    """The installed clients that have a sandbox, and whether it can start here."""
    found = []
    for name, preset in PRESETS.items():
        if preset.sandbox and shutil.which(name):
            try:
                require_sandbox(name, preset.sandbox, ())
                found.append(Check(f"a run --with {name}", True, "installed, and its sandbox can start"))
            except PlanworkError as error:
                found.append(Check(f"a run --with {name}", True, error.message, error.hint))
    return found


def _planner() -> Check:
    """It is optional, so its absence is no failure."""
    if planner_installed():
        return Check("planner extra", True, "installed")
    return Check("planner extra", True, "not installed; only budgets and forecasts need it", INSTALL_HINT)


def _failed(name: str, error: PlanworkError | OSError) -> Check:
    refusal = as_refusal(error)
    return Check(name, False, refusal.message, refusal.hint)
