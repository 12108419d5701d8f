"""The id of a task that nobody has named. Users store these, so the hash must never change."""

from __future__ import annotations

from hashlib import blake2s

from powerplan.markdown.patterns import pattern

# No vowels, so that an id is never a word; a letter first, so that it is never a number.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_SYMBOLS = _LETTERS + "23456789"
_PAIRS = [first + second for first in _SYMBOLS for second in _SYMBOLS]
_HASHED = pattern(f"[{_LETTERS}][{_SYMBOLS}]{{5}}")
_FIRST_PAIRS = len(_LETTERS) * len(_SYMBOLS)
# A deferred task is hashed as it was before, so that it keeps its id with no marker.
_DEFERRED = pattern(r" \(deferred from (v[0-9][\w.-]*)(?::.*)?\)$")


def is_hashed(id: str) -> bool:
    """Whether it has the form of an id that nobody chose."""
    return _HASHED.fullmatch(id) is not None


def made_up_id(place: str, words: str, twin: int = 0) -> str:
    """The id of a task that has neither a marker nor a label. `twin` counts those like it above."""
    if words.endswith(")") and (note := _DEFERRED.search(words)):
        place, words = note[1].casefold(), words[: note.start()]
    digest = blake2s(f"{place}\n{' '.join(words.split())}\n{twin}".encode(), digest_size=8).digest()
    rest, first = divmod(int.from_bytes(digest, "big"), _FIRST_PAIRS)
    rest, second = divmod(rest, len(_PAIRS))
    return _PAIRS[first] + _PAIRS[second] + _PAIRS[rest % len(_PAIRS)]
