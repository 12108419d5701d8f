"""Which tasks can still run at all, whatever the budget, and what stops each of the others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from agent_task_planner.problem import Problem
from agent_task_planner.replan.obstacles import Cause, Obstacle, self_defeating, spread
from agent_task_planner.schema.graph import TaskGraph
from agent_task_planner.schema.requests import NextActionRequest, Task

_BLOCKING = {"failed": Cause.FAILED, "cancelled": Cause.CANCELLED, "running": Cause.RUNNING}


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
    obstacles = {task: Obstacle(Cause.NO_CHANCE, task, []) for task in whole.tasks if not chance[task]}
    obstacles |= _left_by_outcomes(graph, outcome)
    spread(obstacles, whole)
    obstacles = self_defeating(whole) | obstacles
    stopped = {task: obstacle for task, obstacle in obstacles.items() if task not in outcome}
    live = [task for task in whole.tasks if task not in obstacles and task not in outcome]
    return Situation(whole.only(live, whole.budget), graph.names(live), [chance[t] for t in live], stopped)


def _left_by_outcomes(graph: TaskGraph[Task], outcome: Mapping[int, str]) -> dict[int, Obstacle]:
    obstacles = {}
    for pair in graph.conflicts:
        for task, rival in (pair, pair[::-1]):
            if task not in outcome and outcome.get(rival, "cancelled") != "cancelled":
                obstacles[task] = Obstacle(Cause.RIVAL_ATTEMPTED, task, [rival])
    for task, name in outcome.items():
        if name in _BLOCKING:
            obstacles[task] = Obstacle(_BLOCKING[name], task, [task])
    return obstacles
