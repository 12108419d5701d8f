"""The commits that an id or a jj revset selects."""

from __future__ import annotations

import re

from taskman.errors import NotFound, ProgramFailed
from taskman.store.clone import Store
from taskman.vcs.git import quoted

_ROOT_COMMIT = "0" * 40
_COMMIT_ID = re.compile(r"([0-9a-f]{7,40})(-*)")
_REVISION_HINT = (
    "Give an id from history_search or `jj log`, or a jj revset: @ is now, @- the last checkpoint, "
    "root() the beginning."
)


def one_commit(store: Store, rev: str) -> str:
    (commits,) = _resolve(store, rev)
    if len(commits) != 1:
        raise NotFound(f"{rev!r} selects {len(commits)} revisions with files, not one.", _REVISION_HINT)
    return commits[0]


def range_ends(store: Store, start: str, end: str) -> tuple[list[str], list[str]]:
    """The oldest commits of `start` and the newest of `end`."""
    starts, ends = _resolve(store, start.strip() or "none()", end.strip() or "@", reduce=("roots", "heads"))
    if not ends:
        raise NotFound(f"The end {end!r} selects no revision with files.", _REVISION_HINT)
    return starts, ends


def _resolve(store: Store, *revs: str, reduce: tuple[str, ...] = ("",)) -> list[list[str]]:
    """The commits that each selects. jj is asked once, and not about snapshots, which only git knows."""
    selected: dict[int, list[str]] = {}
    for position, rev in enumerate(revs):
        if (id_and_steps := _COMMIT_ID.fullmatch(rev.strip())) and (
            commit := store.git.resolve(f"{id_and_steps[1]}~{len(id_and_steps[2])}")[0]
        ):
            selected[position] = [commit]
    revsets = {at: f"{reduce[at]}({rev})" for at, rev in enumerate(revs) if at not in selected}
    rows = [row.split() for row in _ask_jj(store, list(revsets.values()), revs)] if revsets else []
    for column, position in enumerate(revsets, 1):
        selected[position] = [row[0] for row in rows if row[column] == "true" and row[0] != _ROOT_COMMIT]
    return [selected[position] for position in range(len(revs))]


def _ask_jj(store: Store, revsets: list[str], typed: tuple[str, ...]) -> list[str]:
    """A row for each commit of any revset: its id, then whether each revset has it."""
    tests = (f"self.contained_in({quoted(revset)})" for revset in revsets)
    query = ("|".join(revsets), f'separate(" ", self.commit_id(), {", ".join(tests)}) ++ "\\n"')
    try:
        return store.jj.log_even_if_stale(*query)[0].splitlines()
    except ProgramFailed as failure:
        store.jj.log("root()", '""', "--ignore-working-copy")  # If this fails too, the fault is jj's.
        cause = failure.headline.removeprefix("Error: ")
    except ValueError as null_byte:
        cause = str(null_byte)
    raise NotFound(f"Cannot find {' to '.join(map(repr, typed))}: {cause}.", _REVISION_HINT)
