"""Naming a repository's checkouts, without their paths."""

from __future__ import annotations

from pathlib import Path

from planwork_core.discovery import Checkout
from planwork_core.git.refs import head_of
from powerplan.board.shapes import Act
from powerplan.storage.record.events import Claim, Event, FailedAttempt, Lapse, Settlement
from powerplan.storage.record.view import RecordView


class Worktrees:
    def __init__(self, record: RecordView) -> None:
        self._record = record
        folder = record.folder
        self._checkouts = {each.name: each for each in (*folder.other_checkouts(), folder.checkout) if each}
        roots = [each.root for each in self._checkouts.values()]
        self._names = {str(root): _shortest_name(root, roots) for root in roots}
        self.own = self.name(str(folder.checkout.root)) if folder.checkout else folder.where

    def name(self, place: str) -> str:
        """Of a checkout's folder, as an obstacle gives it."""
        return self._names.get(place) or Path(place).name

    def checkout_of(self, event: Event) -> Checkout | None:
        return self._checkouts.get(event.checkout) if self._record.is_in_this_clone(event) else None

    def act(self, event: Event) -> Act:
        checkout, branch = self.checkout_of(event), event.branch
        if checkout and event.kind == "claimed":
            branch = head_of(checkout).branch  # Agents often claim first and branch afterwards.
        worktree = self.name(str(checkout.root)) if checkout else event.where
        if not self._record.is_in_this_clone(event):
            worktree = f"the clone {worktree}"
        act = Act(
            agent=event.agent,
            worktree=None if self._record.is_here(event) else worktree,
            branch=branch,
        )
        if not isinstance(event, Settlement) or event.after is None:
            # Of an edit by hand, the record knows only when it was noticed.
            act["since"] = event.time
        if isinstance(event, Claim | Lapse):
            act["until"] = event.until
        if event.note:
            act["text"] = event.note
        if isinstance(event, FailedAttempt) and event.log and self._record.is_in_this_clone(event):
            act["log"] = Path(event.log).name
        return act

    def by_hand(self, place: str, signer: str | None) -> Act:
        """A tick in another worktree, of which the record knows nothing."""
        checkout = next((each for each in self._checkouts.values() if str(each.root) == place), None)
        return Act(agent=signer or None, worktree=self.name(place), branch=head_of(checkout).branch)


def _shortest_name(root: Path, roots: list[Path]) -> str:
    """Its folder's, with as many of those above as tell it from the others."""
    endings = (root.parts[-count:] for count in range(1, len(root.parts)))
    own = (each for each in endings if sum(other.parts[-len(each) :] == each for other in roots) == 1)
    return "/".join(next(own, root.parts[1:]))
