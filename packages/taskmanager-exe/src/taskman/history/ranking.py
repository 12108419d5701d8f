"""Scoring all passages for a question: by BM25, and by meaning too where the model is there."""

import re
from heapq import nlargest
from itertools import pairwise
from sqlite3 import Connection

from taskman.history import meanings

_CONTEXT_WEIGHT = 0.4
_WORDS_SHARE = 0.25
"""What the best score by words adds to a cosine."""
_UNRELATED = 0.3
"""The cosine below which a passage must have one of the words."""
_FILLER = re.compile(
    "a|an|and|are|as|at|be|by|can|did|do|does|for|from|has|have|how|i|in|is|it|not|of|on|or|should|that|the"
    "|this|to|was|we|were|what|when|where|which|who|why|with"
)
_BEST = f"""
SELECT rowid, -bm25(words, 1, {_CONTEXT_WEIGHT}) AS score FROM words(?)
ORDER BY score DESC, rowid DESC LIMIT ?
"""


def telling_words(words: list[str]) -> list[str]:
    return [word for word in words if not _FILLER.fullmatch(word)] or words


def scores(db: Connection, query: str, words: list[str], count: int) -> dict[int, float]:
    """Of the `count` best passages, by their ids."""
    by_words = dict(db.execute(_BEST, (_expression(db, words), count)))
    if not meanings.has_model():
        return by_words
    best, cosines = max(by_words.values(), default=1), meanings.closeness(db, query)
    fused = {number: cosine for number, cosine in cosines.items() if cosine > _UNRELATED}
    for number, score in by_words.items():
        fused[number] = cosines.get(number, _UNRELATED) + _WORDS_SHARE * score / best
    return {number: fused[number] for number in nlargest(count, fused, fused.__getitem__)}


def _expression(db: Connection, words: list[str]) -> str:
    """A passage needs a telling word. Each counts three times, and a filler or a pair of neighbours once."""
    telling = telling_words(words)
    terms = " OR ".join(_term(db, word) for word in telling)
    others = [*(word for word in words if word not in telling), *map(" ".join, pairwise(telling))]
    weighed = " OR ".join([terms, terms, *(f'"{each}"' for each in others)])
    return f"({terms}) AND ({weighed})"


def _term(db: Connection, word: str) -> str:
    """SQLite knows only English stems. Other words, and unknown ones, are found by their beginning."""
    whole, beginning = f'"{word}"', f'"{word[: max(5, len(word) - 3)]}"*'
    if not word.isascii():
        return beginning
    is_kept = len(word) <= 3 or not word.isalpha() or db.execute("SELECT 1 FROM words(?)", [whole]).fetchone()
    return whole if is_kept else beginning
