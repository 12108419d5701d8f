"""Finding text in every version of the files, also where it has since been deleted."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Callable, Iterator
from fnmatch import translate
from itertools import islice
from typing import NamedTuple

from planwork_core.errors import InvalidArgument
from taskman.layout import TRACKING
from taskman.revisions import Logged, Revision, log
from taskman.snapshots import snapshot
from taskman.store import Store

Matcher = Callable[[str], object]

_KIND = re.compile(r"(substring|exact|glob|regex)(-i)?:(.*)", re.DOTALL)
_REGEX_SECONDS = 2
_UNNAMED = ("--glob=refs/taskman", "--glob=refs/jj/keep")


class Hit(NamedTuple):
    revision: Revision
    file: str
    lines: list[str]
    """Each starts with + if the revision added it, or with - if it removed it."""


class Found(NamedTuple):
    hits: list[Hit]
    more: bool


def history_search(store: Store, pattern: str, file: str | None = None, limit: int = 20) -> Found:
    """The newest changes that add or remove a matching line. Snapshots show what no checkpoint does."""
    if limit < 1:
        raise InvalidArgument(f"limit cannot be {limit}.", "Pass a number from 1.")
    matches, limit = _matcher(pattern), min(limit, sys.maxsize - 1)
    walk = ("--patch", "--unified=0", "--no-prefix", "--no-merges", "--full-history", "--date-order")
    only = ("--", name) if (name := store.relative(file or "")) else ("--",)
    snapshot(store)
    tips = [commit for commit in store.git.resolve("HEAD", TRACKING) if commit]
    named = (hit for each in log(store.git, *walk, *tips, *only) for hit in _hits(each, matches))
    hits = list(islice(named, limit + 1)) if tips else []
    recent = [f"--since={hits[-1].revision.time}"] if len(hits) > limit else []
    unnamed = log(store.git, *walk, *recent, *_UNNAMED, "--not", *tips, *only)
    hits = [*islice(_news(unnamed, matches, hits), limit + 1), *hits]
    hits.sort(key=lambda hit: hit.revision.time, reverse=True)
    return Found(hits[:limit], more=len(hits) > limit)


def _matcher(pattern: str) -> Matcher:
    kind, ignore_case, text = parts.groups() if (parts := _KIND.fullmatch(pattern)) else (None, "-i", pattern)
    if kind and len(text) > 1 and text[0] == text[-1] == '"':  # As jj writes patterns.
        text = text[1:-1]
    if not text.strip():
        raise InvalidArgument(
            "The pattern is empty.", "Give a word, or exact:, glob: or regex: and a pattern."
        )
    if kind == "regex":
        return _regex_matcher(text, bool(ignore_case))
    if kind == "glob":
        expression = rf"\A{translate(text)}"
    else:
        expression = rf"\A\s*{re.escape(text.strip())}\s*\Z" if kind == "exact" else re.escape(text)
    return re.compile(expression, re.IGNORECASE if ignore_case else 0).search


def _regex_matcher(text: str, ignore_case: bool) -> Matcher:
    import regex  # Unlike `re`, it can be stopped, and lets the server's other threads run meanwhile.

    def refusal(cause: str) -> InvalidArgument:
        return InvalidArgument(f"{text!r} {cause}.", "Correct it, or leave out regex: to search for text.")

    try:
        compiled = regex.compile(text, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, OverflowError, RecursionError) as error:
        raise refusal(f"is no regular expression: {error}") from None

    def matches(line: str) -> object:
        try:
            return compiled.search(line, timeout=_REGEX_SECONDS, concurrent=True)
        except TimeoutError:
            raise refusal(f"takes over {_REGEX_SECONDS} s on one line") from None

    return matches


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
