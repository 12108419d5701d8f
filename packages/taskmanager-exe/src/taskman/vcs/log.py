"""Commits as agents see them, parsed from git's raw form."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from taskman.vcs.jj import change_id
from taskman.vcs.repository import NotesRepo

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
    changes: bytes
    """What git printed after the message."""


def log(git: NotesRepo, *arguments: str, feed: bytes = b"") -> Iterator[Logged]:
    output = b"\n" + git.run(*_LOG, *arguments, feed=feed)
    return map(_parse, output.split(b"\ncommit ")[1:])


def _parse(record: bytes) -> Logged:
    header, _, rest = record.partition(b"\n\n")
    # A message is indented, also in its blank lines.
    message, _, changes = rest.partition(b"\n\n") if rest.startswith(b" ") else (b"", b"", rest)
    commit, *lines = header.decode(errors="replace").split("\n")
    commit = commit.partition(" ")[0]  # A merge may go on with the parent that it is compared to.
    fields = dict(line.partition(" ")[::2] for line in lines)
    name, _, address = fields["author"].partition("<")
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(fields["committer"].split()[-2])))
    reason = message.decode(errors="replace").replace("\n    ", "\n").strip()
    rev = fields.get("change-id", "")[:12] or change_id(commit)
    revision = Revision(rev, when, name.strip(), reason)
    parents = [line.removeprefix("parent ") for line in lines if line.startswith("parent ")]
    return Logged(commit, parents, address.partition(">")[0], revision, changes.strip(b"\n"))
