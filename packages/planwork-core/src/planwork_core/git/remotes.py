"""What is needed to talk to a remote."""

import re

QUIET_FETCH = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
"""Brings the refs that are named, and leaves all else as it is."""


def without_login(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)
