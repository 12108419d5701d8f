"""Telling what a change from outside means: a reopening, a tick, a rewording, a loss, or git at work."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from planwork_core.errors import PlanworkError
from powerplan.identity.following import follow
from powerplan.plan.model import Plan, Task
from powerplan.storage.outside.losses import Loss, erased_changes
from powerplan.storage.outside.seen import Seen, seen_bytes
from powerplan.storage.record.view import RecordView, is_settled
from powerplan.vcs.git import Git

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
        return _Change(record, seen, parse(data)).interpret() if data is not None else None
    return None


class _Change:
    def __init__(self, record: RecordView, seen: Seen, before: Plan) -> None:
        self._record = record
        self._seen = seen
        self._before = before
        self._after = record.plan
        checkout = record.folder.checkout
        self._git = Git(checkout) if checkout and checkout.is_git else None

    def interpret(self) -> Loss | None:
        record = self._record
        if record.head.branch and self._seen.branch not in (None, record.head.branch):
            return None  # Another branch's plan is no later version of this one.
        changes = follow(self._before, self._after)
        record.learn_names(changes)
        flipped = [(old, new) for old, new in changes.pairs() if is_settled(old) != is_settled(new)]
        unticked = [new for old, new in flipped if is_settled(old)]
        if unticked and len(unticked) == len(flipped) and self._is_reopening():
            for task in unticked:
                record.settle("reopened", task, None, was_here=True)
            return None
        self._record_ticks([new for _, new in flipped if is_settled(new)])
        entries = erased_changes(record.folder, self._before, self._after, record.now)
        return Loss(entries, self._before.data.decode()) if entries and not self._is_gits_doing else None

    def _record_ticks(self, ticked: list[Task]) -> None:
        """Any other tick by hand counts for as long as it is in a worktree's file."""
        record = self._record
        for task in ticked:
            entry = record.entry(task)
            is_news = entry.claim or entry.kind == "reopened" or (record.remote and not entry.outcome)
            is_holders = entry.claim is not None and record.is_here(entry.claim) and entry.kind != "reopened"
            if is_news and (is_holders or not self._is_gits_doing):
                agent = entry.claim["agent"] if entry.claim and is_holders else task.markers.agent
                record.settle("finished" if task.done else "failed", task, agent, heads=[self._seen.commit])

    def _is_reopening(self) -> bool:
        if not only_unticks(self._before, self._after):
            return False
        if not (self._git and self._is_gits_doing):
            return True
        # A tick with no signature leaves no trace when it is taken back, so the bytes may equal git's by
        # chance.
        versions = self._versions
        if self._record.head.commit == self._seen.commit:
            was_written_by_git = not self._git.attempt("diff-files", "--name-only", "--", self._path).output
            return not (was_written_by_git or same_text(versions["stash"], self._before.data))
        was_committed = self._git.attempt("log", "-g", "-1", "--format=%P %gs", "HEAD").text
        return (
            was_committed.startswith(f"{self._seen.commit} commit") and versions["then"] != versions["head"]
        )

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

    @property
    def _path(self) -> str:
        return self._record.folder.inside

    @cached_property
    def _versions(self) -> dict[str, bytes | None]:
        revisions = {"head": "HEAD", "index": "", "stash": "refs/stash", "earlier": "ORIG_HEAD"}
        revisions["then"] = self._seen.commit or "HEAD"
        names = [f"{revision}:{self._path}" for revision in revisions.values()]
        return dict(zip(revisions, self._git.files(names), strict=True)) if self._git else {}
