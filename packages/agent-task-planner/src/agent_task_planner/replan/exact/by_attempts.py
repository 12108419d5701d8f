"""The exact search that knows every rule: retries, fallbacks, options and several budgets.

A state is the attempts that are still possible, the needs that are not met yet, and the room in the budgets.
It is plain recursion, so it reaches fewer tasks than the searches in numpy.
"""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import NamedTuple

from agent_task_planner.clock import Clock, TooLarge
from agent_task_planner.replan.odds import BestOpening, Odds
from agent_task_planner.selection.bounds.one_budget import packed

_MOST_ATTEMPTS = 250
"""Each takes two frames of Python's stack."""
_SAME = 1 + 1e-12

Worth = tuple[float, float, float]
"""On average: the required tasks that succeed, the utility, and the effort, which breaks ties."""
Move = tuple[Worth, int | None]
_STOP: Move = (0, 0, 0), None


class _TaskBits(NamedTuple):
    number: int
    chance: float
    worth: Worth
    """Of one attempt."""
    cost: int
    attempts: int
    """A bit for each. `rivals` and `alternatives` hold the attempts of those tasks."""
    rivals: int
    alternatives: int
    needs: int
    meets: int
    """Like `needs`, with a bit for each prerequisite or choice."""


def best_attempt(odds: Odds, required: list[int], clock: Clock, most_states: int) -> BestOpening:
    """Raises `TooLarge` past `most_states`."""
    if sum(odds.attempts) > _MOST_ATTEMPTS:
        raise TooLarge
    (_, utility, _), task = _AttemptSearch(odds, required, clock, most_states).first_move()
    return BestOpening(task, utility, proved=True)


class _AttemptSearch:
    def __init__(self, odds: Odds, required: list[int], clock: Clock, most_states: int) -> None:
        problem = odds.problem
        self._clock, self._most_states = clock, most_states
        cost, self._room, self._guards = packed(problem.allowances, times=max(odds.attempts))
        own = [(1 << count) - 1 << sum(odds.attempts[:task]) for task, count in enumerate(odds.attempts)]
        needs = problem.needs
        self._needs = [
            (1 << n, sum([own[each] for each in need.options]), own[need.task])
            for n, need in enumerate(needs)
        ]
        rivals, alternatives = problem._replace(conflicts=odds.rivals).of_rivals(own), problem.of_rivals(own)
        self._tasks = [
            _TaskBits(
                number=task,
                chance=chance,
                worth=(chance * (task in required), chance * problem.utility[task], problem.cost[task] + 0.5),
                cost=cost[task],
                attempts=own[task],
                rivals=rivals[task],
                alternatives=alternatives[task],
                needs=sum([1 << n for n, need in enumerate(needs) if need.task == task]),
                meets=sum([1 << n for n, need in enumerate(needs) if task in need.options]),
            )
            for task, chance in enumerate(odds.chance)
        ]
        self._moves: dict[tuple[int, int, int], Move] = {}
        self._endings: dict[tuple[int, int], Move] = {}

    def first_move(self) -> Move:
        return self._move(
            sum([task.attempts for task in self._tasks]), (1 << len(self._needs)) - 1, self._room
        )

    def _move(self, live: int, unmet: int, room: int) -> Move:
        if known := self._moves.get(state := (live, unmet, room)):
            return known
        self._check_size()
        tasks, live, unmet = self._tidied(live, unmet, room)
        all_costs = sum([task.cost * (task.attempts & live).bit_count() for task in tasks])
        if ample := (room - all_costs) & self._guards == self._guards:
            room = all_costs | self._guards
        tidy = live, unmet, room
        move = self._moves.get(tidy) if tasks else _STOP
        if not move and ample and (group := self._linked(tasks, unmet) & live) != live:
            # Nothing competes for the budgets, so groups that no rule ties together are decided apart.
            (worth, first), (more, second) = (
                self._move(group, unmet, room),
                self._move(live ^ group, unmet, room),
            )
            move = _plus(worth, more), second if first is None else first
        self._moves[state] = self._moves[tidy] = move = move or self._best_move(tasks, *tidy)
        return move

    def _best_move(self, tasks: list[_TaskBits], live: int, unmet: int, room: int) -> Move:
        ready = [task for task in tasks if not task.needs & unmet]
        tried = [task for task in ready if _matters(task, live, unmet)]
        # A task whose outcome changes nothing can wait until the end.
        best = self._ending(sum([1 << task.number for task in ready if task not in tried]), room)
        for task in tried:
            number, chance, (required, utility, effort), cost, attempts, rivals, alternatives, _, meets = task
            won = lost = self._move(live & ~(attempts | alternatives), unmet & ~meets, room - cost)[0]
            if chance < 1:
                last_attempt = 1 << (live & attempts).bit_length() - 1
                lost = self._move(live & ~(last_attempt | rivals), unmet, room - cost)[0]
            worth = (
                required + chance * won[0] + (1 - chance) * lost[0],
                utility + chance * won[1] + (1 - chance) * lost[1],
                effort + chance * won[2] + (1 - chance) * lost[2],
            )
            if _is_better(worth, best[0]):
                best = worth, number
        return best

    def _ending(self, numbers: int, room: int) -> Move:
        """The best selection among the tasks that have these bits."""
        if known := self._endings.get((numbers, room)) if numbers else _STOP:
            return known
        self._check_size()
        task = self._tasks[(numbers & -numbers).bit_length() - 1]
        rest = numbers ^ 1 << task.number
        best = self._ending(rest, room)
        if (room - task.cost) & self._guards == self._guards:
            for other in self._tasks if task.alternatives else ():
                rest &= ~(bool(other.attempts & task.alternatives) << other.number)
            worth = _plus(task.worth, self._ending(rest, room - task.cost)[0])
            if _is_better(worth, best[0]):
                best = worth, task.number
        self._endings[numbers, room] = best
        return best

    def _tidied(self, live: int, unmet: int, room: int) -> tuple[list[_TaskBits], int, int]:
        """Without the tasks that do not fit or can no longer start, so that more states are alike."""
        guards = self._guards
        for task in self._tasks:
            if live & task.attempts and (room - task.cost) & guards != guards:
                live &= ~task.attempts
        for need, options, needy in self._needs:
            if unmet & need and not (live & options and live & needy):
                live, unmet = live & ~needy, unmet ^ need
        return [task for task in self._tasks if live & task.attempts], live, unmet

    def _linked(self, tasks: list[_TaskBits], unmet: int) -> int:
        """The first task, and all that rules tie to it, however indirectly."""
        ties = [options | needy for need, options, needy in self._needs if need & unmet]
        ties += [task.attempts | task.alternatives for task in tasks]
        group = tasks[0].attempts
        while (wider := reduce(or_, [tie for tie in ties if tie & group], group)) != group:
            group = wider
        return group

    def _check_size(self) -> None:
        if len(self._moves) + len(self._endings) > self._most_states or self._clock.expired():
            raise TooLarge


def _matters(task: _TaskBits, live: int, unmet: int) -> bool:
    has_fallback = live & task.alternatives & ~task.rivals or (live & task.attempts).bit_count() > 1
    return bool(task.meets & unmet or (task.chance < 1 and has_fallback))


def _is_better(worth: Worth, other: Worth) -> bool:
    for mine, theirs in ((worth[0], other[0]), (worth[1], other[1])):
        if mine > theirs * _SAME or theirs > mine * _SAME:
            return mine > theirs
    return worth[2] * _SAME < other[2]


def _plus(worth: Worth, more: Worth) -> Worth:
    return worth[0] + more[0], worth[1] + more[1], worth[2] + more[2]
