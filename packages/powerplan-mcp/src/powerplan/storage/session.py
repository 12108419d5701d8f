"""What one client remembers between calls: the plans that it has read, and the indexes that it was shown."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from threading import Lock

from powerplan.edits.splice import Outcome
from powerplan.plan.model import Plan, Section, Task

_MOST_CACHED_BYTES = 16_000_000
_MOST_CACHED_PLANS = 64

Listing = dict[int, str]
"""The id that was shown at each index."""


class Session:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.key = os.urandom(6).hex()
        self.plans = ParseCache()
        self.shown = ShownIndexes()


class ParseCache:
    """The last version that was read of each file."""

    def __init__(self) -> None:
        self._plans: dict[str, Plan] = {}
        self._guard = Lock()

    def get(self, path: str) -> Plan | None:
        return self._plans.get(path)

    def put(self, path: str, plan: Plan) -> None:
        with self._guard:
            plans = self._plans
            plans.pop(path, None)
            while plans and (
                len(plans) >= _MOST_CACHED_PLANS
                or sum(len(each.data) for each in plans.values()) > _MOST_CACHED_BYTES
            ):
                del plans[next(iter(plans))]
            plans[path] = plan


class ShownIndexes:
    """Which task each index meant when it was shown."""

    def __init__(self) -> None:
        self._shown: dict[tuple[str, str], dict[str | None, Listing]] = {}
        """By file and section, then by agent, since several may share a server. None stands for all."""

    def saw_section(self, path: str, plan: Plan, section: Section, agent: str | None = None) -> None:
        listing = _listing(plan, section)
        if agent:
            self._shown.setdefault(_key(path, section), {None: listing})[agent] = listing
        else:
            self._shown[_key(path, section)] = {None: listing}

    def saw_tasks(self, path: str, tasks: Iterable[Task]) -> None:
        """A few rows do not overrule what an index meant in a whole list."""
        section, listing = None, {}
        for task in tasks:
            if task.section is not section:
                section = task.section
                listing = self._shown.setdefault(_key(path, section), {None: {}})[None]
            listing.setdefault(task.position - section.first + 1, task.id)

    def listing(self, path: str, section: Section, agent: str | None) -> Listing:
        listings = self._shown.get(_key(path, section), {})
        return listings.get(agent, listings.get(None, {}))

    def follow(self, path: str, outcome: Outcome, agent: str | None) -> None:
        """A caller whose list was up to date knows how its own edit has shifted it."""
        if all([task.id for task in each.gone] == [task.id for task in each.fresh] for each in outcome.hunks):
            return
        touched = {task.section.id for task in (*outcome.gone, *outcome.fresh)}
        old = {each.id: each for each in outcome.before.sections if each.id in touched}
        new = {each.id: each for each in outcome.after.sections if each.id in touched}
        for key in touched:
            listings = self._shown.get((path, key))
            if listings and key in old and key in new:
                shown = listings.get(agent, listings[None])
                if shown.items() <= _listing(outcome.before, old[key]).items():
                    self.saw_section(path, outcome.after, new[key], agent)


def _key(path: str, section: Section) -> tuple[str, str]:
    return path, section.id


def _listing(plan: Plan, section: Section) -> Listing:
    return dict(enumerate(plan.ids[section.first : section.stop], 1))
