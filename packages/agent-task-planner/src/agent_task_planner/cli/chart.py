"""A schedule as a chart for the terminal: a row for each task, with time from left to right."""

from __future__ import annotations

from agent_task_planner.cli.labels import aligned, brief, label
from agent_task_planner.schema.numbers import as_number, exact
from agent_task_planner.schema.results import ScheduleResult
from agent_task_planner.schema.schedule_request import ScheduleRequest

_WIDTH = 40
_CRITICAL, _WORK, _MILESTONE, _IDLE = "█", "▒", "◆", "·"


def chart(request: ScheduleRequest, result: ScheduleResult) -> str:
    graph, critical = request.graph, set(result.critical_path)
    finish = exact(result.finish) or 1
    rows = [["agent", "start", "end", f"0{brief(result.finish):>{_WIDTH - 1}}", "task"]]
    for slot in result.schedule:
        start = exact(slot.start)
        end = start + exact(graph.tasks[graph.number[slot.id]].cost)
        first = min(round(start * _WIDTH / finish), _WIDTH - 1)
        length = max(round(end * _WIDTH / finish) - first, 1)
        mark = _MILESTONE if end == start else _CRITICAL if slot.id in critical else _WORK
        bar = (_IDLE * first + mark * length).ljust(_WIDTH, _IDLE)
        rows.append(
            [
                str(slot.agent or "-"),
                brief(slot.start),
                brief(as_number(end)),
                bar,
                label(slot.id, slot.title),
            ]
        )
    return aligned(rows)
