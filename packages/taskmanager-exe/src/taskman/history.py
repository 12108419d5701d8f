"""Looking back at one file: its diffs, its versions, and bringing one back."""

from __future__ import annotations

import re
from typing import NamedTuple

from planwork_core.errors import did_you_mean
from taskman import disk, jj
from taskman.errors import NotFound, ProgramFailed
from taskman.journal import writing
from taskman.merge import is_binary
from taskman.revisions import Revision, log
from taskman.snapshots import snapshot
from taskman.store import Store
from taskman.versions import Version, load

_ROOT_COMMIT = "0" * 40
_COMMIT_ID = re.compile(r"([0-9a-f]{7,40})(-*)")
_GIT_NOISE = re.compile(rb"(?m)^(?:diff --git|index) .*\n")
_REVISION_HINT = (
    "Give an id from history_search or `jj log`, or a jj revset: @ is now, @- the last checkpoint, "
    "root() the beginning."
)


class Diff(NamedTuple):
    revision: Revision
    diff: str


class Content(NamedTuple):
    revision: Revision
    text: str | None
    """None where the revision has no such file."""


class Restored(NamedTuple):
    file: str
    rev: str
    changed: bool
    previous: str
    """A revision that holds what was replaced."""


def history_diffs(store: Store, file: str, start: str, end: str = "@") -> list[Diff]:
    """What each revision from `start` to `end` did to a file or folder, newest first."""
    name = store.relative(file)
    starts, ends = _range(store, start, end)
    diffs = [
        Diff(each.revision, _text(_GIT_NOISE.sub(b"", each.changes)))
        for each in log(store.git, "--patch", "--no-merges", *_walk(starts, ends, name))
    ]
    if not diffs:
        _require_known(store, name)
    return diffs


def history_batch(store: Store, file: str, start: str, end: str = "@") -> list[Content]:
    """A file's text at `start` and at each revision up to `end` that changed it, newest first."""
    name = store.relative(file)
    starts, ends = _range(store, start, end)
    walk = log(store.git, "--raw", "--diff-merges=combined", *_walk(starts, ends, name))
    revisions = {each.commit: each.revision for each in walk if each.changes}
    if unchanged := [commit for commit in starts if commit not in revisions]:
        revisions |= {each.commit: each.revision for each in log(store.git, "--no-walk", *unchanged, "--")}
    if any(store.git.run("ls-tree", "-d", commit, "--", name or ".") for commit in list(revisions)[:1]):
        raise NotFound(f"{file!r} is a folder.", "Name one file, or use history_diffs.")
    blobs = store.git.objects(f"{commit}:{name}" for commit in revisions)
    if not blobs:
        _require_known(store, name)
    return [
        Content(revision, None if (data := blobs.get(f"{commit}:{name}")) is None else _text(data))
        for commit, revision in revisions.items()
    ]


def restore(store: Store, file: str, rev: str) -> Restored:
    """Put a file back as it was at a revision. Sync takes whatever that removes as meant."""
    name = store.relative(file)
    with writing(store) as journal:
        version = _version_at(store, name, rev)
        current = disk.read(store.root / name)
        previous = snapshot(store).rev
        for remembered in (store.state["arrivals"], store.state["rescues"]):
            remembered.pop(name, None)
        journal.apply({name: (current, version)})
    return Restored(name, rev, version != current, previous)


def _version_at(store: Store, name: str, rev: str) -> Version:
    (commits,) = _resolve(store, rev)
    if len(commits) != 1:
        raise NotFound(f"{rev!r} selects {len(commits)} revisions with files, not one.", _REVISION_HINT)
    entry = store.git.files(commits[0]).get(name)
    version = load(store.git, [entry])[entry]
    if version is None:
        _require_known(store, name)
        raise NotFound(
            f"{rev} has no file {name!r}.",
            f"Name one file. If {rev} deleted it, the version before is {rev}-.",
        )
    return version


def _range(store: Store, start: str, end: str) -> tuple[list[str], list[str]]:
    starts, ends = _resolve(store, start.strip() or "none()", end.strip() or "@", reduce=("roots", "heads"))
    if not ends:
        raise NotFound(f"The end {end!r} selects no revision with files.", _REVISION_HINT)
    return starts, ends


def _walk(starts: list[str], ends: list[str], name: str) -> list[str]:
    """Everything that the ends have and the starts' parents have not, so also what was merged in."""
    before = [f"^{commit}^@" for commit in starts]
    return ["--full-history", "--date-order", *ends, *starts, *before, "--", name or "."]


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
    tests = (f"self.contained_in({jj.quoted(revset)})" for revset in revsets)
    query = ("|".join(revsets), f'separate(" ", self.commit_id(), {", ".join(tests)}) ++ "\\n"')
    try:
        try:
            return store.jj.log(*query).splitlines()
        except ProgramFailed as failure:
            if not jj.is_stale(failure):
                raise
            return store.jj.log(*query, "--ignore-working-copy").splitlines()
    except (ProgramFailed, ValueError) as failure:
        said = str(failure.details["said"] if isinstance(failure, ProgramFailed) else failure)
        if not re.search("revset|revision|change id|commit id|null byte", said, re.IGNORECASE):
            raise
        cause = said.removeprefix("Error: ").partition(" Caused by")[0].partition(" Hint:")[0]
        raise NotFound(f"Cannot find {' to '.join(map(repr, typed))}: {cause}.", _REVISION_HINT) from None


def _require_known(store: Store, name: str) -> None:
    if (store.root / name).exists() or store.git.run("rev-list", "--all", "--max-count=1", "--", name):
        return
    head = store.head()
    known = store.git.files(head) if head else {}
    raise NotFound(
        f"{store.root} has never had {name!r}.", f"{did_you_mean(name, known)}Names count from that folder."
    )


def _text(data: bytes) -> str:
    return f"(binary, {len(data)} bytes)" if is_binary(data) else data.decode(errors="replace")
