"""Breeding better orders of the tasks. Seeded, so the same project always gives the same schedule.

The figures were tuned on generated projects with about as many agents as they can use, and on PSPLIB's j120.
"""

from __future__ import annotations

from operator import attrgetter
from random import Random

from agent_task_planner.clock import Clock
from agent_task_planner.scheduling.dispatch import dispatch
from agent_task_planner.scheduling.placing import Placement, last_end_first, place, starts_of
from agent_task_planner.scheduling.project import Timetable

_FIRST_POPULATION = 12
_STALE_GENERATIONS = 12
"""After so many without a better member, a population gives way to one of twice the size."""
_NOISE = 0.3
"""In a founder's urgencies, as a share of the longest chain."""
_CALM_FOUNDERS = 6
"""The noise grows over so many, since the first few often settle an easy project."""
_MUTATIONS = 2


class Evolution:
    def __init__(self, best: Timetable, clock: Clock) -> None:
        self._best, self._project, self._clock = best, best.project, clock
        self._random = Random(0)
        self._population: list[Placement] = []
        self._size = _FIRST_POPULATION
        self._stale = 0

    def run(self, children: int) -> None:
        best, project = self._best, self._project
        for _ in range(children):
            if best.settled or self._clock.expired():
                return
            order = self._founder() if len(self._population) < self._size else self._child()
            child = place(project, place(project, order, backwards=True).turned)
            if child.finish < best.finish:
                best.offer(starts_of(project, child))
            self._admit(child)

    def _founder(self) -> list[int]:
        """A team's own schedule, with urgencies that are a little off."""
        project, random = self._project, self._random.random
        boldness = min((len(self._population) + 1) / _CALM_FOUNDERS, 1)
        noise, weight = boldness * _NOISE * max(project.chains), random()
        urgency = [
            chain + weight * pressure + noise * random()
            for chain, pressure in zip(project.chains, project.pressure, strict=True)
        ]
        by_urgency = sorted(project.tasks, key=urgency.__getitem__, reverse=True)
        return last_end_first(project, dispatch(project, by_urgency, project.duration))

    def _child(self) -> list[int]:
        """The mother's order, with a middle part in the father's, and a few tasks moved."""
        random, project = self._random, self._project
        mother, father = (parent.turned for parent in random.sample(self._population, 2))
        first, last = sorted(random.sample(range(len(mother) + 1), 2))
        order = list(dict.fromkeys(mother[:first] + father))[:last]
        order = list(dict.fromkeys(order + mother))
        for _ in range(_MUTATIONS):
            task = order.pop(random.randrange(len(order)))
            earliest = max(map(order.index, project.dependants[task]), default=-1) + 1
            latest = min(map(order.index, project.needs[task]), default=len(order))
            order.insert(random.randint(earliest, latest), task)
        return order

    def _admit(self, child: Placement) -> None:
        """The population is kept best first, and of equals the newest first, so that it keeps moving."""
        population = self._population
        self._stale = 0 if not population or child.finish < population[0].finish else self._stale + 1
        if self._stale > _STALE_GENERATIONS * self._size:
            population.clear()
            self._size *= 2
        # While it is being founded, twins count too, or a project with few schedules would never breed.
        if len(population) < self._size or all(child.ends != member.ends for member in population):
            population.insert(0, child)
            population.sort(key=attrgetter("finish"))
            del population[self._size :]
