"""Telling a file rewritten from an old memory of it from an edit of the file as it is.

The sign of the first: everything that the latest pulls brought is gone, and nothing shows that the writer saw
any of it. When the text leaves a doubt, this calls the write stale, since that loses nothing.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from taskman.merge import lines_of, merge_text

_COMPARED_LINES = 200
_CHECKBOX = re.compile(r"\[.\]")
_WORD = re.compile(r"\w+")
# Two agents who fill in one template write these alike without having seen each other's.
_TEMPLATE_LABEL = re.compile(r"\W*(?:approach|result|attempt)\b(?:\W*\d+)?")
_SHORT_FIELD = re.compile(r"(\W*\w[\w ]*[:=])\W*\S+\s*")
_SIGNED = re.compile(r"\b(?:from|by|agent|worker)\W+(\w+)")


class Pull(NamedTuple):
    before: bytes
    after: bytes
    raced: bool = False


def remembered_version(
    known: bytes, written: bytes, pulls: Iterable[Pull], agents: Collection[str] = ()
) -> bytes | None:
    """The older text that `written` was made from, or None if it is an edit of `known`. Newest pull first."""
    known_lines, written_lines = _count(known), _count(written)
    removed, added = known_lines - written_lines, written_lines - known_lines
    names = {word for agent in agents for word in _WORD.findall(agent.lower())}
    candidate, remembered = known, None
    for pull in pulls:
        earlier = merge_text(pull.after, candidate, pull.before).favouring_ours
        earlier_lines = _count(earlier)
        brought = _count(candidate) - earlier_lines
        kept = [line for line in brought if line not in removed and line not in earlier_lines]
        if any(map(_is_distinctive, kept)):
            if pull.raced:
                continue
            break
        gained, lost = known_lines - earlier_lines, earlier_lines - known_lines
        dropped, fresh = gained & removed, added - lost
        reworked = _reworked_side(fresh, dropped, lost, earlier_lines, names)
        if reworked == "pulled":
            break
        if added & lost or reworked == "older" or dropped.total() > lost.total():
            remembered = earlier
        candidate = earlier
    return remembered


def _count(text: bytes) -> Counter[str]:
    lines = b"\n".join(lines_of(text)).decode(errors="replace").split("\n")
    return Counter(filter(None, map(str.strip, lines)))


def _words(line: str) -> list[str]:
    text = _CHECKBOX.sub("", line.lower())
    label = _TEMPLATE_LABEL.match(text)
    return _WORD.findall(text, label.end() if label else 0)


def _is_distinctive(line: str) -> bool:
    words = [word for word in _words(line) if not word.isdigit()]
    return len(words) > 2 if _TEMPLATE_LABEL.match(line.lower()) else bool(_words(line))


def _reworked_side(
    fresh: Iterable[str], dropped: Iterable[str], lost: Iterable[str], older: Iterable[str], names: set[str]
) -> str | None:
    """Whether the new lines rework "pulled" lines, the "older" ones that those replaced, or neither."""
    pulled_lines = list(islice(filter(_is_distinctive, dropped), _COMPARED_LINES))
    older_lines = list(islice(lost, _COMPARED_LINES))
    side = None
    for line in islice(fresh, _COMPARED_LINES):
        to_pulled, pulled = _nearest(line, pulled_lines)
        to_replaced, replaced = _nearest(line, older_lines)
        if to_pulled > to_replaced and _is_rework(pulled, line, older, names):
            return "pulled"
        if to_replaced > to_pulled and _is_rework(replaced, line, (), set()):
            side = "older"
    return side


def _nearest(line: str, others: Iterable[str]) -> tuple[float, str]:
    return max(((_likeness(each, line), each) for each in others), default=(0.0, ""))


def _likeness(one: str, other: str) -> float:
    first, second = ({*_words(line), *_CHECKBOX.findall(line)} for line in (one, other))
    return len(first & second) / (len(first | second) or 1)


def _is_rework(old: str, new: str, neighbours: Iterable[str], names: set[str]) -> bool:
    """Whether `new` is `old` edited, and not just another entry of the same pattern."""
    old_words, new_words = _words(old), _words(new)
    if _is_within(old_words, new_words):
        return True
    gone = set(old_words) - set(new_words)
    signatures = names | set(_SIGNED.findall(old.lower()))
    if any(word in signatures or (len(word) == 1 and word.isalpha() and word != "a") for word in gone):
        return False
    fields = [field[1] for line in (old, new) if (field := _SHORT_FIELD.fullmatch(line))]
    shared = len(old_words) - sum(word in gone for word in old_words)
    if not (fields[:1] == fields[1:] != [] or (shared >= 2 and shared >= 0.6 * len(old_words))):
        return False
    pattern = set(old_words) - gone
    return not any(pattern <= set(_words(line)) for line in neighbours)


def _is_within(few: Sequence[str], many: Sequence[str]) -> bool:
    rest = iter(many)
    return all(word in rest for word in few)
