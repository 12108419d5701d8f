"""Which tasks can still run at all, whatever the budget, and what stops each of the others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from agent_task_planner.problem import Problem
from agent_task_planner.replan.obstacles import Cause, Obstacle, self_defeating, spread
from agent_task_planner.schema.graph import TaskGraph
from agent_task_planner.schema.requests import NextActionRequest

_BLOCKING = {"failed": Cause.FAILED, "cancelled": Cause.CANCELLED, "running": Cause.RUNNING}


class Situation(NamedTuple):
    problem: Problem
    """Over the live tasks only."""
    ids: list[str]
    chance: list[float]
    required: list[int]
    reserved: int
    """Kept back from the budget for required tasks that wait for a running one."""
    stopped: dict[int, Obstacle]
    """By number in the request's graph. Tasks with an outcome are in neither this nor the problem."""
    promised: set[int]
    """The required tasks that can still be done, and their needs; by number in the graph, too."""
    lost: dict[int, Obstacle]
    """The required tasks that cannot."""


def situation_of(request: NextActionRequest) -> Situation:
    graph = request.graph
    outcome = {graph.number[task_id]: name for name, ids in request.outcomes.items() for task_id in ids}
    chance = [1.0 if task.success_probability is None else task.success_probability for task in graph.tasks]
    whole = graph.problem(request.left_to_spend)._replace(
        prerequisites=[
            (task, required)
            for task, required in graph.prerequisites
            if task not in outcome and outcome.get(required) != "succeeded"
        ]
    )
    obstacles = {task: Obstacle(Cause.NO_CHANCE, task, []) for task in whole.tasks if not chance[task]}
    obstacles |= _left_by_outcomes(graph, outcome)
    required = {task for task in graph.numbers(request.required) if outcome.get(task) != "succeeded"}
    lost = _lost(required, obstacles, whole)
    wanted = required.difference(lost, outcome)
    promised = whole.closure(wanted).difference(outcome)
    spread(obstacles, whole)
    obstacles = self_defeating(whole) | obstacles
    waiting = promised.intersection(obstacles)
    if waiting:
        _keep_clear(waiting, obstacles, whole)
        wanted |= whole.closure(waiting)
    live = [task for task in whole.tasks if task not in obstacles and task not in outcome]
    reserved = whole.cost_of(waiting)
    return Situation(
        problem=whole.only(live, whole.budget - reserved),
        ids=graph.names(live),
        chance=[chance[task] for task in live],
        required=[place for place, task in enumerate(live) if task in wanted],
        reserved=reserved,
        stopped={task: obstacle for task, obstacle in obstacles.items() if task not in outcome},
        promised=promised,
        lost=lost,
    )


def _lost(required: set[int], obstacles: dict[int, Obstacle], problem: Problem) -> dict[int, Obstacle]:
    if not required:
        return {}
    lasting = {task: each for task, each in obstacles.items() if each.cause is not Cause.RUNNING}
    spread(lasting, problem)
    return {task: lasting[task] for task in sorted(required) if task in lasting}


def _keep_clear(waiting: set[int], obstacles: dict[int, Obstacle], problem: Problem) -> None:
    """Nothing may rule out a required task while it waits for a running one."""
    for pair in problem.conflicts:
        for task, rival in (pair, pair[::-1]):
            if rival in waiting:
                obstacles.setdefault(task, Obstacle(Cause.RIVAL_REQUIRED, task, [rival]))
    spread(obstacles, problem)


def _left_by_outcomes(graph: TaskGraph, outcome: Mapping[int, str]) -> dict[int, Obstacle]:
    obstacles = {}
    for pair in graph.conflicts:
        for task, rival in (pair, pair[::-1]):
            if task not in outcome and outcome.get(rival, "cancelled") != "cancelled":
                obstacles[task] = Obstacle(Cause.RIVAL_ATTEMPTED, task, [rival])
    for task, name in outcome.items():
        if name in _BLOCKING:
            obstacles[task] = Obstacle(_BLOCKING[name], task, [task])
    return obstacles
