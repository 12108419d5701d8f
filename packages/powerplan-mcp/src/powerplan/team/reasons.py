"""Wording why a task cannot be started."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

from powerplan.team.standing import Obstacle, Standing

_MOST_NAMED = 10

Place = Callable[[str], str]
"""How to name a worktree, given its path."""


def reason_for(standing: Standing, place: Place = str) -> str:
    clauses = []
    for kind, group in groupby(standing.obstacles, key=lambda each: each.kind.replace("unknown", "need")):
        obstacles = list(group)
        if kind == "need":
            clauses.append("needs " + ", ".join(_need(each, place) for each in obstacles))
        elif kind == "nested":
            ids = ", ".join(each.task for each in obstacles[:_MOST_NAMED])
            clauses.append(f"holds the open {ids}{' and more' if len(obstacles) > _MOST_NAMED else ''}")
        else:
            clauses += [_clause(each, place) for each in obstacles]
    return "; ".join(clauses)


def _need(need: Obstacle, place: Place) -> str:
    if need.kind == "unknown":
        return f"{need.task} (no such task)"
    if need.cause:
        return f"{need.task} ({_clause(need.cause, place)})"
    return f"{need.task} (in {need.detail})" if need.detail else need.task


def _clause(obstacle: Obstacle, place: Place) -> str:
    where = f" in {place(obstacle.worktree)}" if obstacle.worktree else ""
    if obstacle.kind == "rival" and obstacle.cause:
        return f"excluded by {obstacle.task} ({_clause(obstacle.cause, place)})"
    return {
        "backlog": "is a backlog item, until move_task promotes it",
        "claimed": f"claimed by {obstacle.detail}",
        "failed": f"failed{where}, until reopen_task",
        "unmerged": f"finished{where}, not merged here yet",
        "done": "done",
        "bad marker": obstacle.detail,
    }[obstacle.kind]
