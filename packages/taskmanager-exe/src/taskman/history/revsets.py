"""The commits that an id or a revset selects. Only revsets beyond `@`, `root()` and `ID-` need jj."""

import re

from taskman.errors import MissingProgram, NotFound, ProgramFailed
from taskman.paths import OWN_REFS, TRACKING
from taskman.store.clone import Store
from taskman.store.snapshots import present_commit
from taskman.vcs.log import log

_PLAIN = re.compile(
    r"(?:(?P<commit>[0-9a-f]{7,64})|(?P<change>[k-z]{8,32})|@|(?P<root>root\(\)))(?P<steps>-*)"
)
_REVISION_HINT = (
    "Give an id from history_search or `jj log`, or a jj revset: @ is now, @- the last checkpoint, "
    "root() the beginning."
)


def one_commit(store: Store, rev: str) -> str:
    commits = _resolve(store, rev)
    if len(commits) != 1:
        raise NotFound(f"{rev!r} selects {len(commits)} revisions with files, not one.", _REVISION_HINT)
    return commits[0]


def range_ends(store: Store, start: str, end: str) -> tuple[list[str], list[str]]:
    """The oldest commits of `start` and the newest of `end`."""
    starts = _resolve(store, start.strip() or "root()", "roots")
    if start.strip() == "@" and starts == [store.head()]:  # A range from now leaves the last checkpoint out.
        starts = [store.git.write_commit(store.git.tree_of(starts[0]), starts, "", store.author)]
    if not (ends := _resolve(store, end.strip() or "@", "heads")):
        raise NotFound(f"The end {end!r} selects no revision with files.", _REVISION_HINT)
    return starts, ends


def _resolve(store: Store, rev: str, function: str = "") -> list[str]:
    """`function` is one of jj's, which chooses among the commits of a revset."""
    form = _PLAIN.fullmatch(rev.strip())
    if form is None:
        return _ask_jj(store, rev, function)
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
        commit = present_commit(store)[0]
    commits = [commit] if commit else []
    if not commits and store.jj.is_usable():
        return _ask_jj(store, rev, function)
    if not commits:
        raise NotFound(f"Cannot find {rev!r}: no such revision is in this clone.", _REVISION_HINT)
    while commits and steps:
        parents = [parent for commit in commits for parent in store.git.parents_of(commit)]
        commits = list(dict.fromkeys(parents))
        steps -= 1
    return commits


def _with_change_id(store: Store, change: str) -> str | None:
    """jj gives one id to each version of a change, so the named history is asked first."""
    for tips in (("HEAD", TRACKING), (f"--glob={OWN_REFS}",)):
        for each in log(store.git, "--ignore-missing", *tips, "--"):
            if each.revision.rev.startswith(change[:12]):
                return each.commit
    return None


def _ask_jj(store: Store, rev: str, function: str) -> list[str]:
    try:
        listed, _ = store.jj.log_even_if_stale(f"{function}({rev}) ~ root()", 'self.commit_id() ++ "\\n"')
        return listed.split()
    except MissingProgram as missing:
        raise MissingProgram(
            f"Only jj can read {rev!r}, and {missing.message}",
            f"An id, @, ID- and root() work without it. {missing.hint} Then run `taskman init` again.",
        ) from None
    except ProgramFailed as failure:
        store.jj.log("root()", '""', "--ignore-working-copy")  # If this fails too, the fault is jj's.
        cause = str(failure.details["said"]).removeprefix("Error: ").partition(" Caused by:")[0]
    except ValueError as null_byte:
        cause = str(null_byte)
    raise NotFound(f"Cannot find {rev!r}: {cause}.", _REVISION_HINT)
