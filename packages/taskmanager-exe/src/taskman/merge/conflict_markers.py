"""Conflict markers: the ones that taskman writes, and telling leftover ones from a file's own text."""

from __future__ import annotations

import re

MARKERS = OPENING, SEPARATOR, CLOSING = b"<<<<<<< yours", b"=======", b">>>>>>> theirs"

_OURS = rb"(?m)^(?:\xef\xbb\xbf)?(?:%b|%b)[ \t\r]*$" % (OPENING, CLOSING)
_JJS = rb"(?m)^(?:([<>])\1{6,} [Cc]onflict \d+ of \d+|%{7,} (?:diff from:|Changes from base))"
_ANY = rb"(?m)^(?:<{7}|>{7}|={7}[ \t\r]*$)"


def has_leftover_marker(text: bytes) -> bool:
    """One of ours, or a part of a conflict of jj's. So notes may quote a conflict from the project's code."""
    signs = re.findall(_JJS, text)
    is_half_removed = bool(signs) and not signs.count(b"<") == signs.count(b">") > 0
    return is_half_removed or bool(re.search(_OURS, text))


def their_side(marked: bytes) -> list[bytes]:
    """The lines of the other side of each conflict."""
    sides = re.findall(rb"(?ms)^%b\r?$.*?^%b\r?\n(.*?)^%b\r?$" % MARKERS, marked)
    return b"".join(sides).splitlines()


def bare_markers(text: bytes) -> int:
    """The count of lines that look like any marker. A Markdown underline can be one."""
    return len(re.findall(_ANY, text))


def innocent_markers(marked: bytes) -> int:
    """How many lines that look like markers are the file's own text."""
    return bare_markers(marked) - 3 * marked.splitlines().count(CLOSING)
