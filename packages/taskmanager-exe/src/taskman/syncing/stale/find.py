"""Finding what a write did to others' work."""

import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from taskman.merge.conflict_markers import without_markers
from taskman.merge.files import Version
from taskman.merge.lines import Lines, is_binary, lines_of
from taskman.merge.matching import LinePool, match
from taskman.store.clone import Store
from taskman.store.renames import own_lines
from taskman.store.snapshots import Replacement
from taskman.store.starter_files import template_words
from taskman.store.state import FileArrival, blobs_of, last_arrival, note_arrival
from taskman.syncing.stale.judge import Evidence, LineVerdict, judge
from taskman.syncing.stale.notices import shown_to
from taskman.syncing.stale.steps import Step
from taskman.syncing.stale.writes import Unchecked, Write
from taskman.vcs.repository import TreeEntry


class Finding(NamedTuple):
    written: Version | None
    verdict: LineVerdict
    deleted: Version | None = None
    """The file as it was when others deleted it, if this is it again."""


def guarded_lines(version: Version | None) -> list[bytes]:
    """A file's lines, less conflict markers. A binary file counts as one line."""
    if version and is_binary(version.data):
        return [b"(binary, %d bytes, checksum %08x)" % (len(version.data), zlib.crc32(version.data))]
    return lines_of(without_markers(version.data)) if version else []


def lines_named(
    replacements: Iterable[Replacement], known: Iterable[bytes], written: Iterable[bytes]
) -> set[bytes]:
    """The stripped lines that the replacements name whole, and those of which they changed a part."""
    before = text = b"\n".join([*known, b""])
    named: set[bytes] = set()
    for each in replacements:
        old, new = (side.replace("\r\n", "\n").encode(errors="replace") for side in (each.old, each.new))
        named |= _lines(old) | _lines(new)
        if old and (each.everywhere or text.count(old) == 1):
            text = text.replace(old, new)
    # If they do not lead to the written lines, they were made to another version of the file.
    if _lines(text) - _lines(before) <= set(map(bytes.strip, written)):
        return named | (_lines(text) ^ _lines(before))
    return named


def _lines(text: bytes) -> set[bytes]:
    return set(map(bytes.strip, text.split(b"\n")))


class Inquiry:
    """About the unchecked writes. Reads each version once."""

    def __init__(self, store: Store, unchecked: Unchecked) -> None:
        self._store, self._changes = store, unchecked.changes
        self._arrivals = store.state.arrivals
        self._template = template_words(store.root)
        self._blobs: dict[str, bytes] = {}
        self._split: dict[str | None, Lines] = {}
        self._ids: dict[bytes, str] = {}
        changes = (*(write.change for write in unchecked.writes), *self._changes.values())
        self._read(entry.blob for change in changes for entry in change if entry)

    def finding(self, write: Write, known: Version | None) -> Finding:
        """Asked oldest first, each after the earlier ones have been noted as arrivals."""
        written = self.version(write.change.after)
        if not known:
            return Finding(written, LineVerdict(), self._written_again(write, written))
        known_lines, written_lines = guarded_lines(known), guarded_lines(written)
        seen = shown_to(self._store, write.agent, write.path)
        if replacements := write.replacements:
            seen |= lines_named(replacements, guarded_lines(self.version(write.change.before)), written_lines)
        elsewhere = self._added if self._changes.keys() - {write.path} else None
        evidence = Evidence(seen, elsewhere, self._template)
        return Finding(written, judge(known_lines, written_lines, self._steps(write), evidence))

    def version(self, entry: TreeEntry | None) -> Version | None:
        return entry and Version(self._blobs[entry.blob], entry.mode)

    def note_arrival(self, path: str, old: Version | None, new: Version | None, writer: str | None) -> None:
        """Remember whose lines the file now has."""
        before, after = (version and self._blob_of(version.data) for version in (old, new))
        if before != after:
            note_arrival(self._arrivals, path, FileArrival(before, after, raced=writer is None, by=writer))

    def _blob_of(self, data: bytes) -> str:
        if data not in self._ids:
            self._ids[data] = self._store.git.write_blob(data)
        return self._ids[data]

    def _steps(self, write: Write) -> Iterator[Step]:
        arrivals, writer = self._arrivals.get(write.path, []), write.writer
        # The agent who recorded the write need not have made it, so its own lines are guarded too.
        may_be_anyones = bool(self._store.others_present(write.agent))
        for is_own, run in groupby(reversed(arrivals), lambda each: writer is not None and each.by == writer):
            changes, is_guarded = list(run), may_be_anyones or not is_own
            if not is_guarded:
                changes = [changes[0]._replace(before=changes[-1].before)]
            for before, after, raced, _ in changes:
                if any(blob and blob not in self._blobs for blob in (before, after)):
                    self._read([*filter(None, (before, after)), *(() if is_own else blobs_of(arrivals))])
                yield Step(self._lines(before), self._lines(after), is_own, is_guarded, raced)

    def _written_again(self, write: Write, written: Version | None) -> Version | None:
        """The file that others deleted, if this has most of its lines and so is not a new one."""
        last = last_arrival(self._store.state, write.path)
        if not written or not last.before or last.after or last.by in (write.agent, write.writer or ""):
            return None
        self._read([last.before])
        deleted = written._replace(data=self._blobs[last.before])
        lines = own_lines(deleted, self._template)
        return deleted if 2 * len(lines & own_lines(written, self._template)) > len(lines) else None

    @cached_property
    def _added(self) -> LinePool:
        added: list[bytes] = []
        for change in self._changes.values():
            old, new = (guarded_lines(self.version(entry)) for entry in change)
            added += [new[at] for at in match(old, new, exactly=True).fresh]
        return LinePool(enumerate(added))

    def _read(self, blobs: Iterable[str]) -> None:
        wanted = set(blobs).difference(self._blobs)
        found = self._store.git.objects(wanted)
        self._blobs |= dict.fromkeys(wanted, b"") | found  # `git gc` may have pruned an old one.
        self._ids |= {data: blob for blob, data in found.items()}

    def _lines(self, blob: str | None) -> Lines:
        if blob not in self._split:
            self._split[blob] = guarded_lines(Version(self._blobs[blob])) if blob else []
        return self._split[blob]
