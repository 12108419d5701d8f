"""The best gamble to take now, by the exact search where that is within reach."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.replan.expectimax import best_policy
from agent_task_planner.replan.lookahead import look_ahead
from agent_task_planner.replan.odds import Choice, Odds

ALWAYS_EXACT = 24
"""Live tasks. Up to here only the time limit ends the exact search."""
_WORTH_A_TRY = 200
_MOST_GAMBLES = 16
_STEPS_OF_A_TRY = 3_000
_MOST_STEPS = 400_000
"""Bounds the memory of the search, whatever the time limit."""


def choose_gamble(odds: Odds, clock: Clock) -> Choice | None:
    """None if there is no gamble to weigh, so that the best fixed plan is the best policy."""
    part = odds.problem.narrowed((), odds.problem.tasks)
    assert part, "the empty plan is always feasible"
    odds = Odds(part.problem, [odds.chance[task] for task in part.tasks])
    size, gambles = len(part.tasks), len(odds.gambles)
    if not gambles:
        return None
    choice = None
    if size <= ALWAYS_EXACT:
        choice = best_policy(odds, clock.share(0.9), _MOST_STEPS)
    elif size <= _WORTH_A_TRY and gambles <= _MOST_GAMBLES:
        choice = best_policy(odds, clock.share(0.5), _STEPS_OF_A_TRY)
    choice = choice or look_ahead(odds, clock.share(0.7))
    return choice if choice.gamble is None else choice._replace(gamble=part.tasks[choice.gamble])
