"""What an agent is asked, and how its session ended."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Stop = Literal["done", "error", "limit", "login", "context", "timeout", "idle", "budget", "cancelled"]
"""`limit` is a usage or rate limit, and `login` includes a lack of credit."""


@dataclass(frozen=True)
class Usage:
    """Cached tokens count."""

    tokens: int = 0
    cost_usd: float | None = None

    def since(self, earlier: Usage) -> Usage:
        cost = None if self.cost_usd is None else self.cost_usd - (earlier.cost_usd or 0)
        return Usage(self.tokens - earlier.tokens, cost)


@dataclass(frozen=True)
class Request:
    prompt: str
    """Complete in itself, since a new session starts if `resume` fails."""
    folder: Path
    env: Mapping[str, str]
    """The whole environment."""
    log: Path
    seconds: float
    resume: str | None = None
    max_cost: float | None = None
    """The dollars that this call may add to the session's cost."""
    read_only: bool = False
    used: Usage = Usage()
    """By the session to resume. Not every client tells the total, and none does if it fails at once."""


@dataclass(frozen=True)
class Ending:
    stop: Stop
    reason: str
    """One short sentence. It quotes no output, so it may be shared."""
    last_words: str = ""
    session: str | None = None
    usage: Usage = Usage()
    """Of the whole session, with the calls that this one has resumed."""
    added: Usage = Usage()
    """By this call."""
    resets_at: float | None = None
    """When a limit ends, in Unix seconds, if the client said."""
    refused: tuple[str, ...] = ()
    """The tool calls that the client did not allow."""
