"""Wording why a task cannot be started."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby
from typing import TypeVar

from powerplan.plan.rows import TaskRow
from powerplan.storage.record.events import Lapse
from powerplan.team.standing import Obstacle, Standing

_MOST_NAMED = 10
_CLAUSES = {
    "done": "done",
    "claimed": "claimed by {detail}",
    "queued": "worked on by {detail}, and waits to land: powerplan run goes on with it, or reopen_task",
    "failed": "failed{where}, until reopen_task",
    "begun": "is the next step of what {detail} has begun",
    "unmerged": "finished{where}{on}, not merged here yet. "
    "Merge it (complete_task if that brings no tick), or call reopen_task to have it done again",
    "branch gone": "finished{where}{on}, which has gone: complete_task if its work is here, else reopen_task",
    "put away": "finished here, but the tick is no longer in the file: bring it back, or reopen_task",
    "erased": "finished, but a write of the whole file erased the tick: recover, or reopen_task",
    "trunk finished": "finished on {detail}, not merged here yet: this copy is behind",
    "trunk failed": "failed on {detail}, until reopen_task: this copy is behind",
    "trunk removed": "removed on {detail}: this copy is behind",
    "trunk dropped": "dropped on {detail}: this copy is behind",
    "trunk deferred": "deferred on {detail}: this copy is behind",
    "trunk need": "needs {task} on {detail}: this copy is behind",
    "backlog": "is a backlog item, until move_task promotes it",
    "started": "is marked [{detail}], as started or cancelled; claim it by name",
    "asked": "waits for an answer: {detail}",
    "for": "is for {detail}",
    "dropped": "dropped",
    "container": "is done with its subtasks",
    "checklist": "is on the checklist of {task}",
    "leftover": "is on the checklist of {task}, which is ticked; claim it by name",
    "parked": "is set aside by the heading at line {line}; claim it by name",
    "closed": "is open in {task}, which is marked complete; claim it by name",
    "criteria": "is a criterion (heading at line {line}), not work",
    "overview": "is an overview row, not work",
    "placeholder": "is the placeholder of a new plan: add_task replaces it",
    "bad marker": "{detail}",
    "rival": "excluded by {task} ({cause})",
    "parent": "is part of {task} ({cause})",
    "file": "shares {detail} with {task} ({cause})",
    "cycle": "is in a cycle: {detail}",
    "root": "held up by {task} ({cause})",
}
_SOURCES = {"words": "its text", "steps": "steps of one task"}

Row = TypeVar("Row", bound=TaskRow)
Place = Callable[[str], str]
"""How to name a worktree, given its path."""


def reason_for(standing: Standing, place: Place = str) -> str:
    clauses = []
    for kind, group in groupby(standing.obstacles, key=lambda each: each.kind):
        obstacles = list(group)
        more = " and more" if len(obstacles) > _MOST_NAMED else ""
        if kind == "need":
            clauses.append(
                "needs " + ", ".join(_need(each, place) for each in obstacles[:_MOST_NAMED]) + more
            )
        elif kind == "nested":
            clauses.append(
                "holds the open " + ", ".join(each.task for each in obstacles[:_MOST_NAMED]) + more
            )
        else:
            clauses += [clause_for(each, place) for each in obstacles[:_MOST_NAMED]]
    return "; ".join(clauses)


def describe(row: Row, standing: Standing) -> Row:
    """Add its state, and why it is not ready."""
    row["state"] = standing.state
    if standing.obstacles:
        row["reason"] = reason_for(standing)
    if standing.claim:
        row["holder"] = standing.claim.agent
    return row


def _need(need: Obstacle, place: Place) -> str:
    if need.cause:
        return f"{need.task} ({clause_for(need.cause, place)})"
    return f"{need.task} ({need.detail})" if need.detail else need.task


def clause_for(obstacle: Obstacle, place: Place = str) -> str:
    cause = clause_for(obstacle.cause, place) if obstacle.cause else ""
    if obstacle.kind == "after":
        source = _SOURCES.get(str(obstacle.source), obstacle.source)
        return f"after {obstacle.task} ({source}, line {obstacle.line}){f', {cause}' if cause else ''}"
    where = f" in {place(obstacle.worktree)}" if obstacle.worktree else ""
    on = f" on the branch {obstacle.branch}" if obstacle.branch else ""
    return _CLAUSES[obstacle.kind].format_map(obstacle._asdict() | {"cause": cause, "where": where, "on": on})


def lapse_in_words(lapse: Lapse, place: str | None) -> str:
    where = f"in {place}" if place else "here"
    on = f" on the branch {lapse.branch}" if lapse.branch else ""
    changed = f", having changed {', '.join(lapse.files)}" if lapse.files else ""
    return f"{lapse.agent} had it {where}{on} and let the claim lapse{changed}."
