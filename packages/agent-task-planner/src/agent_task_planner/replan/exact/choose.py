"""The optimal adaptive policy, by whichever of two exact searches suits the graph."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from agent_task_planner.clock import Clock, TooLarge
from agent_task_planner.replan.exact import by_grid
from agent_task_planner.replan.exact.by_states import listed_openings
from agent_task_planner.replan.exact.masks import TaskMasks
from agent_task_planner.replan.odds import BestOpening, Odds

_WIDE = 10
"""With this many gambles ready at once, and tasks that join them, the grid is the faster search."""


def best_policy(odds: Odds, clock: Clock, most_moves: int) -> BestOpening | None:
    """None if time or memory runs out. The listing may weigh `most_moves`."""
    masks, prerequisites = TaskMasks.of(odds), odds.problem.prerequisites
    searches = [partial(listed_openings, masks, clock, most_moves)]
    if len(masks.cost) <= by_grid.MOST_TASKS:
        joined = len({task for task, _ in prerequisites}) < len(prerequisites)
        wide = joined and len(odds.ready_gambles) >= _WIDE
        searches.insert(0 if wide else 1, partial(by_grid.grid_openings, masks, clock))
    for search in searches:
        with suppress(TooLarge):
            without_gambling, by_gamble = search()
            choice = BestOpening(None, without_gambling, proved=True)
            for gamble, value in sorted(by_gamble.items()):
                if value > choice.expected_utility * (1 + 1e-13):  # Rounding is no reason to gamble.
                    choice = BestOpening(gamble, value, proved=True)
            return choice
    return None
