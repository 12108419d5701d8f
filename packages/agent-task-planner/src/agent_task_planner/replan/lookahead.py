"""Too many gambles to search: try each promising one, and value both outcomes by their best fixed plan."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.replan.odds import BestOpening, Odds
from agent_task_planner.selection.plans import best_plan

_TASKS_TO_SOLVE = 4_000
"""Tasks times gambles tried. One choice matters less as the problem grows, and costs more to weigh."""


def look_ahead(odds: Odds, required: list[int], clock: Clock) -> BestOpening:
    scale = odds.scale
    base = best_plan(odds.as_fixed_plan(scale), required, clock, thorough=False)
    if base is None:
        return BestOpening(None, 0, proved=False)
    planned = set(base.plan)
    candidates = _by_stake(odds, planned)
    # A planned gamble goes first at no loss, since the fixed plan can still follow it.
    safe = next((gamble for gamble in candidates if gamble in planned), None)
    choice = BestOpening(safe, odds.expected_utility(base.plan), proved=False)
    # After the only gamble there is nothing to adapt to, so one step is the whole search.
    one_step = sum([odds.attempts[each] for each in odds.gambles]) == 1
    proved = one_step and base.optimal and not (odds.problem.any_of or required)
    for gamble in candidates[: max(_TASKS_TO_SOLVE // len(odds.chance), 1)]:
        if clock.expired():
            return choice
        value, needs = 0.0, odds.problem.closure([gamble]) - {gamble}
        for known, forced, chance in (
            (odds.after_success(gamble), [gamble], odds.chance[gamble]),
            (odds.after_failure(gamble), list(needs), 1 - odds.chance[gamble]),
        ):
            after = best_plan(known.as_fixed_plan(scale), forced + required, clock, thorough=False)
            if after is None:
                break
            value += chance * known.expected_utility(after.plan)
            proved &= after.optimal
        if value > choice.expected_utility * (1 + 1e-12):
            choice = BestOpening(gamble, value, proved=False)
    return choice._replace(proved=proved)


def _by_stake(odds: Odds, planned: set[int]) -> list[int]:
    """The ready gambles, first those whose outcome says most about how to spend the budget."""
    problem = odds.problem
    planned_behind, utility_behind = [0.0] * len(problem.cost), [0.0] * len(problem.cost)
    for task, required in reversed(problem.prerequisites):
        if task in planned:
            planned_behind[required] += problem.cost[task] + planned_behind[task]
        utility_behind[required] += odds.chance[task] * (problem.utility[task] + utility_behind[task])

    def stake(gamble: int) -> tuple[bool, float, float]:
        chance = odds.chance[gamble]
        promise = chance * (problem.utility[gamble] + utility_behind[gamble]) / (problem.cost[gamble] + 1)
        return gamble in planned, (1 - chance) * planned_behind[gamble], promise

    return sorted(odds.ready_gambles, key=stake, reverse=True)
