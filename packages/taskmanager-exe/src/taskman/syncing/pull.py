"""Bringing the origin's commits in. The merge is worked out in git's object store, away from the files."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from taskman.errors import OriginProblem
from taskman.merge.conflict_markers import MARKERS
from taskman.merge.files import BESIDE, MergedFile, Version, combine, load, save
from taskman.merge.lines import lines_of, shared_text, text_of
from taskman.paths import LAST_SYNCED, TRACKING
from taskman.store.clone import Store, is_agent_file
from taskman.store.journal import note_conflict
from taskman.store.renames import renames
from taskman.store.staging import tree_with
from taskman.store.starter_files import STARTERS
from taskman.store.state import FileArrival, note_arrival
from taskman.syncing.checkpoint import advance, reasons_between, set_aside
from taskman.vcs.repository import Differences, FileChange, TreeEntry


class _FileClash(NamedTuple):
    combined: MergedFile
    base: Version | None = None
    theirs: Version | None = None


def pull(store: Store, tip: str, base: str | None, *, replant: bool = False) -> list[str]:
    """Make HEAD a descendant of `tip`, with what this clone has done since `base`. Gives the changed files.

    Conflicts end up in the files and in the state, never in a commit. With `replant`, the new commit stands
    on `tip` alone, so that the history which the origin has lost stays behind.
    """
    git, head = store.git, store.head()
    if head and replant:
        set_aside(store, head)
    clashes: dict[str, _FileClash] = {}
    if not head or head == base:
        commit, changes = tip, git.changes(head, tip)
    else:
        changes, clashes = _merge(store, base, head, tip)
        tree = tree_with(store, head, {path: change.after for path, change in changes.items()})
        message = reasons_between(store, base, head) if replant else "Merge the origin"
        commit = git.write_commit(tree, [tip] if replant else [head, tip], message, store.author)
    if escapes := [path for path in (*changes, *clashes) if not is_agent_file(path)]:
        raise OriginProblem(
            f"The origin holds {escapes[0]!r}, which cannot be an agent file.",
            "Remove it there with git, then sync again.",
        )
    versions = load(git, (entry for change in changes.values() for entry in change))
    edits = {path: (versions[before], versions[after]) for path, (before, after) in changes.items()}
    if head:
        _remember(store, changes)
    for path, clash in clashes.items():
        combined = clash.combined
        _remember_both_sides(store, path, clash)
        note_conflict(store, path, combined)
        edits[path] = (edits[path][0] if path in edits else combined.recorded, combined.shown)
        if combined.beside:
            edits[path + BESIDE] = (None, combined.beside)
    advance(store, commit, edits, {TRACKING: tip, LAST_SYNCED: tip})
    return sorted({*changes, *clashes})


def _merge(store: Store, base: str | None, head: str, tip: str) -> tuple[Differences, dict[str, _FileClash]]:
    """What the merge changes in `head`."""
    git = store.git
    if base:
        ours, theirs = git.changes_of([(base, head), (base, tip)])
    else:
        ours, theirs = git.changes(None, head), git.changes(None, tip)
    entries = {path: change.after for path, change in theirs.items() if path not in ours}
    contested = [path for path in theirs if path in ours and ours[path].after != theirs[path].after]
    versions = load(git, (entry for path in contested for entry in (*ours[path], theirs[path].after)))
    clashes = {}
    for path in contested:
        original, our_version = (versions[entry] for entry in ours[path])
        their_version = versions[theirs[path].after]
        if base is None and path in STARTERS and our_version and their_version:
            # Stores that began apart each bring their own notes in these.
            original = Version(shared_text(our_version.data, their_version.data))
        combined = combine(original, our_version, their_version)
        entries[path] = save(git, combined.recorded)
        if not combined.clean:
            clashes[path] = _FileClash(combined, original, their_version)
    kept = {path: change.after for path, change in ours.items()} | entries
    for path in _files_in_place_of_folders(kept):
        entries[path] = None
        clashes[path] = _FileClash(MergedFile(None, None, beside=load(git, [kept[path]])[kept[path]]))
    present = {path: ours[path].after if path in ours else theirs[path].before for path in entries}
    changes = {path: FileChange(present[path], new) for path, new in entries.items() if new != present[path]}
    return changes, clashes


def _files_in_place_of_folders(entries: Mapping[str, TreeEntry | None]) -> set[str]:
    files = {path for path, entry in entries.items() if entry}
    return files.intersection(str(folder) for path in files for folder in PurePosixPath(path).parents)


def _remember(store: Store, changes: Mapping[str, FileChange]) -> None:
    arrivals = store.state.arrivals
    moved = {
        path: (changes[old].before, arrivals.get(old, [])) for path, old in renames(store, changes).items()
    }
    for path, (before, after) in changes.items():
        if path in moved:  # Its lines keep their writers.
            before, arrivals[path] = moved[path]
        note_arrival(arrivals, path, FileArrival(before and before.blob, after and after.blob))


def _remember_both_sides(store: Store, path: str, clash: _FileClash) -> None:
    """The other side's lines are in no commit of this clone's, yet resolving must not drop them unseen."""
    (recorded, shown, beside), base, theirs = clash
    arrivals = store.state.arrivals
    if not theirs:  # Nothing of it is left at the origin.
        arrivals.pop(path, None)
    if beside or not shown or not theirs:
        return
    older = {line for version in (base, recorded) if version for line in lines_of(version.data)}
    both = [line for line in lines_of(shown.data) if line not in MARKERS]
    without_theirs = [line for line in both if line in older]
    before, after = (store.git.write_blob(text_of(lines, b"")) for lines in (without_theirs, both))
    note_arrival(arrivals, path, FileArrival(before, after, raced=True))
    store.state.contested.append(path)
