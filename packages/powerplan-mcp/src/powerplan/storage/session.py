"""What one client remembers between calls."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from powerplan.plan.model import Plan
from powerplan.storage.parse_cache import ParseCache
from powerplan.storage.shown import ShownIndexes

if TYPE_CHECKING:
    from powerplan.storage.journal import Entry
    from powerplan.storage.record.local import Reading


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
