"""Commits as agents see them, parsed from git's raw form."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from taskman.git import Git

_REVERSE_HEX = str.maketrans("0123456789abcdef", "zyxwvutsrqponmlk")
_LOG = ("log", "--pretty=raw", "--no-renames", "--no-abbrev", "--no-ext-diff", "--no-textconv", "--no-color")


class Revision(NamedTuple):
    rev: str
    """12 characters of the jj change id, or of the commit id for a snapshot."""
    time: str
    """In UTC, as ISO 8601."""
    agent: str
    reason: str


class Logged(NamedTuple):
    commit: str
    parents: list[str]
    email: str
    revision: Revision
    changes: list[bytes]
    """The lines that git printed after the message."""


def change_id(commit: str) -> str:
    """jj names a commit that brings no change id after the last bits of its commit id, mirrored."""
    mirrored = int(f"{int(commit[-12:], 16):048b}"[::-1], 2)
    return f"{mirrored:012x}".translate(_REVERSE_HEX)


def log(git: Git, *arguments: str) -> Iterator[Logged]:
    """`git log` as it comes, so that a reader may stop early."""
    record: list[bytes] = []
    for line in git.lines(*_LOG, *arguments):
        if line.startswith(b"commit ") and record:
            yield _parse(record)
            record = []
        record.append(line)
    if record:
        yield _parse(record)


def _parse(record: list[bytes]) -> Logged:
    header_end = message_end = record.index(b"\n") if b"\n" in record else len(record)
    while message_end < len(record) and record[message_end].startswith((b"    ", b"\n")):
        message_end += 1
    fields = [line.partition(" ")[::2] for line in _text(record[:header_end]).split("\n")]
    header = dict(fields)
    commit = header["commit"][:40]
    name, _, rest = header["author"].partition("<")
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(header["committer"].split()[-2])))
    reason = _text(line[4:] or line for line in record[header_end:message_end]).strip()
    revision = Revision(header.get("change-id", "")[:12] or change_id(commit), when, name.strip(), reason)
    parents = [value for key, value in fields if key == "parent"]
    return Logged(commit, parents, rest.partition(">")[0], revision, record[message_end:])


def _text(lines: Iterable[bytes]) -> str:
    return b"".join(lines).decode(errors="replace")
