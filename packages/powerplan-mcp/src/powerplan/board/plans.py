"""The plans that one board can show: its own, and the others of that project."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import TypedDict

from planwork_core.errors import PlanworkError
from powerplan.board.as_written import title_and_notes
from powerplan.board.following import Follower
from powerplan.board.snapshot import glance
from powerplan.storage.choosing import FoundPlan, candidates
from powerplan.storage.places import all_plans, shown_from
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.session import Session


class OpenQuestion(TypedDict):
    task: str
    title: str
    agent: str | None
    text: str


class PlanChoice(TypedDict):
    path: str
    """From the top of the project. The page's address calls it that."""
    progress: str
    questions: list[OpenQuestion]


class ProjectPlans:
    def __init__(self, file: PlanFile) -> None:
        self._file = file
        self.home = file.state().inside
        """The path of the plan that the board was started with."""
        self._followers = {self.home: Follower(file)}
        self._lock = Lock()

    def choices(self) -> list[PlanChoice]:
        return [
            PlanChoice(path=name, progress=each.progress, questions=list(self._questions(each)))
            for name, each in self._plans().items()
        ]

    def follower(self, name: str) -> Follower | None:
        """A name is only ever looked up among the project's plans, never opened as a path."""
        with self._lock:
            if name not in self._followers and (found := self._plans().get(name)):
                self._followers[name] = Follower(PlanFile(found.path, None, Session(self._file.clock)))
            return self._followers.get(name)

    def _plans(self) -> dict[str, FoundPlan]:
        root, paths = all_plans(self._file.path.parent)
        found = candidates(sorted({*paths, self._file.path}), self._file.session)
        return {shown_from(root, each.path): each for each in found}

    def _questions(self, candidate: FoundPlan) -> Iterator[OpenQuestion]:
        if not (candidate.plan and any(section.pending for section in candidate.plan.sections)):
            return
        with suppress(PlanworkError, OSError):  # That plan's own page says what is wrong with it.
            readiness = glance(PlanFile(candidate.path, None, self._file.session))
            for task, text, agent in readiness.questions.values():
                title, _ = title_and_notes(readiness.plan, task)
                yield OpenQuestion(task=task.id, title=title, agent=agent, text=text)


def first_with_work(folder: Path) -> Path | None:
    """Where no plan is the obvious one, the board starts with this and offers the others."""
    found = candidates(all_plans(folder)[1], Session())
    return min(found, key=lambda each: (each.plan is None, not each.has_open_work)).path if found else None
