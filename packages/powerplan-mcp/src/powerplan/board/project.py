"""The plans that one board can show: its own, and the others of that project."""

from __future__ import annotations

from pathlib import Path
from threading import Lock
from typing import TypedDict

from powerplan.board.following import Follower
from powerplan.storage.choosing import Candidate, candidates
from powerplan.storage.places import all_plans, shown_from
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.session import Session


class Choice(TypedDict):
    key: str
    """What the page's address calls it; empty for the board's own."""
    path: str
    progress: str


class Project:
    def __init__(self, file: PlanFile) -> None:
        self._file = file
        self._followers = {"": Follower(file)}
        self._lock = Lock()

    def choices(self) -> list[Choice]:
        return [
            Choice(key="" if each.path == self._file.path else name, path=name, progress=each.progress)
            for name, each in self._plans().items()
        ]

    def follower(self, key: str) -> Follower | None:
        """A key is only ever looked up among the project's plans, never opened as a path."""
        with self._lock:
            if key not in self._followers and (found := self._plans().get(key)):
                self._followers[key] = Follower(PlanFile(found.path, None, Session(self._file.clock)))
            return self._followers.get(key)

    def _plans(self) -> dict[str, Candidate]:
        root, paths = all_plans(self._file.path.parent)
        found = candidates(sorted({*paths, self._file.path}), self._file.session)
        return {shown_from(root, each.path): each for each in found}


def first_with_work(folder: Path) -> Path | None:
    """Where no plan is the obvious one, the board starts with this and offers the others."""
    found = candidates(all_plans(folder)[1], Session())
    return min(found, key=lambda each: (each.plan is None, not each.has_open_work)).path if found else None
