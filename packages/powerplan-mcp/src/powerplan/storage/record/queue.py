"""Taking turns at a shared record. Without that, a clone that pushes without a break keeps out the others.

A clone that keeps losing takes a numbered ticket, which is a ref beside the record's. Whoever sees a
ticket takes the next one and waits. Each push says which ticket it has served, so an old ticket holds nobody
up. The queue only makes the race fair: compare-and-swap alone keeps the record right.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from typing import NamedTuple

from planwork_core.git import Git

_INFIX = ".turn-"
_LEAST_PATIENCE = 2.0
_FETCHES_OF_PATIENCE = 20
"""A clone whose turn lasts longer than both of these has probably been killed."""
_MOST_PATIENCES = 4
_LONGEST_PAUSE = 2.0
_MOST_OLD_TICKETS = 30


class Ticket(NamedTuple):
    number: int = 0
    clone: str = ""

    @classmethod
    def parse(cls, text: str) -> Ticket:
        """Anything else reads as the ticket before the first."""
        found = re.fullmatch(r"([1-9][0-9]{0,14})-([0-9a-z]+)", text)
        return cls(int(found[1]), found[2]) if found else cls()

    def __str__(self) -> str:
        return f"{self.number}-{self.clone}"


class Queue:
    """One clone's place in it, for one exchange."""

    def __init__(self, git: Git, clone: str, ref: str, fetched_ref: str, push: Callable[..., bool]) -> None:
        """`ref` is the record's on the remote, and `fetched_ref` its copy here. `push` takes refspecs."""
        self.ticket: Ticket | None = None
        self._git = git
        self._clone = clone
        self._remote_prefix = ref + _INFIX
        self._fetched_ref = fetched_ref
        self._push = push
        self._known: list[Ticket] = []
        self._first: Ticket | None = None
        self._first_since = 0.0

    def wait(self, served: Ticket, fetch_seconds: float, *, keeps_losing: bool) -> bool:
        """After a fetch. False if it is our turn; else this takes a while, and the caller fetches again."""
        self._known = self._fetched_tickets()
        # A clone has one exchange at a time, so another ticket of ours was left by a kill.
        waiting = [each for each in self._known if each > served and each.clone != self._clone]
        if self.ticket is None:
            return (keeps_losing or bool(waiting)) and self._take_ticket(served)
        ahead = [each for each in waiting if each < self.ticket]
        if not ahead:
            return False
        if ahead[0] != self._first:
            self._first, self._first_since = ahead[0], time.monotonic()
        patience = max(_LEAST_PATIENCE, _FETCHES_OF_PATIENCE * fetch_seconds)
        if time.monotonic() - self._first_since > patience * min(len(ahead), _MOST_PATIENCES):
            return False
        # A turn is a fetch and a push.
        time.sleep(min((2 * len(ahead) - 1) * fetch_seconds, _LONGEST_PAUSE))
        return True

    def leave(self, served: Ticket) -> None:
        """Give up a ticket that was not used. The last to leave deletes the old ones."""
        if self.ticket is None:
            return
        old = {each for each in self._known if each <= served}
        is_last = all(each <= max(served, self.ticket) for each in self._known)
        if is_last or self.ticket > served or len(old) > _MOST_OLD_TICKETS:
            unwanted = sorted({self.ticket, *old})[-2 * _MOST_OLD_TICKETS :]
            self._push(*(f":{self._remote_prefix}{each}" for each in unwanted))

    def _take_ticket(self, served: Ticket) -> bool:
        """False where the host refuses it."""
        ticket = Ticket(max((served, *self._known)).number + 1, self._clone)
        if self._push(f"+{self._fetched_ref}:{self._remote_prefix}{ticket}"):
            self.ticket = ticket
        return self.ticket is not None

    def _fetched_tickets(self) -> list[Ticket]:
        prefix = self._fetched_ref + _INFIX
        names = self._git.attempt("for-each-ref", "--format=%(refname)", f"{prefix}*").text.split()
        tickets = (Ticket.parse(name.removeprefix(prefix)) for name in names)
        return sorted(each for each in tickets if each.number)
