"""Too many gambles to search: try each promising one, and value both outcomes by their best fixed plan."""

from __future__ import annotations

from agent_task_planner.clock import Clock
from agent_task_planner.replan.odds import Choice, Odds
from agent_task_planner.selection.solve import solve, solve_with

_TASKS_TO_SOLVE = 4_000
"""Tasks times gambles tried. One choice matters less as the problem grows, and costs more to weigh."""


def look_ahead(odds: Odds, clock: Clock) -> Choice:
    scale = odds.scale
    fixed = odds.as_fixed_plan(scale)
    base = solve(fixed, clock, thorough=False)
    planned = set(base.plan)
    candidates = _by_stake(odds, planned)
    # A planned gamble goes first at no loss, since the fixed plan can still follow it.
    safe = next((gamble for gamble in candidates if gamble in planned), None)
    choice = Choice(safe, odds.expected_utility(base.plan), proved=False)
    # After the only gamble there is nothing to adapt to, so one step is the whole search.
    proved = len(odds.gambles) == 1 and base.optimal
    for gamble in candidates[: max(_TASKS_TO_SOLVE // len(fixed.cost), 1)]:
        if clock.expired():
            return choice
        value = 0.0
        for outcome, chance in ((1, odds.chance[gamble]), (0, 1 - odds.chance[gamble])):
            known = odds.given(gamble, outcome)
            after = solve_with(known.as_fixed_plan(scale), [gamble], clock, thorough=False)
            value += chance * known.expected_utility(after.plan) if after else 0
            proved &= after is None or after.optimal
        if value > choice.expected_utility * (1 + 1e-12):
            choice = Choice(gamble, value, proved=False)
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
