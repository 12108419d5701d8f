"""Cutting a project into stages, where every task waits for all of the stage before."""

from __future__ import annotations

from agent_task_planner.problem import with_needs
from agent_task_planner.scheduling.project import TeamProblem


def stages_of(project: TeamProblem) -> list[range]:
    """Each can be solved alone, and their finishes add up."""
    before = with_needs(project.prerequisites, [1 << task for task in project.tasks])
    stages = []
    end = awaited = len(before)  # The tasks from here on all wait for the first `awaited` tasks.
    for task in reversed(project.tasks):
        others = before[task] ^ (1 << task)
        first_not_awaited = (others ^ (others + 1)).bit_length() - 1
        awaited = min(awaited, first_not_awaited)
        if awaited == task:
            stages.append(range(task, end))
            end = task
    return stages[::-1]
