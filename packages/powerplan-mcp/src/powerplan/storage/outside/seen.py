"""The last version of a checkout's plan that a tool wrote or took note of."""

from __future__ import annotations

from typing import NamedTuple
from zlib import crc32

from planwork_core.git.refs import Head
from powerplan.plan.model import Plan
from powerplan.storage.record.checked_json import checked_bytes, checked_fields
from powerplan.storage.state_folder import StateFolder, short_hash

_LONGEST_HEADER = 4096


class Seen(NamedTuple):
    """The first line of the file. The plan's bytes follow it."""

    digest: int | None = None
    branch: str | None = None
    commit: str | None = None
    witness: str | None = None
    """The start of a line that the last change wrote. While that is there, no older read was written back."""
    scanned: tuple[str, ...] = ()
    """The commits whose history has been searched for ticks that were taken back."""
    is_scan_current: bool = False
    losses: tuple[str, ...] = ()
    """The files that each hold some changes that are missing."""
    traced: float = 0
    """Up to this time, the record's tasks have been looked for under other ids."""
    time: float = 0
    """When this version was first seen."""
    landed: str | None = None
    """The trunk's commit that was last searched for ticks that have reached it."""


def digest_of(plan: Plan) -> int:
    return crc32(plan.data)


def load_seen(folder: StateFolder) -> Seen:
    fields = checked_fields(folder.read(_name(folder), most=_LONGEST_HEADER).partition(b"\n")[0])
    if fields is None:
        return Seen()
    return Seen(**fields)._replace(scanned=tuple(fields["scanned"]), losses=tuple(fields["losses"]))


def seen_bytes(folder: StateFolder, seen: Seen) -> bytes | None:
    data = folder.read(_name(folder)).partition(b"\n")[2]
    return data if seen.digest is not None and crc32(data) == seen.digest else None


def save_seen(folder: StateFolder, seen: Seen, plan: Plan, head: Head, now: float) -> Seen:
    """Only under the lock."""
    if seen.digest != plan.derived(digest_of):
        seen = seen._replace(time=now)
    seen = seen._replace(digest=plan.derived(digest_of), branch=head.branch, commit=head.commit)
    folder.overwrite(_name(folder), checked_bytes(seen._asdict()) + b"\n" + plan.data)
    return seen


def has_seen(folder: StateFolder, checkout: str) -> bool:
    """Whether a tool has worked in a checkout of this name."""
    return folder.stamp(_name(folder, checkout)) is not None


def _name(folder: StateFolder, checkout: str | None = None) -> str:
    return f"seen-{short_hash(folder.checkout_name if checkout is None else checkout)}"
