"""Sync: checkpoint, vet, fetch, merge, push."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple, get_args

from planwork_core.errors import InvalidArgument
from taskman.errors import CredentialFound, FilesInDoubt, OnRewound, OnSecret, OnStale, StaleOverwrite
from taskman.paths import SNAPSHOTS
from taskman.store.authorship import Authorship
from taskman.store.clone import Store
from taskman.store.journal import Journal, writing
from taskman.store.origin import origin_of
from taskman.store.snapshots import present_commit
from taskman.store.spare_copy import keep_spare_copy
from taskman.store.visits import others_present
from taskman.syncing.checkpoint import Checkpoint, Recorded, checkpoint, valid_reason
from taskman.syncing.conflicts import showing_conflicts, stop_at_conflicts
from taskman.syncing.credentials import withhold_in_files
from taskman.syncing.exchange import Exchange
from taskman.syncing.keeping_both import keep_both_sides
from taskman.syncing.stale.notices import BRIEF_BYTES, SHOWN_BYTES, Undone, as_undone, take_untold
from taskman.vcs.project_repo import ProjectRepo

_SETTLING_ROUNDS = 50
"""Each round ends with a push, unless yet another clone has brought a clash meanwhile."""


class Synced(NamedTuple):
    checkpoint: Checkpoint
    kept: list[Undone]
    """Others' lines that an overwrite had dropped, and that are back."""
    removed: list[Undone]
    """Every line that went, whoever had written it."""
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
    secret: OnSecret | None = None,
    *,
    keep_both: bool = False,
    push: bool = True,
) -> Synced:
    """Record the files, merge others' work in and publish ours.

    `stale` answers a `StaleOverwrite`, `rewound` a `Rewound`, and `secret` a `CredentialFound`. With
    `keep_both`, no file stops the sync.
    Without `push`, the next sync tells again what this one kept or removed.
    """
    reason = valid_reason(reason)
    _require_choice("stale", stale, OnStale)
    _require_choice("rewound", rewound, OnRewound)
    _require_choice("secret", secret, OnSecret)
    with writing(store) as journal, showing_conflicts(store, SHOWN_BYTES if push else BRIEF_BYTES):
        attempt = _Sync(store, journal, _Wishes(reason, stale, rewound, secret, push))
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


class _Wishes(NamedTuple):
    reason: str
    stale: OnStale | None
    rewound: OnRewound | None
    secret: OnSecret | None
    push: bool


class _Sync:
    """One sync under the clone's lock. It can be run again once what stopped it is settled."""

    def __init__(self, store: Store, journal: Journal, wishes: _Wishes) -> None:
        self._store, self._journal, self._wishes = store, journal, wishes
        self.checkpoint = Checkpoint(None, wishes.reason, [], [], [])
        self.pulled: set[str] = set()
        self.clashes: set[str] = set()
        self.pushed = False

    def run(self) -> None:
        store, wishes = self._store, self._wishes
        recorded = checkpoint(store, wishes.reason)
        if not self.checkpoint.rev:
            self.checkpoint = recorded.checkpoint
        try:
            vetted = self._vetted(recorded)
            with suppress(OSError):  # The project may have become a repository since `init`.
                ProjectRepo(store.root.parent, store.programs).hide()
            origin = origin_of(store)
            with origin.turn():
                exchange = Exchange(store, self._journal, origin, vetted, self.pulled)
                exchange.pull(wishes.rewound)
                self.pushed = wishes.push and exchange.push(wishes.secret)
        finally:
            # A snapshot that was taken meanwhile stands on an old HEAD, where no check would find it.
            if (store.git.ref(SNAPSHOTS) or "") != recorded.snapshots and store.head() != recorded.head:
                present_commit(store, Authorship(None))

    def run_until_settled(self) -> None:
        for _ in range(_SETTLING_ROUNDS):
            try:
                return self.run()
            except FilesInDoubt as refusal:
                self.clashes.update(refusal.files)
                self._settle(refusal)
        return self.run()

    def _settle(self, refusal: FilesInDoubt) -> None:
        match refusal:
            case StaleOverwrite():
                self._wishes = self._wishes._replace(stale="keep")
            case CredentialFound():
                withhold_in_files(self._store, self._journal, refusal.files)
            case _:
                keep_both_sides(self._store, self._journal, refusal.files)

    def _vetted(self, recorded: Recorded) -> Recorded:
        store, state, head = self._store, self._store.state, recorded.head
        has_news = (head, recorded.snapshots) != (state["vetted"], state["vetted_snapshots"])
        if head and (has_news or state["rescues"] or state["contested"]):
            from taskman.syncing.stale.decide import vet  # A sync that only pulls starts sooner without it.

            head = vet(store, self._journal, head, recorded, self._wishes.stale)
        stop_at_conflicts(store)
        return recorded._replace(head=head)


def _require_choice(name: str, given: str | None, kind: Any) -> None:
    if given not in (None, *get_args(kind)):
        choices = " or ".join(f'"{each}"' for each in get_args(kind))
        raise InvalidArgument(f"{name} cannot be {given!r}.", f"Pass {choices}, or leave it out.")
