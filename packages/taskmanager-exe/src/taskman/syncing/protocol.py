"""Sync: checkpoint, vet, fetch, merge, push."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple, get_args

from planwork_core.errors import InvalidArgument
from taskman.errors import Conflict, OnRewound, OnStale, StaleOverwrite
from taskman.store import hook_edits
from taskman.store.clone import Store
from taskman.store.journal import Journal, writing
from taskman.store.origin import origin_of
from taskman.store.spare_copy import keep_spare_copy
from taskman.store.state import read_state
from taskman.store.visits import others_present
from taskman.syncing.checkpoint import Checkpoint, Recorded, checkpoint, valid_reason
from taskman.syncing.conflicts import showing_conflicts, stop_at_conflicts
from taskman.syncing.exchange import Exchange
from taskman.syncing.keeping_both import keep_both_sides
from taskman.syncing.stale.notices import BRIEF_BYTES, SHOWN_BYTES, Undone, as_undone, take_untold
from taskman.vcs.project_repo import Project

_SETTLING_ROUNDS = 50
"""Each round ends with a push, unless yet another clone has brought a clash meanwhile."""


class Synced(NamedTuple):
    checkpoint: Checkpoint
    kept: list[Undone]
    """Others' lines that an overwrite had dropped, and that are back."""
    removed: list[Undone]
    """Lines that the writer had not written here, and knowingly removed."""
    pulled: list[str]
    """The files that the origin changed."""
    pushed: bool
    new: list[str]
    """The files that this clone has added since its last sync."""
    restored: list[str]
    """Deleted files that are back."""
    others_here: list[str]
    """The other agents at work in this clone. While there are any, the caller's own lines are guarded too."""
    clashes: list[str]
    """The files in which both sides were kept, where a sync would otherwise have stopped to ask."""


def sync(
    store: Store,
    reason: str,
    stale: OnStale | None = None,
    rewound: OnRewound | None = None,
    *,
    keep_both: bool = False,
    push: bool = True,
) -> Synced:
    """Record the files, merge others' work in and publish ours.

    `stale` answers a `StaleOverwrite`, and `rewound` a `Rewound`. With `keep_both`, no clash stops the sync.
    Without `push`, the next sync tells again what this one kept or removed.
    """
    reason = valid_reason(reason)
    _require_choice("stale", stale, OnStale)
    _require_choice("rewound", rewound, OnRewound)
    with writing(store) as journal, showing_conflicts(store, SHOWN_BYTES if push else BRIEF_BYTES):
        attempt = _Attempt(store, journal, reason, stale, rewound, push)
        try:
            attempt.run_until_settled() if keep_both else attempt.run()
        finally:
            if not attempt.pushed:
                keep_spare_copy(store)
        untold = take_untold(store) if push else store.state["untold"]
    return Synced(
        checkpoint=attempt.checkpoint,
        kept=as_undone(untold["kept"]),
        removed=as_undone(untold["removed"]),
        pulled=sorted(attempt.pulled),
        pushed=attempt.pushed,
        new=[path for path in dict.fromkeys(untold["new"]) if (store.root / path).exists()],
        restored=list(untold["restored"]),
        others_here=others_present(store, store.author.name),
        clashes=sorted(attempt.clashes),
    )


class _Attempt:
    """One sync under the clone's lock, which can be run again once what stopped it is settled."""

    def __init__(
        self,
        store: Store,
        journal: Journal,
        reason: str,
        stale: OnStale | None,
        rewound: OnRewound | None,
        push: bool,
    ) -> None:
        self._store, self._journal, self._reason = store, journal, reason
        self._stale, self._rewound, self._push = stale, rewound, push
        self.checkpoint = Checkpoint(None, reason, [], [], [])
        self.pulled: set[str] = set()
        self.clashes: set[str] = set()
        self.pushed = False

    def run(self) -> None:
        store = self._store
        recorded = _record(store, self._journal, self._reason, self._stale)
        if not self.checkpoint.rev:
            self.checkpoint = recorded.checkpoint
        with suppress(OSError):  # The project may have become a repository since `init`.
            Project(store.root.parent, store.runner).hide()
        origin = origin_of(store)
        with origin.turn():
            exchange = Exchange(store, self._journal, origin, recorded, self.pulled)
            exchange.pull(self._rewound)
            self.pushed = self._push and exchange.push()

    def run_until_settled(self) -> None:
        for _ in range(_SETTLING_ROUNDS):
            try:
                return self.run()
            except StaleOverwrite as refusal:
                self.clashes.update(refusal.files)
                self._stale = "keep"
                self._store.state.update(read_state(self._store.state_file))
            except Conflict as refusal:
                self.clashes.update(refusal.files)
                keep_both_sides(self._store, self._journal, refusal.files)
        return self.run()


def _record(store: Store, journal: Journal, reason: str, stale: OnStale | None) -> Recorded:
    edits = hook_edits.recorded(store)  # First, so that the checkpoint has the result of each.
    recorded = checkpoint(store, reason)
    state, head = store.state, recorded.head
    if head and (head != state["vetted"] or state["rescues"] or state["contested"]):
        from taskman.syncing.stale.decide import vet  # A sync that only pulls starts sooner without it.

        all_edits = [edit for each in edits.values() for edit in each]
        head = vet(store, journal, head, recorded, stale, all_edits)
    for file in edits:
        file.unlink(missing_ok=True)
    stop_at_conflicts(store)
    return recorded._replace(head=head)


def _require_choice(name: str, given: str | None, kind: Any) -> None:
    if given not in (None, *get_args(kind)):
        choices = " or ".join(f'"{each}"' for each in get_args(kind))
        raise InvalidArgument(f"{name} cannot be {given!r}.", f"Pass {choices}, or leave it out.")
