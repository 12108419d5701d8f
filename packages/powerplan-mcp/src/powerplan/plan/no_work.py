"""Telling why a file holds no work for an agent, and what would give it some."""

from __future__ import annotations

from powerplan.markdown.items import Item
from powerplan.markdown.patterns import pattern
from powerplan.plan.issue import Issue, issue
from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import PERSON, PLACEHOLDER
from powerplan.plan.order.outline import Outline, Part
from powerplan.plan.order.unattended import sign_on_task

_IMPORT_OR_DRAFT = (
    "If its work is in headings or front matter, make a plan of it with `powerplan import FILE`. "
    "For any other shape, `powerplan draft --from FILE` has an agent write one."
)
_TABLE_OF_TASKS = pattern(
    rb"(?im)^(?=[^\n]*\|)[^\n]{0,300}?\b(?:status|state|done|tasks?|to-?do)\b[^\n]*\n[ \t|]*:?-+:?[ \t]*\|"
)
_CHECKS = pattern(
    r"(?i)[\W\d]*(?:(?:final )?(?:verification|validation|acceptance)(?: (?:steps|plan|checklist))?"
    r"|(?:test(?:ing)?|QA|(?:self-)?review|quality) checklist|test plan)\W*"
)


def why_no_work(plan: Plan) -> Issue | None:
    """What keeps a run from finding work in a plan. None if it has a task for an agent, done or not."""
    if plan.past:
        return None
    if not plan.tasks:
        message = 'The file has no task, which is a line such as "- [ ] Add a cache".'
        return table_instead_of_tasks(plan) or issue("no_tasks", 1, message, _IMPORT_OR_DRAFT)
    lines: dict[str, int] = {}
    for part in Outline(plan, whole=True, unattended=True).parts:
        for task in (each for each in plan.entries[part.first : part.stop] if each.mark):
            kind = _kind_of(task.item, part)
            if kind == "work":
                return None
            lines.setdefault(kind, task.line)
    line = lines.get("check", min(lines.values()))
    if "check" in lines:
        message = "The plan's only boxes are checks, such as criteria, so it has no work for an agent."
        return issue("only_checks", line, message, f"{_IMPORT_OR_DRAFT} Or mark a box [for: agent].")
    message = "Each task is a person's, or is set aside, so the plan has no work for an agent."
    return issue("no_tasks", line, message, 'Add tasks, or have `powerplan draft "goal"` write them.')


def table_instead_of_tasks(plan: Plan) -> Issue | None:
    table = None if plan.tasks else next(plan.search(_TABLE_OF_TASKS), None)
    if table is None:
        return None
    message = "The plan keeps its work in a table, and rows of a table are not read as tasks."
    fix = 'Write each as "- [ ] text", or have `powerplan draft --from FILE` do it.'
    return issue("tasks_in_table", plan.line_number(table.start()), message, fix)


def _kind_of(item: Item, part: Part) -> str:
    """Whether a box is "work", a "check" or "other".

    What is nested is like its parent, unless it is marked.
    """
    if item.markers.assignee:
        return "other" if item.markers.assignee.casefold() == PERSON else "work"
    if item.parent and item.parent.mark:
        return _kind_of(item.parent, part)
    why, sign = part.aside and part.aside[0], part.sign or sign_on_task(item.words)
    if why in ("backlog", "parked") or item.words == PLACEHOLDER or (sign and sign.kind == "backlog"):
        return "other"
    if sign:
        return "check" if sign.is_check else "other"
    is_check = why == "criteria" or any(_CHECKS.fullmatch(each.heading.title) for each in part.upward())
    return "check" if is_check and not (item.label or item.markers.id) else "work"
