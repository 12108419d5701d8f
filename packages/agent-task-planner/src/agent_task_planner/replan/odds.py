"""A problem with a chance of success for each task."""

from __future__ import annotations

from math import ceil, fsum
from typing import NamedTuple

from agent_task_planner.problem import Problem, bits

_NEGLIGIBLE = 1e-15


class Choice(NamedTuple):
    gamble: int | None
    """None if it is best to take no gamble."""
    expected_utility: float
    proved: bool


class Openings(NamedTuple):
    """The expected utility of each way to start, if all later choices are the best."""

    without_gambling: float
    by_gamble: dict[int, float]


class Odds(NamedTuple):
    problem: Problem
    chance: list[float]

    @property
    def gambles(self) -> set[int]:
        return {required for _, required in self.problem.prerequisites if self.chance[required] < 1}

    @property
    def ready_gambles(self) -> list[int]:
        """Those that wait for no other gamble."""
        gambles = self.gambles
        waiting: set[int] = set()
        for task, required in self.problem.prerequisites:
            if required in gambles or required in waiting:
                waiting.add(task)
        return sorted(gambles - waiting)

    @property
    def scale(self) -> int:
        """Engines take whole numbers, so expected utility is counted in this many parts of a unit."""
        if all(chance == 1 for chance in self.chance):
            return 1
        digits_to_spare = len(str(2**60 // (sum(self.problem.utility) + 1))) - 1
        return int(10 ** min(digits_to_spare, 12))

    def given(self, gamble: int, chance: float) -> Odds:
        return Odds(self.problem, [*self.chance[:gamble], chance, *self.chance[gamble + 1 :]])

    def insisting_on(self, required: list[int]) -> tuple[Odds, float]:
        """With a bonus on each required task that no other gain outweighs, and all bonuses' expected sum."""
        if not required:
            return self, 0
        chances, utility = self._chances_with_needs(), self.problem.utility.copy()
        stake = 2 * sum(utility) + 1
        bonuses = {task: ceil(stake / max(chances[task], _NEGLIGIBLE)) for task in required}
        for task, bonus in bonuses.items():
            utility[task] += bonus
        expected = fsum([bonus * chances[task] for task, bonus in bonuses.items()])
        return Odds(self.problem._replace(utility=utility), self.chance), expected

    def expected_utility(self, plan: list[int]) -> float:
        """Of a fixed plan, without the rounding to `scale`."""
        chances = self._chances_with_needs()
        return fsum([self.problem.utility[task] * chances[task] for task in plan])

    def as_fixed_plan(self, scale: int) -> Problem:
        """Here a plan's utility is what it gains on average, if blocked tasks are just skipped."""
        utility = [
            each * scale if weight == 1 else round(each * weight * scale)
            for each, weight in zip(self.problem.utility, self._chances_with_needs(), strict=True)
        ]
        return self.problem._replace(utility=utility)

    def _chances_with_needs(self) -> list[float]:
        """The chance that each task and all that it requires succeed. A shared need counts once."""
        chance, gambles = self.chance, self.gambles
        risks = [1 << task if task in gambles else 0 for task in self.problem.tasks]
        counted = [0] * len(chance)
        joint = chance.copy()
        # The latest prerequisite first, since it tends to cover the others.
        for task, required in sorted(self.problem.prerequisites, key=lambda pair: (pair[0], -pair[1])):
            behind = counted[required] | risks[required]
            if not behind & counted[task]:
                joint[task] *= joint[required]
            else:
                for risk in bits(behind & ~counted[task]):
                    if joint[task] < _NEGLIGIBLE:
                        break
                    joint[task] *= chance[risk]
            counted[task] |= behind
        return joint
