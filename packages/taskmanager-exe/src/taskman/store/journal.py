"""The only writer of agents' files. Neither a kill nor a write that lands meanwhile loses anything.

New versions are staged, then listed in the state file, and from then on any command finishes the job. Each
is exchanged with the file in the store. The displaced file is kept, and whatever it has, or later gets,
beyond what we expected of it is merged back in the same way.
"""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from taskman.merge.conflict_markers import innocent_markers
from taskman.merge.files import BESIDE, MergedFile, Version, combine
from taskman.paths import TRACKING
from taskman.store import atomic_swap
from taskman.store.clone import Store
from taskman.store.snapshots import Authorship, present_commit, snapshot
from taskman.store.staging import move_head
from taskman.store.state import Displaced, FileArrival, Swap, note_arrival
from taskman.vcs.repository import clear_abandoned_locks

_KEEP_SECONDS = 10
_KEEP_SECONDS_IF_UNSURE = 3600
_MERGE_BACK_ROUNDS = 8

Edits = Mapping[str, tuple[Version | None, Version | None]]
"""For each path, a change from one version to another."""


@contextmanager
def writing(store: Store) -> Iterator[None]:
    """Take the clone's lock, and finish what a killed command began."""
    store.reload()
    with store.lock(store.private / "write.lock"):
        store.reload()
        clear_abandoned_locks(store.git.git_dir, "HEAD", "index", "packed-refs", "config", TRACKING)
        Journal(store).recover()
        store.note_visit()
        yield


def write_exactly(store: Store, name: str, old: Version | None, new: Version) -> str:
    """Change a file as an agent asked, which no sync takes for an overwrite. Gives the revision before."""
    previous = snapshot(store).rev
    store.state.rescues.pop(name, None)
    Journal(store).apply({name: (old, new)})
    # The agent's own memory of the file lacks the change too, so the new lines are nobody's to drop unseen.
    present_commit(store, Authorship(None, exact_file=name))
    return previous


def note_conflict(store: Store, path: str, combined: MergedFile) -> None:
    store.state.conflicts[path] = innocent_markers(combined.shown.data if combined.shown else b"")


class Journal:
    """For use while `writing`.

    Each swap has files: `.seen` and `.wanted` (absent for no file), `.staged` and `.displaced`.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._state = store.state
        self._folder = store.private / "journal"
        # A new clone's first files are many and replace nothing. As in git, they are not flushed one by one.
        self._has_history = store.head() is not None

    def apply(
        self, edits: Edits, head: str | None = None, other_refs: Mapping[str, str] | None = None
    ) -> None:
        """Merge the edits into the files, move HEAD and save the state: after a kill, all or nothing."""
        for path, (before, after) in edits.items():
            # A new file is not looked for: where case is ignored, that would find the one it replaces.
            seen = atomic_swap.read_settled(self._store.root / path) if before else None
            # By the bytes alone, since some file systems call every file executable.
            untouched = (seen and seen.data) == (before and before.data)
            if not untouched:
                self._note_race(path)
            self._stage(path, seen, combine(seen if untouched else before, seen, after))
        self._state.next_head = head
        self._commit(other_refs)
        self._merge_back()

    def recover(self) -> None:
        if self._state.swaps or self._state.next_head:
            for swap in self._state.swaps:
                self._undo_half_steps(swap)
            self._commit()
        self._merge_back()

    def _file(self, key: str, kind: str) -> Path:
        return self._folder / f"{key}.{kind}"

    def _moving_files(self, swap: Swap | Displaced) -> tuple[Path, Path]:
        """Its staged and its displaced file, which lie beside the target once a mount has been in the way."""
        staged, displaced = self._file(swap.key, "staged"), self._file(swap.key, "displaced")
        new, old = (atomic_swap.beside(self._store.root / swap.path, file) for file in (staged, displaced))
        has_moved = not os.path.lexists(staged) and (os.path.lexists(new) or os.path.lexists(old))
        return (new, old) if has_moved else (staged, displaced)

    def _stage(self, path: str, seen: Version | None, combined: MergedFile) -> None:
        if not combined.clean:
            note_conflict(self._store, path, combined)
        if combined.beside:
            self._stage(path + BESIDE, None, MergedFile(combined.beside, combined.beside))
        if combined.shown == seen:
            return
        self._folder.mkdir(exist_ok=True)
        key, target = _new_key(), self._store.root / path
        if seen:
            atomic_swap.write(self._file(key, "seen"), seen, target)
        if combined.shown:
            atomic_swap.write(self._file(key, "wanted"), combined.shown, target)
            atomic_swap.write(self._file(key, "staged"), combined.shown, target, durably=self._has_history)
        self._state.swaps.append(Swap(key, path))

    def _commit(self, other_refs: Mapping[str, str] | None = None) -> None:
        state = self._state
        self._store.save()
        if not state.swaps and not state.next_head:
            return
        removals_first = sorted(state.swaps, key=lambda swap: os.path.lexists(self._file(swap.key, "wanted")))
        for swap in removals_first:
            self._swap(swap)
        if state.next_head:
            move_head(self._store, state.next_head, other_refs)
        state.displaced += [Displaced(key, path, f"{key}.seen", time.time()) for key, path in state.swaps]
        state.swaps, state.next_head = [], None
        self._store.save()

    def _swap(self, swap: Swap) -> None:
        target = self._store.root / swap.path
        staged, displaced = self._moving_files(swap)
        if os.path.lexists(staged):
            self._clear_way(swap.path)
            atomic_swap.swap_in(staged, target, displaced)
            return
        is_removal = not os.path.lexists(self._file(swap.key, "wanted"))
        if is_removal and not os.path.lexists(displaced) and atomic_swap.read(target):
            atomic_swap.take_out(target, displaced)

    def _clear_way(self, path: str) -> None:
        """Move aside a folder where the file goes, and a file or link where one of its folders goes."""
        root = self._store.root
        place = root
        for name in Path(path).parts:
            place /= name
            is_folder = place.is_dir() and not place.is_symlink()
            needs_folder = place != root / path
            if not os.path.lexists(place) or is_folder == needs_folder:
                continue
            if is_folder and not any(files for _, _, files in os.walk(place)):
                for folder, _, _ in os.walk(place, topdown=False):
                    os.rmdir(folder)
            else:
                place.rename(f"{place}.{_new_key()}")

    def _undo_half_steps(self, swap: Swap) -> None:
        """Leave a swap that a kill interrupted either done or not begun."""
        staged, displaced = self._moving_files(swap)
        seen, wanted = (atomic_swap.read(self._file(swap.key, kind)) for kind in ("seen", "wanted"))
        target = self._store.root / swap.path
        if os.path.lexists(staged) and atomic_swap.read(staged) != wanted:
            os.replace(staged, displaced)
        # HEAD had not moved, so `jj restore` may have taken the new version for an edit and undone it.
        if not os.path.lexists(staged) and atomic_swap.read(target) == seen == atomic_swap.read(displaced):
            displaced.unlink(missing_ok=True)
            if wanted:
                atomic_swap.write(self._file(swap.key, "partial"), wanted, target, durably=True)
                os.replace(self._file(swap.key, "partial"), self._file(swap.key, "staged"))

    def _merge_back(self) -> None:
        """Each round's swaps displace files in turn. Under a tireless writer, the next command goes on."""
        for _ in range(_MERGE_BACK_ROUNDS):
            watched = self._state.displaced
            late = {}
            for position, each in enumerate(watched):
                _, displaced = self._moving_files(each)
                signature = _signature(displaced)
                if signature == each.signature or each.path in late:
                    continue
                expected = atomic_swap.read(self._folder / each.expected)
                found = atomic_swap.read_settled(displaced)
                watched[position] = each._replace(signature=signature)
                if found != expected:
                    late[each.path] = (expected, found)
                    copy = self._file(_new_key(), "seen")
                    if found:
                        atomic_swap.write(copy, found)
                    watched[position] = Displaced(each.key, each.path, copy.name, time.time(), signature)
            if not late:
                break
            for path, (expected, found) in late.items():
                self._note_race(path)
                self._stage_late_write(path, expected, found)
            self._commit()
        self._let_go()

    def _stage_late_write(self, path: str, expected: Version | None, found: Version | None) -> None:
        if expected and found and found.is_text:
            before, after = (self._store.git.write_blob(version.data) for version in (expected, found))
            note_arrival(self._state.rescues, path, FileArrival(before, after))
        current = atomic_swap.read_settled(self._store.root / path)
        # As "theirs" the late lines come first, which keeps one writer's lines in order.
        combined = combine(expected, current, found)
        self._stage(path, current, combined if combined.clean else combine(expected, found, current))

    def _note_race(self, path: str) -> None:
        arrivals = self._state.arrivals.get(path)
        if arrivals and not arrivals[-1].by:
            arrivals[-1] = arrivals[-1]._replace(raced=True)

    def _let_go(self) -> None:
        """Delete the displaced files that nobody can write to any more, and all leftovers."""
        watched = self._state.displaced
        kept = [each for each in watched if self._may_change(each)]
        if kept != watched:
            self._state.displaced = kept
            self._store.save()
        for each in set(watched).difference(kept):
            with suppress(OSError):
                self._moving_files(each)[1].unlink()
        needed = {name for each in kept for name in (f"{each.key}.displaced", each.expected)}
        with suppress(FileNotFoundError):
            for name in set(os.listdir(self._folder)) - needed:
                # Windows keeps a file that someone still reads. A later command gets it.
                with suppress(PermissionError, IsADirectoryError):
                    (self._folder / name).unlink()

    def _may_change(self, each: Displaced) -> bool:
        displaced, age = self._moving_files(each)[1], time.time() - each.since
        if age < _KEEP_SECONDS and displaced.parent == self._folder:  # There it is in nobody's way.
            return os.path.lexists(displaced) or not each.signature
        is_open = atomic_swap.is_open_elsewhere(displaced)
        unsure = is_open is None and os.path.lexists(displaced) and age < _KEEP_SECONDS_IF_UNSURE
        return is_open or unsure or _signature(displaced) != each.signature


def _new_key() -> str:
    return os.urandom(6).hex()


def _signature(path: Path) -> str:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return "absent"
    return f"{status.st_size} {status.st_mtime_ns}"
