"""Sync: checkpoint, vet, fetch, merge, push."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import NamedTuple, get_args

from planwork_core.errors import InvalidArgument
from taskman.errors import OnStale, OriginProblem
from taskman.store.clone import Store
from taskman.store.journal import Journal, writing
from taskman.store.origin import Origin, origin_of
from taskman.syncing.checkpoint import Checkpoint, checkpoint, valid_reason
from taskman.syncing.conflicts import conflict_in
from taskman.syncing.pull import pull
from taskman.syncing.stale.decide import Undone, Vetted, vet
from taskman.vcs.project_repo import Project

_PUSH_ATTEMPTS = 100


class Synced(NamedTuple):
    checkpoint: Checkpoint
    kept: list[Undone]
    """Others' lines that a stale overwrite had dropped, and that are back."""
    removed: list[Undone]
    """Lines that a pull had just brought, and whose deletion was taken as meant."""
    pulled: list[str]
    """The files that the origin changed."""
    pushed: bool


def sync(store: Store, reason: str, stale: OnStale | None = None, *, push: bool = True) -> Synced:
    """Record the files, merge others' work in and publish ours. `stale` decides about a stale overwrite."""
    reason = valid_reason(reason)
    if stale not in (None, *get_args(OnStale)):
        raise InvalidArgument(f"stale cannot be {stale!r}.", 'Pass "keep" or "meant", or leave it out.')
    with writing(store) as journal:
        recorded, head = checkpoint(store, reason)
        head, kept, removed = vet(store, journal, head, stale) if head else Vetted(None, [], [])
        _stop_at_conflicts(store)
        with suppress(OSError):  # The project may have become a repository since `init`.
            Project(store.root.parent, store.runner).hide()
        origin = origin_of(store)
        with origin.turn():
            pulled, pushed = _exchange(store, journal, origin, head, push)
    return Synced(recorded, kept, removed, pulled, pushed)


def _exchange(
    store: Store, journal: Journal, origin: Origin, head: str | None, push: bool
) -> tuple[list[str], bool]:
    pulled: set[str] = set()
    tip, attempt = origin.fetch(), 0
    while True:
        if tip:
            head, files = pull(store, journal, head, tip)
            pulled.update(files)
            _stop_at_conflicts(store)
        if not push or not head or head == tip:
            return sorted(pulled), False
        try:
            origin.push(head)
            return sorted(pulled), True
        except OriginProblem:
            # Another clone may have been quicker. A pause of random length lets the racers spread out.
            attempt += 1
            time.sleep(os.urandom(1)[0] / 255 * min(0.03 * attempt, 0.5))
            lost_to, tip = tip, origin.fetch()
            if tip == lost_to or attempt == _PUSH_ATTEMPTS:
                raise
            if tip == head:  # The push arrived, and only its answer was lost.
                return sorted(pulled), True


def _stop_at_conflicts(store: Store) -> None:
    if store.state["conflicts"]:
        raise conflict_in(store, store.state["conflicts"])
