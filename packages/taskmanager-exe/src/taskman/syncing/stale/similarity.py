"""Judging by its words whether a line is another one edited, or only an entry of the same pattern."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from planwork_core.diff import common_start

Rework = Literal["certain", "likely"] | None

_CHECKBOX = re.compile(r"\[.\]")
_WORD = re.compile(r"\w+")
# Two agents who fill in one template write these alike without having seen each other's.
_TEMPLATE_LABEL = re.compile(r"\W*(?:approach|result|attempt)\b(?:\W*\d+)?", re.IGNORECASE)
_FIELD = re.compile(r"\W*([^\W\d][\w ]{0,40}?)[ *]*[:=][ *]*(\S.*)")
_STATE_FIELDS = {"status", "state", "owner", "priority", "phase", "next", "updated"}
_ENTRY_FIELDS = {"todo", "fixme", "note", "lesson", "done", "tried", "update", "log", "progress"}
_PROGRESS = {"planned", "started", "progress", "wip", "blocked", "review", "done", "complete", "failed"}
_FILLERS = {"a", "an", "the", "is", "are", "of", "to", "in", "on", "and"}
# Who wrote an entry, or which one it is: "from bo", "step 7", "B", "w2".
_IDENTIFIER = re.compile(
    r"(?i:\b(?:from|agent|worker|(?:added|written|signed) by)\W+(\w+)"
    r"|(?:\b(?:line|step|item|entry|note|task|round)\W*|#)(\d+))"
    r"|\b([A-HJ-Zb-rt-z]|[A-Za-z]\d+)\b"
)


def words(line: str) -> list[str]:
    text = _CHECKBOX.sub("", line[:2000].lower())
    label = _TEMPLATE_LABEL.match(text)
    return _WORD.findall(text, label.end() if label else 0)


def is_distinctive(line: str) -> bool:
    """Whether two agents are unlikely to write this line independently, as they do a heading or a status."""
    if line.startswith("#") or _field(line) in _STATE_FIELDS:
        return False
    return len(words(line)) > (2 if _TEMPLATE_LABEL.match(line) else 0)


def features(line: str) -> frozenset[str]:
    return frozenset((*words(line), *_CHECKBOX.findall(line)))


def nearest(line: str, others: Iterable[tuple[str, frozenset[str]]]) -> tuple[float, str]:
    """Of these lines with their features, the one that shares most with `line`, and how much, up to 1."""
    own = features(line)
    return max(((len(own & its) / (len(own | its) or 1), other) for other, its in others), default=(0.0, ""))


def rework(old: str, new: str, neighbours: Iterable[str] = (), names: Collection[str] = ()) -> Rework:
    """`neighbours` are the file's other lines, and `names` the words of agents' names."""
    old_words, new_words = words(old), words(new)
    if _is_within(old_words, new_words):
        return "certain"
    gone = Counter(old_words) - Counter(new_words)
    identifiers = {"".join(groups).lower() for groups in _IDENTIFIER.findall(old)}
    # "login: ada, in progress" becomes "login: bo, done", whoever is named.
    moved_on = bool(_PROGRESS.intersection(new_words).difference(old_words))
    field = _same_field(old, new, moved_on)
    renamed = any(word in identifiers or word in names for word in gone)
    if _TEMPLATE_LABEL.match(old) or (renamed and not (field and moved_on)):
        return None
    if field:
        return None if any(_field(line) == field for line in neighbours) else "likely"
    is_shortened = _is_within(new_words, old_words) and 2 * len(new_words) >= len(old_words)
    if is_shortened or _is_respelt(old_words, new_words):
        return "likely"
    frame = _around_the_change(old_words, new_words)
    renumbered = gone.total() > 1 and any(word.isdigit() for word in gone)
    if renumbered or len(frame) < max(2, 0.6 * len(old_words)):
        return None
    in_common = (set(frame).intersection(words(line)) for line in neighbours)
    is_pattern = any(2 * len(shared) >= len(old_words) and shared - _FILLERS for shared in in_common)
    return None if is_pattern else "likely"


def _around_the_change(old: list[str], new: list[str]) -> list[str]:
    """The words that both start and end with."""
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    return old[:head] + old[len(old) - tail :]


def _field(line: str) -> str | None:
    found = _FIELD.fullmatch(line.lower())
    return found[1] if found else None


def _same_field(old: str, new: str, moved_on: bool) -> str | None:
    """The name in "name: value", if both lines have it and a new value would replace the old one."""
    found = _FIELD.fullmatch(old.lower())
    if not found or found[1] != _field(new) or found[1] in _ENTRY_FIELDS:
        return None
    return found[1] if moved_on or found[1] in _STATE_FIELDS or " " not in found[2] else None


def _is_respelt(old: Sequence[str], new: Sequence[str]) -> bool:
    from difflib import SequenceMatcher

    differing = [(one, other) for one, other in zip(old, new, strict=False) if one != other]
    return len(old) == len(new) and all(
        one.isalpha() and len(one) > 3 and SequenceMatcher(None, one, other).ratio() >= 0.8
        for one, other in differing
    )


def _is_within(few: Sequence[str], many: Sequence[str]) -> bool:
    rest = iter(many)
    return all(word in rest for word in few)
