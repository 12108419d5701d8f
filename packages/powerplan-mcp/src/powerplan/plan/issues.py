"""What is wrong with a plan as it was typed, each with its line and its fix."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from powerplan.markdown.patterns import pattern
from powerplan.plan.issue import Issue, issue
from powerplan.plan.link_issues import link_issues
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.no_work import why_no_work
from powerplan.plan.order.solved import order_of

_EDIT_THE_CONFLICT = "Edit the marked lines, keeping both sides' ticks and tasks."
_INSTALL_THE_DRIVER = (
    "Run `git merge --abort` and `powerplan install-merge-driver`, then merge again, task by task. "
    "Or edit the marked lines, keeping both sides' ticks and tasks."
)

_LETTER_BOX = pattern(rb"(?m)^[ \t>]*(?:[-*+]|[0-9]+[.)])[ \t]+\[([A-WYZa-wyz])\][ \t]")
_BOXED_LINE = pattern(
    rb"(?m)^(?:[ \t>]|\xc2\xa0)*(?:[-*+]|[0-9]+[.)]|\xe2\x80[\x93\xa2])"
    rb"(?:[ \t]|\xc2\xa0)*(\[) ?[ xX]? ?\](?![(\[:])"
)
_FENCE = pattern(rb"[ \t]*(`{3,}|~{3,}|<!--)")


def merge_fix(plan: Plan) -> str:
    """How to resolve the plan's conflict. Our driver calls its side "ours", where git names a commit."""
    return _EDIT_THE_CONFLICT if re.search(rb"(?m)^<{7,} ours\s*$", plan.blocks.text) else _INSTALL_THE_DRIVER


def find_issues(plan: Plan) -> list[Issue]:
    # Both sides of a conflict are in the file, so any other fault may be only its echo.
    conflict = "A merge conflict is unresolved."
    return [issue("merge_conflict", line, conflict, merge_fix(plan)) for line in plan.conflict_lines()] or [
        *_duplicate_versions(plan),
        *_heading_faults(plan),
        *_left_open(plan),
        *_content_after_backlog(plan),
        *_duplicate_ids(plan),
        *link_issues(plan),
        *_unknown_boxes(plan),
        *_no_work(plan),
        *_malformed_tasks(plan),
        *_unclosed_block(plan),
    ]


def _numbered(plan: Plan) -> Iterable[Section]:
    return (each for each in plan.iterations if each.kind == "iteration")


def _duplicate_versions(plan: Plan) -> Iterator[Issue]:
    first: dict[str, Section] = {}
    for each in _numbered(plan):
        if (earlier := first.setdefault(each.version.casefold(), each)) is not each:
            message = f"{each.version} is also at line {earlier.line}."
            fix = f"Renumber it. Until then it is {each.id}."
            yield issue("duplicate_version", each.line, message, fix, version=each.version)


def _heading_faults(plan: Plan) -> Iterator[Issue]:
    for each in _numbered(plan):
        if not each.title:
            message = f"{each.version} has no title."
            yield issue("empty_title", each.line, message, "Type one after a dash.", version=each.version)
    active = [each for each in plan.iterations if each.heading.claims_to_be_active]
    if len(active) > 1:
        message = f"{len(active)} iterations are marked as current or active."
        fix = "Call start_iteration on the right one."
        versions = [each.version for each in active]
        yield issue("multiple_current", active[1].line, message, fix, versions=versions)


def _content_after_backlog(plan: Plan) -> Iterator[Issue]:
    if plan.backlogs and any(_numbered(plan)):
        later = plan.sections_between(plan.backlogs[0].start, len(plan.source))
        if later := [each for each in later if each.kind != "backlog"]:
            message = f"{len(later)} section(s) follow the backlog at line {plan.backlogs[0].line}."
            fix = "Move the backlog to the end."
            yield issue("content_after_backlog", later[0].line, message, fix, count=len(later))


def _duplicate_ids(plan: Plan) -> Iterator[Issue]:
    first: dict[str, Task] = {}
    for task in plan.entries:
        if (id := task.item.markers.id) and (earlier := first.setdefault(id, task)) is not task:
            message = f"The id {id} is also at line {earlier.line}."
            fix = f'Give one another id: update_task(task="{task.id}", text="[id: new-id]").'
            yield issue("duplicate_id", task.line, message, fix, id=id)


def _left_open(plan: Plan) -> Iterator[Issue]:
    """Open tasks under a heading that is marked complete, or ticked in an overview."""
    roles = ("closed", "checklist", "leftover")
    boxes = (box for box in order_of(plan).boxes.at.values() if box.role in roles and not box.optional)
    asides = (box.part.aside for box in boxes)
    for part, left in Counter(aside[1] for aside in asides if aside and aside[0] == "closed").items():
        name = part.section.version
        message = f"{name} is marked complete with {left} open task(s)."
        fix = "Complete, move or defer them."
        yield issue("complete_with_open_tasks", part.line, message, fix, version=name, open=left)


def _no_work(plan: Plan) -> Iterator[Issue]:
    """A plan that is only empty has no fault."""
    why = why_no_work(plan)
    if why and why["code"] != "no_tasks":
        yield why


def _unknown_boxes(plan: Plan) -> Iterator[Issue]:
    """Letters in a box.

    Among tasks any is meant as one, but for spec-kit's [P]; elsewhere it may be a citation.
    """
    for found in _LETTER_BOX.finditer(plan.blocks.text):
        start = found.start(1)
        is_meant = plan.section_at(start).total or found[1] in b"oOvV"
        if is_meant and found[1] != b"P" and not plan.literal_span(start):
            message = f"[{found[1].decode()}] is no box, so this line is not counted as a task."
            fix = "Write [ ] for open, or [x] for done."
            yield issue("unknown_box", plan.line_number(start), message, fix)


def _malformed_tasks(plan: Plan) -> Iterator[Issue]:
    message = "This line looks like a task, but Markdown does not read it as one."
    fix = 'Write it as "- [ ] text", with a blank line between it and any HTML or prose above.'
    starts = {plan.line_start(task.bullet) for task in plan.tasks}
    for found in _BOXED_LINE.finditer(plan.blocks.text):
        if found.start() not in starts and not plan.literal_span(found.start(1)):
            yield issue("malformed_task", plan.line_number(found.start()), message, fix)


def _unclosed_block(plan: Plan) -> Iterator[Issue]:
    block, text = plan.blocks.all[-1], plan.blocks.text
    if block.literal and block.literal[-1][1] == block.size:
        start = plan.blocks.starts[-2] + block.literal[-1][0]
        if opener := _FENCE.match(text, start):
            closer = b"-->" if opener[1] == b"<!--" else opener[1]
            if text.find(closer, opener.end()) < 0:
                message = f"{opener[1].decode()} is never closed, so nothing below it counts."
                yield issue(
                    "unclosed_block", plan.line_number(start), message, f"Close it with {closer.decode()}."
                )
