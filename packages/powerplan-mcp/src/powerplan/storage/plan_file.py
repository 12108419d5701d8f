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
from powerplan.plan.archive import archive_of
from powerplan.plan.archive_format import archive_link
from powerplan.plan.model import Plan
from powerplan.plan.order.written import foreign_names
from powerplan.storage.archive_file import open_archive
from powerplan.storage.files import read_bytes, real_path
from powerplan.storage.foreign import foreign_needs
from powerplan.storage.journal import JournalEntry
from powerplan.storage.outside.last_version import load_last_version
from powerplan.storage.outside.losses import missing_in
from powerplan.storage.reconciling import has_news, reconcile, save
from powerplan.storage.record.events import Claim
from powerplan.storage.record.local import LocalStore
from powerplan.storage.record.migration import Migration, migrate
from powerplan.storage.record.view import RecordView
from powerplan.storage.session import Session
from powerplan.storage.shown import ShownIndexes
from powerplan.storage.state_folder import FORMAT, StateFolder

if TYPE_CHECKING:  # These two are slow to import, and a plain read needs neither.
    from powerplan.storage.editing import Edit, Result
    from powerplan.storage.record.remote import RemoteStore

_READ_WAIT = 0.5
"""How long a read waits for the lock, to store what it has noticed."""

Value = TypeVar("Value")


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

    def state(self) -> StateFolder:
        return StateFolder(self.path)

    def store(self, folder: StateFolder) -> LocalStore:
        return LocalStore(folder, self.session.records)

    def remote(self, folder: StateFolder) -> RemoteStore:
        from powerplan.storage.record.remote import RemoteStore

        return RemoteStore(self.store(folder), self.clock)

    @property
    def shown(self) -> ShownIndexes:
        own, unnamed = (
            self.session.shown.setdefault((self.location, each), {}) for each in (self.agent, None)
        )
        return ShownIndexes(own, unnamed)

    def check_in(self) -> tuple[Plan, dict[str, Claim]]:
        """Renew the agent's claims, and give the plan with all live claims by task id.

        It is for operations that only show the plan. They work without the local state too.
        """
        with suppress(PlanworkError, OSError):
            if self.state().exists():
                record = self.reconciled()
                return record.plan, record.claims
        return self.read(), {}

    def read(self, path: str | None = None, like: Plan | None = None, *, follow_needs: bool = True) -> Plan:
        """This copy as it is now, or another plan: the same object for as long as the bytes are the same."""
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
        if link := plan.derived(archive_link):
            archive = open_archive(path, link.name, archive_of(plan))
        if follow_needs and (names := plan.derived(foreign_names)):
            foreign = foreign_needs(self, path, names)
        return plan.linked(archive, foreign)

    def observe(self, folder: StateFolder | None = None) -> RecordView:
        """The plan with its record, as they are stored. It takes no lock and writes nothing."""
        folder = folder or self.state()
        # A write changes the plan first, so that is read last.
        stored, last_version = self.store(folder).read(), load_last_version(folder)
        for old in folder.old_states():
            events = Migration(old, folder, self.read, self.clock()).events(folder.clone)
            stored = stored._replace(ledger=stored.ledger.after(events))
        return RecordView(self.read(), folder, stored, self.clock(), last_version)

    def catch_up(self, folder: StateFolder) -> RecordView:
        """`observe`, with what has happened since and the agent's renewals added to the view."""
        record = self.observe(folder)
        reconcile(record, self.agent)
        record.renew_claims(self.agent)
        self.session.missing[self.location] = missing_in(record.losses)
        return record

    def reconciled(self) -> RecordView:
        """`catch_up`, with its news stored if the lock is free."""
        return self.with_record(lambda record: record)

    def with_record(self, use: Callable[[RecordView], Value]) -> Value:
        """The same, also storing what `use` adds to the view. It waits for no writer and no network."""
        folder = self.state()

        def work_out() -> tuple[RecordView, Value]:
            record = self.catch_up(folder)
            return record, use(record)

        # After an edit from outside there is surely news, and working that out twice would be slow.
        is_edited = folder.check_format() and not load_last_version(folder).is_of(self.read())
        found = None if is_edited or folder.old_states() else work_out()
        # A read starts no local state merely to keep a copy of the plan.
        if found is None or (has_news(found[0]) if folder.check_format() else found[0].news):
            with suppress(PlanworkError, OSError), self.lock(folder, _READ_WAIT):
                found = work_out()
                if not folder.refusal:
                    save(found[0], self.store(folder))
        record, value = found or work_out()
        if record.sharing:
            self.remote(folder).send_in_background(self.location)
        return value

    @contextmanager
    def lock(self, folder: StateFolder, timeout: float = 60) -> Iterator[None]:
        """Take the lock, and convert the state to today's format if it can be written."""
        with folder.lock(timeout):
            if (folder.check_format() < FORMAT or folder.old_states()) and not folder.refusal:
                migrate(self.store(folder), self.read, self.clock())
            yield

    def claims(self) -> dict[str, Claim]:
        """The live claims by task id, or none if the local state cannot be used."""
        return self.check_in()[1] if self.path.exists() else {}

    def edit(
        self, operation: str, change: Callable[[Edit], Value], *, force: bool = False, claims: bool = False
    ) -> Result[Value]:
        """Run `change` under the lock and write what it drafted. It runs again if an editor saves meanwhile.

        `force` overrides other agents' claims. With `claims`, a shared record must agree first.
        """
        from powerplan.storage.editing import Editing

        if not os.path.exists(self.location):
            raise self.not_found()
        return Editing(self, operation, force=force, claims=claims).run(change)

    def journal_entry(
        self, folder: StateFolder, operation: str, summary: str, tasks: Sequence[str] = ()
    ) -> JournalEntry:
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
