"""The record on a git ref of a remote, changed only by compare-and-swap.

Each commit has the new events as its message and the whole ledger as its one file. The local summary is a
copy of the last that was seen, so reads never need the network.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from planwork_core.errors import PlanworkError
from planwork_core.files import locked
from planwork_core.git import TIMED_OUT, Git, clean_environment, refs
from planwork_core.git.remotes import QUIET_FETCH, without_login
from powerplan.errors import NotShared
from powerplan.storage.record.events import Event, as_lines, compact, new_key, parse_events
from powerplan.storage.record.ledger import Ledger
from powerplan.storage.record.local import LOG, LocalStore, Summary
from powerplan.storage.state_folder import seen_ref

FORMAT = 1
_FILE = "record.json"
_NETWORK_SECONDS = 20
_CONTENTION_SECONDS = 90
_LONGEST_PAUSE = 6
_MOST_STEPS = 64
_FRESH_SECONDS = 60
_MOST_REFUSALS = 3
"""On one tip. The first few may come from another clone's push that is still under way."""
_QUIET_PUSH = ("push", "-q", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")


class Unreachable(NotShared):
    """The remote did not answer, or refused."""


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
        with locked(Path(self._folder.file("send.lock")), _CONTENTION_SECONDS + _NETWORK_SECONDS):
            # A git that was killed leaves these, and only a turn changes those refs.
            for stale in (self._checkout.common_dir / seen_ref(self._folder.key, "")).glob("*.lock"):
                stale.unlink(missing_ok=True)
            yield

    def download(self, remote: dict[str, Any]) -> tuple[str | None, Ledger | None]:
        """The remote's tip, and its ledger unless that is the one that we have. One round trip."""
        # With a pattern and --prune, a ref that has gone is an answer and no error.
        wanted = [f"+{remote['ref']}*:{seen_ref(self._folder.key, 'record')}*"]
        if remote.get("trunk"):
            wanted.append(f"+{refs.BRANCHES}{remote['trunk']}*:{seen_ref(self._folder.key, 'trunk')}*")
        fetch = (*QUIET_FETCH, "--prune", "--refmap=", "--", remote["name"], *wanted)
        start = time.monotonic()
        result = self._git.attempt("-c", "fetch.pruneTags=false", *fetch, seconds=_NETWORK_SECONDS)
        self._fetch_seconds = time.monotonic() - start
        if result.status:
            raise _unreachable(remote, result.errors)
        tip = refs.tip(self._checkout, seen_ref(self._folder.key, "record"))
        return tip, self._ledger_at(tip, remote) if tip and tip != remote.get("tip") else None

    def fetch(self) -> None:
        """Bring the local copy up to date. Only in a `turn`."""
        ledger, offset, remote = self._local.read().summary
        if remote is None:
            raise NotShared("This clone has just left the shared record.", "Try again.")
        if not remote.get("broken"):
            tip, newer = self.download(remote)
            if tip and self._git.is_ancestor(remote["tip"], tip):
                if newer:
                    ledger, offset = newer, self._past_sent(newer, offset)
                remote = remote | {"tip": tip, "time": self._clock()}
            else:
                remote = remote | {"broken": "was rewound" if tip else "is gone"}
            self._local.save(Summary(ledger, offset, remote))
        if remote.get("broken"):
            raise NotShared(
                f"The team record {remote['ref']} on {_shown(remote)} {remote['broken']}, "
                "so claims may be lost.",
                "Run `powerplan share` to restore it from what this clone knows, or `powerplan share --off`.",
            )

    def push(self, events: Sequence[Event] = ()) -> bool:
        """Send what is kept, and these events. False if the remote has moved on. Only in a `turn`."""
        reading = self._local.read()
        remote = reading.summary.remote
        assert remote
        ledger = reading.ledger.after(events).pruned()
        if reading.recent:
            ledger.sent = ledger.sent | {self._folder.clone: reading.recent[-1]["key"]}
        tip = self.upload(remote, ledger, (*reading.recent, *events))
        if tip:
            self._local.save(Summary(ledger, reading.end, remote | {"tip": tip, "time": self._clock()}))
        return tip is not None

    def upload(self, remote: dict[str, Any], ledger: Ledger, events: Sequence[Event]) -> str | None:
        """The new tip, if the remote was still at `remote["tip"]`. One round trip."""
        old = remote.get("tip")
        new = self._commit(remote, ledger, events)
        lease = f"--force-with-lease={remote['ref']}:{old or ''}"
        push = (*_QUIET_PUSH, lease, "--", remote["name"], f"{new}:{remote['ref']}")
        result = self._git.attempt(*push, seconds=_NETWORK_SECONDS)
        if not result.status:
            return new
        self._refusals[old] += 1
        if self._refusals[old] >= (2 if result.status == TIMED_OUT else _MOST_REFUSALS):
            raise _unreachable(remote, result.errors)
        return None

    def attempts(self) -> Iterator[None]:
        """Each retry comes after a random pause, which grows, so that clones that collide drift apart."""
        deadline, steps = time.monotonic() + _CONTENTION_SECONDS, 2
        while time.monotonic() < deadline:
            yield
            steps = min(steps * 2, _MOST_STEPS)
            longest = min(self._fetch_seconds * steps, _LONGEST_PAUSE)
            time.sleep(longest * os.urandom(1)[0] / 256)
        raise Unreachable("Other clones keep changing the team record.", "Nothing was claimed. Try again.")

    def send(self) -> None:
        """Exchange news with the remote."""
        with self.turn():
            for _ in self.attempts():
                self.fetch()
                if not self.is_due() or self.push():
                    return

    def send_in_background(self, plan: str) -> None:
        """For reads, which never wait for the network."""
        remote = self._local.read().summary.remote or {}
        stamp = self._folder.file("tried")
        if remote.get("broken") or not (self.is_due() or self._clock() - remote["time"] > _FRESH_SECONDS):
            return
        with suppress(OSError):
            pause = min([_FRESH_SECONDS / 2, *(each["seconds"] / 4 for each in self._renewed_claims())])
            if not os.path.exists(stamp) or time.time() - os.stat(stamp).st_mtime > pause:
                import subprocess

                Path(stamp).touch()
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
        tip = (self._local.read().summary.remote or {}).get("tip")
        return parse_events(self._git.attempt("log", "--reverse", "--format=%b", tip).output) if tip else []

    def is_due(self) -> bool:
        """A renewal waits until half of the lease that the others know of has passed."""
        if any(event["kind"] != "renewed" for event in self._local.read().recent):
            return True
        return any(claim["until"] - self._clock() < claim["seconds"] / 2 for claim in self._renewed_claims())

    def _renewed_claims(self) -> list[Event]:
        """As the remote has them."""
        reading = self._local.read()
        known = reading.summary.ledger
        names = {known.origin(event["name"]) for event in reading.recent if event["kind"] == "renewed"}
        return [claim for name in names if name in known.entries and (claim := known.entries[name].claim)]

    def _past_sent(self, ledger: Ledger, offset: int) -> int:
        """A push may have arrived although we never heard so."""
        unsent = self._folder.read(LOG, offset)
        at = unsent.find(f'"key":"{ledger.sent.get(self._folder.clone)}"'.encode())
        return offset + unsent.index(b"\n", at) + 1 if at >= 0 else offset

    def _ledger_at(self, tip: str, remote: dict[str, Any]) -> Ledger:
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
            stored = json.loads(self._git.files([f"{tip}:{_FILE}"])[0] or b"")
            if stored["powerplan"] > FORMAT:
                raise PlanworkError("The team record is from a newer powerplan.", "Upgrade powerplan.")
            if (ledger := Ledger.from_json(stored)).is_sound():
                return ledger
        raise NotShared(
            f"{remote['ref']} on {_shown(remote)} holds something other than a team record.",
            "It was left as it is. Name another ref with `powerplan share --ref`; "
            "or, if it was the record, delete it there and run `powerplan share` to restore it.",
        )

    def _commit(self, remote: dict[str, Any], ledger: Ledger, events: Sequence[Event]) -> str:
        # Pushing a commit that is there already succeeds whatever the lease says, so each is unique.
        message = b"\n".join([f"powerplan {new_key()}\n".encode(), *as_lines(events)])
        state = compact({"powerplan": FORMAT, **ledger.as_json()})
        staged = seen_ref(self._folder.key, "next")
        parent = f"from {remote['tip']}\n" if remote.get("tip") else ""
        stream = b"".join(
            (
                f"commit {staged}\ncommitter {remote['committer']} {int(self._clock())} +0000\n".encode(),
                b"data %d\n%s\n" % (len(message), message),
                f"{parent}M 100644 inline {_FILE}\n".encode(),
                b"data %d\n%s\n" % (len(state), state),
            )
        )
        self._git.run("fast-import", "--quiet", "--force", feed=stream)
        return refs.tip(self._checkout, staged) or ""


def _shown(remote: dict[str, Any]) -> str:
    return without_login(remote["name"])


def _unreachable(remote: dict[str, Any], said: str) -> Unreachable:
    cause = without_login(" ".join(said.split()))[:400]
    return Unreachable(
        f"The team record on {_shown(remote)} cannot be reached or changed: {cause}",
        "Try again when it answers. If the host refuses this ref, "
        "name a branch with `powerplan share --ref`.",
    )
