"""What one client remembers between calls."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

from powerplan.storage.journal import JournalEntry
from powerplan.storage.parse_cache import ParseCache
from powerplan.storage.record.local import RecordCache
from powerplan.storage.shown import Listings


class Session:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.key = os.urandom(6).hex()
        self.plans = ParseCache()
        self.shown: dict[tuple[str, str | None], Listings] = {}
        """By file and agent, since several may share a server."""
        self.records: dict[str, RecordCache] = {}
        """By the state's folder."""
        self.missing: dict[str, list[JournalEntry]] = {}
        """For each file, the acknowledged changes that it lacked when it was last reconciled."""
        self.surroundings: dict[str, Any] = {}
        """For each file, what `team` knows of the other checkouts and the trunk."""
