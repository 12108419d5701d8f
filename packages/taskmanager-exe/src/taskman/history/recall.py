"""The few passages, present or deleted, that best answer a question."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from sqlite3 import Connection
from typing import NamedTuple

from planwork_core.errors import InvalidArgument
from taskman.history.index import Index, with_index
from taskman.history.passage_index import files_passed_over, update_passages
from taskman.history.passages import words_of
from taskman.store.clone import Store

MAX_QUERY_WORDS = 40
_ROOM = 1700
"""Bytes for the passages as JSON. The rest of 2,000 is for the store's name and a notice."""
_MOST_PASSAGES = 8
_PASSAGE_BYTES = 380
_CANDIDATES = 40
_RANKED_ROWS = 300
"""Ranking costs microseconds a row, so words in more rows than this only rank what rarer words find."""
_WEAKEST_SHARE = 0.3
_CONTEXT_WEIGHT = 0.4
_DELETED_WEIGHT = 0.85
_NAMED_FILES = 3
_FILLER = re.compile(
    "a|an|and|are|as|at|be|by|can|did|do|does|for|from|has|have|how|i|in|is|it|not|of|on|or|should|that|the"
    "|this|to|was|we|were|what|when|where|which|who|why|with"
)

_BEST = f"""
SELECT score * CASE WHEN live THEN 1 ELSE {_DELETED_WEIGHT} END AS weighted, file, key, text, opening, live
FROM (
    SELECT rowid AS id, -bm25(words, 1, {_CONTEXT_WEIGHT}) AS score FROM words WHERE words MATCH ?
    ORDER BY rowid DESC LIMIT {_RANKED_ROWS}
) JOIN passages USING (id) ORDER BY weighted DESC, id DESC LIMIT {_CANDIDATES}
"""
_WRITER = """
SELECT id, CASE WHEN commits.named THEN rev ELSE substr(id, 1, 12) END, agent, substr(time, 1, 10)
FROM writers JOIN commits USING (seq) WHERE file = ? AND line = ?
"""


class Passage(NamedTuple):
    file: str
    agent: str
    date: str
    state: str
    """present, deleted, or not pulled yet."""
    rev: str
    """The revision that first had it."""
    text: str

    def line(self) -> str:
        """As `recall` and the brief show it."""
        state = "" if self.state == "present" else f", {self.state}, in {self.rev}"
        return f"{self.file} ({self.agent}, {self.date}{state}): {self.text}"


class Recalled(NamedTuple):
    passages: list[Passage]
    """Best first."""
    unsearched: str | None
    """The origin, if it was searched only as this clone last saw it."""
    passed_over: list[str]
    """The first few of the Markdown files that are binary or too large to read."""


class _Candidate(NamedTuple):
    score: float
    file: str
    key: str
    text: str
    opening: str
    live: bool


def recall(store: Store, query: str, *, besides: str | None = None) -> Recalled:
    """Words count by their stems and in any order. `besides` leaves out what that file now says."""
    words = list(dict.fromkeys(word.lower() for word in words_of(query)))
    if not words:
        raise InvalidArgument("The query has no words.", "Give a few words; history_search finds symbols.")
    words = ([word for word in words if not _FILLER.fullmatch(word)] or words)[:MAX_QUERY_WORDS]

    def search(index: Index) -> Recalled:
        update_passages(index)
        candidates = _distinct(_candidates(index.db, words))
        wanted = [each for each in candidates if not (each.live and each.file == besides)]
        strong = [each for each in wanted if each.score >= wanted[0].score * _WEAKEST_SHARE]
        passed_over = files_passed_over(index)[:_NAMED_FILES]
        passages = _fitting(index, strong[:_MOST_PASSAGES], words, _ROOM - _json_size(passed_over))
        return Recalled(list(passages), index.unsearched, passed_over)

    return with_index(store, search)


def _candidates(db: Connection, words: list[str]) -> list[_Candidate]:
    counts = dict(_term(db, word) for word in words)
    terms = sorted(filter(counts.get, counts), key=counts.__getitem__)
    if not terms:
        return []
    # Words that stand together as in the query count once more.
    pairs = [
        pair for one, other in pairwise(words) if 0 < _count(db, pair := f'"{one} {other}"') <= _RANKED_ROWS
    ]
    any_term = " OR ".join([*terms, *pairs])
    if sum(counts.values()) <= _RANKED_ROWS:
        return _best(db, any_term)
    # A query ranks only its newest rows, so those with all the words are asked for apart, and come first.
    all_terms = " AND ".join(terms)
    with_all = _best(db, f"{all_terms} AND ({' OR '.join([terms[0], *pairs])})" if pairs else all_terms)
    if len(with_all) >= _MOST_PASSAGES or len(terms) == 1:
        return with_all
    rows = accumulate(counts[term] for term in terms)
    rare = [term for term, total in zip(terms, rows, strict=True) if total <= _RANKED_ROWS] or terms[:1]
    with_rare = _best(db, f"({' OR '.join([*rare, *pairs])}) AND ({any_term})")
    lead = with_rare[0].score if with_rare else 0
    return [*(each._replace(score=each.score + lead) for each in with_all), *with_rare]


def _best(db: Connection, expression: str) -> list[_Candidate]:
    return [_Candidate(*row) for row in db.execute(_BEST, [expression])]


def _count(db: Connection, expression: str) -> int:
    """The matching rows, up to just over what is ranked."""
    query = f"SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT {_RANKED_ROWS + 1})"
    return int(db.execute(query, [expression]).fetchone()[0])


def _term(db: Connection, word: str) -> tuple[str, int]:
    """How to ask for the word, and in how many rows it is.

    SQLite knows only English stems. Other words, and those that are nowhere, are found by their beginning.
    """
    whole, beginning = f'"{word}"', f'"{word[: max(5, len(word) - 3)]}"*'
    if not word.isascii():
        forms = [beginning]
    else:
        forms = [whole, beginning] if len(word) > 3 and word.isalpha() else [whole]
    for form in forms:
        if count := _count(db, form):
            break
    return form, count


def _distinct(candidates: list[_Candidate]) -> list[_Candidate]:
    """A passage that is part of another, or an earlier copy of it, gives that one its place."""
    kept: dict[str, _Candidate] = {}
    for each in candidates:
        holders = (
            other
            for other in candidates
            if other.key == each.key or (not each.live and each.key in other.key)
        )
        whole = max(holders, key=lambda other: (other.live, len(other.key)))
        kept.setdefault(whole.key, whole._replace(score=each.score))
    return list(kept.values())


def _fitting(index: Index, candidates: list[_Candidate], words: list[str], room: int) -> Iterator[Passage]:
    unpulled = index.unpulled() if not all(each.live for each in candidates) else ()
    for each in candidates:
        writer = index.db.execute(_WRITER, (each.file, each.opening)).fetchone()
        commit, rev, agent, date = writer or ("", index.present[:12], "unknown", "undated")
        gone = "not pulled yet" if commit in unpulled else "deleted"
        passage = Passage(
            each.file, agent, date, "present" if each.live else gone, rev, _around(each.text, words)
        )
        room -= _json_size(passage._asdict()) + 1
        if room < 0:
            return
        yield passage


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
