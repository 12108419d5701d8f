"""What git's history says of a tick: that a commit took it back, or that it is a new one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from powerplan.markdown.markers import without_markers
from powerplan.markdown.task_line import DONE_MARKS, ITEM
from powerplan.plan.model import Task
from powerplan.storage.outside.watch import only_unticks
from powerplan.storage.record.ledger import Event
from powerplan.storage.record.view import RecordView, is_settled
from powerplan.team.repository import Repository

_MOST_COMMITS = 500
_CHANGED_LINE = re.compile(r"(?m)^([-+])[ \t>]*((?:[-*+]|[0-9]+[.)])\s.*?)\s*$")
_HASH = re.compile("[0-9a-f]{40,64}")


class Commit(NamedTuple):
    id: str
    time: int
    settles: set[str]
    """The words of the tasks that it seems to tick or to mark as failed."""
    unsettles: set[str]


class History:
    def __init__(self, repository: Repository, record: RecordView) -> None:
        self._repository = repository
        self._record = record

    def reopen_what_was_taken_back(
        self, tasks: list[Task], tips: Sequence[str], known: Sequence[str]
    ) -> None:
        """`tasks` have an outcome in the record. The history of the `known` commits was searched before."""
        record = self._record
        commits = [each for each in self._commits(tips, known) if each.unsettles]
        for task in tasks:
            outcome = record.entry(task).outcome
            if outcome and (
                self._is_unticked_here(task, outcome) or self._is_reverted(task, outcome, commits)
            ):
                record.settle("reopened", task, None, of=outcome["key"], heads=list(tips), was_here=True)

    def finish_what_was_done_again(self, tasks: list[Task]) -> None:
        """`tasks` were reopened, and git has brought a tick that may be the old one or another clone's."""
        record = self._record
        for task in tasks:
            reopening = record.entry(task).outcome
            if reopening is None or reopening["kind"] != "reopened" or record.head.commit is None:
                continue
            if reopening.get("was_here") or reopening.get("signer") != (task.markers.agent or ""):
                ticks = self._ticks(task, record.head.commit, reopening)
                if any(commit.time >= int(reopening["time"]) for commit in ticks):
                    record.settle("finished" if task.done else "failed", task, task.markers.agent, heads=[])

    def _is_unticked_here(self, task: Task, outcome: Event) -> bool:
        """The tick came by a merge, and was taken off by hand before any tool saw it."""
        record = self._record
        if outcome.get("is_repeat") or is_settled(task) or record.is_here(outcome):
            return False
        committed = self._repository.plan_at(record.head.commit, record.plan)
        theirs = record.find(record.origin(task), committed) if committed else None
        return bool(committed and theirs and is_settled(theirs) and only_unticks(committed, record.plan))

    def _is_reverted(self, task: Task, outcome: Event, commits: list[Commit]) -> bool:
        for commit in commits:
            if self._flips(commit, task, to=False):
                # Of a task that was done twice, it may be the first tick that was taken back.
                earliest = int(outcome["time"]) if outcome.get("is_repeat") else 0
                if any(tick.time >= earliest for tick in self._ticks(task, f"{commit.id}^", outcome)):
                    return True
        return False

    def _ticks(self, task: Task, tip: str, after: Event) -> Iterator[Commit]:
        commits = self._commits([tip], after.get("heads", ()))
        return (commit for commit in commits if self._flips(commit, task, to=True))

    def _flips(self, commit: Commit, task: Task, *, to: bool) -> bool:
        record = self._record
        outcome = record.entry(task).outcome
        wordings = (task.item.unlabelled[:120], outcome.get("words", task.words) if outcome else task.words)
        if not any(
            each in words for words in (commit.settles if to else commit.unsettles) for each in wordings
        ):
            return False
        plans = [self._repository.plan_at(revision, record.plan) for revision in (f"{commit.id}^", commit.id)]
        old, new = (record.find(record.origin(task), plan) if plan else None for plan in plans)
        return bool(old and is_settled(old)) != to and new is not None and is_settled(new) == to

    def _commits(self, tips: Sequence[str], known: Sequence[str]) -> list[Commit]:
        """Those that change the plan, the newest first. A merge that drops a tick may not have meant to."""
        excluded = [f"^{commit}" for commit in known if _HASH.fullmatch(commit)]
        options = (
            "--no-merges",
            "--full-history",
            "--ignore-missing",
            f"-{_MOST_COMMITS}",
            "--format=%x00%H %at",
        )
        patches = (
            "-p",
            "-U0",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--text",
            "--no-show-signature",
        )
        arguments = ("log", *options, *patches, *tips, *excluded, "--", self._repository.inside)
        output = self._repository.remembered(
            arguments, lambda: self._repository.git.attempt(*arguments).output
        )
        return [_read_commit(text) for text in output.decode(errors="replace").split("\0")[1:]]


def _read_commit(text: str) -> Commit:
    header, _, patch = text.partition("\n")
    settled: dict[str, set[str]] = {"-": set(), "+": set()}
    for sign, line in _CHANGED_LINE.findall(patch):
        item = ITEM.match(line)
        if item and item["mark"]:
            words, markers = without_markers(line[item.end() :])
            if item["mark"] in DONE_MARKS or any(each[:2] == ("status", "failed") for each in markers):
                settled[sign].add(words)
    id, time = header.split()
    return Commit(id, int(time), settled["+"] - settled["-"], settled["-"] - settled["+"])
