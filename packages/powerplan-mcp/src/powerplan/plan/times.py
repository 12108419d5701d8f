"""Moments, as people type them and as replies give them."""

from __future__ import annotations

import re
import time
from datetime import datetime

from planwork_core.errors import InvalidArgument
from powerplan.markdown.patterns import pattern

_AGO = pattern(
    r"([0-9]{1,6}(?:\.[0-9]+)?) ?(?:(m)(?:ins?|inutes?)?|(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?)"
)
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def moment(text: str) -> float | None:
    """Read an ISO date or time as seconds. One without a zone is local."""
    # Python 3.10 reads no Z, no nanoseconds and no offset without a colon.
    plain = re.sub(r"\.[0-9]+", "", text.strip().upper()).replace("Z", "+00:00")
    plain = re.sub(r"(?<=:[0-9]{2})([+-][0-9]{2})([0-9]{2})$", r"\1:\2", plain)
    try:
        return datetime.fromisoformat(plain).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def start_of(since: str, now: float) -> float:
    """The moment that `since` names. A day has 24 hours here, unlike a day of work in `[cost:]`."""
    text = since.strip().lower()
    if ago := _AGO.fullmatch(text):
        return max(now - float(ago[1]) * _SECONDS[ago[ago.lastindex or 0]], 0)
    start = 0 if text == "all" else moment(text)
    if start is None:
        raise InvalidArgument(
            f"since is {since[:60]!r}.",
            "Pass a span such as 30m, 12h, 7d or 2w, a date such as 2027-01-31, or all.",
        )
    return max(start, 0)


def in_utc(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
