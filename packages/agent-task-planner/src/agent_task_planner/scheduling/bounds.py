"""Times before which no schedule can finish."""

from __future__ import annotations

from itertools import accumulate

from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.project import Pool, TeamProblem, Timetable


def team_work(project: TeamProblem) -> int:
    """All the work, shared out evenly."""
    return -(-sum(project.duration) // (project.agents or 1))


def bound_by_pools(best: Timetable, pools: list[Pool], clock: Clock) -> None:
    duration, (heads, tails) = best.project.duration, best.margins
    for pool in pools:
        if best.settled or clock.expired():
            return
        best.raise_bound(_crowding(pool, duration, heads, tails))
        best.raise_bound(_energy(pool, duration, heads, tails, best.bound))


def _energy(pool: Pool, duration: list[int], heads: list[int], tails: list[int], bound: int) -> int:
    """A project starts and ends narrow. The work that neither end can take must fit between them."""
    capacity, uses = pool
    opening, _ = narrow_start(pool, duration, heads)
    closing, _ = narrow_start(pool, duration, tails)
    ends = [(opening, closing)] if opening + closing < bound else [(opening, 0), (0, closing)]
    for before, after in ends:
        inside = [
            (min(0, heads[task] - before, tails[task] - after) + duration[task], amount)
            for task, amount in uses.items()
        ]
        while (between := bound - before - after) > 0:
            work = sum([min(length, between) * amount for length, amount in inside if length > 0])
            if work <= capacity * between:
                break
            bound = before + after + -(-work // capacity)
    return bound


def narrow_start(pool: Pool, duration: list[int], heads: list[int]) -> tuple[int, int]:
    """If every task starts at its head: the time by which most of the pool has gone unused, and how much."""
    change: dict[int, int] = {}
    for task, amount in pool.uses.items():
        start = heads[task]
        end = start + duration[task]
        change[start] = change.get(start, 0) + amount
        change[end] = change.get(end, 0) - amount
    spare, unused, then = pool.capacity, 0, 0
    most_unused = end_of_narrows = 0
    for now in sorted(change):
        unused += spare * (now - then)
        if unused > most_unused:
            most_unused, end_of_narrows = unused, now
        spare, then = spare - change[now], now
    return end_of_narrows, most_unused


def _crowding(pool: Pool, duration: list[int], heads: list[int], tails: list[int]) -> int:
    """Of the longest tasks, if there are more than k for each place, some k + 1 run one after another."""
    places = pool.capacity // min(pool.uses.values())
    total = [0, *accumulate(sorted([duration[task] for task in pool.uses], reverse=True))]
    in_a_row = (
        total[count] - total[count - 1 - rounds] for rounds, count in enumerate(range(1, len(total), places))
    )
    return min([heads[task] for task in pool.uses]) + max(in_a_row) + min([tails[task] for task in pool.uses])
