"""Which named agents are at work in one clone. Any of them may have made an edit that another records."""

from __future__ import annotations

import time

from taskman.store.clone import Store

PRESENT_SECONDS = 3600
_RENEWED_AFTER_SECONDS = 60


def note_visit(store: Store) -> None:
    """Under the clone's lock."""
    visits, now = store.state["visits"], time.time()
    if store.agent and abs(now - visits.get(store.author.name, 0)) > _RENEWED_AFTER_SECONDS:
        store.state["visits"] = _recent(visits) | {store.author.name: now}
        store.save()


def others_present(store: Store, agent: str) -> list[str]:
    return sorted(_recent(store.state["visits"]).keys() - {agent})


def _recent(visits: dict[str, float]) -> dict[str, float]:
    return {agent: when for agent, when in visits.items() if time.time() - when < PRESENT_SECONDS}
