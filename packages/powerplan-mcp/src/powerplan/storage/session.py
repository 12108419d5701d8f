"""What one client remembers between calls."""

from __future__ import annotations

import os
import time
from _thread import allocate_lock
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from powerplan.plan.model import Plan
from powerplan.storage.shown import ShownIndexes

if TYPE_CHECKING:
    from powerplan.storage.journal import Entry
    from powerplan.storage.record.local import Reading

_MOST_CACHED_BYTES = 16_000_000
_MOST_CACHED_PLANS = 200


class Session:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.key = os.urandom(6).hex()
        self.plans = ParseCache()
        self.shown = ShownIndexes()
        self.readings: dict[str, Reading] = {}
        """Of each team record, by its folder."""
        self.checked: dict[str, Plan] = {}
        """For each file, the version that was last checked for missing changes."""
        self.missing: dict[str, list[Entry]] = {}
        """What that check found."""
        self.absent_lines: dict[str, dict[str, bytes]] = {}
        """For each of its losses, a line whose absence shows that nothing needs checking again."""
        self.surroundings: dict[str, Any] = {}
        """For each file, what `team` knows of the other checkouts and the trunk."""


class ParseCache:
    """The last version that was read of each file."""

    def __init__(self) -> None:
        self._plans: dict[str, Plan] = {}
        self._guard = allocate_lock()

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
