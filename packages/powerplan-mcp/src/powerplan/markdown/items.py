"""What one list item says, wherever in a plan it stands."""

from __future__ import annotations

import re

from planwork_core.agents import with_marker
from powerplan.markdown.ids import made_up_id
from powerplan.markdown.markers import NO_MARKERS, read_markers, without_markers
from powerplan.markdown.patterns import pattern
from powerplan.markdown.task_line import DONE_MARKS

_LABEL = pattern(
    r"[*_`\[]{0,2}((?:[A-Z]{1,8}-?[0-9]{1,6}|[0-9]{1,4}(?=\.))(?:\.[0-9]{1,4}){0,4}[a-z]?)"
    r"[.:)*_`\]]{0,4}(?!\S)"
)
_GIVEN_UP = r"(?i:cancell?ed|dropped|abandoned|obsolete|superseded|won.t (?:do|fix)|not needed|skipped)\b"
_STRUCK = pattern(r"(?:[^\s~]{1,20} +)?(?:\[\w{1,8}\] *){0,4}[*_]*~~[^~]+~~[*_.]*\s*")
# "~~old words~~ new words" is a rewording, so only a remark may follow.
_REMARK = pattern(rf"$|[(\[—–❌#^]|- |\W{{0,4}}{_GIVEN_UP}")
_CANCELLED = pattern(
    rf"❌|🚫|(?:[(\[—–]|- )[\s*_]{{0,4}}{_GIVEN_UP}|\bCANCELL?ED\b|(?:^|: ){_GIVEN_UP}\W*(?:$|:)"
)


def leading_label(words: str) -> str | None:
    found = _LABEL.match(words)
    return found[1] if found else None


class Item:
    """A list item that has a box, or that is outermost and so would count in a backlog."""

    __slots__ = (
        *("bullet", "dropped", "hashed", "label", "line", "mark", "markers", "optional", "ordered"),
        *("parent", "size", "words", "wrapped"),
    )

    def __init__(
        self,
        head: re.Match[str],
        wrapped: tuple[str, ...],
        bullet: int,
        size: int,
        line: int,
        parent: Item | None,
    ) -> None:
        """`head` is the match of `ITEM` on its first line."""
        self.bullet = bullet
        self.size = size
        """From its bullet to past the last line that belongs to it."""
        self.line = line
        self.parent = parent
        self.mark: str | None = head["mark"]
        self.optional = bool(head["star"])
        self.ordered = head["bullet"][0].isdigit()
        self.words, self.markers = head.string[head.end() :], NO_MARKERS
        self.wrapped = wrapped
        """The other lines of its first paragraph."""
        if "]" in self.words or wrapped:
            self._read_markers()
        self.label = leading_label(self.words)
        self.dropped = self.mark not in DONE_MARKS and self._is_dropped()
        self.hashed = ("", "")
        """The place that it was last seen in, and the hash of its words there."""

    @property
    def is_spare(self) -> bool:
        """Whether it is open and yet keeps nothing open: it is optional or dropped, or in such a one."""
        if self.mark in DONE_MARKS:
            return False
        return self.optional or self.dropped or (self.parent is not None and self.parent.is_spare)

    @property
    def unlabelled(self) -> str:
        return self.words.partition(" ")[2] or self.words if self.label else self.words

    @property
    def title(self) -> str:
        """Its words for display: without the label, or the end of bold type that began before the label."""
        label, _, rest = self.words.partition(" ")
        if not (self.label and rest):
            return self.words
        opening = label[: len(label) - len(label.lstrip("*_`"))]
        return rest.replace(opening, "", 1) if opening and label.count(opening) == 1 else rest

    @property
    def text(self) -> str:
        return with_marker(self.words, self.markers.agent) if self.markers.agent else self.words

    @property
    def paragraph(self) -> str:
        return " ".join((self.words, *self.wrapped)).rstrip() if self.wrapped else self.words

    def hash_in(self, place: str) -> str:
        """Its made-up id under a heading or a parent."""
        known = self.hashed
        if known[0] != place or not known[1]:
            known = self.hashed = (place, made_up_id(place, self.words))
        return known[1]

    def _read_markers(self) -> None:
        self.words, markers = without_markers(self.words)
        if self.wrapped:
            lines = [without_markers(line) for line in self.wrapped]
            self.wrapped = tuple(words for words, _ in lines)
            # Those of the first line come last, and so win.
            markers = [each for _, found in lines for each in found] + markers
        self.markers = read_markers(markers, self.paragraph)

    def _is_dropped(self) -> bool:
        if self.markers.status == "dropped":
            return True
        struck = _STRUCK.match(self.paragraph) if "~~" in self.words else None
        if (
            struck
            and (self.label or self.words.lstrip("*_[")[:1] == "~")
            and _REMARK.match(self.paragraph, struck.end())
        ):
            return True
        return self.mark == "-" and bool(_CANCELLED.search(self.paragraph))
