"""Putting back the changes that a write of the whole file has erased."""

from typing import Annotated
from zlib import crc32

from planwork_core.diff import common_start
from powerplan.edits.draft import Draft
from powerplan.edits.splice import Splice
from powerplan.edits.undo import take_back
from powerplan.errors import Stale, UnsafeEdit
from powerplan.merging.merge import merge_plans
from powerplan.operations.results import Written, written
from powerplan.plan.model import Plan
from powerplan.plan.parse import parse
from powerplan.storage import journal
from powerplan.storage.editing import Edit
from powerplan.storage.outside.losses import Loss, missing_in
from powerplan.storage.plan_file import PlanFile


class Recovered(Written):
    changes: list[str]


def recover(plan: PlanFile, dismiss: Annotated[bool, "Leave them out for good"] = False) -> Recovered:
    """Put back changes that a write of the whole file erased, keeping the newer edits."""

    def change(edit: Edit) -> tuple[list[str], list[str]]:
        changes = [journal.described(entry) for entry in missing_in(edit.record.losses)]
        data, backups = edit.plan.data, []
        for loss in [] if dismiss else edit.record.losses:
            merged = merge_plans(_as_read(loss), data, loss.plan.encode(), prefer="ours")
            data = merged.data
            if merged.conflicts:
                backups.append(edit.folder.file(journal.back_up(edit.folder, loss.plan.encode())))
        _replace(edit, parse(data, edit.plan))
        edit.record.losses = []
        edit.restores, edit.summary = True, "; ".join(changes)
        return changes, backups

    result = plan.edit("recover", change, force=True)
    changes, backups = result.value
    plan.session.missing.pop(plan.location, None)
    if backups:
        result.warnings.append(
            "Lines that were also edited since are left as they are now. "
            f"Their earlier form is in {backups[-1]}."
        )
    if dismiss and changes:
        result.warnings.append("A task that was finished stays so for the team, until reopen_task.")
    message = (
        f"{'dismissed' if dismiss else 'put back'} {len(changes)} change(s)"
        if changes
        else "nothing is missing"
    )
    return {**written(plan, result, message), "changes": changes}


def _as_read(loss: Loss) -> bytes:
    """The plan before the lost changes, which is what the writer had read."""
    plan = parse(loss.plan.encode())
    for entry in loss.entries:
        draft = Draft(plan)
        try:
            take_back(draft, entry["patches"], untouched=crc32(plan.data) == entry["digest"])
            plan = draft.finish().after
        except (Stale, UnsafeEdit):
            continue  # Edited by hand since. The merge then keeps the file's version.
    return plan.data


def _replace(edit: Edit, wanted: Plan) -> None:
    old, new = (each.source.splitlines(keepends=True) for each in (edit.plan, wanted))
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    start, end = sum(map(len, old[:head])), sum(map(len, old[: len(old) - tail]))
    if old != new:
        edit.splice(Splice(start, end, b"".join(new[head : len(new) - tail])))
