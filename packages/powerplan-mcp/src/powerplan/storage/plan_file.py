"""A plan on disk. The only code that writes one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar
from zlib import crc32

from planwork_core.agents import agent_id
from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.files import replace_file
from powerplan.edits.draft import Draft
from powerplan.edits.guards import guard_links, refuse_conflict
from powerplan.edits.splice import Outcome
from powerplan.errors import PlanNotFound, Stale
from powerplan.plan.model import Plan, Task
from powerplan.plan.parse import parse
from powerplan.storage import journal, task_events
from powerplan.storage.claims import Claim, Claims
from powerplan.storage.files import read_bytes, real_path
from powerplan.storage.session import Session
from powerplan.storage.state_folder import StateFolder

_ATTEMPTS = 8

Value = TypeVar("Value")


class Edit(Draft):
    """A draft of the plan as it is under the lock, with the claims that go with it."""

    def __init__(self, plan: Plan, folder: StateFolder, claims: Claims) -> None:
        super().__init__(plan)
        self.folder = folder
        self.claims = claims
        self.subjects: Sequence[Task] = ()
        """The tasks that the journal names. By default, those added."""
        self.summary = ""
        """For the journal. By default, the subjects' words."""
        self.undoes: str | None = None
        self.restores = False
        """Whether it gives back an earlier version exactly, with whatever faults that had."""
        self.reopened: list[str] = []


class Result(Generic[Value]):
    """An edit that was made, and what its `change` returned."""

    def __init__(self, value: Value, outcome: Outcome, warning: str | None) -> None:
        self.value = value
        self.outcome = outcome
        self.warning = warning


class _ChangedMeanwhile(Exception):
    """Something that does not take the lock, such as an editor, has saved the file."""


class PlanFile:
    """A plan's path, and who is calling. Every operation takes one first.

    `agent` is written on the tasks that the caller changes, holds its claims and owns its undo. An empty one
    takes the marker off. Keep a `PlanFile`, or share a `Session`, and only what has changed is parsed again.
    """

    def __init__(
        self, path: str | os.PathLike[str], agent: str | None = None, session: Session | None = None
    ):
        self.location = real_path(path)
        self.session = session or Session()
        self.agent = agent_id(agent)
        self.agent_marker = {} if agent is None else {"agent": self.agent or ""}
        self.clock = self.session.clock

    @property
    def path(self) -> Path:
        return Path(self.location)

    def as_agent(self, agent: str | None) -> PlanFile:
        return PlanFile(self.location, agent, self.session)

    def __repr__(self) -> str:
        return f"PlanFile({self.location!r}, agent={self.agent!r})"

    def read(self) -> Plan:
        """The plan as it is now: the same object for as long as the bytes are the same."""
        self.renew_claims()
        return self.load()

    def load(self) -> Plan:
        """The same, without counting as a call by the agent."""
        return self._load(self.location)

    def other_copies(self, folder: StateFolder, own: Plan) -> dict[str, Plan]:
        """The plan as each other worktree has it, where that differs from ours."""
        copies = {}
        for path in folder.other_copies():
            with suppress(PlanworkError, OSError):
                if (plan := self._load(path, own)).data != own.data:
                    copies[path] = plan
        return copies

    def state(self) -> StateFolder:
        return StateFolder(self.path)

    def claims_on(self, plan: Plan) -> dict[str, Claim]:
        """The live claims by task id, or none if the local state cannot be used."""
        with suppress(PlanworkError, OSError):
            return Claims(self.state(), self.clock()).on(plan, self.location).held
        return {}

    def renew_claims(self) -> None:
        """Reads work without the local state, so trouble with it stops nothing here."""
        if self.agent:
            with suppress(PlanworkError, OSError):
                folder = self.state()
                if Claims(folder, self.clock()).renew(self.agent):
                    with folder.lock():
                        claims = Claims(folder, self.clock())
                        claims.renew(self.agent)
                        claims.save()

    def edit(self, operation: str, change: Callable[[Edit], Value], *, force: bool = False) -> Result[Value]:
        """Run `change` under the lock and write what it drafted. It runs again if an editor saves meanwhile.

        `force` overrides other agents' claims.
        """
        if not os.path.exists(self.location):
            raise self._not_found()
        folder = self.state()
        with folder.lock():
            claims = Claims(folder, self.clock())
            if claims.renew(self.agent):
                claims.save()
            for _ in range(_ATTEMPTS):
                plan = self.load()
                refuse_conflict(plan)
                edit = Edit(plan, folder, claims.on(plan, self.location))
                value = change(edit)
                outcome = edit.finish()
                if outcome.hunks:
                    if not edit.restores:
                        guard_links(outcome)
                    edit.claims.follow(outcome, self.agent, force=force)
                with suppress(_ChangedMeanwhile):
                    warning = self._commit(operation, edit, outcome) or edit.claims.warning
                    return Result(value, outcome, warning)
        raise _keeps_changing()

    def _commit(self, operation: str, edit: Edit, outcome: Outcome) -> str | None:
        """Gives a warning if the change was made but could not be recorded."""
        if outcome.hunks:
            self._swap(edit.folder, outcome.before.data, outcome.after.data)
            self.session.plans.put(self.location, outcome.after)
            self.session.shown.follow(self.location, outcome, self.agent)
        elif not (edit.claims.save() or edit.reopened):
            return None
        subjects = edit.subjects or outcome.added
        summary = edit.summary or "; ".join(task.words[:100] for task in subjects[:3])
        entry = self.journal_entry(operation, summary, [task.id for task in subjects[:100]])
        if edit.undoes:
            entry["undoes"] = edit.undoes
        try:
            task_events.record_reopened(edit.folder, outcome, edit.reopened)
            task_events.record_renamed(edit.folder, edit.claims.earlier_ids)
            edit.claims.save()
            if outcome.hunks and not edit.undoes:
                journal.add_way_back(edit.folder, entry, outcome)
            journal.append(edit.folder, entry)
        except OSError as error:
            return f"The change is made, but the local state did not record it: {as_refusal(error).message}"
        return None

    @contextmanager
    def replacing(self) -> Iterator[tuple[StateFolder, bytes | None]]:
        """Hold the lock around a `replace_whole`. Yields the state, and the file's bytes if it exists."""
        folder = self.state()
        with folder.lock():
            try:
                yield folder, read_bytes(self.location)
            except _ChangedMeanwhile:
                raise _keeps_changing() from None

    def replace_whole(self, folder: StateFolder, old: bytes | None, new: bytes, entry: journal.Entry) -> None:
        """Bytes that are replaced go to a backup first, which `entry` then names."""
        if old is not None:
            entry["backup"], entry["digest"] = journal.back_up(folder, old), crc32(new)
        self._swap(folder, old, new)
        with suppress(OSError):
            journal.append(folder, entry)

    def journal_entry(self, operation: str, summary: str, tasks: Sequence[str] = ()) -> journal.Entry:
        return {
            "key": os.urandom(6).hex(),
            "time": self.clock(),
            "agent": self.agent,
            "session": self.session.key,
            "copy": self.location,
            "operation": operation,
            "tasks": list(tasks),
            "summary": summary[:400],
        }

    def _swap(self, folder: StateFolder, old: bytes | None, new: bytes) -> None:
        def still_the_same() -> None:
            if read_bytes(self.location) != old:
                raise _ChangedMeanwhile

        replace_file(self.path, new, last_check=still_the_same, staging=folder.staging)

    def _load(self, path: str, like: Plan | None = None) -> Plan:
        data = read_bytes(path)
        if data is None:
            raise self._not_found()
        cached = self.session.plans.get(path)
        plan = parse(data, cached or like)
        if plan is not cached:
            self.session.plans.put(path, plan)
        return plan

    def _not_found(self) -> PlanNotFound:
        return PlanNotFound(
            f"There is no plan at {self.location}.", "Start one with create_plan, or pass plan_path."
        )


def _keeps_changing() -> Stale:
    return Stale("Another program keeps saving the plan during this call.", "Nothing was written. Try again.")
