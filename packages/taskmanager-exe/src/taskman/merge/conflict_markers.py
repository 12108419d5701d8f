"""Conflict markers: the ones that taskman writes, and telling leftover ones from a file's own text."""

import re

MARKERS = OPENING, SEPARATOR, CLOSING = b"<<<<<<< yours", b"=======", b">>>>>>> theirs"

_OURS = rb"(?m)^(?:\xef\xbb\xbf)?(?:%b|%b)[ \t\r]*$" % (OPENING, CLOSING)
_JJS = rb"(?m)^(?:([<>])\1{6,} [Cc]onflict \d+ of \d+|%{7,} (?:diff from:|Changes from base))"
_CONFLICT = rb"(?ms)^(?:\xef\xbb\xbf)?%b\r?\n(.*?)^%b\r?\n(.*?)^%b\r?$\n?" % MARKERS
_ANY = rb"(?m)^(?:<{7}|>{7}|={7}[ \t\r]*$)"


def has_leftover_marker(text: bytes) -> bool:
    """One of ours, or a part of a conflict of jj's. So notes may quote a conflict from the project's code."""
    if not any(sign * 7 in text for sign in (b"<", b">", b"%")):
        return False
    signs = re.findall(_JJS, text)
    is_half_removed = bool(signs) and not signs.count(b"<") == signs.count(b">") > 0
    return is_half_removed or bool(re.search(_OURS, text))


def their_side(marked: bytes) -> list[bytes]:
    """The lines of the other side of each conflict."""
    return b"".join(theirs for _, theirs in re.findall(_CONFLICT, marked)).splitlines()


def only_side(marked: bytes, *, ours: bool) -> bytes:
    """The text with each conflict decided for one side."""
    return re.sub(_CONFLICT, rb"\1" if ours else rb"\2", marked)


def without_markers(marked: bytes) -> bytes:
    """The text with both sides of each conflict, also of one that is half resolved."""
    text = re.sub(_CONFLICT, rb"\1\2", marked) if OPENING in marked else marked
    if has_leftover_marker(text):
        return re.sub(rb"(?:%b|%b.*|^%b\r?$)\n?" % (_OURS[4:], _JJS[4:], SEPARATOR), b"", text, flags=re.M)
    return text


def bare_markers(text: bytes) -> int:
    """The count of lines that look like any marker. A Markdown underline can be one."""
    return len(re.findall(_ANY, text))


def innocent_markers(marked: bytes) -> int:
    """How many lines that look like markers are the file's own text."""
    return bare_markers(marked) - 3 * marked.splitlines().count(CLOSING)
