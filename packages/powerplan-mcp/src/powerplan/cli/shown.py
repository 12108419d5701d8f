"""Keeping the indexes that an agent was shown from one command to the next."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from planwork_core.errors import PlanworkError
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.shown import Listings
from powerplan.storage.state_folder import StateFolder, short_hash

_KEPT_SECONDS = 24 * 3600


@contextmanager
def indexes_kept(file: PlanFile) -> Iterator[None]:
    folder, now = file.state(), file.clock()
    for agent in (None, file.agent):
        file.session.shown[file.location, agent] = shown = _load(folder, agent, now)
    before = json.dumps([now, shown])
    try:
        yield
    finally:
        if (after := json.dumps([now, shown])) != before:
            with suppress(PlanworkError, OSError):
                folder.create()
                folder.overwrite(_name(folder, file.agent), after.encode())


def _load(folder: StateFolder, agent: str | None, now: float) -> Listings:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        time, stored = json.loads(folder.read(_name(folder, agent)))
        if now - time < _KEPT_SECONDS:
            return {key: {int(index): id for index, id in listing.items()} for key, listing in stored.items()}
    return {}


def _name(folder: StateFolder, agent: str | None) -> str:
    return f"shown-{short_hash(f'{folder.checkout_name} {agent!r}')}"
