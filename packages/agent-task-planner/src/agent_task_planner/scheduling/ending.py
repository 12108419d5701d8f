"""The last tasks of a schedule as a project of their own.

A busy team's schedule is usually full until its last few tasks, so only those need rearranging.
"""

from __future__ import annotations

from agent_task_planner.scheduling.project import Timetable


class LastTasks:
    def __init__(self, whole: Timetable, size: int) -> None:
        """About `size` tasks may move. Those under way when the first of them starts count as running."""
        self._whole = whole
        project, starts = whole.project, whole.starts
        duration = project.duration
        self.opens = opens = sorted(starts)[-size]
        self._tasks = tasks = [
            task for task in project.tasks if starts[task] >= opens or starts[task] + duration[task] > opens
        ]
        elapsed = {place: opens - starts[task] for place, task in enumerate(tasks) if starts[task] < opens}
        self.project = project.only(tasks).under_way(elapsed)
        self.starts = [max(starts[task] - opens, 0) for task in tasks]

    def offer(self, starts: list[int]) -> None:
        opens, joined = self.opens, self._whole.starts.copy()
        for task, start in zip(self._tasks, starts, strict=True):
            if joined[task] >= opens:
                joined[task] = opens + start
        self._whole.offer(joined)
