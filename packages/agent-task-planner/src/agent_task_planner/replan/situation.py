"""Which tasks can still run at all, whatever the budget, and what stops each of the others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Problem, both_ways
from agent_task_planner.replan.blockers import Blocker, Cause, self_defeating, spread
from agent_task_planner.replan.odds import Odds
from agent_task_planner.schema.graph import TaskGraph
from agent_task_planner.schema.requests import NextActionRequest
from agent_task_planner.selection.plans import best_effort

_BLOCKING = {"failed": Cause.FAILED, "cancelled": Cause.CANCELLED, "running": Cause.RUNNING}
_PASSING = (Cause.RUNNING, Cause.ALTERNATIVE_RUNNING)


class Situation(NamedTuple):
    odds: Odds
    """Over the live tasks only."""
    ids: list[str]
    required: list[int]
    waiting: set[int]
    """The required tasks that wait for a running one. What they cost is kept back from the budgets."""
    stopped: dict[int, Blocker]
    """By number in the request's graph. Tasks with an outcome are in neither this nor the problem."""
    promised: set[int]
    """The required tasks that can still be done, and their needs; by number in the graph, too."""
    lost: dict[int, Blocker]
    """The required tasks that cannot."""


def situation_of(request: NextActionRequest) -> Situation:
    graph = request.graph
    outcome = {graph.number[task_id]: name for name, ids in request.outcomes.items() for task_id in ids}
    chance = [1.0 if task.success_probability is None else task.success_probability for task in graph.tasks]
    succeeded = set(graph.numbers(request.succeeded))
    whole = graph.problem(request.left_to_spend)._replace(
        prerequisites=[
            pair for pair in graph.prerequisites if pair[0] not in outcome and pair[1] not in succeeded
        ],
        any_of=[
            each for each in graph.any_of if each.task not in outcome and succeeded.isdisjoint(each.options)
        ],
    )
    never = self_defeating(whole)
    blockers = {task: each for task, each in never.items() if each.cause is Cause.NEVER_AN_OPTION}
    blockers |= {task: Blocker(Cause.NO_CHANCE, task, []) for task in whole.tasks if not chance[task]}
    blockers |= _left_by_outcomes(graph, outcome, set(graph.numbers(request.attempted)))
    required = set(graph.numbers(request.required)) - succeeded
    lost = _lost(required, blockers, whole)
    wanted = required.difference(lost, outcome)
    promised = whole.closure(wanted).difference(outcome)
    spread(blockers, whole)
    blockers = never | blockers
    waiting = promised.intersection(blockers)
    _keep_clear(waiting, blockers, whole)
    wanted |= whole.closure(waiting)
    live = [task for task in whole.tasks if task not in blockers and task not in outcome]
    return Situation(
        odds=Odds(whole.after_paying(list(waiting)), chance, request.attempts_left, graph.rivals).only(live),
        ids=graph.names(live),
        required=[place for place, task in enumerate(live) if task in wanted],
        waiting=waiting,
        stopped={task: blocker for task, blocker in blockers.items() if task not in outcome},
        promised=promised,
        lost=lost,
    )


def with_required_that_fit(situation: Situation, graph: TaskGraph, clock: Clock) -> Situation:
    """Retries and fallbacks may have spent what the required tasks need. As many are kept as can be."""
    problem = situation.odds.problem
    fitting = set(
        best_effort(problem._replace(utility=[0] * len(problem.cost)), situation.required, clock).plan
    )
    lost = graph.numbers([situation.ids[task] for task in situation.required if task not in fitting])
    return situation._replace(
        required=[task for task in situation.required if task in fitting],
        lost=situation.lost | {task: Blocker(Cause.NO_ROOM, task, []) for task in lost},
    )


def _lost(required: set[int], blockers: dict[int, Blocker], problem: Problem) -> dict[int, Blocker]:
    if not required:
        return {}
    lasting = {task: each for task, each in blockers.items() if each.cause not in _PASSING}
    spread(lasting, problem)
    return {task: lasting[task] for task in sorted(required) if task in lasting}


def _keep_clear(waiting: set[int], blockers: dict[int, Blocker], problem: Problem) -> None:
    """Nothing may rule out a required task while it waits for a running one."""
    for task, rival in both_ways(problem.conflicts) if waiting else ():
        if rival in waiting:
            blockers.setdefault(task, Blocker(Cause.RIVAL_REQUIRED, task, [rival]))
    spread(blockers, problem)


def _left_by_outcomes(
    graph: TaskGraph, outcome: Mapping[int, str], attempted: set[int]
) -> dict[int, Blocker]:
    running, succeeded = (
        {task for task in outcome if outcome[task] == name} for name in ("running", "succeeded")
    )
    blockers = {}
    for pairs, others, cause in (
        (graph.conflicts, running, Cause.ALTERNATIVE_RUNNING),
        (graph.conflicts, succeeded, Cause.ALTERNATIVE_SUCCEEDED),
        (graph.rivals, attempted, Cause.RIVAL_ATTEMPTED),
    ):
        for task, other in both_ways(pairs) if others else ():
            if task not in outcome and other in others:
                blockers[task] = Blocker(cause, task, [other])
    for task, name in outcome.items():
        if name in _BLOCKING:
            blockers[task] = Blocker(_BLOCKING[name], task, [task])
    return blockers
