"""Changing a plan under its lock, and recording the change. The only code that writes one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Generic, TypeVar
from zlib import crc32

from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.files import replace_file
from planwork_core.git.refs import head_of
from powerplan.edits.draft import Draft
from powerplan.edits.guards import guard_links, refuse_conflict
from powerplan.edits.splice import Outcome
from powerplan.errors import PlanNotFound, Stale
from powerplan.plan.model import Plan, Task
from powerplan.plan.notes import Verb, signed_line
from powerplan.storage import journal
from powerplan.storage.archive_file import drop_what_is_back
from powerplan.storage.files import read_bytes
from powerplan.storage.foreign import guard_foreign_needs
from powerplan.storage.outside.last_version import LastVersion, save_last_version
from powerplan.storage.reconciling import save
from powerplan.storage.record.from_edits import guard_claims, record_edit
from powerplan.storage.record.joining import require_whole_record
from powerplan.storage.record.view import RecordView
from powerplan.storage.state_folder import StateFolder

if TYPE_CHECKING:
    from powerplan.storage.plan_file import PlanFile
    from powerplan.storage.record.remote import RemoteStore

_ATTEMPTS = 8
_MOST_NAMED_TASKS = 100

Value = TypeVar("Value")


class Edit(Draft):
    """A draft of the plan as it is under the lock, with the record that goes with it."""

    def __init__(self, file: PlanFile, record: RecordView) -> None:
        super().__init__(record.plan)
        self.file = file
        self.agent = file.agent
        self.folder = record.folder
        self.record = record
        self.claims_before = record.claims
        self.subjects: Sequence[Task] = ()
        """The tasks that the journal names. By default, those added."""
        self.summary = ""
        """For the journal. By default, the subjects' words."""
        self.undoes: str | None = None
        self.restores = False
        """Whether it gives back an earlier version exactly, with whatever faults that had."""
        self.archive: str | None = None
        """The name of the file that it moves tasks to. They are not gone, so the record hears nothing."""

    def sign(self, task: Task, verb: Verb, text: str) -> None:
        """Add a line under the task, with the caller's name and the date."""
        self.note(task, signed_line(verb, self.agent, self.record.now, text))


class Result(Generic[Value]):
    """An edit that was made, and what its `change` returned."""

    def __init__(self, value: Value, outcome: Outcome, record: RecordView) -> None:
        self.value = value
        self.outcome = outcome
        self.record = record
        self.warnings: list[str] = []


class _ChangedMeanwhile(Exception):
    """Something that does not take the lock, such as an editor or another clone, came first."""


class Editing:
    def __init__(self, file: PlanFile, operation: str, *, force: bool, claims: bool) -> None:
        self._file = file
        self._operation = operation
        self._force = force
        self._claims = claims
        self._folder = file.state()
        self._record_store = file.store(self._folder)

    def run(self, change: Callable[[Edit], Value]) -> Result[Value]:
        with self._file.lock(self._folder):
            needs_remote = self._claims and self._record_store.sharing
            result = None if needs_remote else self._run_offline(change)
        if result is None:
            if self._folder.refusal:
                raise self._folder.refusal
            return self._run_online(change, self._file.remote(self._folder))
        if result.record.sharing and not self._folder.refusal:
            self._send(self._file.remote(self._folder), result)
        return result

    def _run_offline(self, change: Callable[[Edit], Value]) -> Result[Value]:
        for _ in range(_ATTEMPTS):
            with suppress(_ChangedMeanwhile):
                return self._attempt(change, None)
        raise _keeps_changing()

    def _run_online(self, change: Callable[[Edit], Value], remote: RemoteStore) -> Result[Value]:
        with remote.turn():
            for _ in remote.attempts():
                remote.fetch()
                with self._file.lock(self._folder), suppress(_ChangedMeanwhile):
                    return self._attempt(change, remote)
        raise _keeps_changing()

    def _attempt(self, change: Callable[[Edit], Value], remote: RemoteStore | None) -> Result[Value]:
        file, folder = self._file, self._folder
        record = file.catch_up(folder)
        refuse_conflict(record.plan)
        if not folder.refusal:
            save(record, self._record_store)
        record.news = []
        if self._claims:
            require_whole_record(record, self._record_store)
        edit = Edit(file, record)
        value = change(edit)
        result = Result(value, outcome := edit.finish(), record)
        if outcome.hunks and not edit.archive:
            if not edit.restores:
                self._guard(edit, outcome)
            if not self._force:
                guard_claims(edit.claims_before, record.now, outcome, file.agent)
            result.warnings += self._misplaced(edit, outcome)
            record_edit(record, outcome, file.agent)
        self._commit(edit, result, remote)
        return result

    def _guard(self, edit: Edit, outcome: Outcome) -> None:
        guard_links(outcome)
        if not edit.undoes and any(b".md#" in hunk.new for hunk in outcome.hunks):
            guard_foreign_needs(self._file, outcome)

    def _commit(self, edit: Edit, result: Result[Value], remote: RemoteStore | None) -> None:
        file, record, outcome = self._file, edit.record, result.outcome
        is_news = bool(edit.undoes or (edit.subjects and record.news))
        kinds = sorted({event.kind for event in record.news})
        if not outcome.hunks:
            if is_news and self._folder.refusal:
                raise self._folder.refusal
            if remote and record.news:
                if not remote.push(record.news):
                    raise _ChangedMeanwhile
                record.news = []
            if not self._folder.refusal:
                save(record, self._record_store)
            if not is_news:
                return
        else:
            swap(file, self._folder, outcome.before.data, outcome.after.data)
            file.session.plans.put(file.location, outcome.after)
            file.shown.follow(outcome)
        try:
            self._store(edit, outcome, kinds)
        except OSError as error:
            refusal = as_refusal(error)
            result.warnings.append(f"The change is made, but the local state did not record it: {refusal}")

    def _store(self, edit: Edit, outcome: Outcome, kinds: list[str]) -> None:
        file, folder = self._file, self._folder
        if folder.refusal:
            raise folder.refusal
        subjects = edit.subjects or outcome.added
        summary = edit.summary or "; ".join(task.words[:100] for task in subjects[:3])
        named = [task.id for task in subjects[:_MOST_NAMED_TASKS]]
        entry = file.journal_entry(folder, self._operation, summary, named)
        if len(subjects) > len(named):
            entry["count"] = len(subjects)
        if kinds:
            entry["kinds"] = kinds
        if edit.undoes:
            entry["undoes"] = edit.undoes
        if edit.archive:
            entry["archive"] = edit.archive
        if outcome.hunks:
            save(edit.record, self._record_store, outcome.after)
            journal.add_way_back(folder, entry, outcome)
        journal.append(folder, entry)
        if outcome.hunks:  # Else the text came back by a write that `recover` may yet take back.
            _follow_with_archive(folder, entry, outcome.after)

    def _misplaced(self, edit: Edit, outcome: Outcome) -> Iterator[str]:
        for task in outcome.gone if edit.claims_before else ():
            claim = edit.claims_before.get(task.id)
            if claim and claim.agent == self._file.agent and not edit.record.is_here(claim):
                checkout = self._folder.find_checkout(claim.checkout)
                is_near = checkout and edit.record.is_in_this_clone(claim)
                place = self._folder.copy_in(checkout) if checkout and is_near else claim.where
                yield (
                    f"You claimed {task.id} in {place}, not in this copy. "
                    "If you meant that one, undo this and pass it as plan_path."
                )

    def _send(self, remote: RemoteStore, result: Result[Value]) -> None:
        try:
            if remote.is_due():
                remote.send()
        except (PlanworkError, OSError) as error:
            cause = as_refusal(error).message
            result.warnings.append(f"This is kept, and will be sent to the team later. {cause}")


@contextmanager
def replacing(file: PlanFile) -> Iterator[tuple[StateFolder, bytes | None]]:
    """Hold the lock around a `replace_whole`. Yields the state, and the file's bytes if it exists."""
    if not file.path.parent.is_dir():
        raise PlanNotFound(f"There is no folder {file.path.parent}.", "Make it, then try again.")
    folder = file.state()
    with file.lock(folder):
        try:
            yield folder, read_bytes(file.location)
        except _ChangedMeanwhile:
            raise _keeps_changing() from None


def replace_whole(
    file: PlanFile, folder: StateFolder, old: bytes | None, new: bytes, entry: journal.JournalEntry
) -> None:
    """Write the whole file. The bytes that it had go to a backup first, which `entry` then names."""
    if old is not None:
        entry["backup"], entry["digest"] = journal.back_up(folder, old), crc32(new)
    swap(file, folder, old, new)
    with suppress(OSError, PlanworkError):
        journal.append(folder, entry)
        plan = file.session.plans.parse(file.location, new)
        save_last_version(folder, LastVersion(), plan, head_of(folder.checkout), file.clock())
        _follow_with_archive(folder, entry, plan)


def _follow_with_archive(folder: StateFolder, entry: journal.JournalEntry, plan: Plan) -> None:
    """After an `archive` was undone, take out of the archive what the plan has back."""
    entries = journal.newest_first(folder) if "undoes" in entry else ()
    undone = next((each for each in entries if each["key"] == entry["undoes"]), None)
    if undone and "archive" in undone:
        with suppress(PlanworkError):  # What is in both files counts once.
            drop_what_is_back(folder, undone["archive"], plan)


def swap(file: PlanFile, folder: StateFolder, old: bytes | None, new: bytes) -> None:
    """Replace the plan, unless something has changed it from `old`."""

    def still_the_same() -> None:
        if read_bytes(file.location) != old:
            raise _ChangedMeanwhile

    replace_file(file.path, new, last_check=still_the_same, staging=folder.staging)


def _keeps_changing() -> Stale:
    return Stale("Another program keeps saving the plan during this call.", "Nothing was written. Try again.")
