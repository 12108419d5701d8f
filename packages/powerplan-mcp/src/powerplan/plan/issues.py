"""What is wrong with a plan as it was typed, each with its line and its fix."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TypedDict

from planwork_core.errors import did_you_mean
from powerplan.markdown.markers import stranded_marker
from powerplan.plan import dependencies
from powerplan.plan.model import Plan, Section, Task

MERGE_FIX = (
    "Run `git merge --abort` and `powerplan install-merge-driver`, then merge again, task by task. "
    "Or edit the marked lines, keeping both sides' ticks and tasks."
)

_MOST_SUGGESTIONS = 10
_BOXED_LINE = re.compile(
    rb"\n(?:[ \t>]|\xc2\xa0)*(?:[-*+]|[0-9]+[.)]|\xe2\x80[\x93\xa2])"
    rb"(?:[ \t]|\xc2\xa0)*\[ ?[ xX]? ?\](?![(\[:])"
)
_FENCE = re.compile(rb"[ \t]*(`{3,}|~{3,}|<!--)")


class _IssueBasics(TypedDict):
    code: str
    message: str
    line: int
    fix: str


class Issue(_IssueBasics, total=False):
    version: str
    versions: list[str]
    open: int
    count: int
    id: str
    ids: list[str]


def find_issues(plan: Plan) -> list[Issue]:
    # Both sides of a conflict are in the file, so any other fault may be only its echo.
    conflict = "A merge conflict is unresolved."
    return [_issue("merge_conflict", line, conflict, MERGE_FIX) for line in plan.conflict_lines()] or [
        *_duplicate_versions(plan),
        *_heading_faults(plan),
        *_content_after_backlog(plan),
        *_duplicate_ids(plan),
        *_broken_links(plan),
        *_marker_faults(plan),
        *_malformed_tasks(plan),
        *_unclosed_block(plan),
    ]


def _issue(code: str, line: int, message: str, fix: str) -> Issue:
    return {"code": code, "message": message, "line": line, "fix": fix}


def _numbered(plan: Plan) -> Iterable[Section]:
    return (each for each in plan.iterations if each.kind == "iteration")


def _duplicate_versions(plan: Plan) -> Iterator[Issue]:
    first: dict[str, Section] = {}
    for each in _numbered(plan):
        if (earlier := first.setdefault(each.version.casefold(), each)) is not each:
            message = f"{each.version} is also at line {earlier.line}."
            issue = _issue(
                "duplicate_version", each.line, message, f"Renumber it. Until then it is {each.id}."
            )
            issue["version"] = each.version
            yield issue


def _heading_faults(plan: Plan) -> Iterator[Issue]:
    for each in _numbered(plan):
        if not each.title:
            issue = _issue(
                "empty_title", each.line, f"{each.version} has no title.", "Type one after a dash."
            )
            issue["version"] = each.version
            yield issue
    active = [each for each in plan.iterations if each.heading.claims_to_be_active]
    if len(active) > 1:
        message = f"{len(active)} iterations are marked as current or active."
        issue = _issue("multiple_current", active[1].line, message, "Call start_iteration on the right one.")
        issue["versions"] = [each.version for each in active]
        yield issue
    for each in plan.iterations:
        if each.heading.phase == "closed" and (left := each.total - each.done):
            message = f"{each.version} is marked complete with {left} open task(s)."
            issue = _issue("complete_with_open_tasks", each.line, message, "Complete, move or defer them.")
            issue["version"], issue["open"] = each.version, left
            yield issue


def _content_after_backlog(plan: Plan) -> Iterator[Issue]:
    if plan.backlogs and any(_numbered(plan)):
        later = plan.sections_between(plan.backlogs[0].start, len(plan.source))
        if later := [each for each in later if each.kind != "backlog"]:
            message = f"{len(later)} section(s) follow the backlog at line {plan.backlogs[0].line}."
            issue = _issue("content_after_backlog", later[0].line, message, "Move the backlog to the end.")
            issue["count"] = len(later)
            yield issue


def _duplicate_ids(plan: Plan) -> Iterator[Issue]:
    first: dict[str, Task] = {}
    for task in plan.entries.where(lambda item: item.markers.id):
        if (id := task.item.markers.id) and (earlier := first.setdefault(id, task)) is not task:
            message = f"The id {id} is also at line {earlier.line}."
            fix = f'Give one another id: update_task(task="{task.id}", text="[id: new-id]").'
            issue = _issue("duplicate_id", task.line, message, fix)
            issue["id"] = id
            yield issue


def _broken_links(plan: Plan) -> Iterator[Issue]:
    for count, edge in enumerate(plan.derived(dependencies.unknown_references)):
        task, key, target = plan.by_id[edge.task], edge.kind, edge.target
        near = did_you_mean(target, plan.ids) if count < _MOST_SUGGESTIONS and len(plan.ids) < 5000 else ""
        message = f"Task {task.id} {key} {target}, which is the id of no task, or of several."
        issue = _issue("unknown_reference", task.line, message, f"{near}Correct the id, or drop it.")
        issue["id"] = task.id
        yield issue
    for knot in plan.derived(dependencies.knots):
        tasks = sorted((plan.by_id[id] for id in knot), key=lambda task: task.position)
        message = f"These tasks wait for each other: {dependencies.cycle_through(plan, tasks[0].id, knot)}."
        issue = _issue("dependency_cycle", tasks[0].line, message, "Drop one of the needs.")
        issue["ids"] = [task.id for task in tasks]
        yield issue


def _marker_faults(plan: Plan) -> Iterator[Issue]:
    for edge in plan.derived(dependencies.references):
        if edge.kind == "excludes" and edge.task == edge.target:
            yield _issue("bad_marker", edge.line, f"Task {edge.task} excludes itself.", "Drop that id.")
    for task in plan.entries.where(lambda item: item.markers.faults or "[" in item.words):
        item = task.item
        for fault in item.markers.faults:
            yield _issue(
                "bad_marker", task.line, str(fault), "Correct it, or put it in backticks to keep it as text."
            )
        if marker := stranded_marker(item.words):
            message = f"{marker[:80]} has no effect, since text follows it."
            yield _issue(
                "misplaced_marker", task.line, message, "Move it to the end of the task's first line."
            )


def _malformed_tasks(plan: Plan) -> Iterator[Issue]:
    line = 1
    for block, start in zip(plan.blocks.all, plan.blocks.starts, strict=False):
        data = plan.blocks.text[start : start + block.size]
        task_lines = {item.line for item in block.items if item.mark}
        within = counted = 0
        for found in _BOXED_LINE.finditer(b"\n" + data):
            within, counted = within + data.count(b"\n", counted, found.start()), found.start()
            if within not in task_lines and not block.literal_at(data.index(b"[", counted)):
                yield _issue(
                    "malformed_task",
                    line + within,
                    "This line looks like a task, but Markdown does not read it as one.",
                    'Write it as "- [ ] text", with a blank line between it and any HTML or prose above.',
                )
        line += block.lines


def _unclosed_block(plan: Plan) -> Iterator[Issue]:
    block, text = plan.blocks.all[-1], plan.blocks.text
    if block.literal and block.literal[-1][1] == block.size:
        start = plan.blocks.starts[-2] + block.literal[-1][0]
        if opener := _FENCE.match(text, start):
            closer = b"-->" if opener[1] == b"<!--" else opener[1]
            if text.find(closer, opener.end()) < 0:
                message = f"{opener[1].decode()} is never closed, so nothing below it counts."
                yield _issue(
                    "unclosed_block", plan.line_number(start), message, f"Close it with {closer.decode()}."
                )
