"""Checking this clone's new commits for stale overwrites, before they can spread."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from taskman.errors import StaleOverwrite
from taskman.git import Change
from taskman.journal import Journal
from taskman.layout import TRACKING
from taskman.linediff import edits
from taskman.merge import lines_of
from taskman.staleness import Pull, remembered_version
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
    written: Version
    repair: Combined
    undone: Undone


def vet(store: Store, journal: Journal, head: str, stale: OnStale | None) -> list[Undone]:
    """Put others' lines back into the files that dropped them. Stop if that takes more than adding lines."""
    overwrites = list(_overwrites(store, head))
    if not overwrites:
        return []
    if stale == "meant":
        for each in overwrites:
            del store.state["arrivals"][each.undone.file]
        store.save()
        return []
    doubtful = [each.undone for each in overwrites if not _only_adds(each)]
    if doubtful and stale is None:
        raise _refusal(doubtful)
    for _, repair, undone in overwrites:
        if not repair.clean:
            journal.note_conflict(undone.file, repair)
            del store.state["arrivals"][undone.file]  # The agent is about to see both sides.
    journal.apply({each.undone.file: (each.written, each.repair.shown) for each in overwrites})
    return [each.undone for each in overwrites]


def _overwrites(store: Store, head: str) -> Iterator[_Overwrite]:
    git, state = store.git, store.state
    if not state["arrivals"] or head == state["vetted"]:
        return
    accepted = [commit for commit in git.resolve(str(state["vetted"]), TRACKING) if commit]
    since = git.ask("merge-base", head, *accepted) if accepted else None
    if since in (None, head):
        return
    changes = {path: change for path, change in git.changes(since, head).items() if path in state["arrivals"]}
    for path, change in changes.items():
        if overwrite := _judge(store, path, change):
            yield overwrite


def _judge(store: Store, path: str, change: Change) -> _Overwrite | None:
    versions = load(store.git, change)
    known, written = versions[change.before], versions[change.after]
    if not known or not written or not known.is_text or not written.is_text:
        return None
    remembered = remembered_version(known.data, written.data, _pulls(store, path), _agents(store))
    if remembered is None:
        return None
    repair = combine(Version(remembered, known.mode), written, known)
    if repair.shown == written:
        return None
    mended = repair.shown.data if repair.shown and repair.clean else None
    old, new = (written.data, mended) if mended is not None else (remembered, known.data)
    return _Overwrite(written, repair, Undone(path, _diff(old, new)))


def _pulls(store: Store, path: str) -> Iterator[Pull]:
    """Read one by one, since the newest nearly always settles the matter."""
    for before, after, raced in reversed(store.state["arrivals"][path]):
        blobs = store.git.objects(filter(None, (before, after)))
        if after not in blobs or (before and before not in blobs):
            return
        yield Pull(blobs[before] if before else b"", blobs[after], raced)


def _agents(store: Store) -> set[str]:
    recent = store.git.run("log", "--max-count=30", "--format=%an", "HEAD", "--")
    return set(recent.decode(errors="replace").splitlines())


def _diff(old: bytes, new: bytes) -> list[str]:
    old_lines = lines_of(old)
    return [
        sign + line.decode(errors="replace")
        for edit in edits(old_lines, lines_of(new))
        for sign, lines in (("-", old_lines[edit.start : edit.end]), ("+", edit.lines))
        for line in lines
    ]


def _only_adds(overwrite: _Overwrite) -> bool:
    return overwrite.repair.clean and all(line.startswith("+") for line in overwrite.undone.lines)


def _refusal(doubtful: list[Undone]) -> StaleOverwrite:
    shown = "\n".join(f"{undone.file}:\n{undone.shown}" for undone in doubtful)
    return StaleOverwrite(
        f"Nothing was pushed: your version undoes these changes by others, as from an old memory.\n{shown}",
        'Sync again with stale="keep" (--stale keep) to merge them back in, '
        'or with stale="meant" (--stale meant) to undo them on purpose.',
        files=[undone.file for undone in doubtful],
    )
