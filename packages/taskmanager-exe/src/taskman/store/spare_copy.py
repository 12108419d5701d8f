"""A copy, in the main clone, of the checkpoints and snapshots that only a worktree has.

`git worktree remove` deletes a worktree's clone without asking, since git ignores it.
"""

from contextlib import suppress

from taskman.errors import ProgramFailed
from taskman.paths import CLONE, SNAPSHOTS, SPARE_COPIES, TRACKING
from taskman.store.clone import Store


def keep_spare_copy(store: Store, ref: str = "HEAD") -> None:
    main = store.sibling(store.project / CLONE)
    if main.root == store.root or not main.is_set_up:
        return
    with suppress(ProgramFailed, OSError):  # A sandbox may forbid it. The commit itself is made.
        commit, spare = store.git.ref(ref), spare_ref(store, ref)
        if commit and commit not in (store.git.ref(TRACKING), copied := main.git.ref(spare)):
            main.git.take(commit, store.git, [main.head(), copied])
            main.git.set_refs({spare: commit})


def spare_ref(store: Store, ref: str = "HEAD") -> str:
    return f"{SPARE_COPIES}/{store.state.clone}{'-snapshots' if ref == SNAPSHOTS else ''}"
