"""What can happen to a task. A field's name is its key in the stored JSON, so it never changes."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, TypedDict

from powerplan.newer_typing import dataclass_transform

OutcomeKind = Literal["finished", "failed", "reopened"]


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Fields:
    """Like a dataclass, but it keeps the fields of later versions, and adds nothing to a command's start."""

    def __init__(self, /, **fields: object) -> None:
        vars(self).update(fields)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


class Whereabouts(TypedDict):
    clone: str
    checkout: str
    where: str
    branch: str | None


class Basics(Whereabouts):
    key: str
    name: str
    task: str
    time: float
    agent: Any
    words: str
    is_new: bool


class Event(_Fields):
    kind: ClassVar[str]
    key: str
    name: str
    """The task's key: the name under which the record first knew it."""
    task: str
    """Its id where this happened."""
    time: float
    agent: str | None
    clone: str
    checkout: str
    """Git's name for the worktree; empty for the main one. Never a path."""
    where: str
    """The name of that checkout's folder, for people."""
    branch: str | None
    words: str = ""
    is_new: bool = False
    """The task was added in that checkout, and is not on the trunk."""
    note: str | None = None
    of: str | None = None
    """The key of the event that it ends or changes. If that is over already, it does nothing."""
    candidate: str | None = None
    """The work that it is about, by its name in that clone's queue."""


class Claim(Event):
    kind = "claimed"
    agent: str
    seconds: float
    until: float
    reserved: bool = False
    """It only keeps the next step of a task for whoever did the last."""
    heads: Sequence[str] = ()
    """The commit that was checked out."""

    @property
    def since(self) -> float:
        return self.time


class Renewal(Event):
    kind = "renewed"
    until: float


class Release(Event):
    kind = "released"


class Lapse(Event):
    kind = "lapsed"
    until: float
    files: Sequence[str] = ()


class Submission(Event):
    """Work for the task waits to land. That takes the claim's place, with no lease."""

    kind = "queued"
    candidate: str


class FailedAttempt(Event):
    """Work for the task did not land."""

    kind = "attempted"
    log: str | None = None
    """The name of a file in that clone's logs."""
    attempts: int | None = None
    """How many have failed by now. None if this one does not count."""


class Spending(Event):
    kind = "spent"
    tokens: int
    cost_usd: float | None = None


class Settlement(Event):
    """A task's outcome. `ticks` says how its fields tell an old tick from a new one."""

    kind: ClassVar[OutcomeKind]
    heads: Sequence[str] = ()
    """Commits that were made before it."""
    stamp: str | None = None
    """What the file shows of a finish or a failure."""
    overruled: Sequence[str] | None = None
    """The stamps of the task's earlier ticks. None for its first outcome."""
    unmerged: Sequence[str] = ()
    """Those of them that a merge may yet bring."""
    after: str | None = None
    """Of a tick that was only noticed: the key of the outcome before it, or empty. Like `of`."""
    was_erased: bool = False
    """A write from an older read took the tick out, so a commit of that is no reopening."""
    on_trunk: bool = False
    """It was made in the trunk's own checkout, so there is nothing to merge."""
    cost: float | None = None


class Finish(Settlement):
    kind = "finished"


class Failure(Settlement):
    kind = "failed"


class Reopening(Settlement):
    kind = "reopened"
    merge: str | None = None
    """Left by a landing of version 0.2. The task is finished if this commit is on the trunk."""


class TrunkArrival(Event):
    """A finish's tick has reached the trunk."""

    kind = "landed"


class Erasure(Event):
    kind = "erased"


class Removal(Event):
    kind = "removed"


class Question(Event):
    kind = "asked"
    note: str
    earlier_answers: Sequence[str] = ()
    """Those that stood under the task when it was asked."""


class Reply(Event):
    kind = "answered"


class Note(Event):
    kind = "noted"


class Renaming(Event):
    kind = "renamed"
    alias: str


def place_of(event: Event) -> Whereabouts:
    return Whereabouts(clone=event.clone, checkout=event.checkout, where=event.where, branch=event.branch)
