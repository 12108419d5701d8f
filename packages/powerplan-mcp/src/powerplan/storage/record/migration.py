"""From local state of format 1 to the team record: its claims, its reopenings, and the ticks not yet
merged."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from planwork_core.errors import PlanworkError
from powerplan.identity.names import name_of
from powerplan.identity.similarity import ALIKE, is_alike
from powerplan.plan.model import Plan, Task
from powerplan.storage import journal
from powerplan.storage.outside.seen import Seen, save_seen
from powerplan.storage.record.events import Event, Kind, new_key
from powerplan.storage.record.local import LOG
from powerplan.storage.record.view import RecordView, empty_reading, is_settled
from powerplan.storage.state_folder import StateFolder

OLD_FILES = ("claims.json", "reopened", "renamed")


class Migration:
    def __init__(self, folder: StateFolder, load: Callable[[str], Plan], now: float) -> None:
        self._folder = folder
        self._views: dict[str, RecordView] = {}
        """By the path of each copy of the plan."""
        for path in (folder.plan, *(folder.copy_in(each) for each in folder.other_checkouts())):
            with suppress(PlanworkError, OSError):
                self._views[path] = RecordView(load(path), StateFolder(Path(path)), empty_reading(), now)
        self._now = now

    def events(self) -> list[Event]:
        reopened = self._reopened_ids()
        self._earlier_ids()
        self._reopenings(reopened)
        self._unmerged_outcomes(reopened)
        self._claims()
        order = {"renamed": 0, "claimed": 2}
        news = (event for view in self._views.values() for event in view.news)
        return sorted(news, key=lambda event: order.get(event["kind"], 1))

    def keep_copies(self) -> None:
        """So that an edit by hand from now on can be followed."""
        for view in self._views.values():
            save_seen(view.folder, Seen(), view.plan, view.head, self._now)

    def _lines(self, name: str) -> list[str]:
        return self._folder.read(name).decode(errors="replace").split()

    def _everywhere(self, id: str) -> Iterator[tuple[RecordView, Task]]:
        return ((view, task) for view in self._views.values() if (task := view.plan.by_id.get(id)))

    def _reopened_ids(self) -> set[str]:
        last = {line[1:]: line[0] for line in self._lines("reopened")}
        return {id for id, sign in last.items() if sign == "+"}

    def _earlier_ids(self) -> None:
        for id, _, earlier in (line.partition("=") for line in self._lines("renamed")):
            for view, task in self._everywhere(id):
                view.rename([(old, task) for _, old in self._everywhere(earlier)])

    def _reopenings(self, reopened: set[str]) -> None:
        for id in reopened:
            copies = list(self._everywhere(id))
            still_open = [(view, task) for view, task in copies if not is_settled(task)]
            if still_open and len(still_open) < len(copies):
                view, task = still_open[0]
                signer = next(other.markers.agent or "" for _, other in copies if is_settled(other))
                view.settle("reopened", task, None, signer=signer)

    def _unmerged_outcomes(self, reopened: set[str]) -> None:
        tasks = (task for view in self._views.values() for task in view.plan.tasks)
        wanted = {task.id for task in tasks if not task.done} - reopened
        for entry in reversed(list(journal.newest_first(self._folder))):
            view = self._views.get(entry["copy"])
            if view and entry["operation"] in ("complete_task", "release_task"):
                for task in filter(None, map(view.plan.by_id.get, wanted.intersection(entry["tasks"]))):
                    if is_settled(task):
                        kind: Kind = "finished" if task.done else "failed"
                        view.settle(kind, task, entry["agent"], time=entry["time"], heads=[])

    def _claims(self) -> None:
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            for stored in json.loads(self._folder.read("claims.json") or b"[]"):
                if stored["until"] > self._now:
                    self._claim(stored)

    def _claim(self, stored: dict[str, Any]) -> None:
        # The copy may be under another mount, and the claim must hold all the same.
        view = self._views.get(stored["copy"]) or self._views.get(self._folder.plan)
        task = _claimed_task(view.plan, stored) if view else None
        if view and task:
            times = {"time": stored["since"], "until": stored["until"], "seconds": stored["seconds"]}
            view.add("claimed", task, stored["agent"], **times)
            earlier = self._everywhere(stored["trace"]["id"])
            view.rename(
                [(old, task) for _, old in earlier if old.item.unlabelled == stored["trace"]["words"]]
            )


def _claimed_task(plan: Plan, stored: dict[str, Any]) -> Task | None:
    """It may have been edited by hand since."""
    trace = stored["trace"]
    named = plan.by_id.get(stored["id"])
    if named and (name_of(named) == named.id or named.item.unlabelled == trace["words"]):
        return named
    others = [
        task for task in plan.tasks if task.id not in (*trace["namesakes"], trace["above"], trace["below"])
    ]
    if same := [task for task in others if task.item.unlabelled == trace["words"]]:
        return same[0]
    above = plan.by_id.get(trace["above"])
    place = above.position + 1 if above else 0
    alike = (
        task for task in others if task.position == place and is_alike(trace["words"], task.words, ALIKE / 2)
    )
    return named or next(alike, None)


def migrate(folder: StateFolder, load: Callable[[str], Plan], now: float) -> None:
    """Only under the lock. A kill before the format is written leaves it to be done again."""
    clone = new_key()
    if folder.check_format() == 1:
        migration = Migration(folder, load, now)
        events = [event | {"clone": clone} for event in migration.events()]
        folder.write(LOG, b"".join(json.dumps(event).encode() + b"\n" for event in events))
        migration.keep_copies()
    folder.mark_as_current(clone)
    for name in OLD_FILES:
        with suppress(FileNotFoundError):
            os.unlink(folder.file(name))
