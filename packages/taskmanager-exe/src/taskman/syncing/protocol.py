"""Sync: checkpoint, vet, fetch, merge, push."""

from contextlib import suppress
from typing import Any, NamedTuple, get_args

from planwork_core.errors import InvalidArgument
from taskman.errors import CredentialFound, FilesInDoubt, OnRewound, OnSecret, OnStale, StaleOverwrite
from taskman.paths import SNAPSHOTS
from taskman.store.clone import Store
from taskman.store.journal import writing
from taskman.store.snapshots import Authorship, keep_spare_copy, present_commit
from taskman.store.state import nothing_untold
from taskman.syncing.checkpoint import Checkpoint, Recorded, checkpoint, valid_reason
from taskman.syncing.conflicts import keep_both_sides, showing_conflicts, stop_at_conflicts
from taskman.syncing.credentials import withhold_in_files
from taskman.syncing.exchange import Exchange
from taskman.syncing.stale.notices import BRIEF_BYTES, SHOWN_BYTES, Undone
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
    exchange = Exchange(store, rewound, secret, push)
    checkpoints: list[Checkpoint] = []
    clashes: set[str] = set()
    with writing(store), showing_conflicts(store, SHOWN_BYTES if push else BRIEF_BYTES):
        try:
            for rounds_left in reversed(range(_SETTLING_ROUNDS if keep_both else 1)):
                try:
                    recorded = checkpoint(store, reason)
                    checkpoints.append(recorded.checkpoint)
                    _vet_and_exchange(store, recorded, stale, exchange)
                    break
                except FilesInDoubt as refusal:
                    if not rounds_left:
                        raise
                    clashes.update(refusal.files)
                    if isinstance(refusal, StaleOverwrite):
                        stale = "keep"
                    elif isinstance(refusal, CredentialFound):
                        withhold_in_files(store, refusal.files)
                    else:
                        keep_both_sides(store, refusal.files)
        finally:
            if not exchange.pushed:
                keep_spare_copy(store)
        untold = store.state.untold
        if push and any(untold.values()):
            store.state.untold = nothing_untold()
            store.save()
    return Synced(
        checkpoint=next((each for each in checkpoints if each.rev), checkpoints[-1]),
        kept=[Undone(*each) for each in untold["kept"].items()],
        removed=[Undone(*each) for each in untold["removed"].items()],
        pulled=sorted(exchange.pulled),
        pushed=exchange.pushed,
        new=[path for path in dict.fromkeys(untold["new"]) if (store.root / path).exists()],
        restored=list(untold["restored"]),
        others_here=store.others_present(store.author.name),
        clashes=sorted(clashes),
    )


def _vet_and_exchange(store: Store, recorded: Recorded, stale: OnStale | None, exchange: Exchange) -> None:
    state = store.state
    try:
        has_news = (recorded.head, recorded.snapshots) != (state.vetted, state.vetted_snapshots)
        if recorded.head and (has_news or state.rescues or state.contested):
            from taskman.syncing.stale.decide import vet  # A sync that only pulls starts sooner without it.

            vet(store, recorded.head, recorded, stale)
        stop_at_conflicts(store)
        with suppress(OSError):  # The project may have become a repository since `init`.
            ProjectRepo(store.root.parent, store.programs).hide()
        exchange.run()
    finally:
        # A snapshot that was taken meanwhile stands on an old HEAD, where no check would find it.
        if (store.git.ref(SNAPSHOTS) or "") != recorded.snapshots and store.head() != recorded.head:
            present_commit(store, Authorship(None))


def _require_choice(name: str, given: str | None, kind: Any) -> None:
    if given not in (None, *get_args(kind)):
        choices = " or ".join(f'"{each}"' for each in get_args(kind))
        raise InvalidArgument(f"{name} cannot be {given!r}.", f"Pass {choices}, or leave it out.")
