"""The few passages, present or deleted, that best answer a question."""

import json
from collections.abc import Callable, Iterator
from itertools import accumulate
from sqlite3 import Connection
from typing import NamedTuple

from planwork_core.errors import InvalidArgument
from planwork_core.paging import check_page
from taskman.history.index import HistoryIndex, with_index
from taskman.history.passage_index import PASSED_OVER, update_passages
from taskman.history.passages import words_of
from taskman.history.ranking import scores, telling_words
from taskman.store.clone import Store
from taskman.store.starter_files import is_telling

MAX_QUERY_WORDS = 60
MAX_LIMIT = 500
_ROOM = 1700
"""Bytes for the passages as JSON. The rest of 2,000 is for the store's name and a notice."""
_FEWEST_PASSAGES, _MOST_PASSAGES = 3, 8
_PASSAGE_BYTES = 380
_SPARE_CANDIDATES = 100
_WEAKEST_SHARE = 0.3
_WEIGHTS = {"present": 1, "deleted": 0.85, "reason": 0.7}
_NAMED_FILES = 3

_WRITER = """
SELECT id, CASE WHEN commits.named THEN rev ELSE substr(id, 1, 12) END, agent, substr(time, 1, 10)
FROM writers JOIN commits USING (seq) WHERE file = ? AND line = ?
"""


class Passage(NamedTuple):
    file: str
    agent: str
    date: str
    state: str
    """present, deleted, not pulled yet, or reason for that of a checkpoint which changed the file."""
    rev: str
    """The revision that first had it."""
    text: str
    heading: str
    """What it stands under, if anything."""

    def line(self) -> str:
        """As `recall` and the brief show it."""
        place = f"{self.file} > {self.heading}" if is_telling(self.heading) else self.file
        state = "" if self.state == "present" else f", {self.state}, in {self.rev}"
        return f"{place} ({self.agent}, {self.date}{state}): {self.text}"


class Recalled(NamedTuple):
    passages: list[Passage]
    """Best first."""
    unsearched: str | None
    """The origin, if it was searched only as this clone last saw it."""
    passed_over: list[str]
    """The first few of the Markdown files that are binary or too large to read."""


class _Match(NamedTuple):
    score: float
    file: str
    key: str
    text: str
    heading: str
    opening: str
    state: str


def recall(
    store: Store, query: str, limit: int | None = None, *, only: Callable[[str, str], bool] | None = None
) -> Recalled:
    """Words count by their stems and in any order. Without `limit`, the strong matches that fit in 2 KB.

    `only` chooses among the passages, by their file and their state.
    """
    words = list(dict.fromkeys(word.lower() for word in words_of(query)))[:MAX_QUERY_WORDS]
    if not words:
        raise InvalidArgument("The query has no words.", "Give a few words; history_search finds symbols.")
    if limit is not None:
        check_page(limit=limit)
    count = min(limit or _MOST_PASSAGES, MAX_LIMIT)

    def search(index: HistoryIndex) -> Recalled:
        db = update_passages(index)
        matches = _distinct(_matches(db, scores(db, query, words, count + _SPARE_CANDIDATES)))
        best = [each for each in matches if not only or only(each.file, each.state)][:count]
        passed_over = index.mark(PASSED_OVER, [])[:_NAMED_FILES]
        passages = list(_passages(index, best, telling_words(words)))
        if limit is None:
            strong = sum(each.score >= best[0].score * _WEAKEST_SHARE for each in best)
            sizes = accumulate(_json_size(each._asdict()) + 1 for each in passages)
            fitting = sum(size <= _ROOM - _json_size(passed_over) for size in sizes)
            passages = passages[: min(max(strong, _FEWEST_PASSAGES), fitting)]
        return Recalled(passages, index.unsearched, passed_over)

    return with_index(store, search)


def _matches(db: Connection, scored: dict[int, float]) -> list[_Match]:
    """Best first."""
    query = "SELECT file, key, text, heading, opening, state FROM passages WHERE id = ?"
    found = (_Match(score, *db.execute(query, [number]).fetchone()) for number, score in scored.items())
    weighed = (each._replace(score=each.score * _WEIGHTS[each.state]) for each in found)
    return sorted(weighed, key=lambda each: -each.score)


def _distinct(matches: list[_Match]) -> list[_Match]:
    """A part or an earlier copy of another passage gives that one its place, and so does its heading."""
    kept: dict[str, _Match] = {}
    for each in matches:
        is_past = each.state != "present"
        holders = [other for other in matches if other.key == each.key or (is_past and each.key in other.key)]
        whole = max(holders, key=lambda other: (other.state == "present", len(other.key)))
        below = (other for other in matches if (other.file, other.heading) == (whole.file, whole.text))
        whole = next(below, whole)
        kept.setdefault(whole.key, whole._replace(score=each.score))
    return list(kept.values())


def _passages(index: HistoryIndex, matches: list[_Match], words: list[str]) -> Iterator[Passage]:
    unpulled = index.unpulled() if any(each.state == "deleted" for each in matches) else ()
    for each in matches:
        writer = index.db.execute(_WRITER, (each.file, each.opening)).fetchone()
        commit, rev, agent, date = writer or ("", index.present[:12], "unknown", "undated")
        state = "not pulled yet" if each.state == "deleted" and commit in unpulled else each.state
        yield Passage(each.file, agent, date, state, rev, _around(each.text, words), each.heading)


def _json_size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())


def _around(text: str, words: list[str]) -> str:
    """Of a long passage, the part that has most of the words."""
    data = text.encode()
    if len(data) <= _PASSAGE_BYTES:
        return text
    starts = range(0, len(data) - _PASSAGE_BYTES // 2, _PASSAGE_BYTES // 4)
    parts = {start: data[start : start + _PASSAGE_BYTES].decode(errors="ignore") for start in starts}
    best = max(parts, key=lambda start: sum(word[:5] in parts[start].lower() for word in words))
    return ("…" if best else "") + parts[best] + ("…" if best + _PASSAGE_BYTES < len(data) else "")
