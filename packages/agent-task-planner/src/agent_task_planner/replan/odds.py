"""A problem with a chance of success for each task."""

from __future__ import annotations

from math import ceil, fsum
from operator import mul
from typing import NamedTuple

from agent_task_planner.problem import Allowance, Pair, Problem, bits

_NEGLIGIBLE = 1e-15


class BestOpening(NamedTuple):
    gamble: int | None
    """The task to head for. None if the best fixed plan will do."""
    expected_utility: float
    proved: bool


class Openings(NamedTuple):
    """The expected utility of each way to start, if all later choices are the best."""

    without_gambling: float
    by_gamble: dict[int, float]


class Odds(NamedTuple):
    problem: Problem
    """Alternatives are among its conflicts."""
    chance: list[float]
    attempts: list[int]
    """How many each task has left."""
    rivals: list[Pair]
    """The conflicts that a failure brings into force too."""

    @property
    def gambles(self) -> set[int]:
        problem = self.problem
        tasks = {required for _, required in problem.prerequisites}
        tasks.update(*[each.options for each in problem.any_of], *self._fallbacks, self._retried)
        return {task for task in tasks if self.chance[task] < 1}

    @property
    def is_simple(self) -> bool:
        """Whether there is one budget, and a failure is final."""
        return not (self.problem.other_budgets or self.problem.any_of or self._fallbacks or self._retried)

    @property
    def all_fits(self) -> bool:
        """Whether there is nothing to choose, and room for every attempt."""
        problem = self.problem
        return not (problem.conflicts or problem.any_of) and all(map(self._is_ample, problem.allowances))

    @property
    def ready_gambles(self) -> list[int]:
        """Those that wait for no other gamble, and for no choice."""
        gambles = self.gambles
        waiting = {each.task for each in self.problem.any_of}
        for task, required in self.problem.prerequisites:
            if required in gambles or required in waiting:
                waiting.add(task)
        return sorted(gambles - waiting)

    @property
    def _fallbacks(self) -> set[Pair]:
        conflicts = self.problem.conflicts
        return set(conflicts).difference(self.rivals) if len(conflicts) > len(self.rivals) else set()

    @property
    def _retried(self) -> list[int]:
        return [task for task, count in enumerate(self.attempts) if count > 1 and self.chance[task] < 1]

    @property
    def scale(self) -> int:
        """Engines take whole numbers, so expected utility is counted in this many parts of a unit."""
        if all(chance == 1 for chance in self.chance):
            return 1
        digits_to_spare = len(str(2**60 // (sum(self.problem.utility) + 1))) - 1
        return int(10 ** min(digits_to_spare, 12))

    def only(self, kept: list[int]) -> Odds:
        """Over these tasks, without the attempts that can make no difference."""
        problem = self.problem.only(kept, self.problem.budget)
        number = {task: place for place, task in enumerate(kept)}
        rivals = [(number[a], number[b]) for a, b in self.rivals if a in number and b in number]
        chance = [self.chance[task] for task in kept]
        attempts = [self.attempts[task] if self.chance[task] < 1 else 1 for task in kept]
        for amounts, room in problem.allowances if max(attempts, default=1) > 1 else ():
            attempts = [
                min(n, room // each or 1) if each else n for n, each in zip(attempts, amounts, strict=True)
            ]
        return Odds(problem, chance, attempts, rivals)

    def without_ample_budgets(self) -> Odds:
        tight = [each for each in self.problem.other_budgets if not self._is_ample(each)]
        return self._replace(problem=self.problem._replace(other_budgets=tight))

    def _is_ample(self, allowance: Allowance) -> bool:
        return sum(map(mul, allowance.amounts, self.attempts), 0) <= allowance.capacity

    def after_success(self, gamble: int) -> Odds:
        """The gamble has yet to be paid for, so a plan must include it."""
        return self._replace(chance=[*self.chance[:gamble], 1, *self.chance[gamble + 1 :]])

    def after_failure(self, gamble: int) -> Odds:
        """The attempt is paid for, but its prerequisites are not."""
        chance, attempts = self.chance.copy(), self.attempts.copy()
        attempts[gamble] -= 1
        lost = [sum(pair) - gamble for pair in self.rivals if gamble in pair]
        for task in lost if attempts[gamble] else [*lost, gamble]:
            chance[task] = 0
        return Odds(self.problem.after_paying([gamble]), chance, attempts, self.rivals)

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
        return self._replace(problem=self.problem._replace(utility=utility)), expected

    def expected_utility(self, plan: list[int]) -> float:
        """Of a fixed plan, without the rounding to `scale`. What it leaves of the budgets goes on retries."""
        chance, rest = self.chance.copy(), self.problem.after_paying(plan).allowances
        for task in sorted(set(self._retried).intersection(plan)):
            retries = min(
                [self.attempts[task] - 1, *[room // each[task] for each, room in rest if each[task]]]
            )
            rest = [Allowance(each, room - retries * each[task]) for each, room in rest]
            chance[task] = 1 - (1 - chance[task]) ** (1 + retries)
        chances = self._replace(chance=chance)._chances_with_needs(plan)
        return fsum([self.problem.utility[task] * chances[task] for task in plan])

    def as_fixed_plan(self, scale: int) -> Problem:
        """Here a plan's utility is what it gains on average, if blocked tasks are just skipped."""
        utility = [
            each * scale if weight == 1 else round(each * weight * scale)
            for each, weight in zip(self.problem.utility, self._chances_with_needs(), strict=True)
        ]
        return self.problem._replace(utility=utility)

    def _chances_with_needs(self, plan: list[int] | None = None) -> list[float]:
        """The chance that each task and all that it requires succeed, by the likeliest option in the plan."""
        if not self.problem.any_of:
            return _joint_chances(self.problem.prerequisites, self.chance)
        part = self.problem.pinned(self.problem.tasks if plan is None else plan, self.chance.__getitem__)
        joint = _joint_chances(part.problem.prerequisites, [self.chance[task] for task in part.tasks])
        by_task = dict(zip(part.tasks, joint, strict=True))
        return [by_task.get(task, 0) for task in self.problem.tasks]


def _joint_chances(prerequisites: list[Pair], chance: list[float]) -> list[float]:
    """A shared need counts once."""
    counted = [0] * len(chance)
    joint = chance.copy()
    # The latest prerequisite first, since it tends to cover the others.
    for task, required in sorted(prerequisites, key=lambda pair: (pair[0], -pair[1])):
        behind = counted[required] | (chance[required] < 1) << required
        if not behind & counted[task]:
            joint[task] *= joint[required]
        else:
            for risk in bits(behind & ~counted[task]):
                if joint[task] < _NEGLIGIBLE:
                    break
                joint[task] *= chance[risk]
        counted[task] |= behind
    return joint
