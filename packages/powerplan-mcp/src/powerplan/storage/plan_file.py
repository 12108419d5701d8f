"""A plan on disk, and who is calling."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from planwork_core.agents import agent_id
from planwork_core.errors import PlanworkError
from powerplan.errors import PlanNotFound
from powerplan.plan.model import Plan
from powerplan.storage.files import read_bytes, real_path
from powerplan.storage.outside.seen import digest_of, load_seen
from powerplan.storage.session import Session
from powerplan.storage.state_folder import FORMAT, StateFolder

if TYPE_CHECKING:
    from powerplan.storage.editing import Edit, Result
    from powerplan.storage.journal import Entry
    from powerplan.storage.look import Look
    from powerplan.storage.record.view import Claim

_READ_WAIT = 0.5
"""How long a read waits for the lock, to store what it has noticed."""

Value = TypeVar("Value")


class PlanFile:
    """A plan's path, and who is calling. Every operation takes one first.

    `agent` is written on the tasks that the caller changes, holds its claims and owns its undo. An empty one
    takes the marker off. Keep a `PlanFile`, or share a `Session`, and only what has changed is parsed again.
    What a plain read does not need is imported where it is used, so that a short command starts sooner.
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

    def state(self) -> StateFolder:
        return StateFolder(self.path)

    def read(self) -> Plan:
        """The plan as it is now: the same object for as long as the bytes are the same.

        It renews the agent's claims. Reads work without the local state, so trouble with that stops nothing.
        """
        plan = self.load()
        with suppress(PlanworkError, OSError):
            if self._needs_a_look(plan):
                return self.look().plan
        return plan

    def _needs_a_look(self, plan: Plan) -> bool:
        session = self.session
        was_missing = bool(session.missing.get(self.location))
        if not self.agent and session.checked.get(self.location) is plan and not was_missing:
            return False
        session.checked[self.location] = plan
        folder = self.state()
        if not folder.exists():
            return False
        if self.agent:
            return True
        seen = load_seen(folder)
        if seen.losses or was_missing:
            absent = session.absent_lines.get(self.location, {})
            if tuple(absent) != seen.losses or any(line in plan.data for line in absent.values()):
                return True
        is_last_change_gone = seen.witness is not None and seen.witness.encode() not in plan.data
        return is_last_change_gone and seen.digest != plan.derived(digest_of)

    def load(self, path: str | None = None, like: Plan | None = None, *, follow_needs: bool = True) -> Plan:
        """This copy or another, without counting as a call by the agent."""
        path = path or self.location
        data = read_bytes(path)
        if data is None:
            raise self.not_found()
        plans = self.session.plans
        plan = self.linked(plans.parse(path, data, like), path, follow_needs=follow_needs)
        if plan is not plans.get(path):
            plans.put(path, plan)
        return plan

    def linked(self, plan: Plan, path: str | None = None, *, follow_needs: bool = True) -> Plan:
        """With its archive, and how its needs in other plans stand now."""
        path = path or self.location
        archive, foreign = None, {} if follow_needs else plan.foreign
        if link := plan.derived(_archive_link):
            from powerplan.storage.archive_file import open_archive

            archive = open_archive(path, link, plan.archive)
        if follow_needs and (names := plan.derived(_foreign_names)):
            from powerplan.storage.foreign import foreign_needs

            foreign = foreign_needs(self, path, names)
        return plan.linked(archive, foreign)

    def look(self, survey: Callable[[Look], object] | None = None) -> Look:
        """The plan with its record. What it or `survey` notices is stored, if the lock is free."""
        folder = self.state()

        def take() -> Look:
            look = self.look_in(folder)
            if survey:
                survey(look)
            return look

        # After an edit from outside there is surely news, and working that out twice would be slow.
        is_edited = folder.check_format() and load_seen(folder).digest != self.load().derived(digest_of)
        look = None if is_edited or folder.old_states() else take()
        # A read starts no local state merely to keep a copy of the plan.
        if look is None or (look.has_news if folder.check_format() else look.record.news):
            with suppress(PlanworkError, OSError), self.lock(folder, _READ_WAIT):
                look = take()
                if not folder.refusal:
                    look.save()
        look = look or take()
        absent = {name: loss.absent_line(look.plan) for name, loss in look.losses.items()}
        self.session.absent_lines[self.location] = absent
        if look.record.remote:
            from powerplan.storage.record.remote import RemoteStore

            RemoteStore(look.store, self.clock).send_in_background(self.location)
        return look

    def look_in(self, folder: StateFolder) -> Look:
        from powerplan.storage.look import Look
        from powerplan.storage.record.local import LocalStore

        store = LocalStore(folder, self.session.readings)
        reading, seen = store.read(), load_seen(folder)
        for old in folder.old_states():
            from powerplan.storage.record.migration import Migration

            events = Migration(old, folder, self.load, self.clock()).events(folder.clone)
            reading = reading._replace(ledger=reading.ledger.after(events))
        look = Look(self.load(), store, reading, seen, self.clock(), self.agent)
        self.session.missing[self.location] = look.missing()
        return look

    @contextmanager
    def lock(self, folder: StateFolder, timeout: float = 60) -> Iterator[None]:
        """With the state in today's format, if it can be written."""
        with folder.lock(timeout):
            if (folder.check_format() < FORMAT or folder.old_states()) and not folder.refusal:
                from powerplan.storage.record.local import LocalStore
                from powerplan.storage.record.migration import migrate

                migrate(LocalStore(folder, self.session.readings), self.load, self.clock())
            yield

    def claims(self) -> dict[str, Claim]:
        """The live claims by task id, or none if the local state cannot be used."""
        with suppress(PlanworkError, OSError):
            if self.state().exists():
                return self.look().record.claims
        return {}

    def claimed_copy(self) -> str | None:
        """The plan in the other checkout where the agent holds a claim, if it holds none in this one."""
        from powerplan.storage.record.local import LocalStore

        folder = self.state()
        with suppress(PlanworkError, OSError):
            ledger = LocalStore(folder, self.session.readings).read().ledger
            claims = (ledger.entries[origin].claim for origin in ledger.active)
            own = [
                each
                for each in claims
                if each and each["agent"] == self.agent and each["clone"] == folder.clone
            ]
            names = {each["checkout"] for each in own if each["until"] > self.clock()}
            checkout = folder.find_checkout(names.pop()) if len(names) == 1 else None
            if (
                checkout
                and checkout.name != folder.checkout_name
                and os.path.exists(folder.copy_in(checkout))
            ):
                return folder.copy_in(checkout)
        return None

    def edit(
        self, operation: str, change: Callable[[Edit], Value], *, force: bool = False, claims: bool = False
    ) -> Result[Value]:
        """Run `change` under the lock and write what it drafted. It runs again if an editor saves meanwhile.

        `force` overrides other agents' claims. With `claims`, a shared record must agree first.
        """
        from powerplan.storage.editing import Editing

        if not os.path.exists(self.location):
            raise self.not_found()
        return Editing(self, operation, force=force).run(change, claims=claims)

    def journal_entry(
        self, folder: StateFolder, operation: str, summary: str, tasks: Sequence[str] = ()
    ) -> Entry:
        return {
            "key": os.urandom(6).hex(),
            "time": self.clock(),
            "agent": self.agent,
            "session": self.session.key,
            "copy": self.location,
            "checkout": folder.checkout_name,
            "operation": operation,
            "tasks": list(tasks),
            "summary": summary[:400],
        }

    def not_found(self) -> PlanNotFound:
        return PlanNotFound(
            f"There is no plan at {self.location}.", "Start one with create_plan, or pass plan_path."
        )


def _archive_link(plan: Plan) -> str | None:
    """A plan without one imports and compiles nothing for it."""
    if b".archive.md" not in plan.data:
        return None
    from powerplan.plan.archive_format import archive_link

    link = plan.derived(archive_link)
    return link[0] if link else None


def _foreign_names(plan: Plan) -> list[str]:
    if b".md#" not in plan.data:
        return []
    from powerplan.plan.foreign import foreign_names

    return plan.derived(foreign_names)
