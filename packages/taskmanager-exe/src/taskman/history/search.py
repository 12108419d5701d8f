"""Finding text in every version of the files, also where it has since been deleted."""

from __future__ import annotations

import codecs
import sys
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from planwork_core.paging import check_page
from taskman.history.patterns import Matcher, matcher
from taskman.paths import TRACKING
from taskman.store.clone import Store
from taskman.store.origin import origin_of
from taskman.store.snapshots import snapshot
from taskman.vcs.git import Git
from taskman.vcs.log import Logged, Revision, log

_WALK = ("--patch", "--unified=0", "--no-prefix", "--no-merges", "--full-history", "--date-order")
_UNNAMED = ("--glob=refs/taskman", "--glob=refs/jj/keep")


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
    snapshot(store)
    origin = origin_of(store)
    git, tip = origin.peek()
    known = [commit for ref in ("HEAD", TRACKING) if (commit := git.ref(ref))]
    ahead = [tip] if tip and tip not in known else []
    hits = _newest_hits(git, [*known, *ahead], name, matches, limit + 1)
    if name and not hits and not (ahead and git.has_had(name, *ahead)):
        store.require_known(name)
    shown = {hit.revision.rev for hit in hits[:limit]}
    news = log(git, *ahead, "--not", *known, "--") if ahead and hits else ()
    unpulled = [each.revision.rev for each in news if each.revision.rev in shown]
    return Found(hits[:limit], len(hits) > limit, unpulled, None if tip else str(origin))


def _newest_hits(git: Git, tips: list[str], name: str, matches: Matcher, count: int) -> list[Hit]:
    only = ("--", name) if name else ("--",)
    named = (hit for each in log(git, *_WALK, *tips, *only) for hit in _hits(each, matches))
    hits = list(islice(named, count)) if tips else []
    recent = [f"--since={hits[-1].revision.time}"] if len(hits) == count else []
    unnamed = log(git, *_WALK, *recent, *_UNNAMED, "--not", *tips, *only)
    hits = [*islice(_news(unnamed, matches, hits), count), *hits]
    return sorted(hits, key=lambda hit: hit.revision.time, reverse=True)


def _hits(logged: Logged, matches: Matcher) -> Iterator[Hit]:
    patches = (b"\n" + logged.changes).split(b"\ndiff --git ")[1:]
    for patch in patches:
        header, _, hunks = patch.partition(b"\n@@")
        lines = hunks.decode(errors="replace").replace("\r", "").replace("\ufeff", "").split("\n")
        if found := [line for line in lines if line.startswith(("+", "-")) and matches(line[1:])]:
            yield Hit(logged.revision, _file_of(header), found)


def _file_of(header: bytes) -> str:
    """The first line has the name twice, quoted as in C if it holds a quote or a control character."""
    twice = header.partition(b"\n")[0]
    name = twice[: len(twice) // 2]
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return name.decode(errors="replace")


def _news(unnamed: Iterator[Logged], matches: Matcher, shown: list[Hit]) -> Iterator[Hit]:
    seen = {(hit.file, line) for hit in shown for line in hit.lines}
    for logged in unnamed:
        for revision, file, lines in _hits(logged, matches):
            if new := [line for line in lines if (file, line) not in seen]:
                seen.update((file, line) for line in new)
                yield Hit(revision._replace(rev=logged.commit[:12]), file, new)
