"""Leaving out of history the commits in which plain jj or git recorded an unresolved conflict."""

import re
from typing import NamedTuple

from taskman.merge.conflict_markers import bare_markers, has_leftover_marker
from taskman.paths import TRACKING
from taskman.store.clone import Store
from taskman.vcs.log import log


class CheckpointBase(NamedTuple):
    """What a new checkpoint stands on."""

    parents: list[str | None]
    folded: dict[str, str]
    """The commits that it takes the place of, each with its message."""


def footing(store: Store, head: str) -> CheckpointBase:
    """HEAD, unless a commit that was never pushed holds markers: then what that and later ones came from."""
    checked = filter(None, (store.state.vetted, TRACKING))
    walk = ("--topo-order", "--reverse", "--ignore-missing", head, "--not", *checked, "--")
    parents: list[str | None] = []
    folded: dict[str, str] = {}
    for each in log(store.git, "--patch", "--unified=0", "--diff-merges=first-parent", *walk):
        if not folded.keys().isdisjoint(each.parents) or _adds_markers(store, each.changes):
            parents += [parent for parent in each.parents if parent not in (*folded, *parents)]
            folded[each.commit] = each.revision.reason
    return CheckpointBase(parents or [None], folded) if folded else CheckpointBase([head], {})


def _adds_markers(store: Store, patch: bytes) -> bool:
    if re.search(rb"(?m)^diff --git a/\.jjconflict-", patch):  # How jj stores a conflict in git.
        return True
    added = b"\n".join(re.findall(rb"(?m)^\+(.*)", patch))
    return has_leftover_marker(added) or bool(store.state.conflicts and bare_markers(added))
