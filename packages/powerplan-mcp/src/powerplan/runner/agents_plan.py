"""The copy of the plan in an agent's workspace, through which it says that it is done, asks, or gives up.

Its state is private and lies beside it, so all of this works where a sandbox opens nothing but the workspace.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from planwork_core.errors import PlanworkError
from planwork_core.files import remove_tree
from powerplan.landing.grafting import Twins, graft, lines_of
from powerplan.landing.queue import Setback
from powerplan.plan.model import Plan, Task
from powerplan.plan.notes import notes_of, signed_in
from powerplan.plan.parse import parse
from powerplan.storage.plan_file import PlanFile
from powerplan.team.candidates import claim_named, has_released
from powerplan.workspaces.workspace import Workspace

_GIVEN = "powerplan-plan"


class PlanReport(NamedTuple):
    edit: list[str]
    """As for `Candidate.plan_edit`."""
    dropped: list[str]
    """The ids of the tasks that the agent has reworded or deleted, and of others that it has ticked."""
    is_ticked: bool = False
    setback: Setback | None = None
    has_more: bool = False
    """It has written other text there, which does not land."""


def give_plan(workspace: Workspace, plan: bytes, edited: bytes, ids: list[str], agent: str) -> None:
    """`edited` is the plan with what an earlier session has added."""
    workspace.plan.parent.mkdir(parents=True, exist_ok=True)
    remove_tree(workspace.plan.parent / ".powerplan", ignore_errors=True)
    (workspace.git_dir / _GIVEN).write_bytes(plan)
    workspace.plan.write_bytes(edited)
    claim_named(PlanFile(workspace.plan, agent, workspace.session), ids)


def read_plan(workspace: Workspace, ids: list[str]) -> PlanReport:
    """A plan that the agent has deleted or broken says nothing."""
    with suppress(PlanworkError, OSError):
        file = PlanFile(workspace.plan, None, workspace.session)
        edited = file.read()
        given = parse((workspace.git_dir / _GIVEN).read_bytes(), edited)
        if not any(edited.conflict_lines()):
            return _report(file, given, edited, ids)
    return PlanReport([], [])


def _report(file: PlanFile, given: Plan, edited: Plan, ids: list[str]) -> PlanReport:
    twins = Twins(given, edited)
    was = [task for id in ids if (task := given.by_id.get(id))]
    own = {old: new for old in was if (new := twins.newer(old))}
    setback = next(filter(None, (_setback(given, edited, old, new) for old, new in own.items())), None)
    is_ticked = bool(own) and all(task.done for task in own.values())
    if not (setback or is_ticked) and has_released(file):
        setback = Setback("released", "The agent released it.")
    # What it has asked or tried goes through the record.
    unchanged = [new for old, new in own.items() if old.words == new.words]
    wanted = [*(() if setback else unchanged), *twins.changes.added]
    kept = graft(given, edited, wanted)
    inside = {each for task in was for each in (task, *given.nested_in(task), task.parent)}
    dropped = [
        old.id
        for old, new in twins.changes.became.items()
        if new is None or old.words != new.words or (old.mark != new.mark and old not in inside)
    ]
    edit = [given.data.decode(), kept.data.decode()] if kept.data != given.data else []
    has_more = edited.data != kept.data and bool(_prose(edited) - _prose(kept))
    return PlanReport(edit, dropped, is_ticked, setback, has_more)


def _prose(plan: Plan) -> set[bytes]:
    """The lines that belong to no task."""
    of_tasks = {line for task in plan.entries for line in lines_of(plan, task).splitlines()}
    return {line for line in plan.source.splitlines() if line.strip()} - of_tasks


def _setback(given: Plan, edited: Plan, old: Task, new: Task) -> Setback | None:
    """From the lines that it has typed, or that its commands have written."""
    earlier = signed_in(notes_of(given, old))
    said = {line.verb: line.text for line in signed_in(notes_of(edited, new)) if line not in earlier}
    tried = f" It says: {said['tried']}" if "tried" in said else ""
    if new.done:
        return None
    if question := said.get("asked"):
        return Setback("asked", question)
    if (new.failed and not old.failed) or new.item.dropped:
        return Setback("failed", f"The agent marked it as failed.{tried}")
    if tried:
        return Setback("released", f"The agent released it.{tried}")
    return None
