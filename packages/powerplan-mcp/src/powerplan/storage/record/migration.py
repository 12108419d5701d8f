"""From local state of format 1 to the team record: claims, reopenings, and the ticks not yet merged."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from planwork_core.errors import PlanworkError
from planwork_core.git import GitReader
from planwork_core.git.refs import BRANCHES, head_of
from powerplan.identity.names import name_of
from powerplan.identity.similarity import ALIKE, is_alike
from powerplan.plan.model import Plan, Task
from powerplan.plan.parse import parse
from powerplan.storage import journal
from powerplan.storage.outside.last_version import load_last_version, save_last_version
from powerplan.storage.record.event_json import as_lines, changed, is_sound
from powerplan.storage.record.events import Basics, Claim, Event, Whereabouts
from powerplan.storage.record.ledger import Ledger
from powerplan.storage.record.local import LOG, LedgerSummary, LocalStore, RecordCache
from powerplan.storage.record.moving_in import move_in
from powerplan.storage.record.ticks import is_settled, kind_shown
from powerplan.storage.record.view import RecordView
from powerplan.storage.state_folder import StateFolder

OLD_FILES = ("claims.json", "reopened", "renamed")
_MOST_BRANCHES = 50
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


class Migration:
    def __init__(
        self, old: StateFolder, folder: StateFolder, load: Callable[[str], Plan], now: float
    ) -> None:
        self._old = old
        self._folder = folder
        self._now = now
        self._journal = list(journal.newest_first(old))
        self._views: dict[str, RecordView] = {}
        """By the path of each copy of the plan."""
        for path in (folder.plan, *(folder.copy_in(each) for each in folder.other_checkouts())):
            with suppress(PlanworkError, OSError):
                place, nothing = StateFolder(Path(path)), RecordCache(Ledger(), LedgerSummary(Ledger()))
                self._views[path] = RecordView(load(path), place, nothing, now, load_last_version(place))

    def events(self, clone: str) -> list[Event]:
        self._earlier_ids()
        reopened = self._reopenings()
        self._unmerged_outcomes(reopened)
        self._claims()
        order = {"renamed": 0, "claimed": 2}
        news = [changed(event, clone=clone) for view in self._views.values() for event in view.news]
        return sorted(filter(is_sound, news), key=lambda event: order.get(event.kind, 1))

    def keep_copies(self) -> None:
        """Note each checkout's version, so that edits by hand can be followed from now on."""
        for view in self._views.values():
            if view.last_version.digest is None:
                save_last_version(view.folder, view.last_version, view.plan, view.head, self._now)

    def bring_journal(self) -> None:
        """Copy the journal from a folder beside the plan, so that `undo` still reaches those changes."""
        known = {entry["key"] for entry in journal.newest_first(self._folder)}
        for entry in reversed(self._journal):
            if entry["key"] not in known:
                if "backup" in entry:
                    kept = self._old.read(entry["backup"])
                    entry["backup"] = journal.back_up(self._folder, kept) if kept else "gone"
                journal.append(self._folder, entry)

    def _lines(self, name: str) -> list[str]:
        return self._old.read(name).decode(errors="replace").split()

    def _everywhere(self, id: str) -> Iterator[tuple[RecordView, Task]]:
        return ((view, task) for view in self._views.values() if (task := view.plan.by_id.get(id)))

    def _earlier_ids(self) -> None:
        for id, _, earlier in (line.partition("=") for line in self._lines("renamed")):
            for view, task in self._everywhere(id):
                view.rename([(old, task) for _, old in self._everywhere(earlier)])

    def _reopenings(self) -> set[str]:
        """Gives today's ids of the tasks that are still reopened."""
        signs = {line[1:]: line[0] for line in self._lines("reopened")}
        places = {
            id: entry["copy"] for entry in self._journal_of("reopen_task", "undo") for id in entry["tasks"]
        }
        reopened = set()
        for id in (id for id, sign in signs.items() if sign == "+"):
            view = self._views.get(places.get(id, "")) or self._views.get(self._folder.plan)
            task = view.plan.by_id.get(id) if view else None
            # A tick there has been made since, by hand.
            if view and task and not is_settled(task):
                reopened.add(task.id)
                if ticked := [other for _, other in self._everywhere(id) if is_settled(other)]:
                    view.settle("reopened", task, None, signer=ticked[0].markers.agent or "")
        return reopened

    def _journal_of(self, *operations: str) -> list[journal.JournalEntry]:
        """The oldest first."""
        return [entry for entry in reversed(self._journal) if entry["operation"] in operations]

    def _unmerged_outcomes(self, reopened: set[str]) -> None:
        tasks = (task for view in self._views.values() for task in view.plan.tasks)
        wanted = {task.id for task in tasks if not task.done} - reopened
        latest = {
            id: entry for entry in self._journal_of("complete_task", "release_task") for id in entry["tasks"]
        }
        for id, entry in latest.items():
            view = self._views.get(entry["copy"]) or self._views.get(self._folder.plan)
            task = view.plan.by_id.get(id) if view else None
            if not (view and task and task.id in wanted):
                continue
            places = [(view.head.branch, view.plan), *(() if is_settled(task) else self._unmerged_branches)]
            for branch, plan in places:
                if (shown := plan.by_id.get(id)) and is_settled(shown) and name_of(shown) == name_of(task):
                    place: Whereabouts = {**view.place, "branch": branch}
                    view.settle(
                        kind_shown(shown),
                        task,
                        entry["agent"],
                        shown=shown,
                        heads=[],
                        time=entry["time"],
                        place=place,
                    )
                    break

    @cached_property
    def _unmerged_branches(self) -> list[tuple[str, Plan]]:
        """Each with its plan, which may hold ticks that no worktree has checked out any more."""
        checkout = self._folder.checkout
        if not (checkout and head_of(checkout).commit):
            return []
        main = next((view for view in self._views.values() if not view.folder.checkout_name), None)
        unmerged = f"--no-merged={(main and main.head.commit) or 'HEAD'}"
        listing = ("--sort=-committerdate", f"--count={_MOST_BRANCHES}", "--format=%(refname)", BRANCHES)
        names = GitReader.of(checkout).run("for-each-ref", unmerged, *listing).split()
        versions = self._folder.versions(names)
        plans = []
        for name, data in zip(names, versions, strict=True):
            with suppress(PlanworkError):
                plans.append((name.removeprefix(BRANCHES), parse(data or b"", main.plan if main else None)))
        return plans

    def _claims(self) -> None:
        with suppress(*_DAMAGE):
            for stored in json.loads(self._old.read("claims.json") or b"[]"):
                with suppress(*_DAMAGE):  # One that is damaged does not cost the others.
                    if stored["until"] > self._now:
                        self._claim(stored)

    def _claim(self, stored: dict[str, Any]) -> None:
        # The copy may be under another mount, and the claim must hold all the same.
        view = self._views.get(stored["copy"]) or self._views.get(self._folder.plan)
        task = _claimed_task(view.plan, stored) if view else None
        if view and task:
            basics: Basics = {**view.about(task, stored["agent"]), "time": stored["since"]}
            view.add(Claim(**basics, until=stored["until"], seconds=stored["seconds"]))
            earlier = self._everywhere(stored["trace"]["id"])
            view.rename(
                [(old, task) for _, old in earlier if old.item.unlabelled == stored["trace"]["words"]]
            )


def _claimed_task(plan: Plan, stored: dict[str, Any]) -> Task | None:
    """Find the task of a stored claim, although it may have been edited by hand since."""
    trace, words = stored["trace"], stored["trace"]["words"]
    named = plan.by_id.get(stored["id"])
    if named and (name_of(named) == named.id or named.item.unlabelled == words):
        return named
    others = [
        task for task in plan.tasks if task.id not in (*trace["namesakes"], trace["above"], trace["below"])
    ]
    if same := [task for task in others if task.item.unlabelled == words]:
        return same[0]
    above, below = plan.by_id.get(trace["above"]), plan.by_id.get(trace["below"])
    places = (above.position + 1 if above else 0, below.position - 1 if below else len(plan.ids) - 1)
    in_place = (task for task in others if task.position in places and is_alike(words, task.words, ALIKE / 2))
    anywhere = (task for task in others if task.is_open and is_alike(words, task.words))
    return named or next(chain(in_place, anywhere), None)


def migrate(store: LocalStore, load: Callable[[str], Plan], now: float) -> None:
    """Convert the state, under the lock. The format is written last, so after a kill it is done again."""
    folder = store.folder
    if not folder.check_format():
        move_in(folder)
    if folder.check_format() != 1:  # Format 3 only adds kinds of events to format 2.
        folder.mark_as_current(folder.clone)
    for old in folder.old_states():
        clone = folder.clone or os.urandom(6).hex()
        migration = Migration(old, folder, load, now)
        if old is folder:
            folder.write(LOG, b"".join(line + b"\n" for line in as_lines(migration.events(clone))))
        else:
            store.append(migration.events(clone))
            migration.bring_journal()
        migration.keep_copies()
        old.mark_as_current(clone)
        for name in OLD_FILES:
            Path(old.file(name)).unlink(missing_ok=True)
