"""Telling what a change from outside means: a reopening, a tick, a rewording, a loss, or git at work."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from planwork_core.errors import PlanworkError
from planwork_core.git import Git
from powerplan.identity.following import Changes, follow
from powerplan.plan.model import Plan, Task
from powerplan.storage.outside.losses import Loss, erased_changes
from powerplan.storage.outside.seen import Seen, seen_bytes
from powerplan.storage.record import ticks
from powerplan.storage.record.events import Event
from powerplan.storage.record.lapses import CLOCK_DIFFERENCE
from powerplan.storage.record.ledger import Entry
from powerplan.storage.record.ticks import is_settled
from powerplan.storage.record.view import RecordView

_OUTCOME = re.compile(rb"(?i)(?<=\[)x(?=\])|\s*\[status\s?:\s*failed\s*\]|\r")


def only_unticks(before: Plan, after: Plan) -> bool:
    def blank(found: re.Match[bytes]) -> bytes:
        return b" " if found[0] in b"xX" else b""

    return _OUTCOME.sub(blank, before.source).rstrip() == _OUTCOME.sub(blank, after.source).rstrip()


def same_text(one: bytes | None, other: bytes | None) -> bool:
    """git may change line endings on the way."""
    return one is not None and other is not None and one.replace(b"\r", b"") == other.replace(b"\r", b"")


def take_note(record: RecordView, seen: Seen, parse: Callable[[bytes], Plan]) -> Loss | None:
    """Add the events that the change since `seen` amounts to."""
    data = seen_bytes(record.folder, seen)
    with suppress(PlanworkError):
        return _Change(record, seen, parse, data).interpret() if data is not None else None
    return None


class _Change:
    def __init__(self, record: RecordView, seen: Seen, parse: Callable[[bytes], Plan], before: bytes) -> None:
        self._record = record
        self._seen = seen
        self._parse = parse
        self._before = parse(before)
        self._after = record.plan
        checkout = record.folder.checkout
        self._git = Git.of(checkout) if checkout and checkout.is_git else None

    def interpret(self) -> Loss | None:
        record = self._record
        if record.head.branch and self._seen.branch not in (None, record.head.branch):
            # Another branch's plan is no earlier version of this one. What this branch has committed is.
            committed = self._versions.get("head")
            self._record_ticks(follow(self._parse(committed), self._after) if committed else Changes({}, []))
            return None
        changes = follow(self._before, self._after)
        record.learn_names(changes)
        flipped = [(old, new) for old, new in changes.pairs() if is_settled(old) != is_settled(new)]
        if flipped and all(is_settled(old) for old, _ in flipped) and self._is_reopening():
            for old, new in flipped:
                if self._was_the_latest_tick(old, record.entry(new).outcome):
                    record.notice(new, new, None)
            return None
        self._record_ticks(changes)
        entries = erased_changes(record.folder, self._before, self._after, record.now)
        if not entries or (self._is_gits_doing and not self._was_saved_and_committed):
            return None
        erased = {id for entry in entries for id in entry["tasks"]}
        for old, new in flipped:
            if is_settled(old) and new.id in erased and (outcome := record.entry(new).outcome):
                record.add("erased", new, None, of=outcome["key"])
        return Loss(entries, self._before.data.decode())

    def _was_the_latest_tick(self, ticked: Task, outcome: Event | None) -> bool:
        """The task may have been reopened elsewhere and done again since this copy was last seen."""
        if outcome is None or "overruled" not in outcome:
            return outcome is None or outcome["kind"] != "reopened"
        if ticks.stamp_shown(ticked) != outcome.get("stamp"):
            return False
        margin = 0 if self._record.is_in_this_clone(outcome) else CLOCK_DIFFERENCE
        return outcome["stamp"] not in outcome["overruled"] or outcome["time"] + margin <= self._seen.time

    def _record_ticks(self, changes: Changes) -> None:
        """Any other tick by hand counts for as long as it is in a worktree's file."""
        record = self._record
        for old, task in changes.pairs():
            if is_settled(task) and ticks.kind_shown(old) != ticks.kind_shown(task):
                entry = record.entry(task)
                is_holders = entry.claim is not None and record.is_here(entry.claim)
                if self._is_news(old, task, entry) and self._was_typed(by_holder=is_holders):
                    record.notice(task, task, self._author(task, entry), heads=[self._seen.commit])
        # Its holder's tick counts however it came.
        for origin, entry in record.active():
            if entry.claim and record.is_here(entry.claim) and not entry.outcome:
                claimed = record.find(origin)
                if claimed and is_settled(claimed):
                    record.notice(claimed, claimed, entry.claim["agent"], heads=[self._seen.commit])

    def _was_typed(self, *, by_holder: bool) -> bool:
        """A holder who ticks a reopened task again may give just the bytes that are committed."""
        return not self._is_gits_doing or (by_holder and not self._was_written_by_git)

    def _is_news(self, old: Task, task: Task, entry: Entry) -> bool:
        if entry.outcome is None:
            return bool(entry.claim or self._record.remote)
        # Nobody types another's signature or a failure again: a stash has brought them back.
        is_typed = task.done and old.markers.agent == task.markers.agent
        is_back = not is_typed and ticks.stamp_shown(task) in entry.outcome.get("overruled", ())
        return entry.kind not in ("finished", ticks.kind_shown(task)) and not is_back

    def _author(self, task: Task, entry: Entry) -> str | None:
        return (
            entry.claim["agent"] if entry.claim and self._record.is_here(entry.claim) else task.markers.agent
        )

    def _is_reopening(self) -> bool:
        if not only_unticks(self._before, self._after):
            return False
        if not (self._git and self._is_gits_doing):
            return True
        # A tick with no signature leaves no trace when it is taken back, so the bytes may equal git's by
        # chance.
        versions = self._versions
        if self._record.head.commit == self._seen.commit:
            return not (self._was_written_by_git or same_text(versions["stash"], self._before.data))
        return self._was_committed_here

    @cached_property
    def _was_committed_here(self) -> bool:
        """All that git has done is one plain commit, which changed the plan."""
        if self._git is None or self._versions["then"] == self._versions["head"]:
            return False
        last_move = self._git.attempt("log", "-g", "-1", "--format=%P %gs", "HEAD").text
        return last_move.startswith(f"{self._seen.commit} commit")

    @property
    def _was_saved_and_committed(self) -> bool:
        """git's bytes are then the writer's, and what they replaced is nowhere in git."""
        kept = (self._versions.get(name) for name in ("then", "stash"))
        return not any(same_text(each, self._before.data) for each in kept) and self._was_committed_here

    @cached_property
    def _is_gits_doing(self) -> bool:
        versions = self._versions
        if any(same_text(versions.get(name), self._after.data) for name in ("head", "index")):
            return True
        # git took the changes away, and the file was edited afterwards.
        has_left_head = self._record.head.commit != self._seen.commit
        is_stashed = same_text(versions.get("stash"), self._before.data)
        was_committed = has_left_head and same_text(versions.get("earlier"), self._before.data)
        return (is_stashed or was_committed) and not same_text(versions.get("head"), self._before.data)

    @cached_property
    def _was_written_by_git(self) -> bool:
        """Or it has seen this very file since: the index has its time and its inode."""
        return bool(self._git and not self._git.attempt("diff-files", "--name-only", "--", self._path).output)

    @property
    def _path(self) -> str:
        return self._record.folder.inside

    @cached_property
    def _versions(self) -> dict[str, bytes | None]:
        revisions = {"head": "HEAD", "index": "", "stash": "refs/stash", "earlier": "ORIG_HEAD"}
        revisions["then"] = self._seen.commit or "HEAD"
        names = [f"{revision}:{self._path}" for revision in revisions.values()]
        return dict(zip(revisions, self._git.files(names), strict=True)) if self._git else {}
