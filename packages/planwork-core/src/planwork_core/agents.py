"""Agent ids, and the `[agent: id]` marker that ends a line."""

from __future__ import annotations

import re

from planwork_core.errors import InvalidArgument

AGENT_VARIABLE = "PLANWORK_AGENT"
MAX_AGENT_LENGTH = 100

MARKER = re.compile(r"(?<![^\s\]])\[((?ai:agent))\s?:([^\[\]]*)\]")
"""As people type it too. Its groups are the key and the id."""


def agent_id(given: str | None, default: str | None = None) -> str | None:
    """The id for one call: its own, else the default (`PLANWORK_AGENT`). A blank id is no id."""
    if given is None:
        given = default or ""
    agent = given.strip()
    # These would end the marker early, or open markup that swallows what follows it.
    if len(agent) > MAX_AGENT_LENGTH or not agent.isprintable() or not set(agent).isdisjoint("[]<>`"):
        raise InvalidArgument(
            f"{agent[:MAX_AGENT_LENGTH]!r} cannot be an agent id.",
            f"Use one line of at most {MAX_AGENT_LENGTH} characters without [ ] < > or `, such as worker-1.",
        )
    return agent or None


def split_marker(text: str) -> tuple[str, str | None]:
    """The text without its trailing marker, and the marker's id."""
    bare = text.rstrip()
    marker = MARKER.fullmatch(bare, max(bare.rfind("["), 0))
    if marker is None or not marker[2].strip():
        return text, None
    return text[: marker.start()].rstrip(), marker[2].strip()


def with_marker(text: str, agent: str | None) -> str:
    """The text ending in this agent's marker, or in none."""
    bare, _ = split_marker(text)
    return f"{bare} [agent: {agent}]" if agent else bare
