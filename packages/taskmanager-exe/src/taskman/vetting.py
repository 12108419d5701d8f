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


class Vetted(NamedTuple):
    head: str | None
    kept: list[Undone]
    removed: list[Undone]


class _Overwrite(NamedTuple):
    path: str
    entry: Entry
    written: Version
    repair: Combined
    edit: list[str]
    """All that the writer changed in the file, as `_diff` gives it."""

    @property
    def undone(self) -> Undone:
        return Undone(self.path, _diff(self.written, self.repair.shown or self.written))

    @property
    def is_doubtful(self) -> bool:
        """Putting it right takes more than adding lines, or would leave nothing of the writer's edit."""
        only_removes = self.edit and not any(line.startswith("+") for line in self.edit)
        return bool(only_removes) or not _only_adds(self.written, self.repair)


def vet(store: Store, journal: Journal, head: str, stale: OnStale | None) -> Vetted:
    """Put others' lines back into the files that dropped them. Stop where that may be wrong."""
    state = store.state
    found = list(_overwrites(store, head))
    meant = [each for each in found if stale == "meant" or (not stale and _is_deletion(store, each))]
    overwrites = [each for each in found if each not in meant]
    if not stale and (doubtful := [each.undone for each in overwrites if each.is_doubtful]):
        raise _refusal(doubtful)
    if found or state["rescues"]:
        state["rescues"].clear()
        for each in meant:
            state["arrivals"].pop(each.path, None)
        if overwrites:
            head = _mend(store, journal, head, overwrites)
        else:
            store.save()
    return Vetted(head, [each.undone for each in overwrites], [each.undone for each in meant if not stale])


def _is_deletion(store: Store, overwrite: _Overwrite) -> bool:
    """Whether one line is gone and that is all. A file is rewritten from memory to change something else."""
    edit = [line for line in overwrite.edit if line[1:].strip()]
    if len(edit) != 1 or not edit[0].startswith("-") or overwrite.path in store.state["rescues"]:
        return False
    return not store.state["arrivals"][overwrite.path][-1].raced


def _mend(store: Store, journal: Journal, head: str, overwrites: list[_Overwrite]) -> str:
    """Committed from the repair and not from the disk, which the same writer may overwrite again."""
    entries: dict[str, Entry | None] = {}
    for path, entry, written, repair, _ in overwrites:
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
            before = versions[known.get(path)]
            repair = _repair(store, path, before, written)
            if repair.shown == written:
                continue
            overwrite = _Overwrite(path, entry, written, repair, _diff(before or written, written))
            if not _was_moved(store, overwrite.undone, changes):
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
        f"Nothing was pushed: your version undoes these changes by others, maybe unseen.\n{shown}",
        'Sync again with stale="keep" (--stale keep) to merge them back in, '
        'or with stale="meant" (--stale meant) to undo them on purpose.',
        files=[undone.file for undone in doubtful],
    )
