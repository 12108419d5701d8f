"""Telling why a client failed from its own error message. No word of the model's is read here."""

from __future__ import annotations

import re

from powerplan.agents.session import Stop

_CAUSES: tuple[tuple[Stop, str], ...] = (
    (
        "login",
        r"credit balance|out of credits|insufficient[ _](quota|credit|balance)|^quota exceeded\. check",
    ),
    ("limit", r"usage.limit|rate.?limit|quota|overloaded|at capacity|high demand|\b(429|529)\b"),
    ("login", r"authenticat|unauthori[sz]ed|\b(log|sign)(ged|ed)? ?in\b|api.key|\b(401|402)\b"),
    ("context", r"context.?(window|length|overflow)|too long|maximum number of tokens"),
)


def cause_of(message: str) -> Stop:
    return next((stop for stop, words in _CAUSES if re.search(words, message, re.IGNORECASE)), "error")
