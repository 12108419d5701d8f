"""From a request to a project in whole numbers."""

from __future__ import annotations

from agent_task_planner.scheduling.project import Pool, TeamProblem
from agent_task_planner.schema.numbers import Unit
from agent_task_planner.schema.schedule_request import ScheduleRequest


def project_of(request: ScheduleRequest) -> TeamProblem:
    graph = request.graph
    duration, number = graph.cost, graph.number
    resources = []
    for resource in request.resources:
        if resource.amounts is None:
            tasks = filter(duration.__getitem__, map(number.__getitem__, resource.tasks))
            resources.append(Pool(int(resource.capacity), dict.fromkeys(tasks, 1)))
            continue
        unit, amounts = Unit.counting(list(resource.amounts))
        uses = zip(graph.numbers(resource.tasks), amounts, strict=True)
        held = {task: amount for task, amount in uses if amount and duration[task]}
        resources.append(Pool(unit.within(resource.capacity), held))
    running, prerequisites = graph.numbers(request.running), graph.prerequisites
    if running:
        begun = set(running)
        prerequisites = [pair for pair in prerequisites if pair[0] not in begun]
    return TeamProblem(duration, prerequisites, request.agents, resources, running)
