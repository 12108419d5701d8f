"""The commits that an id or a revset selects. Only revsets beyond `@`, `root()` and `ID-` need jj."""

import re
from collections.abc import Collection
from typing import Literal

from taskman.errors import MissingProgram, NotFound, ProgramFailed
from taskman.paths import OWN_REFS, TRACKING
from taskman.store.clone import Store
from taskman.store.snapshots import present_commit
from taskman.vcs.log import log
from taskman.vcs.repository import quoted

_ROOT_COMMIT = "0" * 40
_PLAIN = re.compile(
    r"(?:(?P<commit>[0-9a-f]{7,64})|(?P<change>[k-z]{8,32})|@|(?P<root>root\(\)))(?P<steps>-*)"
)
_REVISION_HINT = (
    "Give an id from history_search or `jj log`, or a jj revset: @ is now, @- the last checkpoint, "
    "root() the beginning."
)

_Role = Literal["all", "roots", "heads"]
"""Which of a revset's commits are wanted. The last two are jj's functions for the oldest and the newest."""


def one_commit(store: Store, rev: str) -> str:
    (commits,) = _resolve(store, {"all": rev})
    if len(commits) != 1:
        raise NotFound(f"{rev!r} selects {len(commits)} revisions with files, not one.", _REVISION_HINT)
    return commits[0]


def range_ends(store: Store, start: str, end: str) -> tuple[list[str], list[str]]:
    """The oldest commits of `start` and the newest of `end`."""
    starts, ends = _resolve(store, {"roots": start.strip() or "root()", "heads": end.strip() or "@"})
    if not ends:
        raise NotFound(f"The end {end!r} selects no revision with files.", _REVISION_HINT)
    return starts, ends


def _resolve(store: Store, revs: dict[_Role, str]) -> list[list[str]]:
    """The commits that each selects. jj is asked at most once."""
    selected = {role: _plain(store, rev, role) for role, rev in revs.items()}
    if for_jj := [role for role in revs if selected[role] is None]:
        revsets = [f"({revs[role]})" if role == "all" else f"{role}({revs[role]})" for role in for_jj]
        rows = [row.split() for row in _ask_jj(store, revsets, revs.values())]
        for column, role in enumerate(for_jj, 1):
            selected[role] = [row[0] for row in rows if row[column] == "true" and row[0] != _ROOT_COMMIT]
    return [commits or [] for commits in selected.values()]


def _plain(store: Store, rev: str, role: _Role) -> list[str] | None:
    """None if only jj can tell."""
    form = _PLAIN.fullmatch(rev.strip())
    if form is None:
        return None
    if form["root"]:
        return []
    steps = len(form["steps"])
    if form["change"]:
        commit = _with_change_id(store, form["change"])
    elif form["commit"]:
        commit = store.git.resolve(f"{form['commit']}~{steps}")[0]
        steps = 0
    elif steps:  # `@-` is HEAD.
        commit = store.head()
        steps -= 1
    else:
        commit = _now(store, role)
    commits = [commit] if commit else []
    if not commits and store.jj.is_usable():
        return None
    if not commits:
        raise NotFound(f"Cannot find {rev!r}: no such revision is in this clone.", _REVISION_HINT)
    while commits and steps:
        parents = [parent for commit in commits for parent in store.git.parents_of(commit)]
        commits = list(dict.fromkeys(parents))
        steps -= 1
    return commits


def _now(store: Store, role: _Role) -> str:
    commit = present_commit(store)[0]
    if role == "roots" and commit == store.head():  # A range that starts now leaves the last checkpoint out.
        return store.git.write_commit(store.git.tree_of(commit), [commit], "", store.author)
    return commit


def _with_change_id(store: Store, change: str) -> str | None:
    """jj gives one id to each version of a change, so the named history is asked first."""
    for tips in (("HEAD", TRACKING), (f"--glob={OWN_REFS}",)):
        for each in log(store.git, "--ignore-missing", *tips, "--"):
            if each.revision.rev.startswith(change[:12]):
                return each.commit
    return None


def _ask_jj(store: Store, revsets: list[str], typed: Collection[str]) -> list[str]:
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
