"""Keeping one plan's snapshot current, at little cost while nothing changes."""

from __future__ import annotations

import os
from threading import Lock
from typing import Any

from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.git.refs import head_of
from powerplan.board.beyond import unseen_work
from powerplan.board.outlook import outlook
from powerplan.board.run import add_outputs, run_news
from powerplan.board.shapes import BoardSnapshot
from powerplan.board.snapshot import glance, needed_plans, snapshot_of
from powerplan.board.worktrees import Worktrees
from powerplan.errors import UnreadablePlan
from powerplan.progress.watching import RunWatcher
from powerplan.storage import journal
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.local import LOG, SUMMARY
from powerplan.team.readiness import Readiness
from powerplan.team.repository import Repository

_SECONDS_BETWEEN_SURVEYS = 3
"""Claims lapse and branches move without a trace in the files that are watched."""


class Follower:
    def __init__(self, file: PlanFile) -> None:
        self._file = file.as_agent(None)
        self._lock, self._forecasting = Lock(), Lock()
        self._files: object = None
        self._situation: object = None
        self._readiness: Readiness | None = None
        self._snapshot: BoardSnapshot | None = None
        self._revision = ""
        self._run = RunWatcher()
        self._last_run: dict[str, Any] | None = None

    def news(self, known: str = "") -> dict[str, Any]:
        """The run, the last good snapshot unless `known` is its revision, and why no newer can be read."""
        news: dict[str, Any] = {}
        with self._lock:
            try:
                news |= run_news(self._file, self._run, with_output=True)
                self._last_run = news.get("run")
                self._refresh()
            except (PlanworkError, OSError) as error:
                news["problem"] = as_refusal(error).message.replace(f"{self._file.path.parent}{os.sep}", "")
            if known != self._revision:
                news |= {"revision": self._revision, "snapshot": self._snapshot}
        return news

    def forecast(self, agents: str) -> dict[str, Any]:
        """Of the last good snapshot. It can take seconds, during which there is still news."""
        with self._forecasting:
            readiness = self._readiness
            return (
                outlook(readiness, agents, self._last_run)
                if readiness
                else {"problem": "The plan cannot be read."}
            )

    def _refresh(self) -> None:
        # Files first: what changes between the two is then seen next time.
        files, last = self._watched(), self._readiness
        if (
            last
            and files == self._files
            and 0 <= self._file.clock() - last.record.now < _SECONDS_BETWEEN_SURVEYS
        ):
            return
        readiness = glance(self._file)
        if not readiness.plan.source.strip():
            raise UnreadablePlan(f"{self._file.path.name} is empty.", "Restore it.")
        needed = needed_plans(self._file, readiness).values()
        situation = files, [_situation_of(each) for each in (readiness, *needed)]
        if situation != self._situation:
            self._snapshot = snapshot_of(self._file, readiness)
            add_outputs(self._snapshot, readiness.record.folder)
            self._revision = os.urandom(6).hex()
        self._files, self._situation, self._readiness = files, situation, readiness

    def _watched(self) -> object:
        plan, folder = self._file.read(), self._file.state()
        copies = Repository.of(self._file, folder).copies(folder, plan) if folder.checkout else []
        return (
            plan,
            head_of(folder.checkout),
            [(each.plan, head_of(each.checkout).branch) for each in copies],
            [folder.stamp(name) for name in (LOG, SUMMARY)],
            next(journal.newest_first(folder), None),
        )


def _situation_of(readiness: Readiness) -> object:
    """What a survey adds to the files."""
    survey, record = readiness.survey, readiness.record
    unseen = unseen_work(record, Worktrees(record))
    return survey.plan, survey.held, list(survey.lapsed), list(unseen), readiness.unmerged()
