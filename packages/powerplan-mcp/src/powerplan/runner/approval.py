"""A person's side of the gates: seeing a candidate, and letting it in."""

from __future__ import annotations

import os
from difflib import unified_diff
from pathlib import Path

from planwork_core.discovery import find_checkout
from planwork_core.errors import InvalidArgument
from powerplan.errors import NotFound, NotReady
from powerplan.landing.queue import Candidate, Queue
from powerplan.plan.lookup import find_task
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import is_workspace
from powerplan.team.candidates import TaskKeys, withdraw_question
from powerplan.workspaces.project import Project


def diff(file: PlanFile, task: str) -> bytes:
    """Of the latest work on a task that has not landed."""
    project = Project(file)
    candidate = _latest(project, task)
    versions = [text.splitlines(keepends=True) for text in candidate.plan_edit]
    names = (f"a/{project.plan_path}", f"b/{project.plan_path}")
    in_plan = "".join(unified_diff(versions[0], versions[1], *names)) if versions else ""
    return Queue(project).patch(candidate, "--binary") + in_plan.encode()


def approve(file: PlanFile, task: str) -> str:
    """Gives what happens next."""
    project = Project(file)
    candidate = _latest(project, task)
    if candidate.stage != "held":
        raise NotReady(
            f"{candidate.label} is not held, so there is nothing to approve.", "See powerplan status."
        )
    Queue(project).approve(candidate)
    if candidate.is_by_hand:
        return f"Approved {candidate.label}. Its worker can now call land_task again."
    withdraw_question(file, candidate.keys[0], candidate.name, "Approved.")
    return f"Approved {candidate.label}. The run that is going on lands it, or else the next one."


def refuse_agents(folder: Path) -> None:
    if "POWERPLAN_WORKSPACE" in os.environ or is_workspace(find_checkout(folder)):
        raise InvalidArgument(
            "Approving is for a person, and is refused in a run's workspace.", "Exit, and the run asks one."
        )


def _latest(project: Project, name: str) -> Candidate:
    record = project.file.reconciled()
    keys = TaskKeys(record)
    stored = [each for each in Queue(project).all() if each.work]
    found = [each for each in stored if name in each.ids]
    if not found:
        key = keys.key(find_task(record.plan, name))
        found = [each for each in stored if key in each.keys]
    if not found:
        raise NotFound(f"No work on {name} waits to land.", "What has landed is in git log.")
    return found[-1]
