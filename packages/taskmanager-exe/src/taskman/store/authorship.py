"""What a snapshot knows about the write that it records: who made it, and which lines they named."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self


class Replacement(NamedTuple):
    """An edit that a hook saw. Whoever names a line to change it has seen it."""

    file: str
    old: str
    new: str
    everywhere: bool = False


class Authorship(NamedTuple):
    writer: str | None
    """The agent, or the session of one that has no name. None guards the new lines against everyone."""
    replacements: Sequence[Replacement] = ()
    exact_file: str | None = None
    """The file that taskman itself changed, just as it was asked to."""

    def as_message(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_message(cls, message: str) -> Self:
        writer, replacements, exact_file = json.loads(message)
        return cls(writer, [Replacement(*each) for each in replacements], exact_file)


def lines_named(
    replacements: Iterable[Replacement], known: Iterable[bytes], written: Iterable[bytes]
) -> set[bytes]:
    """The stripped lines that the replacements name whole, and those of which they changed a part."""
    before = text = b"\n".join([*known, b""])
    named: set[bytes] = set()
    for each in replacements:
        old, new = (side.replace("\r\n", "\n").encode(errors="replace") for side in (each.old, each.new))
        named |= _lines(old) | _lines(new)
        if old and (each.everywhere or text.count(old) == 1):
            text = text.replace(old, new)
    # If they do not lead to the written lines, they were made to another version of the file.
    if _lines(text) - _lines(before) <= set(map(bytes.strip, written)):
        return named | (_lines(text) ^ _lines(before))
    return named


def _lines(text: bytes) -> set[bytes]:
    return set(map(bytes.strip, text.split(b"\n")))
