"""The last version of a checkout's plan that a tool wrote or took note of."""

from __future__ import annotations

from typing import NamedTuple
from zlib import crc32

from planwork_core.git.refs import Head
from powerplan.plan.model import Plan
from powerplan.storage.checked_json import checked_bytes, checked_fields
from powerplan.storage.state_folder import StateFolder, short_hash

_LONGEST_HEADER = 4096


class LastVersion(NamedTuple):
    """The first line of the file. The plan's bytes follow it."""

    digest: int | None = None
    branch: str | None = None
    commit: str | None = None
    time: float = 0
    """When this version was first seen."""
    losses: tuple[str, ...] = ()
    """The files that each hold some changes that are missing."""
    scanned: tuple[str, ...] = ()
    """The commits whose history has been searched for ticks that were taken back."""
    is_scan_current: bool = False
    traced: float = 0
    """Up to this time, the record's tasks have been looked for under other ids."""
    landed: str | None = None
    """The trunk's commit that was last searched for ticks that have reached it."""

    def is_of(self, plan: Plan) -> bool:
        return self.digest == plan.derived(digest_of)


def digest_of(plan: Plan) -> int:
    return crc32(plan.data)


def load_last_version(folder: StateFolder) -> LastVersion:
    stored = checked_fields(folder.read(_name(folder), most=_LONGEST_HEADER).partition(b"\n")[0]) or {}
    version = LastVersion(**{name: stored[name] for name in LastVersion._fields if name in stored})
    return version._replace(scanned=tuple(version.scanned), losses=tuple(version.losses))


def last_bytes(folder: StateFolder, version: LastVersion) -> bytes | None:
    data = folder.read(_name(folder)).partition(b"\n")[2]
    return data if crc32(data) == version.digest else None


def save_last_version(
    folder: StateFolder, version: LastVersion, plan: Plan, head: Head, now: float
) -> LastVersion:
    """Only under the lock."""
    if not version.is_of(plan):
        version = version._replace(digest=plan.derived(digest_of), time=now)
    version = version._replace(branch=head.branch, commit=head.commit)
    folder.overwrite(_name(folder), checked_bytes(version._asdict()), b"\n", plan.data)
    return version


def has_last_version(folder: StateFolder, checkout: str) -> bool:
    """Whether a tool has worked in a checkout of this name."""
    return folder.stamp(_name(folder, checkout)) is not None


def _name(folder: StateFolder, checkout: str | None = None) -> str:
    return f"seen-{short_hash(folder.checkout_name if checkout is None else checkout)}"
