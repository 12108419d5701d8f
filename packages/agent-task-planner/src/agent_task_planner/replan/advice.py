"""The best gamble to take now, by the exact search where that is within reach."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.replan.lookahead import look_ahead
from agent_task_planner.replan.odds import Choice, Odds

_MOVES_BY_SIZE = ((24, 12_000_000), (40, 400_000))
"""Up to so many live tasks, the exact search may weigh so many moves. The first only bounds the memory."""


def choose_gamble(odds: Odds, clock: Clock) -> Choice | None:
    """None if no outcome can change what is best, so that the best fixed plan is the best policy."""
    part = odds.problem.viable()
    problem = part.problem
    odds = Odds(problem, [odds.chance[task] for task in part.tasks])
    if problem.takes_all or not odds.gambles:
        return None
    choice = None
    if moves := next((moves for size, moves in _MOVES_BY_SIZE if len(part.tasks) <= size), None):
        from agent_task_planner.replan.expectimax import best_policy

        choice = best_policy(odds, clock.share(0.9), moves)
    choice = choice or look_ahead(odds, clock.share(0.7))
    return choice if choice.gamble is None else choice._replace(gamble=part.tasks[choice.gamble])
