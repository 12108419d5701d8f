"""The library's `plan_schedule`: who does which task when."""

from __future__ import annotations

from threading import Event
from typing import Any

from agent_task_planner.clock import Clock, Progress
from agent_task_planner.explain import notes
from agent_task_planner.explain.outlook import outlook_of
from agent_task_planner.explain.required import out_of_reach, require_no_conflict
from agent_task_planner.problem import Problem
from agent_task_planner.schedule_check import Booking, schedule_faults
from agent_task_planner.scheduling.assigning import assign_agents
from agent_task_planner.scheduling.deadline.choose import most_utility
from agent_task_planner.scheduling.project import TeamProblem, Timetable
from agent_task_planner.scheduling.reading import project_of
from agent_task_planner.scheduling.solve import Effort, earliest_finish
from agent_task_planner.schema.results import ScheduleResult
from agent_task_planner.schema.schedule_request import ScheduleRequest

_SEARCH_SHARE = 0.6
"""Of the time limit, if an explanation must follow."""


def plan_schedule(
    request: ScheduleRequest, *, cancelled: Event | None = None, progress: Progress | None = None
) -> ScheduleResult:
    """The schedule that finishes earliest or, with a deadline, the one with the most utility by then."""
    clock = Clock(request.time_limit_seconds, cancelled, progress)
    search_clock = clock.share(_SEARCH_SHARE, "") if request.explain else clock
    graph, project = request.graph, project_of(request)
    if request.deadline is None:
        best, chosen = earliest_finish(project, search_clock), list(project.tasks)
        verdict: dict[str, Any] = {"optimal": best.optimal}
    else:
        deadline = graph.cost_unit.within(request.deadline)
        best, chosen, verdict = _by_deadline(request, project, deadline, search_clock)
    remarks = notes.on_schedule(request, verdict["optimal"], clock)
    outlook = None
    if request.explain:
        outlook = outlook_of(best, graph.cost_unit, clock)
        remarks += notes.on_explanation(clock)
    return ScheduleResult(
        finish=graph.cost_unit.number(best.finish),
        lower_bound=graph.cost_unit.number(best.bound),
        **verdict,
        schedule=_checked_rows(request, best, chosen),
        critical_path=graph.names([chosen[task] for task in best.project.critical_path()]),
        notes=remarks or None,
        explanation=outlook,
    )


def _by_deadline(
    request: ScheduleRequest, project: TeamProblem, deadline: int, clock: Clock
) -> tuple[Timetable, list[int], dict[str, Any]]:
    """The schedule of the chosen tasks, their numbers in the graph, and the result's fields about them."""
    graph = request.graph
    # A running task that ends too late gains nothing, but holds its agent and resources throughout.
    overrunning = {task for task in project.running if project.duration[task] > deadline}
    utility = [0 if task in overrunning else each for task, each in enumerate(graph.utility)]
    problem = Problem(utility, project.duration, 0, project.prerequisites, graph.conflicts)
    required = problem.closure(graph.numbers(request.required))
    promised = sorted(required.union(project.running))
    require_no_conflict(graph, set(promised), "required or running" if project.running else "required")
    chain = max([project.heads[task] + project.duration[task] for task in required], default=0)
    if chain > deadline:
        raise out_of_reach(graph.cost_unit, request.deadline, chain)
    clipped = project.with_running_cut_at(deadline)
    first = earliest_finish(clipped.only(promised), clock, target=deadline)
    if first.finish > deadline:
        raise out_of_reach(graph.cost_unit, request.deadline, first.bound, first.finish)
    in_time = [task for task in project.tasks if project.heads[task] + clipped.duration[task] <= deadline]
    kept_promise = dict(zip(promised, first.starts, strict=True))
    starts, bound = most_utility(
        clipped, problem._replace(cost=clipped.duration), in_time, kept_promise, deadline, clock
    )
    chosen = list(starts)
    best = Timetable(project.only(chosen), list(starts.values()))
    if not overrunning:
        tidied = earliest_finish(best.project, clock, Effort.QUICK)
        best.offer(tidied.starts)
        best.raise_bound(tidied.bound)
    gained, done = problem.utility_of(chosen), set(graph.names(chosen))
    verdict = {
        "optimal": gained == bound,
        "total_utility": graph.utility_unit.number(gained),
        "upper_bound": graph.utility_unit.number(bound),
        "left_out": [task.id for task in request.tasks if task.id not in done],
    }
    return best, chosen, verdict


def _checked_rows(request: ScheduleRequest, best: Timetable, chosen: list[int]) -> Any:
    """The schedule's rows, once the independent judge has passed them."""
    graph, order = request.graph, best.project.order_of(best.starts)
    agent_of = assign_agents(best.project, best.starts, order)
    ids = graph.names(map(chosen.__getitem__, order))
    agents, starts = list(map(agent_of.__getitem__, order)), list(map(best.starts.__getitem__, order))
    if fault := next(schedule_faults(request, Booking(ids, agents, starts, best.finish)), None):
        raise RuntimeError(f"An engine returned a schedule that is not feasible. {fault}")
    times = starts if graph.cost_unit.parts == 1 else map(graph.cost_unit.number, starts)
    rows = [
        {"id": task_id, "agent": agent, "start": start}
        for task_id, agent, start in zip(ids, agents, times, strict=True)
    ]
    if titles := {task.id: task.title for task in request.tasks if task.title}:
        for row, task_id in zip(rows, ids, strict=True):
            row["title"] = titles.get(task_id)
    return rows
