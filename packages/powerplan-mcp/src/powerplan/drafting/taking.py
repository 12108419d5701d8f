"""Writing a good draft into the person's plan, as one change that `undo` takes back."""

from __future__ import annotations

from zlib import crc32

from powerplan.drafting.additions import add_to
from powerplan.drafting.commission import Commission
from powerplan.edits.draft import Draft
from powerplan.errors import Stale
from powerplan.merging.merge import merge_plans
from powerplan.plan.model import Plan
from powerplan.plan.parse import parse
from powerplan.storage.editing import Edit, replace_whole, replacing
from powerplan.storage.plan_file import PlanFile


def take(file: PlanFile, before: Plan, drafted: Plan, commission: Commission) -> tuple[Plan, Plan]:
    """Gives the plan just before and after. What others have changed since `before` is kept."""
    summary, loosen = commission.summary, commission.loosen
    with replacing(file) as (folder, current):
        if current is None and not before.data:
            entry = file.journal_entry(folder, "draft", summary)
            entry["digest"] = crc32(drafted.data)
            replace_whole(file, folder, None, drafted.data, entry)
            return before, drafted

    def change(edit: Edit) -> None:
        is_edited = edit.plan.data != before.data
        add_to(
            edit, _merged(before, edit.plan, drafted, loosen) if is_edited else drafted, new_lines=not loosen
        )
        edit.summary = summary

    outcome = file.edit("draft", change).outcome
    return outcome.before, outcome.after


def _merged(before: Plan, current: Plan, drafted: Plan, loosen: bool) -> Plan:
    draft = Draft(before)
    add_to(draft, drafted, new_lines=not loosen)
    merged = merge_plans(before.data, current.data, draft.finish().after.data)
    if merged.conflicts:
        raise Stale("The plan was edited meanwhile, in a way that clashes with the draft.")
    return parse(merged.data)
