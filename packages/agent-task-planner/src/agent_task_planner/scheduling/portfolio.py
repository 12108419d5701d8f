"""Bounds and engines in turn, cheapest first, with more effort each time round.

Effort is counted in steps, never in time. The figures were tuned on generated projects of 20 to 500 tasks,
with other seeds than the benchmarks', and on the public STG and PSPLIB sets.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.bounds import bound_by_pools, team_work
from agent_task_planner.scheduling.evolution import Evolution
from agent_task_planner.scheduling.exclusion import exclusive_groups
from agent_task_planner.scheduling.margins import widen_margins
from agent_task_planner.scheduling.placing import justify
from agent_task_planner.scheduling.project import Timetable

Turn = Callable[[], None]

_BUSY_TEAM = 0.9
"""A team that works for this share of the time has a packing problem, which breeding solves, not CP-SAT."""
_FIRST_CHILDREN = 2
_FIRST_CHILDREN_IF_BUSY = 24
_GROUPS = 5
"""More exclusive groups only slow CP-SAT down."""
_FIRST_SECONDS = 0.002
"""CP-SAT's deterministic seconds are each about ten real ones on these models."""
_MOST_TASKS_FOR_MARGINS = 1_500
_MOST_TASKS_FOR_CP_SAT = 3_000

_GROWTH = 4
_CHILDREN = 150
_SECONDS = 0.006
_TASKS_CP_SAT_PROVES = 40
_GROWTH_IF_PROVABLE = 500
"""Each turn of CP-SAT starts afresh, so where it is likely to finish it gets one long one."""


def rounds(best: Timetable, clock: Clock) -> Iterator[list[Turn]]:
    """Without end. A generator, so that nothing is prepared or imported before it is needed."""
    project, size = best.project, len(best.project.duration)
    yield [partial(bound_by_pools, best, project.pools, clock), partial(justify, best, clock)]

    evolution = Evolution(best, clock)
    busy = team_work(project) >= _BUSY_TEAM * best.bound
    groups = (
        exclusive_groups(project, _GROUPS) if project.resources and size <= _MOST_TASKS_FOR_CP_SAT else []
    )
    pools = project.pools + groups
    children = _FIRST_CHILDREN_IF_BUSY if busy else _FIRST_CHILDREN
    yield [partial(bound_by_pools, best, groups, clock), partial(evolution.run, children)]

    from agent_task_planner.scheduling.cpsat import cp_sat, fits_cp_sat

    def search(effort: float) -> None:
        if size <= _MOST_TASKS_FOR_CP_SAT and fits_cp_sat(project, best.finish):
            cp_sat(best, pools, clock, effort)

    def widen() -> None:
        if size <= _MOST_TASKS_FOR_MARGINS:
            widen_margins(best)
            bound_by_pools(best, pools, clock)

    first_search = partial(search, _FIRST_SECONDS)
    yield [widen, first_search] if busy else [first_search, widen]

    for turn in count():
        effort = _GROWTH**turn
        provable = size <= _TASKS_CP_SAT_PROVES and not busy
        seconds = _SECONDS * (_GROWTH_IF_PROVABLE**turn if provable else effort)
        yield [partial(evolution.run, _CHILDREN * effort), partial(search, seconds)]
