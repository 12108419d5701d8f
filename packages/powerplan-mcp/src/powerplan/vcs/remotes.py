"""What the team record and a landing both need in order to talk to a remote."""

import re

QUIET_FETCH = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
"""Brings the refs that are named, and leaves all else as it is."""


def seen_ref(key: str, part: str) -> str:
    """Where what was fetched for a plan is kept: outside the user's branches and remotes."""
    return f"refs/powerplan-seen/{key}/{part}"


def without_login(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)
