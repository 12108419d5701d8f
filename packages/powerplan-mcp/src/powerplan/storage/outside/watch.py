"""Telling what a change from outside means: a reopening, a tick, a rewording, a loss, or git at work."""

from __future__ import annotations

import re
from functools import cached_property

from planwork_core.git import GitReader
from powerplan.identity.following import follow
from powerplan.plan.model import Plan, Task
from powerplan.storage.outside.last_version import last_bytes
from powerplan.storage.outside.losses import Loss, erased_changes
from powerplan.storage.parse_cache import parse_or_none
from powerplan.storage.record import ticks
from powerplan.storage.record.entry import Entry
from powerplan.storage.record.events import Erasure, Reopening, Settlement
from powerplan.storage.record.lapses import CLOCK_DIFFERENCE
from powerplan.storage.record.ticks import is_settled
from powerplan.storage.record.view import RecordView

_OUTCOME = re.compile(rb"(?i)(?<=\[)x(?=\])|\s*\[status\s?:\s*failed\s*\]|\r")


def only_unticks(before: Plan, after: Plan) -> bool:
    def blank(found: re.Match[bytes]) -> bytes:
        return b" " if found[0] in b"xX" else b""

    return _OUTCOME.sub(blank, before.source).rstrip() == _OUTCOME.sub(blank, after.source).rstrip()


def same_text(one: bytes | None, other: bytes | None) -> bool:
    """Whether they are equal but for line endings, which git may change."""
    return one is not None and other is not None and one.replace(b"\r", b"") == other.replace(b"\r", b"")


def note_outside_edit(record: RecordView) -> list[Loss]:
    """Add the events that the change since the last version amounts to, and give what it has erased."""
    before = parse_or_none(last_bytes(record.folder, record.last_version), record.plan)
    return _OutsideEdit(record, before).interpret() if before else []


class _OutsideEdit:
    def __init__(self, record: RecordView, before: Plan) -> None:
        self._record = record
        self._last = record.last_version
        self._before = before
        self._after = record.plan
        checkout = record.folder.checkout
        self._git = GitReader.of(checkout) if checkout and checkout.is_git else None
        self._has_switched = bool(record.head.branch) and self._last.branch not in (None, record.head.branch)

    @cached_property
    def _pairs(self) -> list[tuple[Task, Task]]:
        """Each task before and after. After a switch of branch, "before" is what that branch committed."""
        before = (
            parse_or_none(self._versions.get("head"), self._after) if self._has_switched else self._before
        )
        return list(follow(before, self._after).pairs()) if before else []

    def interpret(self) -> list[Loss]:
        record = self._record
        if self._has_switched:
            self._record_ticks()
            return []
        record.rename(self._pairs)
        flipped = [(old, new) for old, new in self._pairs if is_settled(old) != is_settled(new)]
        if flipped and all(is_settled(old) for old, _ in flipped) and self._is_reopening():
            for old, new in flipped:
                if self._was_the_latest_tick(old, record.entry(new).outcome):
                    record.settle("reopened", new, None, shown=new, was_here=True)
            return []
        self._record_ticks()
        entries = erased_changes(record.folder, self._before, self._after, record.now)
        if not entries or (self._is_gits_doing and not self._was_saved_and_committed):
            return []
        erased = {id for entry in entries for id in entry["tasks"]}
        for old, new in flipped:
            if is_settled(old) and new.id in erased and (outcome := record.entry(new).outcome):
                record.add(Erasure(**record.about(new, None), of=outcome.key))
        return [Loss(entries, self._before.data.decode())]

    def _record_ticks(self) -> None:
        """Record the ticks by hand that must last. Any other counts while it is in a worktree's file."""
        record = self._record
        for old, task in self._pairs:
            is_ticked = is_settled(task) and ticks.kind_shown(old) != ticks.kind_shown(task)
            if is_ticked and self._is_news(old, task, entry := record.entry(task)) and self._was_typed(entry):
                self._record_tick(task)
        # Its holder's tick counts however it came.
        for key, entry in record.active():
            if entry.claim and record.is_here(entry.claim) and not entry.outcome:
                claimed = record.find(key)
                if claimed and is_settled(claimed):
                    self._record_tick(claimed)

    def _record_tick(self, task: Task) -> None:
        claim = self._record.entry(task).claim
        author = claim.agent if claim and self._record.is_here(claim) else task.markers.agent
        self._record.settle(ticks.kind_shown(task), task, author, shown=task, heads=[self._last.commit])

    def _was_the_latest_tick(self, ticked: Task, outcome: Settlement | None) -> bool:
        """It was not, if the task has been reopened and done again since this copy was last seen."""
        if outcome is None or outcome.overruled is None:
            return not isinstance(outcome, Reopening)
        if ticks.stamp_shown(ticked) != outcome.stamp:
            return False
        margin = 0 if self._record.is_in_this_clone(outcome) else CLOCK_DIFFERENCE
        return outcome.stamp not in outcome.overruled or outcome.time + margin <= self._last.time

    def _was_typed(self, entry: Entry) -> bool:
        """Whether a person made the tick, although git has the same bytes: it may be committed already."""
        if not (self._is_gits_doing and self._was_written_by_git):
            return True
        # A squash of an old tick is such a commit too, and must not end a claim or a later reopening.
        is_known = entry.outcome is not None and self._record.head.commit in entry.outcome.heads
        return self._was_committed_here and entry.claim is None and not is_known

    def _is_news(self, old: Task, task: Task, entry: Entry) -> bool:
        if entry.outcome is None:
            return bool(entry.claim or self._record.sharing)
        # Nobody types another's signature or a failure again: a stash has brought them back.
        is_typed = task.done and old.markers.agent == task.markers.agent
        is_back = not is_typed and ticks.stamp_shown(task) in (entry.outcome.overruled or ())
        return entry.kind not in ("finished", ticks.kind_shown(task)) and not is_back

    def _is_reopening(self) -> bool:
        if not only_unticks(self._before, self._after):
            return False
        if not (self._git and self._is_gits_doing):
            return True
        # A tick with no signature leaves no trace when it is taken back, so the bytes may equal git's by
        # chance.
        versions = self._versions
        if self._record.head.commit == self._last.commit:
            return not (self._was_written_by_git or same_text(versions["stash"], self._before.data))
        return self._was_committed_here

    @cached_property
    def _was_committed_here(self) -> bool:
        """All that git has done is one plain commit, which changed the plan."""
        if self._git is None or self._versions["then"] == self._versions["head"]:
            return False
        last_move = self._git.run("log", "-g", "-1", "--ignore-missing", "--format=%P %gs", "HEAD")
        return last_move.startswith(f"{self._last.commit} commit")

    @property
    def _was_saved_and_committed(self) -> bool:
        """Whether the new bytes were saved and then committed, and what they replaced is nowhere in git."""
        kept = (self._versions.get(name) for name in ("then", "stash"))
        return not any(same_text(each, self._before.data) for each in kept) and self._was_committed_here

    @cached_property
    def _is_gits_doing(self) -> bool:
        versions = self._versions
        if any(same_text(versions.get(name), self._after.data) for name in ("head", "index")):
            return True
        # git took the changes away, and the file was edited afterwards.
        has_left_head = self._record.head.commit != self._last.commit
        is_stashed = same_text(versions.get("stash"), self._before.data)
        was_committed = has_left_head and same_text(versions.get("earlier"), self._before.data)
        return (is_stashed or was_committed) and not same_text(versions.get("head"), self._before.data)

    @cached_property
    def _was_written_by_git(self) -> bool:
        """Whether git wrote or staged this very file: the index has its time and its inode."""
        return bool(
            self._git and not self._git.run("diff-files", "--name-only", "--", self._record.folder.inside)
        )

    @cached_property
    def _versions(self) -> dict[str, bytes | None]:
        revisions = {"head": "HEAD", "index": "", "stash": "refs/stash", "earlier": "ORIG_HEAD"}
        revisions["then"] = self._last.commit or "HEAD"
        if self._git is None:
            return {}
        return dict(zip(revisions, self._record.folder.versions(list(revisions.values())), strict=True))
