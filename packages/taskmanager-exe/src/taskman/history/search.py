"""Finding text in every version of the files, also where it has since been deleted."""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from planwork_core.paging import check_page
from taskman.history.index import HistoryIndex, with_index
from taskman.history.patterns import Matcher, matcher
from taskman.store.clone import Store
from taskman.vcs.log import Revision

_NEWEST_FIRST = """
SELECT id, rev, time, agent, reason, file, lines FROM commits JOIN changes USING (seq)
WHERE named = :named AND time >= :since AND (:name IN ('', file) OR instr(file, :name || '/') = 1)
ORDER BY time DESC, seq DESC
"""


class Hit(NamedTuple):
    revision: Revision
    file: str
    lines: list[str]
    """Each starts with + if the revision added it, or with - if it removed it."""


class Found(NamedTuple):
    hits: list[Hit]
    more: bool
    unpulled: list[str]
    """The revisions among the hits that only the origin has."""
    unsearched: str | None
    """The origin, if it was searched only as this clone last saw it."""


def history_search(store: Store, pattern: str, file: str | None = None, limit: int = 20) -> Found:
    """The newest changes that add or remove a matching line. Snapshots show what no checkpoint does.

    The project's own origin is read in place, so what others have pushed is found without a pull.
    """
    check_page(limit=limit)
    limit = min(limit, sys.maxsize - 1)
    matches = matcher(pattern)
    name = store.relative(file or "")

    def search(index: HistoryIndex) -> Found:
        hits = _newest_hits(index, name, matches, limit + 1)
        if name and not hits and not (index.ahead and index.git.has_had(name, *index.ahead)):
            store.require_known(name)
        commits = index.unpulled() if hits else ()
        unpulled = dict.fromkeys(hit.revision.rev for commit, hit in hits[:limit] if commit in commits)
        return Found([hit for _, hit in hits[:limit]], len(hits) > limit, list(unpulled), index.unsearched)

    return with_index(store, search)


def _newest_hits(index: HistoryIndex, name: str, matches: Matcher, count: int) -> list[tuple[str, Hit]]:
    """Each with its commit."""
    hits = list(islice(_hits(index, name, matches, named=True), count))
    since = hits[-1][1].revision.time if len(hits) == count else ""
    unnamed = _news(_hits(index, name, matches, named=False, since=since), [hit for _, hit in hits])
    hits = [*islice(unnamed, count), *hits]
    return sorted(hits, key=lambda each: each[1].revision.time, reverse=True)


def _hits(
    index: HistoryIndex, name: str, matches: Matcher, *, named: bool, since: str = ""
) -> Iterator[tuple[str, Hit]]:
    rows = index.db.execute(_NEWEST_FIRST, {"named": named, "since": since, "name": name})
    for commit, rev, time, agent, reason, file, lines in rows:
        if not matches.may_be_in(lines):
            continue
        if found := [each for each in lines.split("\n") if each[:1] != "@" and matches.line(each[1:])]:
            yield commit, Hit(Revision(rev if named else commit[:12], time, agent, reason), file, found)


def _news(unnamed: Iterator[tuple[str, Hit]], shown: list[Hit]) -> Iterator[tuple[str, Hit]]:
    seen = {(hit.file, line) for hit in shown for line in hit.lines}
    for commit, hit in unnamed:
        if new := [line for line in hit.lines if (hit.file, line) not in seen]:
            seen.update((hit.file, line) for line in new)
            yield commit, hit._replace(lines=new)
