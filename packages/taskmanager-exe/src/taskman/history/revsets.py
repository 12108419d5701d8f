"""The commits that an id or a revset selects. Only revsets beyond `@`, `root()` and `ID-` need jj."""

from __future__ import annotations

import re

from taskman.errors import MissingProgram, NotFound, ProgramFailed
from taskman.paths import OWN_REFS, TRACKING
from taskman.store.clone import Store
from taskman.store.snapshots import present_commit
from taskman.vcs.git import quoted
from taskman.vcs.log import log

_ROOT_COMMIT = "0" * 40
_PLAIN = re.compile(
    r"(?:(?P<commit>[0-9a-f]{7,40})|(?P<change>[k-z]{8,32})|(?P<now>@)|root\(\))(?P<steps>-*)"
)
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
    starts, ends = _resolve(store, start.strip() or "root()", end.strip() or "@", reduce=("roots", "heads"))
    if not ends:
        raise NotFound(f"The end {end!r} selects no revision with files.", _REVISION_HINT)
    return starts, ends


def _resolve(store: Store, *revs: str, reduce: tuple[str, ...] = ("",)) -> list[list[str]]:
    """The commits that each selects. jj is asked at most once."""
    selected = {
        at: commits for at, rev in enumerate(revs) if (commits := _plain(store, rev, reduce[at])) is not None
    }
    revsets = {at: f"{reduce[at]}({rev})" for at, rev in enumerate(revs) if at not in selected}
    rows = [row.split() for row in _ask_jj(store, list(revsets.values()), revs)] if revsets else []
    for column, position in enumerate(revsets, 1):
        selected[position] = [row[0] for row in rows if row[column] == "true" and row[0] != _ROOT_COMMIT]
    return [selected[position] for position in range(len(revs))]


def _plain(store: Store, rev: str, role: str) -> list[str] | None:
    """None if only jj can tell."""
    form = _PLAIN.fullmatch(rev.strip())
    if form is None:
        return None
    steps = len(form["steps"])
    if form["commit"]:
        commit = store.git.resolve(f"{form['commit']}~{steps}")[0]
        commits, steps = [commit] if commit else [], 0
    elif form["change"]:
        commits = _with_change_id(store, form["change"])
    elif form["now"] and steps:
        commits, steps = [head] if (head := store.head()) else [], steps - 1
    elif form["now"]:
        commits = [_now(store, role)]
    else:
        return []
    if not commits and store.jj.is_usable():
        return None
    if not commits:
        raise NotFound(f"Cannot find {rev!r}: no such revision is in this clone.", _REVISION_HINT)
    while commits and steps:
        parents = [parent for commit in commits for parent in store.git.parents_of(commit)]
        commits, steps = list(dict.fromkeys(parents)), steps - 1
    return commits


def _now(store: Store, role: str) -> str:
    commit = present_commit(store)[0]
    if role == "roots" and commit == store.head():  # A range that starts now leaves the last checkpoint out.
        return store.git.write_commit(store.git.tree_of(commit), [commit], "", store.author)
    return commit


def _with_change_id(store: Store, change: str) -> list[str]:
    """jj gives one id to each version of a change, so the named history is asked first."""
    for tips in (("HEAD", TRACKING), (f"--glob={OWN_REFS}",)):
        for each in log(store.git, "--ignore-missing", *tips, "--"):
            if each.revision.rev.startswith(change[:12]):
                return [each.commit]
    return []


def _ask_jj(store: Store, revsets: list[str], typed: tuple[str, ...]) -> list[str]:
    """A row for each commit of any revset: its id, then whether each revset has it."""
    tests = (f"self.contained_in({quoted(revset)})" for revset in revsets)
    query = ("|".join(revsets), f'separate(" ", self.commit_id(), {", ".join(tests)}) ++ "\\n"')
    try:
        return store.jj.log_even_if_stale(*query)[0].splitlines()
    except MissingProgram as missing:
        raise MissingProgram(
            f"Only jj can read {' to '.join(map(repr, typed))}, and {missing.message}",
            f"An id, @, ID- and root() work without it. {missing.hint} Then run `taskman init` again.",
        ) from None
    except ProgramFailed as failure:
        store.jj.log("root()", '""', "--ignore-working-copy")  # If this fails too, the fault is jj's.
        cause = failure.headline.removeprefix("Error: ")
    except ValueError as null_byte:
        cause = str(null_byte)
    raise NotFound(f"Cannot find {' to '.join(map(repr, typed))}: {cause}.", _REVISION_HINT)
