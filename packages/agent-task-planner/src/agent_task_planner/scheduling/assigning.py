"""Giving each task of a schedule to an agent."""

from __future__ import annotations

from heapq import heappop, heappush

from agent_task_planner.scheduling.project import TeamProblem


def assign_agents(project: TeamProblem, starts: list[int], order: list[int]) -> list[int | None]:
    """The free agent with the lowest number, from 1. `order` is by start; running tasks choose first."""
    duration = project.duration
    agents: list[int | None] = [None] * len(duration)
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    for task in project.running_first(order):
        if length := duration[task]:
            start = starts[task]
            while busy and busy[0][0] <= start:
                heappush(free, heappop(busy)[1])
            agents[task] = agent = heappop(free) if free else len(busy) + 1
            heappush(busy, (start + length, agent))
    return agents
