"""Putting others' lines back, in a commit of their own and in the files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from taskman.merge.files import Combined, Version, combine, load, save
from taskman.merge.lines import lines_of, text_of
from taskman.merge.matching import match
from taskman.store.clone import Store
from taskman.store.hook_edits import HookEdit, lines_seen
from taskman.store.journal import Journal
from taskman.store.state import Arrival, blobs_of, last_arrival, remember
from taskman.syncing.checkpoint import let_jj_follow
from taskman.syncing.stale.find import Finding, guarded_lines
from taskman.syncing.stale.mending import mend
from taskman.syncing.stale.notices import signed
from taskman.vcs.git import Entry


class Repairs:
    """The files of HEAD that need mending. Not those on disk, which the same writer may overwrite again."""

    def __init__(self, store: Store, head: str) -> None:
        self._store, self._head = store, head
        self._entries: Mapping[str, Entry] | None = None
        self._written: dict[str, Version | None] = {}
        self._mended: dict[str, Combined] = {}
        self._restored: set[str] = set()

    def mend(self, finding: Finding, *, whole: bool) -> bool:
        """Whether the write was undone as a whole."""
        path, _, change, known, written, verdict, deleted = finding
        if deleted:
            self._mended[path] = combine(deleted, self._present(path), None)
        if not known or not change.before or not (whole or verdict.unseen or verdict.revived):
            return False
        present = self._present(path)
        if not present or not present.is_text or not known.is_text or (whole and not present.data.strip()):
            self._mended[path] = Combined(known, known)
            self._store.state["untold"]["restored"][path] = change.before.blob
            self._tell_kept(path, signed("+", (guarded_lines(known)[at] for at in verdict.unseen)))
            self._restored.add(path)
            return path == finding.old_path
        target = lines_of(present.data)
        places = match(guarded_lines(written), target, exactly=True).places
        swaps = {**verdict.outdated, **verdict.revived}
        in_target = {place: successor for at, successor in swaps.items() if (place := places[at]) is not None}
        self._replace(path, present, mend(guarded_lines(known), verdict.unseen, target, in_target))
        return False

    def redo_late_writes(self, hook_edits: Sequence[HookEdit]) -> None:
        """A program that rewrites a file in a loop can undo our merge of its own last write."""
        for path, rescues in self._store.state["rescues"].items():
            blobs = self._store.git.objects(blobs_of(rescues))
            for rescue in rescues:
                present = self._present(path)
                if not present or not present.is_text:
                    break
                before, after = (
                    lines_of(blobs.get(blob or "", b"")) for blob in (rescue.before, rescue.after)
                )
                target = lines_of(present.data)
                if set(after).difference(before).issubset(target):
                    continue
                seen = lines_seen((edit for edit in hook_edits if edit.file == path), after, target)
                late = [at for at in match(before, after).fresh if after[at].strip() not in seen]
                self._replace(path, present, mend(after, late, target, {}))

    def commit(self, journal: Journal) -> str:
        store, state = self._store, self._store.state
        if not self._mended:
            state["vetted"] = self._head
            store.save()
            return self._head
        entries: dict[str, Entry | None] = {}
        for path, repair in self._mended.items():
            entries[path] = entry = save(store.git, repair.recorded)
            blob = entry.blob if entry else None
            last = last_arrival(state, path)
            if path not in self._restored and last.after != blob:
                remember(state["arrivals"], path, Arrival(last.after, blob, raced=True))
            if not repair.clean:
                journal.note_conflict(path, repair)
        tree = store.git.write_tree(self._head, entries)
        commit = store.git.write_commit(
            tree, [self._head], "Keep lines that an overwrite dropped", store.author
        )
        state["vetted"] = commit
        journal.apply(
            {path: (self._written[path], each.shown) for path, each in self._mended.items()}, commit
        )
        let_jj_follow(store, commit)
        return commit

    def _present(self, path: str) -> Version | None:
        if path in self._mended:
            return self._mended[path].recorded
        if self._entries is None:
            self._entries = self._store.git.files(self._head)
        if path not in self._written:
            entry = self._entries.get(path)
            self._written[path] = load(self._store.git, [entry])[entry]
        return self._written[path]

    def _replace(self, path: str, present: Version, lines: list[bytes]) -> None:
        old = lines_of(present.data)
        if lines != old:
            mended = present._replace(data=text_of(lines, present.data))
            self._mended[path] = Combined(mended, mended)
            change = match(old, lines, exactly=True)
            gone, back = (old[at] for at in change.dropped), (lines[at] for at in change.fresh)
            self._tell_kept(path, signed("-", gone) + signed("+", back))

    def _tell_kept(self, path: str, lines: list[str]) -> None:
        if lines:
            self._store.state["untold"]["kept"].setdefault(path, []).extend(lines)
