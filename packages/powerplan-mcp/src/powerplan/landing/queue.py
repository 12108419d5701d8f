"""Finished and unfinished work as stored data: a file for each candidate, and its commit on a ref."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from planwork_core.files import remove_tree
from powerplan.errors import UnusableState
from powerplan.group_access import make_folder
from powerplan.landing.grafting import carried
from powerplan.logs import plain_name
from powerplan.workspaces.project import Project

Stage = Literal[
    "working",  # An agent is at it, so its workspace may hold more than its ref.
    "unfinished",  # Its tasks were given back. The run that takes them next goes on with it.
    "repair",  # It waits for an agent.
    "review",
    "held",  # It waits for a person.
    "queued",  # It waits for a check, or for the work that it stands on.
    "abandoned",  # It is kept only to be looked at.
]
HOLDING: tuple[Stage, ...] = ("repair", "review", "held", "queued")
"""In these, it holds its tasks in the team record."""

Cause = Literal[
    "check",
    "hook",
    "guard",
    "review",
    "markers",  # Those of a conflict were left in.
    "crash",  # The agent changed something, and exited with an error.
    "doubt",  # The same without a change, which may be no fault of the task's.
    "overrun",  # It ran out of time or context.
    "nothing",  # It changed nothing.
    "released",
    "failed",  # It says that the task cannot be done.
    "asked",
    "answer",
    "conflict",
    "rewritten",
    "limit",
    "money",
    "stopped",
]

_FOLDER = "candidates"


@dataclass(frozen=True)
class Setback:
    """Why an attempt did not land."""

    cause: Cause
    reason: str
    """Fit for the team: it quotes no output."""
    log: str = ""
    """The name of the log that says more."""
    detail: str = ""
    """For the agent alone, such as a reviewer's reasons."""

    @property
    def is_interruption(self) -> bool:
        """It says nothing of the work."""
        return self.cause in ("limit", "money", "doubt", "stopped")


@dataclass(frozen=True)
class Candidate:
    name: str
    keys: list[str]
    ids: list[str]
    title: str
    agent: str
    stage: Stage = "working"
    since: float = 0
    """When it came to this stage. The queue is in this order."""
    start: str = ""
    work: str = ""
    """A commit. The candidate is the change from `start` to it, which leaves the plan alone."""
    message: str = ""
    files: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    """The keys of the tasks that it stands on, and that had not landed when it began."""
    task_text: str = ""
    """What its agent was asked."""
    plan_edit: list[str] = field(default_factory=list)
    """The plan before and after its agent's edits that may land, if there were any."""
    left_out: list[str] = field(default_factory=list)
    has_other_plan_edits: bool = False
    """They are kept with the files that were left out."""
    submodules: list[str] = field(default_factory=list)
    wants_review: bool = False
    wants_approval: bool = False
    """The gates that a run has asked for stay, whatever a later run asks."""
    objections: list[str] = field(default_factory=list)
    """All that the guard has said."""
    setback: Setback | None = None
    conflicts: list[str] = field(default_factory=list)
    has_grace: bool = False
    """What it stood on has gone, so its next failure is free."""
    is_unchanged: bool = False
    """Its agent found nothing to repair after a failed check."""
    is_forgiven: bool = False
    """It has failed with others, so that none was blamed. The next run tries the rest first."""
    workspace: str = ""
    """While an agent is at it."""
    session: str | None = None
    session_tokens: int = 0
    session_cost: float | None = None
    is_by_hand: bool = False
    """A worker's branch, which only that worker's `land_task` lands."""

    @property
    def ref(self) -> str:
        return f"refs/powerplan/attempts/{self.name}"

    @property
    def label(self) -> str:
        return self.ids[0] if len(self.ids) == 1 else f"{self.ids[0]} to {self.ids[-1]}"

    @property
    def whereabouts(self) -> str:
        """To end a message with."""
        return f" Its changes are on {self.ref}." if self.files else ""

    def edited(self, plan: bytes) -> bytes:
        """Any version of the plan, with its agent's edits."""
        if not self.plan_edit:
            return plan
        before, after = self.plan_edit
        return carried(before.encode(), plan, after.encode())


def candidate_name(task: str) -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{plain_name(task)}-{os.urandom(2).hex()}"


class Queue:
    """Of one plan. A candidate is a change, so a run on any branch can land it.

    A candidate has one writer, the run or the worker that made it.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._folder = Path(project.folder.file(_FOLDER))

    def all(self) -> list[Candidate]:
        found = (self._read(path) for path in self._folder.glob("*.json"))
        return sorted(filter(None, found), key=lambda candidate: candidate.since)

    def named(self, names: list[str]) -> list[Candidate]:
        return list(filter(None, (self._read(self._folder / f"{name}.json") for name in names)))

    def put(self, candidate: Candidate) -> None:
        make_folder(self._folder)
        data = json.dumps(asdict(candidate)).encode()
        self._project.folder.write(f"{_FOLDER}/{candidate.name}.json", data, locked=False)

    def keep_commit(self, candidate: Candidate) -> None:
        self._project.git.run("update-ref", candidate.ref, candidate.work)

    def remove(self, candidates: list[Candidate]) -> None:
        """What was named as left out stays."""
        if deletions := "".join(
            f"delete {each.ref}\n" for each in candidates if each.work and not each.is_by_hand
        ):
            self._project.git.run("update-ref", "--stdin", feed=deletions.encode())
        for each in candidates:
            if not (each.left_out or each.submodules or each.has_other_plan_edits):
                remove_tree(self.aside(each), ignore_errors=True)
            for suffix in ("approved", "json"):
                (self._folder / f"{each.name}.{suffix}").unlink(missing_ok=True)

    def aside(self, candidate: Candidate) -> Path:
        """The folder of its files that must not land."""
        return Path(self._project.folder.file("kept"), candidate.name)

    def approve(self, candidate: Candidate) -> None:
        name = f"{_FOLDER}/{candidate.name}.approved"
        self._project.folder.write(name, self._difference(candidate), locked=False)

    def is_approved(self, candidate: Candidate) -> bool:
        """An approval covers one diff."""
        with suppress(FileNotFoundError):
            return (self._folder / f"{candidate.name}.approved").read_bytes() == self._difference(candidate)
        return False

    def patch(self, candidate: Candidate, *options: str) -> bytes:
        plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/")
        return self._project.git.read("diff", *plain, *options, candidate.start, candidate.work, "--")

    def _difference(self, candidate: Candidate) -> bytes:
        without_plan = f":(exclude,literal){self._project.plan_path}"
        return self._project.git.read("diff-tree", "-r", candidate.start, candidate.work, "--", without_plan)

    def _read(self, path: Path) -> Candidate | None:
        try:
            fields = json.loads(path.read_bytes())
            setback = fields.pop("setback")
            return Candidate(**fields, setback=Setback(**setback) if setback else None)
        except FileNotFoundError:  # It has just landed.
            return None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise UnusableState(
                f"A candidate's file is damaged: {path}",
                f"Delete it, and reopen its task. Its work is on refs/powerplan/attempts/{path.stem}.",
            ) from None
