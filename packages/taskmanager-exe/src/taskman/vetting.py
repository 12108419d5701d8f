"""Checking this clone's new commits for stale overwrites, before they can spread."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from taskman.checkpoints import let_jj_follow
from taskman.errors import StaleOverwrite
from taskman.git import Change, Entry
from taskman.journal import Journal
from taskman.layout import TRACKING
from taskman.merge import lines_of
from taskman.revisions import log
from taskman.staleness import Pull, remembered_version
from taskman.state import Arrival, remember
from taskman.store import Store
from taskman.versions import Combined, Version, combine, load

OnStale = Literal["keep", "meant"]
_SHOWN_LINES = 10


class Undone(NamedTuple):
    """Others' changes that an overwrite of `file` dropped."""

    file: str
    lines: list[str]
    """As a diff that brings them back: each starts with + or -."""

    @property
    def shown(self) -> str:
        lines = [f"  {line[:200]}" for line in self.lines[:_SHOWN_LINES]]
        rest = len(self.lines) - len(lines)
        return "\n".join([*lines, *[f"  and {rest} more"] * bool(rest)])


class _Overwrite(NamedTuple):
    path: str
    entry: Entry
    written: Version
    repair: Combined

    @property
    def undone(self) -> Undone:
        return Undone(self.path, _diff(self.written, self.repair.shown or self.written))


def vet(store: Store, journal: Journal, head: str, stale: OnStale | None) -> tuple[list[Undone], str]:
    """Put others' lines back into the files that dropped them. Stop if that takes more than adding lines.

    Gives what was put back, and HEAD.
    """
    state = store.state
    overwrites = list(_overwrites(store, head))
    doubtful = [each.undone for each in overwrites if not _only_adds(each.written, each.repair)]
    if doubtful and stale is None:
        raise _refusal(doubtful)
    if not overwrites and not state["rescues"]:
        return [], head
    state["rescues"].clear()
    if stale == "meant" or not overwrites:
        for each in overwrites:
            state["arrivals"].pop(each.path, None)
        store.save()
        return [], head
    return [each.undone for each in overwrites], _mend(store, journal, head, overwrites)


def _mend(store: Store, journal: Journal, head: str, overwrites: list[_Overwrite]) -> str:
    """Committed from the repair and not from the disk, which the same writer may overwrite again."""
    entries: dict[str, Entry | None] = {}
    for path, entry, written, repair in overwrites:
        blob = store.git.write_blob((repair.recorded or written).data)
        entries[path] = entry._replace(blob=blob)
        remember(store.state["arrivals"], path, Arrival(entry.blob, blob, raced=True))
        if not repair.clean:
            journal.note_conflict(path, repair)
            del store.state["arrivals"][path]  # The agent is about to see both sides.
    tree = store.git.write_tree(head, entries)
    commit = store.git.write_commit(tree, [head], "Keep lines that an overwrite dropped", store.author)
    store.state["vetted"] = commit
    journal.apply({each.path: (each.written, each.repair.shown) for each in overwrites}, commit)
    let_jj_follow(store, commit)
    return commit


def _overwrites(store: Store, head: str) -> Iterator[_Overwrite]:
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
        written = versions[entry]
        if written and written.is_text:
            repair = _repair(store, path, versions[known.get(path)], written)
            overwrite = _Overwrite(path, entry, written, repair)
            if repair.shown != written and not _was_moved(store, overwrite.undone, changes):
                yield overwrite


def _was_moved(store: Store, undone: Undone, changes: Mapping[str, Change]) -> bool:
    """Whether the dropped lines have all gone into other files."""
    others = [change for path, change in changes.items() if path != undone.file]
    versions = load(store.git, (entry for change in others for entry in change))
    nothing = Version(b"")
    diffs = (_diff(versions[before] or nothing, versions[after] or nothing) for before, after in others)
    added = {line for diff in diffs for line in diff if line.startswith("+")}
    return bool(added) and all(line in added for line in undone.lines if line[1:].strip())


def _repair(store: Store, path: str, known: Version | None, written: Version) -> Combined:
    # A program that rewrites a file in a loop can undo our merge of its own last write.
    for late in _pulls(store, store.state["rescues"].get(path, ())):
        repair = _redo(Version(late.after, written.mode), written, [late], ())
        if repair.shown and _only_adds(written, repair):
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
        if after in blobs and (not before or before in blobs):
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


def _only_adds(written: Version, repair: Combined) -> bool:
    return repair.clean and all(line.startswith("+") for line in _diff(written, repair.shown or written))


def _refusal(doubtful: list[Undone]) -> StaleOverwrite:
    shown = "".join(f"{undone.file}:\n{undone.shown}\n" for undone in doubtful)
    return StaleOverwrite(
        f"Nothing was pushed: your version undoes these changes by others, as from an old memory.\n{shown}",
        'Sync again with stale="keep" (--stale keep) to merge them back in, '
        'or with stale="meant" (--stale meant) to undo them on purpose.',
        files=[undone.file for undone in doubtful],
    )
