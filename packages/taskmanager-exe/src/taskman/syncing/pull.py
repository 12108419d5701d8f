"""Bringing the origin's commits in. The merge is worked out in git's object store, away from the files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from taskman.errors import OriginProblem
from taskman.merge.conflict_markers import MARKERS
from taskman.merge.files import BESIDE, MergedFile, Version, combine, load, save
from taskman.merge.lines import lines_of, shared_text, text_of
from taskman.store.clone import Store, is_agent_file
from taskman.store.journal import Journal
from taskman.store.renames import renames
from taskman.store.starter_files import STARTERS
from taskman.store.state import FileArrival, note_arrival
from taskman.syncing.checkpoint import let_jj_follow, reasons_between, set_aside
from taskman.vcs.repository import FileChange, TreeEntry


class Pulled(NamedTuple):
    head: str
    files: list[str]


class _FileClash(NamedTuple):
    combined: MergedFile
    base: Version | None = None
    theirs: Version | None = None


def pull(store: Store, journal: Journal, head: str | None, tip: str, base: str | None) -> Pulled:
    """Make HEAD a descendant of `tip`. Conflicts end up in the files and in the state, never in a commit.

    `base` is the newest commit that both have.
    """
    if head and base == tip:
        return Pulled(head, [])
    if not head or head == base:
        return _move(store, journal, head, tip, {})
    tree, clashes = _merge(store, base, head, tip)
    merge = store.git.write_commit(tree, [head, tip], "Merge the origin", store.author)
    return _move(store, journal, head, merge, clashes)


def replant(store: Store, journal: Journal, head: str, tip: str, seen: str) -> Pulled:
    """Go on from a rewound origin's `tip` with only what this clone has done since it saw `seen`."""
    base = store.git.ask("merge-base", head, seen)
    set_aside(store, head)
    if head == base:
        return _move(store, journal, head, tip, {})
    tree, clashes = _merge(store, base, head, tip)
    commit = store.git.write_commit(tree, [tip], reasons_between(store, base, head), store.author)
    return _move(store, journal, head, commit, clashes)


def _move(
    store: Store, journal: Journal, head: str | None, new_head: str, clashes: Mapping[str, _FileClash]
) -> Pulled:
    git = store.git
    changes = {path: change for path, change in git.changes(head, new_head).items() if any(change)}
    _refuse_escapes([*changes, *clashes])
    versions = load(git, (entry for change in changes.values() for entry in change))
    edits = {path: (versions[before], versions[after]) for path, (before, after) in changes.items()}
    for path, (combined, *_) in clashes.items():
        journal.note_conflict(path, combined)
        edits[path] = (edits[path][0] if path in edits else combined.recorded, combined.shown)
        if combined.beside:
            edits[path + BESIDE] = (None, combined.beside)
    if head:
        _remember(store, changes)
    for path, clash in clashes.items():
        _remember_both_sides(store, path, clash)
    store.state["vetted"] = new_head
    journal.apply(edits, new_head)
    let_jj_follow(store, new_head)
    return Pulled(new_head, sorted({*changes, *clashes}))


def _merge(store: Store, base: str | None, head: str, tip: str) -> tuple[str, dict[str, _FileClash]]:
    git = store.git
    ours, theirs = git.changes(base, head), git.changes(base, tip)
    entries = {path: change.after for path, change in theirs.items() if path not in ours}
    contested = [path for path in theirs if path in ours and ours[path].after != theirs[path].after]
    versions = load(git, (entry for path in contested for entry in (*ours[path], theirs[path].after)))
    clashes = {}
    for path in contested:
        original, our_version, their_version = (
            versions[entry] for entry in (*ours[path], theirs[path].after)
        )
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
    return git.write_tree(head, entries), clashes


def _files_in_place_of_folders(entries: Mapping[str, TreeEntry | None]) -> set[str]:
    files = {path for path, entry in entries.items() if entry}
    return files.intersection(str(folder) for path in files for folder in PurePosixPath(path).parents)


def _refuse_escapes(paths: Iterable[str]) -> None:
    for path in paths:
        if not is_agent_file(path):
            raise OriginProblem(
                f"The origin holds {path!r}, which cannot be an agent file.",
                "Remove it there with git, then sync again.",
            )


def _remember(store: Store, changes: Mapping[str, FileChange]) -> None:
    arrivals = store.state["arrivals"]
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
    arrivals = store.state["arrivals"]
    if not theirs:  # Nothing of it is left at the origin.
        arrivals.pop(path, None)
    if beside or not shown or not theirs:
        return
    older = {line for version in (base, recorded) if version for line in lines_of(version.data)}
    both = [line for line in lines_of(shown.data) if line not in MARKERS]
    without_theirs = [line for line in both if line in older]
    before, after = (store.git.write_blob(text_of(lines, b"")) for lines in (without_theirs, both))
    note_arrival(arrivals, path, FileArrival(before, after, raced=True))
    store.state["contested"].append(path)
