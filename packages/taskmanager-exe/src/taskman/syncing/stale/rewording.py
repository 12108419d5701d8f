"""Whether a line may be another one in new words. This guess only decides when a sync stops to ask."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from taskman.merge.matching import gist

_SHARED_PART = 0.4
_MOST_PAIRS = 100_000
"""So large a rewrite is asked about anyway."""
_SUBJECT = r"\W*(?:([^:\uff1a|=]{1,40}?)\W*[:\uff1a|=]|(\w{4,}))"


class _LineShape(NamedTuple):
    subject: str | None
    """Its label, as in `Status:`, or else its first word."""
    trigrams: set[str]


def any_look_alike(old: Sequence[bytes], new: Sequence[bytes]) -> bool:
    return len(old) * len(new) > _MOST_PAIRS or bool(reworded(old, new))


def reworded(old: Sequence[bytes], new: Sequence[bytes]) -> list[int]:
    """The old lines that look like a new one. Each new line stands for one."""
    found = []
    left = [_wording(line) for line in new] if len(old) * len(new) <= _MOST_PAIRS else []
    for at, one in enumerate(map(_wording, old)):
        if other := next((other for other in left if _are_alike(one, other)), None):
            left.remove(other)
            found.append(at)
    return found


def _wording(line: bytes) -> _LineShape:
    text = gist(line).words.decode(errors="replace").casefold()
    subject = re.match(_SUBJECT, text)
    trigrams = {text[at : at + 3] for at in range(len(text) - 2)}
    return _LineShape(subject and (subject[1] or subject[2]), trigrams)


def _are_alike(one: _LineShape, other: _LineShape) -> bool:
    if one.subject and one.subject == other.subject:
        return True
    shorter = min(len(one.trigrams), len(other.trigrams))
    return len(one.trigrams & other.trigrams) >= _SHARED_PART * shorter > 0
