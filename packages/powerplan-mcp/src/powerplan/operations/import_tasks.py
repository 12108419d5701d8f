"""Moving in from another tracker."""

import os
from collections import Counter
from pathlib import Path
from typing import TypedDict
from zlib import crc32

from powerplan.edits.draft import Draft
from powerplan.edits.guards import guard_links
from powerplan.importing.links import LinkFitting
from powerplan.importing.model import Export
from powerplan.importing.naming import Naming
from powerplan.importing.placing import Placing
from powerplan.importing.removed import leave_out_removed, remember_import, removed_ids
from powerplan.importing.sources import read_source
from powerplan.operations.results import Written, succeeded, written
from powerplan.plan.parse import parse
from powerplan.storage.editing import Edit, replace_whole, replacing
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import StateFolder

_NEW_PLAN = b"# Plan\n"


class LeftOut(TypedDict):
    what: str
    where: list[str]
    """Ids, or places in the source."""


class _Summary(TypedDict):
    tracker: str
    added: int
    states: dict[str, int]
    """Of those added: open, started, deferred, done and dropped."""
    present: int
    """The issues that the plan had already."""
    renamed: dict[str, str]
    left_out: list[LeftOut]


class Imported(Written, _Summary):
    created: bool


def import_tasks(
    plan: PlanFile, source: str | os.PathLike[str] | bytes, with_removed: bool = False
) -> Imported:
    """Add a tracker's issues, or a document's steps. `source` is a path, or a file's bytes.

    `with_removed` also adds those that were imported before and have been removed from the plan.
    """
    export = read_source(source if isinstance(source, bytes) else Path(source), plan.clock())
    if not os.path.exists(plan.location) and (created := _create(plan, export)):
        return created

    def change(edit: Edit) -> _Summary:
        summary, ids = _add(edit, export, None if with_removed else edit.folder)
        remember_import(edit.folder, ids)
        edit.summary = _described(summary)
        return summary

    result = plan.edit("import", change)
    return {**written(plan, result, f"imported {_described(result.value)}"), **result.value, "created": False}


def _create(file: PlanFile, export: Export) -> Imported | None:
    """In one write, so that one undo takes it back. None if another call has made the plan meanwhile."""
    draft = Draft(parse(_NEW_PLAN))
    summary, ids = _add(draft, export, None)
    outcome = draft.finish()
    guard_links(outcome)
    with replacing(file) as (folder, old):
        if old is not None:
            return None
        remember_import(folder, ids)
        entry = file.journal_entry(folder, "import", _described(summary))
        entry["digest"] = crc32(outcome.after.data)
        file.session.plans.put(file.location, outcome.after)
        replace_whole(file, folder, None, outcome.after.data, entry)
    reply: Written = succeeded(file, f"imported {_described(summary)}")
    return {**reply, **summary, "created": True}


def _add(draft: Draft, export: Export, state: StateFolder | None) -> tuple[_Summary, list[str]]:
    """Gives the ids that it added, too. With `state`, what was removed after an earlier import stays out."""
    export = export.copy()  # A change may run twice.
    naming = Naming(draft.plan, export)
    naming.apply()
    if state:
        leave_out_removed(export, removed_ids(state, naming.ids_in_plan))
    LinkFitting(export, naming.earlier).fit()
    new = [issue for issue in export.issues if issue.id not in naming.present]
    if new:
        Placing(draft, export, new).insert()
    summary: _Summary = {
        "tracker": export.tracker,
        "added": len(new),
        "states": dict(Counter(issue.state for issue in new)),
        "present": len(naming.present),
        "renamed": naming.renamed,
        "left_out": [
            {"what": what, "where": list(dict.fromkeys(ids))} for what, ids in export.left_out.items()
        ],
    }
    return summary, [issue.id for issue in new]


def _described(summary: _Summary) -> str:
    return f"{summary['added']} task(s) from {summary['tracker']}"
