"""Taking over from a run that has ended, however it did, and clearing up after this one."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path

from planwork_core.discovery import find_checkout
from powerplan.landing.queue import HOLDING, Candidate, Setback
from powerplan.runner.agent_files import sync_agent_files
from powerplan.runner.attempt import saved
from powerplan.runner.following import Moment
from powerplan.runner.parts import RunParts
from powerplan.runner.sessions import AGENT_NAME
from powerplan.storage.state_folder import WORKSPACE_PREFIX
from powerplan.team.candidates import release_claims
from powerplan.workspaces.places import workspaces_folder
from powerplan.workspaces.project import Project
from powerplan.workspaces.workspace import Workspace

_FORGOTTEN_SECONDS = 30 * 24 * 3600


def take_over(run: RunParts) -> None:
    books = run.books
    run.look()
    for candidate in books.at(*HOLDING):
        books.tell_record(candidate)
    for candidate in books.at("working"):
        killed = Setback("stopped", "The run was killed.")
        books.set_back(_with_left_work(run, candidate), killed, run.look())
    run.plan.tell(None, lambda file: release_claims(file, AGENT_NAME.fullmatch))
    moment = run.look()
    books.remove([each for each in books.queue.all() if _is_obsolete(each, moment)])
    run.person.follow(moment)
    run.person.taken_away.clear()  # What was taken from an earlier run is open to this one.


def _is_obsolete(candidate: Candidate, moment: Moment) -> bool:
    """It is an old attempt at tasks that are done or dropped, or have long been gone."""
    if not (candidate.is_by_hand or candidate.stage in ("abandoned", "unfinished")):
        return False
    if tasks := moment.tasks(candidate.keys):
        return all(map(moment.is_over, candidate.keys)) and not any(map(moment.is_put_off, tasks))
    return time.time() - candidate.since > _FORGOTTEN_SECONDS


def _with_left_work(run: RunParts, candidate: Candidate) -> Candidate:
    """In a copy of the repository, the workspace is still the original's."""
    folder = Path(candidate.workspace)
    found = find_checkout(folder)
    is_anothers = found and found.name == folder.name and found.common_dir != run.project.checkout.common_dir
    if candidate.workspace and folder.is_dir() and not is_anothers:
        workspace = Workspace.at(run.project, folder)
        candidate = saved(workspace, candidate)[0]
        sync_agent_files(workspace, candidate.agent, candidate.label)
    return replace(candidate, workspace="")


def remove_agents_workspaces(project: Project) -> None:
    """Also those of earlier runs with more agents."""
    pattern = f"{WORKSPACE_PREFIX}{project.folder.key[:6]}-run-*"
    for folder in filter(Path.is_dir, workspaces_folder(project.checkout).glob(pattern)):
        workspace = Workspace.at(project, folder)
        are_notes_out, _ = sync_agent_files(workspace, "run", "end of the run")
        if are_notes_out and not workspace.unsaved_mark.exists():
            workspace.remove()
