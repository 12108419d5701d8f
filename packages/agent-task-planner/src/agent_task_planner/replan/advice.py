"""What to do next, by the exact search where that is within reach."""

from __future__ import annotations

from typing import NamedTuple

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best
from agent_task_planner.replan.lookahead import look_ahead
from agent_task_planner.replan.odds import Choice, Odds
from agent_task_planner.schema.limits import MAX_AMOUNT
from agent_task_planner.selection.solve import solve_with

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


def advise(odds: Odds, required: list[int], clock: Clock, *, thorough: bool) -> Advice:
    """`required` must fit. Unless `thorough`, the plan after an unproved choice is not proved either."""
    insisting, bonuses = odds.insisting_on(required)
    choice, scale = _choose_gamble(insisting, clock), odds.scale
    guessed = choice is not None and not choice.proved
    thorough = thorough or not guessed
    if choice is not None and choice.gamble is not None:
        committed = [choice.gamble]
        hoped_for = odds.given(choice.gamble, 1).as_fixed_plan(scale)
        # Only a guess can leave no room for the required tasks.
        if after := solve_with(hoped_for, committed + required, clock, thorough=thorough):
            order = list(dict.fromkeys(sorted(hoped_for.closure(committed)) + after.plan))
            value = max(choice.expected_utility - bonuses, 0)
            return Advice(
                order=order,
                expected_utility=value,
                optimal=choice.proved,
                by_lookahead=guessed,
                committed=committed,
                best=after,
                scale=scale,
            )
    best = solve_with(odds.as_fixed_plan(scale), required, clock, thorough=thorough)
    assert best, "the required tasks fit"
    return Advice(
        order=best.plan,
        expected_utility=odds.expected_utility(best.plan),
        optimal=best.optimal and not guessed,
        by_lookahead=guessed,
        committed=[],
        best=best,
        scale=scale,
    )


def _choose_gamble(odds: Odds, clock: Clock) -> Choice | None:
    """None if no outcome can change what is best, so that the best fixed plan is the best policy."""
    part = odds.problem.viable()
    problem = part.problem._replace(budget=min(part.problem.budget, sum(part.problem.cost)))
    odds = Odds(problem, [odds.chance[task] for task in part.tasks])
    if problem.takes_all or not odds.gambles:
        return None
    choice = None
    moves = next((moves for size, moves in _MOVES_BY_SIZE if len(part.tasks) <= size), None)
    # That search keeps budgets in floats, which hold no larger whole numbers.
    if moves and problem.budget <= MAX_AMOUNT:
        from agent_task_planner.replan.exact.choose import best_policy

        choice = best_policy(odds, clock.share(_EXACT_SHARE, "Weighing every outcome"), moves)
    choice = choice or look_ahead(odds, clock.share(_LOOKAHEAD_SHARE, "Looking one step ahead"))
    return choice if choice.gamble is None else choice._replace(gamble=part.tasks[choice.gamble])
