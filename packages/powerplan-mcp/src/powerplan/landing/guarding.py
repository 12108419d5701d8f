"""Asking the guard about a candidate."""

from __future__ import annotations

from powerplan.guard import objections
from powerplan.landing.queue import Candidate
from powerplan.workspaces.project import Project


def objections_to(project: Project, candidate: Candidate) -> dict[str, str]:
    """A sentence for each file. The plan is exempt, since a protected glob such as `*.md` would cover it."""
    found = objections(
        project.git,
        candidate.start,
        candidate.work,
        check=project.settings.check,
        protected=project.settings.protected,
        task_text=candidate.task_text,
    )
    return {path: f"{path} {reason}" for path, reason in found if path != project.plan_path}
