"""Finding, file by file, what one agent's write did to others' work."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from taskman.merge.files import Version, moves
from taskman.merge.lines import Lines, is_binary, lines_of
from taskman.merge.matching import Pool, match
from taskman.store import atomic_swap
from taskman.store.clone import Store
from taskman.store.hook_edits import HookEdit, lines_seen
from taskman.store.starter_files import STARTERS, TEMPLATE
from taskman.store.state import blobs_of, last_arrival, likely_blobs
from taskman.store.visits import others_present
from taskman.syncing.stale.judge import Evidence, Verdict, judge
from taskman.syncing.stale.notices import shown_to
from taskman.syncing.stale.steps import Step
from taskman.syncing.stale.writes import Write
from taskman.vcs.git import Change, Entry


class Finding(NamedTuple):
    path: str
    old_path: str
    """Differs if the file was moved to another folder, as by archiving."""
    change: Change
    known: Version | None
    written: Version | None
    verdict: Verdict
    deleted: Version | None = None
    """The file as it was when others deleted it, if this is it again."""


def guarded_lines(version: Version | None) -> list[bytes]:
    """A binary file counts as one line."""
    if version and is_binary(version.data):
        return [b"(binary, %d bytes, checksum %08x)" % (len(version.data), zlib.crc32(version.data))]
    return lines_of(version.data) if version else []


class Inquiry:
    """About one write. Reads the versions that it will most likely need with one process."""

    def __init__(self, store: Store, write: Write, hook_edits: Sequence[HookEdit]) -> None:
        self._store, self._write, self._hook_edits = store, write, hook_edits
        self._arrivals = store.state["arrivals"]
        # The agent who recorded the write need not have made it, so its own lines are guarded too.
        self._may_be_anyones = bool(others_present(store, write.agent))
        self._blobs: dict[str, bytes] = {}
        self._read(likely_blobs(store.state, write.changes))

    def findings(self) -> Iterator[Finding]:
        changes = self._write.changes
        moved_from = moves(changes)
        moved = set(moved_from.values())
        for path, change in changes.items():
            if path in moved_from:
                yield self._finding(
                    path, moved_from[path], Change(changes[moved_from[path]].before, change.after)
                )
            elif path not in moved:
                yield self._finding(path, path, change)

    def _finding(self, path: str, old_path: str, change: Change) -> Finding:
        known, written = map(self._version, change)
        finding = Finding(path, old_path, change, known, written, Verdict([], [], {}, {}))
        if not known:
            return finding._replace(deleted=written and self._written_again(path, written))
        known_lines, written_lines = guarded_lines(known), guarded_lines(written)
        shown = partial(shown_to, self._store, self._write.agent, old_path)
        seen = shown("conflict")
        if not written_lines and change.before and change.before.blob.encode() in shown("file"):
            seen.update(map(bytes.strip, known_lines))
        if edits := [edit for edit in self._hook_edits if edit.file in (path, old_path)]:
            seen |= lines_seen(edits, known_lines, written_lines)
        elsewhere = self._added if len(self._write.changes) > 1 else None
        evidence = Evidence(seen, shown("put back"), elsewhere, self._template, self._is_shared)
        return finding._replace(verdict=judge(known_lines, written_lines, self._steps(old_path), evidence))

    def _steps(self, path: str) -> Iterator[Step]:
        arrivals = self._arrivals.get(path, [])
        for before, after, raced, by in reversed(arrivals):
            if any(blob and blob not in self._blobs for blob in (before, after)):
                self._read(blobs_of(arrivals))
            is_guarded = by != self._write.agent or self._may_be_anyones
            yield Step(self._lines(before), self._lines(after), is_guarded, raced)

    def _written_again(self, path: str, written: Version) -> Version | None:
        """The file that others deleted, if this has most of its lines and so is not a new one."""
        last = last_arrival(self._store.state, path)
        if not last.before or last.after or last.by == self._write.agent or not written.is_text:
            return None
        usual = set(self._template)
        own = {
            line
            for line in self._lines(last.before)
            if line.strip() and line not in usual and line[:1] != b"#"
        }
        if 2 * len(own.intersection(lines_of(written.data))) <= len(own):
            return None
        return written._replace(data=self._blobs[last.before])

    @cached_property
    def _is_shared(self) -> bool:
        writers = {each.by for arrivals in self._arrivals.values() for each in arrivals}
        return bool(writers - {None, self._write.agent})

    @cached_property
    def _added(self) -> Pool:
        added: list[bytes] = []
        for change in self._write.changes.values():
            old, new = (guarded_lines(self._version(entry)) for entry in change)
            added += [new[at] for at in match(old, new, exactly=True).fresh]
        return Pool(enumerate(added))

    @cached_property
    def _template(self) -> Lines:
        return [
            *lines_of(STARTERS[TEMPLATE].encode()),
            *guarded_lines(atomic_swap.read(self._store.root / TEMPLATE)),
        ]

    def _read(self, blobs: Iterable[str]) -> None:
        wanted = set(blobs).difference(self._blobs)
        # `git gc` may have pruned an old one.
        self._blobs |= dict.fromkeys(wanted, b"") | self._store.git.objects(wanted)

    def _version(self, entry: Entry | None) -> Version | None:
        return entry and Version(self._blobs[entry.blob], entry.mode)

    def _lines(self, blob: str | None) -> Lines:
        return guarded_lines(Version(self._blobs[blob])) if blob else []
