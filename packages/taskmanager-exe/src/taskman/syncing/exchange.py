"""Pulling and pushing until this clone and the origin agree."""

import os
import time

from taskman.errors import OnRewound, OnSecret, OriginProblem, Rewound
from taskman.paths import LAST_SYNCED, TRACKING
from taskman.store.clone import Store
from taskman.store.origin import RemoteOrigin, origin_of
from taskman.syncing.checkpoint import advance, reasons_between, set_aside
from taskman.syncing.conflicts import stop_at_conflicts
from taskman.syncing.credentials import history_would_leak, withheld
from taskman.syncing.pull import pull

_PUSH_ATTEMPTS = 100


class Exchange:
    """What one sync has pulled and pushed, over all its tries."""

    def __init__(self, store: Store, rewound: OnRewound | None, secret: OnSecret | None, push: bool) -> None:
        self._store, self._rewound, self._secret, self._pushes = store, rewound, secret, push
        self._tip: str | None = None
        self.pulled: set[str] = set()
        self.pushed = False

    def run(self) -> None:
        self._origin = origin_of(self._store)
        with self._origin.turn():
            self._tip = self._origin.fetch()
            self._pull(self._rewound)
            self.pushed = self._pushes and self._push()

    def _pull(self, rewound: OnRewound | None = None) -> None:
        store, head, tip = self._store, self._store.head(), self._tip
        base = store.git.merge_base(head, tip) if head and tip else None
        lost = None if rewound == "refill" else self._lost_commit(base)
        if head and lost:
            if not tip or rewound != "follow":
                raise self._refusal_to_refill()
            self.pulled.update(pull(store, tip, store.git.merge_base(head, lost), replant=True))
        elif tip and tip != base:
            self.pulled.update(pull(store, tip, base))
        store.note_origin(tip)
        stop_at_conflicts(store)

    def _push(self) -> bool:
        """Whether there was anything to push."""
        attempt = 0
        while (head := self._store.head()) and head != self._tip:
            would_leak = history_would_leak(self._store, self._tip, head, is_meant=self._secret == "meant")
            try:
                (self._push_only_the_result if would_leak else self._origin.push)(head)
                return True
            except OriginProblem:
                # Another clone may have been quicker. A pause of random length lets the racers spread out.
                attempt += 1
                time.sleep(os.urandom(1)[0] / 255 * min(0.03 * attempt, 0.5))
                tried, self._tip = self._tip, self._origin.fetch()
                if self._tip == tried and self._may_refuse_history(head):
                    self._push_only_the_result(head)
                    return True
                if self._tip == tried or attempt == _PUSH_ATTEMPTS:
                    raise
            self._pull()
        return attempt > 0  # Then the push had arrived, and only its answer was lost.

    def _lost_commit(self, base: str | None) -> str | None:
        """A commit that the origin had when this clone last looked, and no longer has."""
        git, tip = self._store.git, self._tip
        for seen in dict.fromkeys(filter(None, map(git.ref, (TRACKING, LAST_SYNCED)))):
            if not tip or (seen not in (tip, base) and git.merge_base(seen, tip) != seen):
                return seen
        return None

    def _may_refuse_history(self, head: str) -> bool:
        """What a remote refuses, such as a large file, may by now be only in unpushed history."""
        git, unpushed = self._store.git, f"{self._tip}..{head}" if self._tip else head
        rows = git.run("log", "--format=", "--numstat", "--no-renames", unpushed, "--").split(b"\n")
        only_adds = all(row.split(b"\t")[1] == b"0" for row in rows if row)
        is_remote = isinstance(self._origin, RemoteOrigin)
        return is_remote and not only_adds and git.ask("rev-list", "--count", unpushed) != "1"

    def _push_only_the_result(self, head: str) -> None:
        """One commit takes the place of all unpushed ones, with their reasons."""
        store, git, tip = self._store, self._store.git, self._tip
        reasons = withheld(reasons_between(store, tip, head).encode()).decode()
        commit = git.write_commit(git.tree_of(head), [tip], reasons, store.author)
        self._origin.push(commit)
        set_aside(store, head)
        advance(store, commit, {})

    def _refusal_to_refill(self) -> Rewound:
        refill = 'rewound="refill" (--rewound refill) to push it all back.'
        follow = 'rewound="follow" (--rewound follow) to drop that here too and keep your unpushed work'
        return Rewound(
            f"{self._origin} has lost history that it had, perhaps to purge something. Nothing was pushed.",
            f"Ask the user. Then sync with {f'{follow}, or with {refill}' if self._tip else refill}",
        )
