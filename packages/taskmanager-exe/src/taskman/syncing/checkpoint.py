"""Named versions: a commit of the files on disk, on top of HEAD."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from planwork_core.errors import InvalidArgument
from taskman.errors import Conflict, ProgramFailed
from taskman.merge.conflict_markers import bare_markers, has_leftover_marker
from taskman.merge.files import Version, load
from taskman.paths import FOLDED, SNAPSHOTS, TRACKING
from taskman.store import atomic_swap
from taskman.store.capture import Captured, capture
from taskman.store.clone import Store
from taskman.store.journal import Edits, Journal, writing
from taskman.store.snapshots import keep_spare_copy
from taskman.store.staging import move_head, staging
from taskman.syncing import conflicts
from taskman.vcs.jj import WorkingCopy, change_id
from taskman.vcs.log import log
from taskman.vcs.repository import Differences

MAX_REASON_CHARACTERS = 100_000
_CAPTURE_ATTEMPTS = 10


class Checkpoint(NamedTuple):
    rev: str | None
    """None if nothing had changed."""
    reason: str
    files: list[str]
    new: list[str]
    """Those of the files that were not there before."""
    held: list[str]
    """New files that were left out: they look secret, or the user's git ignores them."""


class Recorded(NamedTuple):
    checkpoint: Checkpoint
    head: str | None
    parent: str | None
    """The new commit's only one. None if there is no new commit."""
    changes: Differences
    snapshots: str
    """The chain of the snapshots that came before. Empty if there are none."""


def describe(store: Store, reason: str) -> Checkpoint:
    """Record the files under a reason, in this clone."""
    reason = valid_reason(reason)
    with writing(store), conflicts.showing_conflicts(store):
        recorded = checkpoint(store, reason)
        keep_spare_copy(store)
    return recorded.checkpoint


def valid_reason(reason: str) -> str:
    if not reason.strip() or "\0" in reason or len(reason) > MAX_REASON_CHARACTERS:
        raise InvalidArgument(
            f"A reason is text of 1 to {MAX_REASON_CHARACTERS:,} characters, without NUL.",
            "Say in a few words what changed and why.",
        )
    return reason.strip()


def checkpoint(store: Store, reason: str) -> Recorded:
    """Under the clone's lock."""
    jj_was_used = store.jj.operation() != store.state.jj_operation
    working_copy = store.jj.working_copy() if jj_was_used and store.jj.is_usable() else WorkingCopy()
    if working_copy.conflicted:
        raise Conflict(
            f"A jj command left a conflict in {store.root}.",
            "`jj status` there names the files. Edit them, then try again.",
        )
    head = store.head()
    may_hold_markers = jj_was_used or store.state.conflicts
    parents, folded = _footing(store, head) if head and may_hold_markers else ([head], {})
    notes = (working_copy.description, *folded.values())
    is_due = bool(folded or working_copy.stale or working_copy.description)
    # No snapshot may come between reading the files and moving HEAD, or it would seem the older version.
    with staging(store):
        snapshots = store.git.ref(SNAPSHOTS) or ""
        (tree, held), changes, versions = _settled_files(store, parents[0])
        _require_utf8_names(path for path, version in versions.items() if version)
        conflicts.require_resolved(store, versions)
        if not changes and not is_due:
            return Recorded(Checkpoint(None, reason, [], [], held), head, None, {}, snapshots)
        if not changes:  # The trees may still differ by a repository inside the store.
            tree = store.git.tree_of(parents[0])
        message = "\n\n".join(dict.fromkeys(filter(None, (reason, *notes))))
        commit = store.git.write_commit(tree, parents, message, store.author)
        if head and folded:
            set_aside(store, head)
        move_head(store, commit)
    _let_jj_follow(store, commit)
    store.git.pack_if_due()
    new = [path for path, change in changes.items() if not change.before]
    named = Checkpoint(change_id(commit), reason, list(changes), new, held)
    return Recorded(named, commit, None if folded else head, changes, snapshots)


def advance(store: Store, commit: str, edits: Edits, other_refs: Mapping[str, str] | None = None) -> None:
    """Bring HEAD and the files to a commit that taskman has made or fetched, which needs no vetting."""
    store.state.vetted = commit
    Journal(store).apply(edits, commit, other_refs)
    _let_jj_follow(store, commit)


def set_aside(store: Store, head: str) -> None:
    """Before another commit takes the place of these. Search still finds what they held."""
    store.git.set_refs({f"{FOLDED}/{head}": head})


def reasons_between(store: Store, base: str | None, head: str) -> str:
    commits = log(store.git, "--reverse", "--no-merges", f"{base}..{head}" if base else head, "--")
    return "\n\n".join(dict.fromkeys(each.revision.reason for each in commits))


def _let_jj_follow(store: Store, head: str) -> None:
    """After HEAD moved. jj notices that by itself; it only needs tidying if it recorded something since."""
    if store.jj.operation() != store.state.jj_operation and store.jj.is_usable():
        with suppress(ProgramFailed):  # The work is recorded, and an untidy `jj log` is no failure.
            store.jj.drop_working_copy_unless_on(head)
            store.state.jj_operation = store.jj.operation()
            store.save()


def _footing(store: Store, head: str) -> tuple[list[str | None], dict[str, str]]:
    """The parents of a new checkpoint, and the commits that it takes the place of, with their messages.

    Those are the unpushed ones in which plain jj or git recorded conflict markers, and all later ones.
    """
    checked = filter(None, (store.state.vetted, TRACKING))
    walk = ("--topo-order", "--reverse", "--ignore-missing", head, "--not", *checked, "--")
    parents: list[str | None] = []
    folded: dict[str, str] = {}
    for each in log(store.git, "--patch", "--unified=0", "--diff-merges=first-parent", *walk):
        if not folded.keys().isdisjoint(each.parents) or _adds_markers(store, each.changes):
            parents += [parent for parent in each.parents if parent not in (*folded, *parents)]
            folded[each.commit] = each.revision.reason
    return (parents or [None], folded) if folded else ([head], {})


def _adds_markers(store: Store, patch: bytes) -> bool:
    if re.search(rb"(?m)^diff --git a/\.jjconflict-", patch):  # How jj stores a conflict in git.
        return True
    added = b"\n".join(re.findall(rb"(?m)^\+(.*)", patch))
    return has_leftover_marker(added) or bool(store.state.conflicts and bare_markers(added))


def _require_utf8_names(paths: Iterable[str]) -> None:
    """git would record any other name, and jj would then fail in every clone."""
    if odd := [path for path in paths if path.encode(errors="replace").decode() != path]:
        raise InvalidArgument(f"The file name {odd[0]!r} is not UTF-8.", "Rename the file.")


def _settled_files(store: Store, head: str | None) -> tuple[Captured, Differences, dict[str, Version | None]]:
    """The files on disk, read again if one was caught between being emptied and being written."""
    for _ in range(_CAPTURE_ATTEMPTS):
        captured = capture(store, head)
        changes = store.git.changes(store.git.tree_of(head), captured.tree)
        loaded = load(store.git, (change.after for change in changes.values()))
        versions = {path: loaded[change.after] for path, change in changes.items()}
        emptied = (path for path, now in versions.items() if changes[path].before and now and not now.data)
        if not any(atomic_swap.wait_for_refill(store.root / path) for path in emptied):
            break
    return captured, changes, versions
