"""Pulling and pushing until this clone and the origin agree."""

from __future__ import annotations

import os
import time

from taskman.errors import OnRewound, OnSecret, OriginProblem, Rewound
from taskman.paths import LAST_SYNCED, TRACKING
from taskman.store.clone import Store
from taskman.store.journal import Journal
from taskman.store.origin import Origin
from taskman.syncing.checkpoint import Recorded, let_jj_follow, reasons_between, set_aside
from taskman.syncing.conflicts import stop_at_conflicts
from taskman.syncing.credentials import history_would_leak, withheld
from taskman.syncing.pull import pull, replant

_PUSH_ATTEMPTS = 100


class Exchange:
    """During this clone's turn at the origin."""

    def __init__(
        self, store: Store, journal: Journal, origin: Origin, recorded: Recorded, pulled: set[str]
    ) -> None:
        self._store, self._journal, self._origin = store, journal, origin
        self._head, self._recorded = recorded.head, recorded
        self._tip = origin.fetch()
        self.pulled = pulled

    def pull(self, rewound: OnRewound | None = None) -> None:
        store, head, tip = self._store, self._head, self._tip
        base = self._base()
        lost = None if rewound == "refill" else self._lost_commit(base)
        if head and lost:
            if not tip or rewound != "follow":
                raise self._rewound()
            self._head, files = replant(store, self._journal, head, tip, lost)
            self.pulled.update(files)
        elif tip:
            self._head, files = pull(store, self._journal, head, tip, base)
            self.pulled.update(files)
        store.note_origin(tip)
        stop_at_conflicts(store)

    def push(self, secret: OnSecret | None) -> bool:
        """Whether there was anything to push."""
        attempt = 0
        while self._head and self._head != self._tip:
            would_leak = history_would_leak(self._store, self._tip, self._head, is_meant=secret == "meant")
            try:
                (self._push_only_the_result if would_leak else self._origin.push)(self._head)
                return True
            except OriginProblem:
                # Another clone may have been quicker. A pause of random length lets the racers spread out.
                attempt += 1
                time.sleep(os.urandom(1)[0] / 255 * min(0.03 * attempt, 0.5))
                tried, self._tip = self._tip, self._origin.fetch()
                if self._tip == tried and self._origin.may_refuse and self._history_has_more(self._head):
                    self._push_only_the_result(self._head)
                    return True
                if self._tip == tried or attempt == _PUSH_ATTEMPTS:
                    raise
            self.pull()
        return attempt > 0  # Then the push had arrived, and only its answer was lost.

    def _base(self) -> str | None:
        """The newest commit that both have."""
        head, tip = self._head, self._tip
        if not head or not tip or head == tip:
            return head
        git, parent = self._store.git, self._recorded.parent
        is_one_new_checkpoint = parent and head == self._recorded.head
        if is_one_new_checkpoint and (parent == tip or parent in git.parents_of(tip)):
            return parent
        return git.ask("merge-base", head, tip)

    def _lost_commit(self, base: str | None) -> str | None:
        """A commit that the origin had when this clone last looked, and no longer has."""
        git, tip = self._store.git, self._tip
        for seen in dict.fromkeys(filter(None, map(git.ref, (TRACKING, LAST_SYNCED)))):
            if not tip or (seen not in (tip, base) and git.ask("merge-base", seen, tip) != seen):
                return seen
        return None

    def _history_has_more(self, head: str) -> bool:
        """What the origin refuses, such as a large file, may by now be only in unpushed history."""
        git, unpushed = self._store.git, f"{self._tip}..{head}" if self._tip else head
        rows = git.run("log", "--format=", "--numstat", "--no-renames", unpushed, "--").split(b"\n")
        only_adds = all(row.split(b"\t")[1] == b"0" for row in rows if row)
        return not only_adds and git.ask("rev-list", "--count", unpushed) != "1"

    def _push_only_the_result(self, head: str) -> None:
        """One commit takes the place of all unpushed ones, with their reasons."""
        store, git, tip = self._store, self._store.git, self._tip
        reasons = withheld(reasons_between(store, tip, head).encode()).decode()
        commit = git.write_commit(git.tree_of(head), [tip], reasons, store.author)
        self._origin.push(commit)
        set_aside(store, head)
        store.state["vetted"] = commit
        self._journal.apply({}, commit)
        let_jj_follow(store, commit)

    def _rewound(self) -> Rewound:
        follow = (
            'rewound="follow" (--rewound follow) to drop that here too and keep your unpushed work, or with '
        )
        return Rewound(
            f"{self._origin} has lost history that it had, perhaps to purge something. Nothing was pushed.",
            f"Ask the user. Then sync with {follow if self._tip else ''}"
            'rewound="refill" (--rewound refill) to push it all back.',
        )
