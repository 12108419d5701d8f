"""Looking back at one file: its diffs, its versions, and bringing one back."""

import re
from typing import NamedTuple

from taskman.errors import NotFound
from taskman.history.revsets import one_commit, range_ends
from taskman.merge.files import Version, load, text_lines
from taskman.merge.lines import is_binary
from taskman.merge.matching import match
from taskman.store import atomic_swap
from taskman.store.clone import Store
from taskman.store.journal import write_exactly, writing
from taskman.syncing.stale.notices import signed
from taskman.vcs.log import Revision, log

_GIT_NOISE = re.compile(rb"(?m)^(?:diff --git|index) .*\n")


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
    removed: list[str]
    """The lines that went, each after a -."""


def history_diffs(store: Store, file: str, start: str, end: str = "@") -> list[Diff]:
    """What each revision from `start` to `end` did to a file or folder, newest first."""
    name = store.relative(file)
    starts, ends = range_ends(store, start, end)
    diffs = [
        Diff(each.revision, _text(_GIT_NOISE.sub(b"", each.changes)))
        for each in log(store.git, "--patch", "--no-merges", *_walk(starts, ends, name))
    ]
    if not diffs:
        store.require_known(name)
    return diffs


def history_batch(store: Store, file: str, start: str, end: str = "@") -> list[Content]:
    """A file's text at `start` and at each revision up to `end` that changed it, newest first."""
    name = store.relative(file)
    starts, ends = range_ends(store, start, end)
    walk = log(store.git, "--raw", "--diff-merges=combined", *_walk(starts, ends, name))
    revisions = {each.commit: each.revision for each in walk if each.changes}
    if unchanged := [commit for commit in starts if commit not in revisions]:
        revisions |= {each.commit: each.revision for each in log(store.git, "--no-walk", *unchanged, "--")}
    newest = next(iter(revisions), None)
    if newest and store.git.run("ls-tree", "-d", newest, "--", name or "."):
        raise NotFound(f"{file!r} is a folder.", "Name one file, or use history_diffs.")
    blobs = store.git.objects(f"{commit}:{name}" for commit in revisions)
    if not blobs:
        store.require_known(name)
    return [
        Content(revision, None if (data := blobs.get(f"{commit}:{name}")) is None else _text(data))
        for commit, revision in revisions.items()
    ]


def restore(store: Store, file: str, rev: str) -> Restored:
    """Put a file back as it was at a revision. Sync takes whatever that removes as meant."""
    name = store.relative(file)
    with writing(store):
        version = _version_at(store, name, rev)
        current = atomic_swap.read(store.root / name)
        previous = write_exactly(store, name, current, version)
    lines = text_lines(current)
    removed = signed("-", (lines[at] for at in match(lines, text_lines(version)).dropped))
    return Restored(name, rev, version != current, previous, removed)


def _version_at(store: Store, name: str, rev: str) -> Version:
    entry = store.git.files(one_commit(store, rev)).get(name)
    version = load(store.git, [entry])[entry]
    if version is None:
        store.require_known(name)
        raise NotFound(
            f"{rev} has no file {name!r}.",
            f"Name one file. If {rev} deleted it, the version before is {rev}-.",
        )
    return version


def _walk(starts: list[str], ends: list[str], name: str) -> list[str]:
    """Everything that the ends have and the starts' parents have not, so also what was merged in."""
    before = [f"^{commit}^@" for commit in starts]
    return ["--full-history", "--date-order", *ends, *starts, *before, "--", name or "."]


def _text(data: bytes) -> str:
    return f"(binary, {len(data)} bytes)" if is_binary(data) else data.decode(errors="replace")
