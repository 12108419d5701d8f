"""A copy, in the main clone, of the checkpoints that a worktree has not pushed.

`git worktree remove` deletes a worktree's clone without asking, since git ignores it.
"""

from __future__ import annotations

from contextlib import suppress

from taskman.errors import ProgramFailed
from taskman.paths import CLONE, SPARE_COPIES, TRACKING
from taskman.store.clone import Store


def keep_spare_copy(store: Store) -> None:
    main = store.sibling(store.project / CLONE)
    if main.root == store.root or not main.is_set_up:
        return
    with suppress(ProgramFailed, OSError):  # A sandbox may forbid it. The checkpoint itself is made.
        head, ref = store.head(), spare_ref(store)
        if head and head not in (store.git.ref(TRACKING), copied := main.git.ref(ref)):
            main.git.take(head, store.git, [main.head(), copied])
            main.git.set_ref(ref, head)


def spare_ref(store: Store) -> str:
    return f"{SPARE_COPIES}/{store.state['clone']}"
