"""What to do next, by the exact search where that is within reach."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from agent_task_planner.clock import Clock, TooLarge
from agent_task_planner.problem import Best
from agent_task_planner.replan.exact.by_attempts import best_attempt
from agent_task_planner.replan.lookahead import look_ahead
from agent_task_planner.replan.odds import BestOpening, Odds
from agent_task_planner.schema.limits import MAX_AMOUNT
from agent_task_planner.selection.plans import best_plan

_MOVES_BY_SIZE = ((24, 3_000_000), (40, 400_000))
"""Up to so many live tasks, the listing may weigh so many moves. The first only bounds the memory."""
_STATES_BY_SIZE = ((16, 200_000), (24, 100_000), (100, 10_000))
"""The same for the search that knows every rule. The last is enough where the budgets are ample."""
_EXACT_SHARE = 0.9, "Weighing every outcome"
_LOOKAHEAD_SHARE = 0.7, "Looking one step ahead"
"""Of the time that is left. The rest is kept for the steps that must follow."""


class Recommendation(NamedTuple):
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


def advise(odds: Odds, required: list[int], clock: Clock, *, thorough: bool) -> Recommendation | None:
    """None if no plan has all of `required`. Unless `thorough`, the plan after a guess is not proved."""
    choice, scale = _choose_gamble(odds, required, clock), odds.scale
    guessed = choice is not None and not choice.proved
    thorough = thorough or not guessed
    if choice is not None and choice.gamble is not None:
        committed = [choice.gamble]
        hoped_for = odds.after_success(choice.gamble).as_fixed_plan(scale)
        if after := best_plan(hoped_for, committed + required, clock, thorough=thorough):
            return Recommendation(
                order=list(dict.fromkeys(sorted(hoped_for.closure(committed)) + after.plan)),
                expected_utility=choice.expected_utility,
                optimal=choice.proved,
                by_lookahead=guessed,
                committed=committed,
                best=after,
                scale=scale,
            )
        guessed = True  # It leaves no room for the required tasks.
    best = best_plan(odds.as_fixed_plan(scale), required, clock, thorough=thorough)
    if best is None:
        return None
    return Recommendation(
        order=best.plan,
        expected_utility=odds.expected_utility(best.plan),
        optimal=best.optimal and not guessed,
        by_lookahead=guessed,
        committed=[],
        best=best,
        scale=scale,
    )


def _choose_gamble(whole: Odds, required: list[int], clock: Clock) -> BestOpening | None:
    """None if no outcome can change what is best, so that the best fixed plan is the best policy."""
    insisting, bonuses = whole.insisting_on(required)
    tasks = insisting.problem.viable().tasks
    odds = whole.only(tasks).without_ample_budgets()
    if odds.all_fits or not odds.gambles:
        return None
    if odds.is_simple:
        choice = _among_simple(insisting.only(tasks).without_ample_budgets(), clock)
        choice = choice._replace(expected_utility=max(choice.expected_utility - bonuses, 0))
    else:
        wanted = set(required)
        choice = _among_any(odds, [place for place, task in enumerate(tasks) if task in wanted], clock)
    return choice if choice.gamble is None else choice._replace(gamble=tasks[choice.gamble])


def _among_simple(odds: Odds, clock: Clock) -> BestOpening:
    problem = odds.problem._replace(budget=min(odds.problem.budget, sum(odds.problem.cost)))
    odds, choice = odds._replace(problem=problem), None
    moves = next((moves for size, moves in _MOVES_BY_SIZE if len(odds.chance) <= size), None)
    # That search keeps budgets in floats, which hold no larger whole numbers.
    if moves and problem.budget <= MAX_AMOUNT:
        from agent_task_planner.replan.exact.choose import best_policy

        choice = best_policy(odds, clock.share(*_EXACT_SHARE), moves)
    return choice or look_ahead(odds, [], clock.share(*_LOOKAHEAD_SHARE))


def _among_any(odds: Odds, required: list[int], clock: Clock) -> BestOpening:
    if states := next((states for size, states in _STATES_BY_SIZE if len(odds.chance) <= size), None):
        with suppress(TooLarge):
            return best_attempt(odds, required, clock.share(*_EXACT_SHARE), states)
    return look_ahead(odds, required, clock.share(*_LOOKAHEAD_SHARE))
