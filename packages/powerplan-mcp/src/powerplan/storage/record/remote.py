"""The record on a git ref of a remote, changed only by compare-and-swap.

Each commit has the new events as its message and the whole ledger as its one file. The local summary is a
copy of the last that was seen, so reads never need the network.
"""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from planwork_core.errors import PlanworkError
from planwork_core.git import TIMED_OUT, Git, clean_environment, refs
from planwork_core.git.remotes import QUIET_FETCH, without_login
from powerplan.errors import NotShared
from powerplan.group_access import locked_for_group
from powerplan.storage.record.event_json import as_lines, compact, parse_events
from powerplan.storage.record.events import Claim, Event, Renewal
from powerplan.storage.record.ledger import Ledger
from powerplan.storage.record.local import LOG, LedgerSummary, LocalStore, Sharing
from powerplan.storage.state_folder import seen_ref

FORMAT = 2
_FILE = "record.json"
_NETWORK_SECONDS = 20
_CONTENTION_SECONDS = 90
_LONGEST_PAUSE = 6
_MOST_STEPS = 64
_FRESH_SECONDS = 60
_MOST_REFUSALS = 3
"""Of pushes onto one tip. The first few may be due to another clone's push that is still under way."""
_QUIET_PUSH = ("push", "-q", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")


class RemoteStore:
    def __init__(self, local: LocalStore, clock: Callable[[], float]) -> None:
        assert local.folder.checkout
        self._local = local
        self._folder = local.folder
        self._checkout = local.folder.checkout
        self._git = Git.of(self._checkout)
        self._clock = clock
        self._refusals: Counter[str | None] = Counter()
        """How often a push has failed on each tip."""
        self._fetch_seconds = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One exchange at a time in a clone. Edits of the plan do not wait for it."""
        with locked_for_group(Path(self._folder.file("send.lock")), _CONTENTION_SECONDS + _NETWORK_SECONDS):
            # A git that was killed leaves these, and only a turn changes those refs.
            for stale in (self._checkout.common_dir / seen_ref(self._folder.key, "")).glob("*.lock"):
                stale.unlink(missing_ok=True)
            yield

    def attempts(self) -> Iterator[None]:
        """Each retry comes after a random pause, which grows, so that clones that collide drift apart."""
        deadline, steps = time.monotonic() + _CONTENTION_SECONDS, 2
        while time.monotonic() < deadline:
            yield
            steps = min(steps * 2, _MOST_STEPS)
            time.sleep(random.uniform(0, min(self._fetch_seconds * steps, _LONGEST_PAUSE)))
        raise NotShared("Other clones keep changing the team record.", "Nothing was claimed. Try again.")

    def download(self, sharing: Sharing) -> str | None:
        """Give the remote's tip. One round trip."""
        # With a pattern and --prune, a ref that has gone is an answer and no error.
        wanted = [f"+{sharing.ref}*:{seen_ref(self._folder.key, 'record')}*"]
        if sharing.trunk:
            wanted.append(f"+{refs.BRANCHES}{sharing.trunk}*:{seen_ref(self._folder.key, 'trunk')}*")
        fetch = (*QUIET_FETCH, "--prune", "--refmap=", "--", sharing.name, *wanted)
        start = time.monotonic()
        result = self._git.attempt("-c", "fetch.pruneTags=false", *fetch, seconds=_NETWORK_SECONDS)
        self._fetch_seconds = time.monotonic() - start
        if result.status:
            raise _unreachable(sharing, result.errors)
        return refs.tip(self._checkout, seen_ref(self._folder.key, "record"))

    def read_at(self, tip: str, sharing: Sharing) -> tuple[Ledger, Sharing]:
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
            stored = json.loads(self._git.files([f"{tip}:{_FILE}"])[0] or b"")
            if stored["powerplan"] > FORMAT:
                raise PlanworkError("The team record is from a newer powerplan.", "Upgrade powerplan.")
            if (ledger := Ledger.from_json(stored)).is_sound():
                return ledger, sharing._replace(
                    tip=tip, sent=dict(stored["sent"]), is_paused=bool(stored.get("paused"))
                )
        raise NotShared(
            f"{sharing.ref} on {without_login(sharing.name)} holds something other than a team record.",
            "It was left as it is. Name another ref with `powerplan share --ref`; "
            "or, if it was the record, delete it there and run `powerplan share` to restore it.",
        )

    def has_lost_events(self, known: str, tip: str | None) -> bool:
        """Whether the ref was deleted or rewound since it stood at `known`."""
        if tip in (None, known):
            return tip is None
        # git may have cleared away a commit that was rewound.
        is_kept = self._git.ask("rev-parse", "-q", "--verify", f"{known}^{{commit}}").text
        return not (is_kept and tip and self._git.is_ancestor(known, tip))

    def fetch(self) -> None:
        """Bring the local copy up to date. Only in a `turn`."""
        ledger, offset, sharing = self._local.read().summary
        if sharing is None:
            raise NotShared("This clone has just left the shared record.", "Try again.")
        if sharing.tip and not sharing.broken:
            tip = self.download(sharing)
            if tip is None or self.has_lost_events(sharing.tip, tip):
                sharing = sharing._replace(broken="was rewound" if tip else "is gone")
            else:
                if tip != sharing.tip:
                    ledger, sharing = self.read_at(tip, sharing)
                    offset = self._past_sent(sharing, offset)
                sharing = sharing._replace(time=self._clock())
            self._local.save(LedgerSummary(ledger, offset, sharing))
        if sharing.broken:
            raise NotShared(
                f"The team record {sharing.ref} on {without_login(sharing.name)} {sharing.broken}, "
                "so claims may be lost.",
                "Run `powerplan share` to restore it from what this clone knows, or `powerplan share --off`.",
            )

    def push(self, events: Sequence[Event] = ()) -> bool:
        """Send what is kept, and these events. False if the remote has moved on. Only in a `turn`."""
        stored = self._local.read()
        sharing = stored.summary.sharing
        assert sharing
        if stored.recent:
            sharing = sharing._replace(
                sent={**(sharing.sent or {}), self._folder.clone: stored.recent[-1].key}
            )
        ledger = stored.ledger.after(events).pruned()
        tip = self.upload(sharing, ledger, (*stored.recent, *events))
        if tip:
            self._local.save(LedgerSummary(ledger, stored.end, sharing._replace(tip=tip, time=self._clock())))
        return tip is not None

    def upload(self, sharing: Sharing, ledger: Ledger, events: Sequence[Event]) -> str | None:
        """The new tip, if the remote was still at `sharing.tip`. One round trip."""
        new = self._commit(sharing, ledger, events)
        lease = f"--force-with-lease={sharing.ref}:{sharing.tip or ''}"
        push = (*_QUIET_PUSH, lease, "--", sharing.name, f"{new}:{sharing.ref}")
        result = self._git.attempt(*push, seconds=_NETWORK_SECONDS)
        if not result.status:
            return new
        self._refusals[sharing.tip] += 1
        if self._refusals[sharing.tip] >= (2 if result.status == TIMED_OUT else _MOST_REFUSALS):
            raise _unreachable(sharing, result.errors)
        return None

    def send(self) -> None:
        """Exchange news with the remote."""
        with self.turn():
            for _ in self.attempts():
                self.fetch()
                if not self.is_due() or self.push():
                    return

    def send_in_background(self, plan: str) -> None:
        """Start a process that exchanges news if that is due, so that a read never waits for the network."""
        sharing, stamp = self._local.sharing, self._folder.file("tried")
        if (
            not sharing
            or sharing.broken
            or not (self.is_due() or self._clock() - sharing.time > _FRESH_SECONDS)
        ):
            return
        with suppress(OSError):
            pause = min([_FRESH_SECONDS / 2, *(each.seconds / 4 for each in self._renewed_claims())])
            if not os.path.exists(stamp) or time.time() - os.stat(stamp).st_mtime > pause:
                self._folder.overwrite("tried", b"\n")
                subprocess.Popen(
                    [sys.executable, "-m", "powerplan", "share", "--send", "--plan", plan],
                    cwd=self._folder.path,
                    env=clean_environment(),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )

    def history(self) -> list[Event]:
        sharing = self._local.sharing
        if not (sharing and sharing.tip):
            return []
        return parse_events(
            self._git.read("log", "--ignore-missing", "--reverse", "--format=%b", sharing.tip)
        )

    def is_due(self) -> bool:
        """Whether there is news to send. A renewal waits until half of the known lease has passed."""
        if not all(isinstance(event, Renewal) for event in self._local.read().recent):
            return True
        return any(claim.until - self._clock() < claim.seconds / 2 for claim in self._renewed_claims())

    def _renewed_claims(self) -> list[Claim]:
        """The claims with unsent renewals, as the remote has them."""
        stored = self._local.read()
        names = {event.name for event in stored.recent if isinstance(event, Renewal)}
        return [claim for name in names if (claim := stored.summary.ledger.entry(name).claim)]

    def _past_sent(self, sharing: Sharing, offset: int) -> int:
        """Where the unsent events begin in the log. A push may have arrived without our hearing so."""
        unsent = self._folder.read(LOG, offset)
        at = unsent.find(f'"key":"{(sharing.sent or {}).get(self._folder.clone)}"'.encode())
        return offset + unsent.index(b"\n", at) + 1 if at >= 0 else offset

    def _commit(self, sharing: Sharing, ledger: Ledger, events: Sequence[Event]) -> str:
        # Pushing a commit that is there already succeeds whatever the lease says, so each is unique.
        message = b"\n".join([f"powerplan {os.urandom(6).hex()}\n".encode(), *as_lines(events)])
        about = {"powerplan": FORMAT, "sent": sharing.sent or {}, "paused": sharing.is_paused}
        state = compact(about | ledger.as_json())
        staged = seen_ref(self._folder.key, "next")
        parent = f"from {sharing.tip}\n" if sharing.tip else ""
        stream = b"".join(
            (
                f"commit {staged}\ncommitter {sharing.committer} {int(self._clock())} +0000\n".encode(),
                b"data %d\n%s\n" % (len(message), message),
                f"{parent}M 100644 inline {_FILE}\n".encode(),
                b"data %d\n%s\n" % (len(state), state),
            )
        )
        self._git.run("fast-import", "--quiet", "--force", feed=stream)
        return refs.tip(self._checkout, staged) or ""


def _unreachable(sharing: Sharing, said: str) -> NotShared:
    cause = without_login(" ".join(said.split()))[:400]
    return NotShared(
        f"The team record on {without_login(sharing.name)} cannot be reached or changed: {cause}",
        "Try again when it answers. If the host refuses this ref, "
        "name a branch with `powerplan share --ref`.",
    )
