"""Whether two wordings may be one task."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Set

ALIKE = 0.7
"""Above two words in three: "Write the parser" may have given way to "Write the docs"."""

_WORD = re.compile(r"\w+")
_DIGIT = re.compile(r"\d")


def words_of(text: str) -> Set[str]:
    """A text's words, in their order, so that ties fall the same way on every run."""
    return dict.fromkeys(_WORD.findall(text.casefold())).keys()


def likeness(old: Set[str], new: Set[str]) -> float:
    """How alike two texts are, from 0 to 1. Words that were only added or only dropped count half."""
    lost, gained = old - new, new - old
    if any(map(_DIGIT.search, lost)) and any(map(_DIGIT.search, gained)):
        return 0  # "Step 3" and "Step 4" are two steps.
    if _is_respelling(lost, gained):
        return 1
    score = 2 * len(old & new) / (len(old) + len(new) or 1)
    return score if lost and gained else (1 + score) / 2


def _is_respelling(lost: Set[str], gained: Set[str]) -> bool:
    """One word with the same letters, but for one more or less."""
    if not len(lost) == len(gained) == 1:
        return False
    difference = Counter(*lost)
    difference.subtract(*gained)
    return sum(map(abs, difference.values())) <= 1


def is_alike(one: str, other: str, least: float = ALIKE) -> bool:
    old, new = words_of(one), words_of(other)
    is_only_longer = bool(old & new) and (old <= new or new <= old)
    return is_only_longer or likeness(old, new) > least


def are_unrelated(one: str, other: str) -> bool:
    """Whether two texts share no more than half of the shorter one's words."""
    ours, theirs = words_of(one), words_of(other)
    return 2 * len(ours & theirs) <= min(len(ours), len(theirs)) > 0
