"""Putting others' lines back, in a commit of their own and in the files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from taskman.merge.files import (
    Combined,
    Version,
    combine,
    is_markdown,
    is_structured,
    load,
    name_of_copy,
    save,
)
from taskman.merge.lines import Lines, lines_of, text_of
from taskman.merge.matching import match
from taskman.store.authorship import lines_named
from taskman.store.clone import Store
from taskman.store.journal import Journal
from taskman.store.state import Arrival, blobs_of, last_arrival, note_arrival
from taskman.syncing.checkpoint import let_jj_follow
from taskman.syncing.stale.find import Finding, guarded_lines
from taskman.syncing.stale.mending import mend
from taskman.syncing.stale.notices import Undone, signed
from taskman.syncing.stale.rewording import any_look_alike
from taskman.syncing.stale.writes import Write
from taskman.vcs.git import Entry


class Repairs:
    """The files of HEAD that need mending. Not those on disk, which the same writer may overwrite again."""

    def __init__(self, store: Store, head: str) -> None:
        self._store, self._head, self._untold = store, head, store.state["untold"]
        self._entries: Mapping[str, Entry] | None = None
        self._written: dict[str, Version | None] = {}
        self._mended: dict[str, Combined] = {}
        self._sides: dict[str, list[str]] = {}
        self.is_doubtful = False
        """Whether any repair needs the writer's consent."""

    def mend(self, finding: Finding, *, is_wipe: bool) -> None:
        """Asked newest first, so that a file is back before the lines that went from it earlier."""
        path, known, written, verdict, deleted = finding
        was_wiped = is_wipe and not (written and written.data.strip())
        if deleted and self.present(path):
            self._mended[path] = combine(deleted, self.present(path), None)
            self._show(path, [b"(the file was deleted or archived)"], [], is_doubtful=True)
        if not known or not (was_wiped or verdict.unseen or verdict.revived):
            return
        present, known_lines = self.present(path), guarded_lines(known)
        if not present or was_wiped:
            self._mended[path] = Combined(known, known)
            self._untold["restored"][path] = ""
            theirs = [known_lines[at] for at in verdict.unseen]
            self._tell_kept(path, [], theirs)
            self._show(path, theirs, [], is_doubtful=was_wiped or verdict.drops_most)
            return
        target = guarded_lines(present)
        places = match(guarded_lines(written), target, exactly=True).places
        swaps = {**verdict.outdated, **verdict.revived}
        in_target = {place: successor for at, successor in swaps.items() if (place := places[at]) is not None}
        lines = mend(known_lines, verdict.unseen, target, in_target)
        if lines == target:
            return
        going, theirs = _difference(target, lines)
        yours = [target[at] for at in match(known_lines, target).fresh]
        is_text = present.is_text and known.is_text
        is_plain = is_text and is_markdown(path) and not verdict.revived and not verdict.drops_most
        self._show(path, theirs, [*going, *yours], is_doubtful=not is_plain or any_look_alike(theirs, yours))
        if is_text and not is_structured(path):
            self._replace(path, present, lines)
        else:
            self._mended |= {
                path: Combined(known, known),
                name_of_copy(path, present): Combined(present, present),
            }
            self._untold["new"].append(name_of_copy(path, present))
            self._tell_kept(path, *_difference(target, known_lines))

    def redo_late_writes(self, writes: Sequence[Write]) -> None:
        """A program that rewrites a file in a loop can undo our merge of its own last write."""
        for path, rescues in self._store.state["rescues"].items():
            blobs = self._store.git.objects(blobs_of(rescues))
            named = [each for write in writes if write.path == path for each in write.authorship.replacements]
            for rescue in rescues:
                present = self.present(path)
                if not present or not present.is_text:
                    break
                before, after = (
                    lines_of(blobs.get(blob or "", b"")) for blob in (rescue.before, rescue.after)
                )
                target = lines_of(present.data)
                if set(after).difference(before).issubset(target):
                    continue
                seen = lines_named(named, after, target)
                late = [at for at in match(before, after).fresh if after[at].strip() not in seen]
                self._replace(path, present, mend(after, late, target, {}))

    def sides(self) -> list[Undone]:
        """For each file that needs mending, the others' lines and the writer's."""
        return [Undone(path, list(dict.fromkeys(lines))) for path, lines in sorted(self._sides.items())]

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
            if last.after != blob:
                note_arrival(state["arrivals"], path, Arrival(last.after, blob, raced=True))
            if not repair.clean:
                journal.note_conflict(path, repair)
        tree = store.git.write_tree(self._head, entries)
        commit = store.git.write_commit(
            tree, [self._head], "Keep lines that an overwrite dropped", store.author
        )
        state["vetted"] = commit
        journal.apply(
            {path: (self._in_head(path), each.shown) for path, each in self._mended.items()}, commit
        )
        let_jj_follow(store, commit)
        return commit

    def present(self, path: str) -> Version | None:
        """The file with the repairs so far."""
        return self._mended[path].recorded if path in self._mended else self._in_head(path)

    def _in_head(self, path: str) -> Version | None:
        if self._entries is None:
            self._entries = self._store.git.files(self._head)
        if path not in self._written:
            entry = self._entries.get(path)
            self._written[path] = load(self._store.git, [entry])[entry]
        return self._written[path]

    def _replace(self, path: str, present: Version, lines: list[bytes]) -> None:
        if lines != (old := lines_of(present.data)):
            mended = present._replace(data=text_of(lines, present.data))
            self._mended[path] = Combined(mended, mended)
            self._tell_kept(path, *_difference(old, lines))

    def _show(self, path: str, theirs: Lines, yours: Lines, *, is_doubtful: bool) -> None:
        self._sides.setdefault(path, []).extend(signed("theirs: ", theirs) + signed("yours:  ", yours))
        self.is_doubtful |= is_doubtful

    def _tell_kept(self, path: str, gone: Iterable[bytes], back: Iterable[bytes]) -> None:
        if lines := signed("-", gone) + signed("+", back):
            self._untold["kept"].setdefault(path, []).extend(lines)


def _difference(old: Lines, new: Lines) -> tuple[list[bytes], list[bytes]]:
    """The lines that went, and those that came."""
    change = match(old, new, exactly=True)
    return [old[at] for at in change.dropped], [new[at] for at in change.fresh]
