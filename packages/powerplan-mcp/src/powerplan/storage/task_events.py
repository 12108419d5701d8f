"""What happened to tasks that the other worktrees' copies cannot show.

`renamed` has a line `id=earlier` for each claimed task whose id changed. `reopened` has a line `+id` for a
task reopened, or `-id` for one finished or failed since; the last for an id counts.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from powerplan.edits.splice import Outcome
from powerplan.storage.state_folder import StateFolder


def earlier_ids(folder: StateFolder) -> dict[str, str]:
    pairs = (line.partition("=") for line in folder.read("renamed").decode(errors="replace").split())
    return {id: earlier for id, _, earlier in pairs}


def record_renamed(folder: StateFolder, earlier: Mapping[str, str]) -> None:
    """Only under the lock."""
    if earlier and folder.is_shared:
        folder.append("renamed", [f"{id}={was}".encode() for id, was in earlier.items()], 50_000)


def reopened_ids(folder: StateFolder) -> set[str]:
    last = {line[1:]: line[0] for line in folder.read("reopened").decode(errors="replace").split()}
    return {id for id, sign in last.items() if sign == "+"}


def record_reopened(folder: StateFolder, outcome: Outcome, asked_for: Iterable[str]) -> None:
    """Only under the lock. `asked_for` are those reopened although this copy had them open."""
    if not folder.is_shared:
        return
    signs = dict.fromkeys(asked_for, "+")
    for old in outcome.gone:
        new = outcome.now(old)
        if (old.done, old.failed) != (new.done, new.failed):
            signs[new.id] = "-" if new.done or new.failed else "+"
    if signs:
        folder.append("reopened", [(sign + id).encode() for id, sign in signs.items()], 200_000)
