"""What to do next, by the exact search where that is within reach."""

from __future__ import annotations

from typing import NamedTuple

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best
from agent_task_planner.replan.lookahead import look_ahead
from agent_task_planner.replan.odds import Choice, Odds
from agent_task_planner.selection.solve import solve, solve_with

_MOVES_BY_SIZE = ((24, 3_000_000), (40, 400_000))
"""Up to so many live tasks, the listing may weigh so many moves. The first only bounds the memory."""
_EXACT_SHARE = 0.9
_LOOKAHEAD_SHARE = 0.7
"""Of the time that is left. The rest is kept for the steps that must follow."""


class Advice(NamedTuple):
    order: list[int]
    """The plan, with the action first."""
    expected_utility: float
    optimal: bool
    by_lookahead: bool
    committed: list[int]
    """The gamble to take, if any."""
    best: Best
    """The best fixed plan if that gamble succeeds, with its expected utility times `scale`."""
    scale: int


def advise(odds: Odds, clock: Clock, *, thorough: bool) -> Advice:
    """Unless `thorough`, the plan that goes with an unproved choice is not proved either."""
    choice, scale = _choose_gamble(odds, clock), odds.scale
    guessed = choice is not None and not choice.proved
    if choice is None or choice.gamble is None:
        best = solve(odds.as_fixed_plan(scale), clock, thorough=thorough or not guessed)
        value = odds.expected_utility(best.plan)
        return Advice(best.plan, value, best.optimal and not guessed, guessed, [], best, scale)
    committed = [choice.gamble]
    hoped_for = odds.given(choice.gamble, 1).as_fixed_plan(scale)
    after = solve_with(hoped_for, committed, clock, thorough=thorough or not guessed)
    first = hoped_for.narrowed(committed, hoped_for.tasks)
    assert after and first, "the chosen gamble is affordable"
    order = list(dict.fromkeys(first.taken + after.plan))
    return Advice(order, choice.expected_utility, choice.proved, guessed, committed, after, scale)


def _choose_gamble(odds: Odds, clock: Clock) -> Choice | None:
    """None if no outcome can change what is best, so that the best fixed plan is the best policy."""
    part = odds.problem.viable()
    problem = part.problem
    odds = Odds(problem, [odds.chance[task] for task in part.tasks])
    if problem.takes_all or not odds.gambles:
        return None
    choice = None
    if moves := next((moves for size, moves in _MOVES_BY_SIZE if len(part.tasks) <= size), None):
        from agent_task_planner.replan.exact.choose import best_policy

        choice = best_policy(odds, clock.share(_EXACT_SHARE, "Weighing every outcome"), moves)
    choice = choice or look_ahead(odds, clock.share(_LOOKAHEAD_SHARE, "Looking one step ahead"))
    return choice if choice.gamble is None else choice._replace(gamble=part.tasks[choice.gamble])
