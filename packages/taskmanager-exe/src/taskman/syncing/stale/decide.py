"""Deciding about stale overwrites before they can spread: mend them, let them pass, or stop and ask."""

from __future__ import annotations

from typing import NamedTuple

from taskman.errors import OnStale, StaleOverwrite
from taskman.store.clone import Store
from taskman.store.journal import Journal
from taskman.store.state import Arrival, remember
from taskman.syncing.checkpoint import let_jj_follow
from taskman.syncing.stale.find import Overwrite, find_overwrites
from taskman.vcs.git import Entry

_SHOWN_LINES = 10


class Undone(NamedTuple):
    """Others' changes that an overwrite of `file` dropped."""

    file: str
    lines: list[str]
    """As a diff that brings them back: each starts with + or -."""

    @property
    def shown(self) -> str:
        lines = [f"  {line[:200]}" for line in self.lines[:_SHOWN_LINES]]
        if rest := len(self.lines) - len(lines):
            lines.append(f"  and {rest} more")
        return "\n".join(lines)


class Vetted(NamedTuple):
    head: str | None
    kept: list[Undone]
    removed: list[Undone]


def vet(store: Store, journal: Journal, head: str, stale: OnStale | None) -> Vetted:
    """Put others' lines back into the files that dropped them. Stop where that may be wrong."""
    state = store.state
    found = list(find_overwrites(store, head))
    meant = [each for each in found if stale == "meant" or (not stale and _is_deletion(store, each))]
    overwrites = [each for each in found if each not in meant]
    if not stale and (doubtful := [each for each in overwrites if each.is_doubtful]):
        raise _refusal(_undone(doubtful))
    if found or state["rescues"]:
        state["rescues"].clear()
        for each in meant:
            state["arrivals"].pop(each.path, None)
        if overwrites:
            head = _mend(store, journal, head, overwrites)
        else:
            store.save()
    return Vetted(head, _undone(overwrites), [] if stale else _undone(meant))


def _undone(overwrites: list[Overwrite]) -> list[Undone]:
    return [Undone(each.path, each.undone) for each in overwrites]


def _is_deletion(store: Store, overwrite: Overwrite) -> bool:
    """Whether one line is gone and that is all. A file is rewritten from memory to change something else."""
    edit = [line for line in overwrite.edit if line[1:].strip()]
    if len(edit) != 1 or not edit[0].startswith("-") or overwrite.path in store.state["rescues"]:
        return False
    return not store.state["arrivals"][overwrite.path][-1].raced


def _mend(store: Store, journal: Journal, head: str, overwrites: list[Overwrite]) -> str:
    """Committed from the repair and not from the disk, which the same writer may overwrite again."""
    entries: dict[str, Entry | None] = {}
    for path, entry, _, repair, *_ in overwrites:
        blob = repair.recorded and store.git.write_blob(repair.recorded.data)
        entries[path] = entry._replace(blob=blob) if blob else None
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


def _refusal(doubtful: list[Undone]) -> StaleOverwrite:
    shown = "".join(f"{undone.file}:\n{undone.shown}\n" for undone in doubtful)
    return StaleOverwrite(
        f"Nothing was pushed: your version undoes these changes by others, maybe unseen.\n{shown}",
        'Sync again with stale="keep" (--stale keep) to merge them back in, '
        'or with stale="meant" (--stale meant) to undo them on purpose.',
        files=[undone.file for undone in doubtful],
    )
