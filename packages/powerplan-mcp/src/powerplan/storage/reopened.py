"""The tasks that were reopened on purpose, so that an older tick in another worktree says nothing.

A line is `+id` for a task reopened, or `-id` for one finished or failed since. The last for an id counts.
"""

from __future__ import annotations

from collections.abc import Iterable

from powerplan.edits.splice import Outcome
from powerplan.storage.state_folder import StateFolder

_FILE = "reopened"
_MAX_BYTES = 200_000


def read(folder: StateFolder) -> set[str]:
    last = {line[1:]: line[0] for line in folder.read(_FILE).decode(errors="replace").split()}
    return {id for id, sign in last.items() if sign == "+"}


def record(folder: StateFolder, outcome: Outcome, asked_for: Iterable[str]) -> None:
    """Only under the lock. `asked_for` are those reopened although this copy had them open."""
    if not folder.is_shared:
        return
    signs = dict.fromkeys(asked_for, "+")
    for old in outcome.gone:
        new = outcome.now(old)
        if (old.done, old.failed) != (new.done, new.failed):
            signs[new.id] = "-" if new.done or new.failed else "+"
    if signs:
        folder.append(_FILE, [(sign + id).encode() for id, sign in signs.items()], _MAX_BYTES)
