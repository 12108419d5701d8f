"""What the page is given. Keys that would be empty are left out where they may be."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from powerplan.newer_typing import Required
from powerplan.team.standing import State

After = tuple[str, str]
"""The id of the task or junction that is waited for, and where that order comes from."""


class Group(TypedDict):
    """A section that holds tasks, or an iteration."""

    id: str
    version: str | None
    """Or the label of the phase that it is a part of."""
    title: str
    goal: str | None
    current: bool
    kind: str
    """`work`, `backlog`, `archived`, `elsewhere` for the tasks that this copy lacks, or another `plan`."""
    done: int
    total: int


def bare_group(id: str, title: str, kind: str) -> Group:
    """For tasks that stand under no heading of this plan."""
    return Group(id=id, version=None, title=title, goal=None, current=False, kind=kind, done=0, total=0)


class Act(TypedDict, total=False):
    """Who did something to a task, and where."""

    agent: str | None
    since: float
    until: float
    worktree: str | None
    """None for the board's own."""
    branch: str | None
    text: str
    log: str
    """Of an attempt in this clone, the name of its log."""
    output: str
    """The end of that log. Only the live page gets it."""


class Card(TypedDict, total=False):
    """A task. Its markers appear under their own names, where it has them."""

    id: Required[str]
    text: Required[str]
    state: Required[State]
    group: Required[str]
    line: Required[int]
    name: str
    """Its id, if somebody chose that."""
    id_there: str
    """Its id in its own plan, if that is another."""
    needs: Sequence[str]
    reason: str
    stuck: bool
    """Only a person can get it going again."""
    blocks: int
    """How many tasks wait behind its question."""
    rank: int
    """Among the ready tasks, best first."""
    urgency: str
    """The higher priority that it inherits from what waits for it."""
    optional: bool
    container: bool
    """It is done with its subtasks."""
    parent: str
    owner: str
    """The task whose checklist it is on."""
    after: list[After]
    """What holds it up, other than the tasks in `needs`."""
    held_by: list[str]
    """The parents, rivals and users of its files that keep it from being handed out."""
    rivals: list[str]
    notes: list[str]
    claim: Act
    lapse: Act
    failure: Act
    question: Act
    unmerged: Act
    queued: Act
    """Its work is saved, and waits for a check or a repair."""
    held: bool
    """Its question is a gate's, which holds its work for a person."""
    attempts: list[Act]
    """Those that did not land, oldest first."""
    for_person: bool
    commands: list[tuple[str, str]]
    """What a person can do about it, and how."""


class Junction(TypedDict):
    """Stands for several tasks that others wait for together, such as a phase."""

    id: str
    text: str
    is_heading: bool
    after: list[After]


class Change(TypedDict):
    key: str
    time: float
    agent: str | None
    operation: str
    summary: str
    """Worded to follow the agent's name."""
    tasks: list[str]


class BoardSnapshot(TypedDict):
    title: str
    file: str
    branch: str | None
    time: float
    done: int
    total: int
    in_hours: bool
    """Whether costs are."""
    groups: list[Group]
    tasks: list[Card]
    junctions: list[Junction]
    events: list[Change]
    warnings: list[str]
