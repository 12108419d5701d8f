"""Finding the files whose new versions undo what a pull brought, and what each would be without that."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from os.path import basename
from typing import NamedTuple

from taskman.merge.conflict_markers import CLOSING, OPENING, SEPARATOR
from taskman.merge.files import Combined, Version, combine, load
from taskman.merge.lines import lines_of
from taskman.paths import TRACKING
from taskman.store.clone import Store
from taskman.store.state import Arrival
from taskman.syncing.stale.detect import Pull, is_written_again, remembered_version
from taskman.vcs.git import Change, Entry
from taskman.vcs.log import log

_REVIVED = "-(the whole file, which was deleted or archived)"


class Overwrite(NamedTuple):
    path: str
    entry: Entry
    written: Version
    repair: Combined
    edit: list[str]
    """The lines that the writer removed (-) and added (+)."""
    undone: list[str]
    """In the same form, what the repair changes."""

    @property
    def is_doubtful(self) -> bool:
        """Putting it right takes more than adding lines, or may leave nothing of the writer's edit."""
        only_removes = bool(self.edit) and all(line.startswith("-") for line in self.edit)
        return only_removes or not self.repair.clean or not _only_adds(self.undone)


def find_overwrites(store: Store, head: str) -> Iterator[Overwrite]:
    """In the commits since the last check."""
    git, state = store.git, store.state
    if not state["arrivals"] and not state["rescues"]:
        return
    accepted = [commit for commit in git.resolve(state["vetted"] or TRACKING, TRACKING) if commit]
    since = git.ask("merge-base", head, *accepted) if accepted and head not in accepted else None
    changes = git.changes(since, head) if since else {}
    known = {path: change.before for path, change in changes.items() if path in state["arrivals"]}
    files = git.files(head) if state["rescues"] else {path: changes[path].after for path in known}
    suspects = {path: entry for path in (*known, *state["rescues"]) if (entry := files.get(path))}
    versions = load(git, [*known.values(), *suspects.values()])
    for path, entry in suspects.items():
        written, before = versions[entry], versions[known.get(path)]
        if not written or not written.is_text:
            continue
        if path in known and not before and (deleted := _revived(store, path, written, changes)):
            yield Overwrite(path, entry, written, combine(deleted, written, None), [], [_REVIVED])
        elif (repair := _repair(store, path, before, written)).shown != written:
            edit, undone = _diff(before or written, written), _repaired_lines(written, repair)
            if not _was_moved(store, path, undone, changes):
                yield Overwrite(path, entry, written, repair, edit, undone)


def _revived(store: Store, path: str, written: Version, changes: Mapping[str, Change]) -> Version | None:
    """The file that a pull deleted, if this is it again and was not moved back from the archive."""
    before, after, _ = store.state["arrivals"][path][-1]
    moved = any(basename(other) == basename(path) and not change.after for other, change in changes.items())
    if after or not before or moved:
        return None
    deleted = store.git.objects([before]).get(before, b"")
    return written._replace(data=deleted) if is_written_again(deleted, written.data) else None


def _was_moved(store: Store, file: str, undone: list[str], changes: Mapping[str, Change]) -> bool:
    """Whether the dropped lines have all gone into other files."""
    others = [change for path, change in changes.items() if path != file]
    versions = load(store.git, (entry for change in others for entry in change))
    nothing = Version(b"")
    diffs = (_diff(versions[before] or nothing, versions[after] or nothing) for before, after in others)
    added = {line for diff in diffs for line in diff if line.startswith("+")}
    return bool(added) and all(line in added for line in undone if line[1:].strip())


def _repair(store: Store, path: str, known: Version | None, written: Version) -> Combined:
    # A program that rewrites a file in a loop can undo our merge of its own last write.
    for late in _pulls(store, store.state["rescues"].get(path, ())):
        repair = _redo(Version(late.after, written.mode), written, [late], ())
        if repair.shown and repair.clean and _only_adds(_repaired_lines(written, repair)):
            written = repair.shown
    if not known or not known.is_text:
        return Combined(written, written)
    return _redo(known, written, _pulls(store, reversed(store.state["arrivals"][path])), _agents(store))


def _redo(known: Version, written: Version, pulls: Iterable[Pull], agents: Iterable[str]) -> Combined:
    """The merge that there would have been, had the write come before the pulls that it missed."""
    remembered = remembered_version(known.data, written.data, pulls, agents)
    return combine(known if remembered is None else known._replace(data=remembered), written, known)


def _pulls(store: Store, arrivals: Iterable[Arrival]) -> Iterator[Pull]:
    """Read one by one, since the newest nearly always settles the matter."""
    for before, after, raced in arrivals:
        blobs = store.git.objects(filter(None, (before, after)))
        if after and after in blobs and (not before or before in blobs):
            yield Pull(blobs[before] if before else b"", blobs[after], raced)


def _agents(store: Store) -> Iterator[str]:
    """Lazy, since few checks get as far as needing names."""
    for each in log(store.git, "--max-count=30", "HEAD", "--"):
        yield each.revision.agent


def _diff(old: Version, new: Version) -> list[str]:
    """The lines that go and that come. One that only moves is neither."""
    old_lines, new_lines = (Counter(lines_of(version.data)) for version in (old, new))
    changed = (("-", old_lines - new_lines), ("+", new_lines - old_lines))
    return [sign + line.decode(errors="replace") for sign, lines in changed for line in lines.elements()]


def _repaired_lines(written: Version, repair: Combined) -> list[str]:
    markers = () if repair.clean else [f"+{line.decode()}" for line in (OPENING, SEPARATOR, CLOSING)]
    return [line for line in _diff(written, repair.shown or written) if line not in markers]


def _only_adds(lines: list[str]) -> bool:
    return all(line.startswith("+") for line in lines)
