"""The line that links a plan to its archive, and how that file is laid out.

After a head, each piece is a comment and then the bytes that were cut from the plan. Where a task's id was
not the one that its line alone gives, as for a twin, the comment has it by the task's place in the piece:
`<!-- powerplan: archived 3=bcd234 -->`.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Plan

_HEAD = b"<!-- powerplan: archive -->"
_COMMENT = pattern(rb"<!-- powerplan: archived((?: [0-9]{1,9}=[^\s>]+)*) -->(?:\r\n|\r|\n)?")
_LINK = pattern(rb"(?m)^Archived[^\n]{0,300}?\]\(<?(?:\./)?([^\n/\\:<>\0]{1,200}?\.archive\.md)>?\)")


class ArchiveLink(NamedTuple):
    name: str
    """Of the file beside the plan."""
    offset: int


class Piece(NamedTuple):
    data: bytes
    ids: tuple[tuple[int, str], ...] = ()
    """By a task's place in it, from 1."""

    @property
    def key(self) -> bytes:
        """What it is compared by: git may change line endings, and a formatter the blank lines around it."""
        return self.data.replace(b"\r\n", b"\n").strip()


class Contents(NamedTuple):
    head: bytes
    pieces: list[Piece]

    def render(self) -> bytes:
        newline = b"\r\n" if b"\r\n" in self.head else b"\n"
        parts = [self.head]
        for piece in self.pieces:
            ids = "".join(f" {nth}={id}" for nth, id in piece.ids).encode()
            gap = b"" if parts[-1].endswith((b"\n", b"\r")) else newline
            parts += (gap, b"<!-- powerplan: archived%s -->" % ids, newline, piece.data)
        return b"".join(parts)


def is_archive(data: bytes) -> bool:
    return data.startswith((_HEAD, b"\xef\xbb\xbf" + _HEAD))


def new_head(plan_name: str, newline: str) -> bytes:
    return newline.join((_HEAD.decode(), f"# Archived from {_link(plan_name)}", "", "")).encode()


def read_contents(data: bytes) -> Contents:
    head, *rest = _COMMENT.split(data)
    return Contents(head, [Piece(text, _ids(ids)) for ids, text in zip(rest[::2], rest[1::2], strict=True)])


def written_ids(content: Plan) -> dict[int, str]:
    """The ids that the comments give, by position in the archive as it was parsed."""
    found: dict[int, str] = {}
    for comment in _COMMENT.finditer(content.source):
        if comment[1]:
            first = content.count_above(comment.start())
            found |= {first + nth - 1: id for nth, id in _ids(comment[1])}
    return found


def without_comments(text: str) -> str:
    return _COMMENT.sub(b"", text.encode()).decode()


def link_line(name: str) -> str:
    return f"Archived iterations: {_link(name)}"


def archive_link(plan: Plan) -> ArchiveLink | None:
    """The line that links the plan to its archive. For `plan.derived`."""
    found = next(plan.search(_LINK), None) if b".archive.md" in plan.data else None
    return ArchiveLink(found[1].decode(), found.start()) if found else None


def _link(name: str) -> str:
    return f"[{name}](<{name}>)" if re.search(r"[\s()]", name) else f"[{name}]({name})"


def _ids(listed: bytes) -> tuple[tuple[int, str], ...]:
    pairs = (each.partition("=") for each in listed.decode(errors="replace").split())
    return tuple((int(nth), id) for nth, _, id in pairs)
