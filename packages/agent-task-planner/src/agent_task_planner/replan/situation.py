"""Which tasks can still run at all, whatever the budget, and what stops each of the others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from agent_task_planner.problem import Problem
from agent_task_planner.schema.graph import TaskGraph
from agent_task_planner.schema.requests import NextActionRequest
from agent_task_planner.schema.results import Kind, LeftOut

_BLOCKING = {"failed": "failed", "cancelled": "was cancelled", "running": "is still running"}


class Obstacle(NamedTuple):
    kind: Kind
    origin: int
    """The task that it strikes first: this one or a prerequisite."""
    what: str
    """Finishes a sentence about `origin`."""
    causes: list[int]

    def told(self, task: int, ids: list[str]) -> LeftOut:
        subject = "It" if task == self.origin else f"It requires {ids[self.origin]!r}, which"
        reason = f"{subject} {self.what}."
        causes = [ids[cause] for cause in dict.fromkeys(self.causes)]
        return LeftOut(task=ids[task], kind=self.kind, reason=reason, because_of=causes or None)


class Situation(NamedTuple):
    problem: Problem
    """Over the live tasks only."""
    ids: list[str]
    chance: list[float]
    stopped: dict[int, Obstacle]
    """By number in the request's graph. Tasks with an outcome are in neither this nor the problem."""


def situation_of(request: NextActionRequest) -> Situation:
    graph = request.graph
    outcome = {graph.number[task_id]: name for name, ids in request.outcomes.items() for task_id in ids}
    chance = [1.0 if task.success_probability is None else task.success_probability for task in graph.tasks]
    whole = graph.problem(request.remaining_budget)._replace(
        prerequisites=[
            (task, required)
            for task, required in graph.prerequisites
            if task not in outcome and outcome.get(required) != "succeeded"
        ]
    )
    obstacles = {
        task: Obstacle("never", task, "cannot succeed", []) for task in whole.tasks if not chance[task]
    }
    obstacles |= _left_by_outcomes(graph, outcome)
    spread(obstacles, whole)
    obstacles = self_defeating(whole, graph.ids) | obstacles
    stopped = {task: obstacle for task, obstacle in obstacles.items() if task not in outcome}
    live = [task for task in whole.tasks if task not in obstacles and task not in outcome]
    return Situation(whole.only(live, whole.budget), graph.names(live), [chance[t] for t in live], stopped)


def _left_by_outcomes(graph: TaskGraph, outcome: Mapping[int, str]) -> dict[int, Obstacle]:
    obstacles = {}
    for pair in graph.conflicts:
        for task, rival in (pair, pair[::-1]):
            if task not in outcome and outcome.get(rival, "cancelled") != "cancelled":
                what = f"conflicts with {graph.ids[rival]!r}, a task that was attempted"
                obstacles[task] = Obstacle("ruled_out", task, what, [rival])
    for task, name in outcome.items():
        if name in _BLOCKING:
            obstacles[task] = Obstacle("blocked", task, _BLOCKING[name], [task])
    return obstacles


def spread(obstacles: dict[int, Obstacle], problem: Problem) -> None:
    """Pass each obstacle on to the dependants that have none of their own."""
    for task, required in problem.prerequisites:
        if required in obstacles:
            obstacles.setdefault(task, obstacles[required])


def self_defeating(problem: Problem, ids: list[str]) -> dict[int, Obstacle]:
    """The tasks that no plan can hold, because a conflict lies within themselves and their prerequisites."""
    if problem.conflicts and problem.prerequisites:
        clashes = _inner_conflicts(problem)
    else:
        clashes = {first: (first, first) for first, second in problem.conflicts if first == second}
    obstacles: dict[int, Obstacle] = {}
    for task, (first, second) in clashes.items():
        if first == second:
            what = "conflicts with itself"
        elif task == second:
            what = f"conflicts with its own prerequisite {ids[first]!r}"
        else:
            what = f"needs both {ids[first]!r} and {ids[second]!r}, and they conflict"
        obstacles[task] = Obstacle("never", task, f"can never run: it {what}", [first, second])
    if obstacles:
        spread(obstacles, problem)
    return obstacles


def _inner_conflicts(problem: Problem) -> dict[int, tuple[int, int]]:
    """A conflict among each task and its needs, for the tasks whose prerequisites could each run alone."""
    own = [1 << task for task in problem.tasks]
    rivals = problem.of_rivals(own)
    needs, bans = problem.with_needs(own), problem.with_needs(rivals)
    doomed = {task for task in problem.tasks if needs[task] & bans[task]}
    if not doomed:
        return {}
    clashes = {}
    for task in sorted(doomed - {task for task, required in problem.prerequisites if required in doomed}):
        second = (needs[task] & bans[task]).bit_length() - 1
        clashes[task] = ((rivals[second] & needs[task]).bit_length() - 1, second)
    return clashes
