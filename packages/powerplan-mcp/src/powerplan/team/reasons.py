"""Wording why a task cannot be started."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby
from typing import TypeVar

from planwork_core.wording import listed
from powerplan.plan.rows import TaskRow
from powerplan.storage.record.events import Lapse
from powerplan.team.standing import Obstacle, Standing

_MOST_NAMED = 10
_CLAUSES = {
    "done": "done",
    "claimed": "claimed by {detail}",
    "queued": "worked on by {detail}, not landed yet",
    "failed": "failed{where}",
    "begun": "kept for {detail}, who did the step before",
    "unmerged": "finished{where}{on}, not merged here yet",
    "branch gone": "finished{where}{on}, which has gone",
    "put away": "finished here, but the tick is no longer in the file",
    "erased": "finished, but a write of the whole file erased the tick",
    "trunk finished": "finished on {detail}, not merged here yet: this copy is behind",
    "trunk failed": "failed on {detail}: this copy is behind",
    "trunk removed": "removed on {detail}: this copy is behind",
    "trunk dropped": "dropped on {detail}: this copy is behind",
    "trunk deferred": "deferred on {detail}: this copy is behind",
    "trunk need": "needs {task} on {detail}: this copy is behind",
    "backlog": "in the backlog",
    "started": "marked [{detail}], as started or cancelled",
    "asked": "waits for an answer",
    "for": "meant for {detail}",
    "dropped": "dropped",
    "container": "done with its subtasks",
    "checklist": "on the checklist of {task}",
    "leftover": "left open on the checklist of {task}, which is done",
    "parked": "set aside by its heading",
    "closed": "left open in {task}, which is marked complete",
    "criteria": "a criterion, not work",
    "overview": "an overview row, not work",
    "placeholder": "a placeholder, until the tasks are written",
    "bad marker": "{detail}",
    "rival": "excluded by {task} ({cause})",
    "parent": "part of {task} ({cause})",
    "file": "shares {detail} with {task} ({cause})",
    "cycle": "in a cycle: {detail}",
    "root": "held up by {task} ({cause})",
}
_FOR_AGENTS = {
    "queued": ": powerplan run goes on with it, or reopen_task",
    "failed": ", until reopen_task",
    "unmerged": ". Merge that (complete_task if it stays open), or call reopen_task to have it done again",
    "branch gone": ": complete_task if its work is here, else reopen_task",
    "put away": ": bring it back, or reopen_task",
    "erased": ": recover, or reopen_task",
    "trunk failed": ", and it waits for reopen_task",
    "backlog": ", until move_task promotes it",
    "asked": ": {detail}",
    "parked": " at line {line}; claim it by name",
    "criteria": ", by its heading at line {line}",
    "placeholder": ": add_task replaces it",
    **dict.fromkeys(("started", "leftover", "closed"), "; claim it by name"),
}
"""What follows a clause in a reply, and not on the board."""
_SOURCES = {"words": "its text", "steps": "steps of one task"}

Row = TypeVar("Row", bound=TaskRow)
Naming = Callable[[str], str]


def reason_for(standing: Standing) -> str:
    """As an agent gets it, with ids and the names of tools."""
    clauses = []
    for kind, group in groupby(standing.obstacles, key=lambda each: each.kind):
        obstacles = list(group)
        if kind == "need":
            clauses.append(f"needs {listed(list(map(_need, obstacles)), _MOST_NAMED)}")
        elif kind == "nested":
            clauses.append(f"holds the open {listed([each.task for each in obstacles], _MOST_NAMED)}")
        else:
            clauses += map(_after if kind == "after" else clause_for, obstacles[:_MOST_NAMED])
    return "; ".join(clauses)


def describe(row: Row, standing: Standing) -> Row:
    """Add its state, and why it is not ready."""
    row["state"] = standing.state
    if standing.obstacles:
        row["reason"] = reason_for(standing)
    if standing.claim:
        row["holder"] = standing.claim.agent
    return row


def _need(need: Obstacle) -> str:
    remark = clause_for(need.cause) if need.cause else need.detail
    return f"{need.task} ({remark})" if remark else need.task


def _after(earlier: Obstacle) -> str:
    source = _SOURCES.get(str(earlier.source), earlier.source)
    cause = f", {clause_for(earlier.cause)}" if earlier.cause else ""
    return f"after {earlier.task} ({source}, line {earlier.line}){cause}"


def clause_for(obstacle: Obstacle, task: Naming = str, worktree: Naming = str, for_agent: bool = True) -> str:
    """`task` names a task by its id, and `worktree` a worktree by its path."""
    template = _CLAUSES[obstacle.kind] + (_FOR_AGENTS.get(obstacle.kind, "") if for_agent else "")
    return template.format(
        task=task(obstacle.task),
        detail=obstacle.detail,
        line=obstacle.line,
        cause=clause_for(obstacle.cause, task, worktree, for_agent) if obstacle.cause else "",
        where=f" in {worktree(obstacle.worktree)}" if obstacle.worktree else "",
        on=f" on the branch {obstacle.branch}" if obstacle.branch else "",
    )


def lapse_in_words(lapse: Lapse, place: str | None) -> str:
    where = f"in {place}" if place else "here"
    on = f" on the branch {lapse.branch}" if lapse.branch else ""
    changed = f", having changed {', '.join(lapse.files)}" if lapse.files else ""
    return f"{lapse.agent} had it {where}{on} and let the claim lapse{changed}."
