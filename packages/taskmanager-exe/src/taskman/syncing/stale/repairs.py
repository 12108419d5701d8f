"""Putting others' lines back, write by write, and then in a commit of their own and in the files."""

from collections.abc import Mapping, Sequence

from taskman.merge.files import (
    MergedFile,
    Version,
    combine,
    is_markdown,
    is_structured,
    load,
    name_of_copy,
    save,
)
from taskman.merge.grafting import mend
from taskman.merge.lines import Lines, lines_of, text_of
from taskman.merge.matching import match
from taskman.store.clone import Store
from taskman.store.journal import note_conflict
from taskman.store.staging import tree_with
from taskman.store.state import FileArrival, blobs_of, last_arrival, note_arrival
from taskman.syncing.checkpoint import advance
from taskman.syncing.stale.find import Finding, guarded_lines, lines_named
from taskman.syncing.stale.notices import Undone, signed
from taskman.syncing.stale.rewording import any_look_alike
from taskman.syncing.stale.writes import Write


class FileRepair:
    """One file through its unchecked writes. Each is judged as if a sync had mended the one before."""

    def __init__(self, path: str, start: Version | None) -> None:
        self.path = path
        self.written = self.mended = start
        self.copies: dict[str | None, Version] = {}
        """Each writer's own version, of a file that cannot hold both sides."""
        self.deleted: Version | None = None
        """The file as others deleted it, if it has been written again."""
        self._yours: list[bytes] = []
        self._needs_consent = False

    def accept(self, written: Version | None) -> None:
        """Take a write as meant. What earlier ones dropped stays back."""
        earlier, mended = guarded_lines(self.written), guarded_lines(self.mended)
        if self.mended in (written, self.written):
            self.mended = written
            self.copies = {writer: copy for writer, copy in self.copies.items() if copy != self.written}
        elif written and self.copies:
            self.copies[None] = written
        elif written:
            repair, lines = match(earlier, mended, exactly=True), guarded_lines(written)
            revived = {earlier[at] for at in repair.dropped}
            swaps = {at: None for at, line in enumerate(lines) if line in revived}
            whole = mend(mended, repair.fresh, lines, swaps)
            self.mended = written if whole == lines else written._replace(data=text_of(whole, written.data))
        self.written = written

    def mend(self, finding: Finding, writer: str | None, *, is_wipe: bool) -> None:
        known, (written, verdict, deleted) = self.mended, finding
        self.written, self.deleted = written, written and (deleted or self.deleted)
        self.copies.pop(writer, None)
        was_wiped = is_wipe and not (written and written.data.strip())
        if not known or not (was_wiped or verdict.unseen or verdict.revived):
            self.mended, self._yours, self._needs_consent = written, [], False
            return
        known_lines, lines = guarded_lines(known), guarded_lines(written)
        self._yours += [lines[at] for at in match(known_lines, lines).fresh]
        self._needs_consent = was_wiped or verdict.drops_most or bool(verdict.revived)
        if not written or was_wiped:
            self.mended = known
        elif written.is_text and known.is_text and not is_structured(self.path):
            mended = mend(known_lines, verdict.unseen, lines, {**verdict.outdated, **verdict.revived})
            self.mended = written._replace(data=text_of(mended, written.data))
            self._needs_consent |= not is_markdown(self.path)
        else:
            self.mended, self.copies[writer] = known, written

    def is_doubtful(self) -> bool:
        """Whether the repair may not be what the writer wants."""
        if self.deleted or self.copies:
            return True
        if self.mended == self.written:
            return False
        mended = guarded_lines(self.mended)
        theirs = [mended[at] for at in match(guarded_lines(self.written), mended).fresh]
        return self._needs_consent or any_look_alike(theirs, self._your_lines())

    def both_sides(self) -> Undone:
        going, theirs = _difference(guarded_lines(self.written), guarded_lines(self.mended))
        if self.deleted:
            theirs = [b"(the file was deleted or archived)"]
        yours = dict.fromkeys([*going, *self._your_lines()])
        return Undone(self.path, signed("theirs: ", theirs) + signed("yours:  ", yours))

    def outcome(self) -> dict[str, MergedFile]:
        """The files that must change."""
        files = {name_of_copy(self.path, copy): MergedFile(copy, copy) for copy in self.copies.values()}
        if self.deleted:
            files[self.path] = combine(self.deleted, self.mended, None)
        elif self.mended != self.written:
            files[self.path] = MergedFile(self.mended, self.mended)
        return files

    def _your_lines(self) -> list[bytes]:
        """What the overwrites put in and is still there."""
        present = set(guarded_lines(self.written))
        return [line for line in self._yours if line in present]


def redo_late_writes(
    store: Store, head: str, repairs: dict[str, FileRepair], writes: Sequence[Write]
) -> None:
    """A program that rewrites a file in a loop can undo our merge of its own last write."""
    for path, rescues in store.state.rescues.items():
        if path not in repairs:
            entry = store.git.files(head).get(path)
            repairs[path] = FileRepair(path, load(store.git, [entry])[entry])
        repair, blobs = repairs[path], store.git.objects(blobs_of(rescues))
        named = [each for write in writes if write.path == path for each in write.replacements]
        for rescue in rescues:
            if not (present := repair.mended) or not present.is_text:
                break
            before, after = (lines_of(blobs.get(blob or "", b"")) for blob in (rescue.before, rescue.after))
            target = lines_of(present.data)
            if set(after).difference(before).issubset(target):
                continue
            seen = lines_named(named, after, target)
            late = [at for at in match(before, after).fresh if after[at].strip() not in seen]
            if (lines := mend(after, late, target, {})) != target:
                repair.mended = present._replace(data=text_of(lines, present.data))


def commit_repairs(store: Store, head: str, repairs: Mapping[str, FileRepair]) -> None:
    """Also saves the state."""
    state = store.state
    files = {path: combined for repair in repairs.values() for path, combined in repair.outcome().items()}
    written = {path: repairs[path].written if path in repairs else None for path in files}
    entries = {path: save(store.git, combined.recorded) for path, combined in files.items()}
    for path, combined in files.items():
        _tell(store, path, written[path], combined.recorded, is_copy=path not in repairs)
        entry, last = entries[path], last_arrival(state, path).after
        if (blob := entry and entry.blob) != last:
            note_arrival(state.arrivals, path, FileArrival(last, blob, raced=True))
        if not combined.clean:
            note_conflict(store, path, combined)
    if not files:
        state.vetted = head
        store.save()
        return
    tree = tree_with(store, head, entries)
    commit = store.git.write_commit(tree, [head], "Keep lines that an overwrite dropped", store.author)
    advance(store, commit, {path: (written[path], combined.shown) for path, combined in files.items()})


def _tell(store: Store, path: str, written: Version | None, mended: Version | None, *, is_copy: bool) -> None:
    untold = store.state.untold
    if is_copy:
        untold["new"].append(path)
    elif not written:
        untold["restored"][path] = ""
    else:
        gone, back = _difference(guarded_lines(written), guarded_lines(mended))
        if lines := signed("-", gone) + signed("+", back):
            untold["kept"].setdefault(path, []).extend(lines)


def _difference(old: Lines, new: Lines) -> tuple[list[bytes], list[bytes]]:
    """The lines that went, and those that came."""
    change = match(old, new, exactly=True)
    return [old[at] for at in change.dropped], [new[at] for at in change.fresh]
