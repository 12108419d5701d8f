"""Bringing the origin's commits in. The merge is worked out in git's object store, away from the files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from taskman.errors import OriginProblem
from taskman.merge.files import BESIDE, Combined, Version, combine, load
from taskman.merge.lines import shared_text
from taskman.store.clone import Store, is_agent_file
from taskman.store.journal import Journal
from taskman.store.starter_files import STARTERS
from taskman.store.state import Arrival, remember
from taskman.syncing.checkpoint import let_jj_follow
from taskman.vcs.git import Change, Entry


class Pulled(NamedTuple):
    head: str
    files: list[str]


def pull(store: Store, journal: Journal, head: str | None, tip: str) -> Pulled:
    """Make HEAD a descendant of `tip`. Conflicts end up in the files and in the state, never in a commit."""
    git = store.git
    base = git.ask("merge-base", head, tip) if head and head != tip else head
    if head and base == tip:
        return Pulled(head, [])
    new_head, clashes = (tip, {}) if head in (None, base) else _merge(store, base, str(head), tip)
    changes = {path: change for path, change in git.changes(head, new_head).items() if any(change)}
    _refuse_escapes([*changes, *clashes])
    versions = load(git, (entry for change in changes.values() for entry in change))
    edits = {path: (versions[before], versions[after]) for path, (before, after) in changes.items()}
    for path, combined in clashes.items():
        journal.note_conflict(path, combined)
        store.state["arrivals"].pop(path, None)  # Resolving means reading the file.
        edits[path] = (edits[path][0] if path in edits else combined.recorded, combined.shown)
        if combined.beside:
            edits[path + BESIDE] = (None, combined.beside)
    if head:
        _remember(store, changes)
    store.state["vetted"] = new_head
    journal.apply(edits, new_head)
    let_jj_follow(store, new_head)
    return Pulled(new_head, sorted({*changes, *clashes}))


def _merge(store: Store, base: str | None, head: str, tip: str) -> tuple[str, dict[str, Combined]]:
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
        recorded = combined.recorded
        entries[path] = recorded and Entry(recorded.mode, git.write_blob(recorded.data))
        if not combined.clean:
            clashes[path] = combined
    kept = {path: change.after for path, change in ours.items()} | entries
    for path in _files_in_place_of_folders(kept):
        entries[path] = None
        clashes[path] = Combined(None, None, beside=load(git, [kept[path]])[kept[path]])
    tree = git.write_tree(head, entries)
    return git.write_commit(tree, [head, tip], "Merge the origin", store.author), clashes


def _files_in_place_of_folders(entries: Mapping[str, Entry | None]) -> set[str]:
    files = {path for path, entry in entries.items() if entry}
    return files.intersection(str(folder) for path in files for folder in PurePosixPath(path).parents)


def _refuse_escapes(paths: Iterable[str]) -> None:
    for path in paths:
        if not is_agent_file(path):
            raise OriginProblem(
                f"The origin holds {path!r}, which cannot be an agent file.",
                "Remove it there with git, then sync again.",
            )


def _remember(store: Store, changes: Mapping[str, Change]) -> None:
    arrivals = store.state["arrivals"]
    for path, (before, after) in changes.items():
        if not after:
            arrivals.pop(path, None)
        remember(arrivals, path, Arrival(before and before.blob, after and after.blob))
