"""What git's history says of a tick: that a commit took it back, or that it is a new one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from planwork_core.git import GitReader
from planwork_core.git.refs import is_commit
from powerplan.identity.names import name_of
from powerplan.markdown.markers import without_markers
from powerplan.markdown.task_line import DONE_MARKS, ITEM
from powerplan.plan.model import Plan, Task
from powerplan.storage.outside.watch import only_unticks
from powerplan.storage.record import ticks
from powerplan.storage.record.events import Claim, Finish, Settlement, Whereabouts
from powerplan.storage.record.ticks import is_settled
from powerplan.storage.record.view import RecordView
from powerplan.team.repository import Repository

_MOST_COMMITS = 500
_CHANGED_LINE = re.compile(r"(?m)^([-+])[ \t>]*((?:[-*+]|[0-9]+[.)])\s.*?)\s*$")
_LOG = ("log", "--no-merges", "--full-history", "--ignore-missing", f"-{_MOST_COMMITS}")
_FORMAT = ("--format=%x00%H %at %s", "--no-show-signature", "--no-color")
_PATCHES = ("-p", "-U0", "--no-ext-diff", "--no-textconv", "--text")


class Commit(NamedTuple):
    id: str
    time: int
    is_revert: bool
    settles: set[str]
    """The words and the written ids of the tasks that it seems to tick or to mark as failed."""
    unsettles: set[str]
    adds: set[str]
    """The same of all the tasks whose lines it writes."""

    def writes(self, words: str) -> bool:
        return any(words in line for line in self.adds)


class Flip(NamedTuple):
    """A commit that ticks or unticks a task, with that task before and after."""

    commit: Commit
    old: Task | None
    new: Task


class History:
    def __init__(self, repository: Repository, record: RecordView) -> None:
        self._repository = repository
        self._record = record

    def reopen_what_was_taken_back(
        self, tasks: list[Task], tips: Sequence[str], known: Sequence[str]
    ) -> None:
        """Reopen those of the `tasks` that a commit has unticked. `known` commits were searched before."""
        record = self._record
        commits = self._commits(tips, known) if tasks else []
        for task in tasks:
            outcome = record.entry(task).outcome
            if outcome and (
                self._is_unticked_here(task, outcome) or self._is_reverted(task, outcome, commits)
            ):
                record.settle("reopened", task, None, shown=task, heads=tips, was_here=True)

    def finish_what_was_done_again(
        self, tasks: list[Task], tip: str | None, place: Whereabouts | None = None
    ) -> None:
        """Of `tasks` whose tick is overruled, finish those that a commit up to `tip` has ticked anew."""
        record = self._record
        for task in tasks:
            claim, outcome, *_ = record.entry(task)
            if tip is None or outcome is None or isinstance(outcome, Finish):
                continue
            if claim and not record.is_here(claim):
                continue  # Whoever is doing it again will say how it went.
            known = [*outcome.heads, *(claim.heads if claim else ())]
            if any(self._is_new(tick, outcome, claim) for tick in self._ticks(task, tip, known)):
                agent = claim.agent if claim else task.markers.agent
                record.settle(ticks.kind_shown(task), task, agent, shown=task, heads=[], place=place)

    def once_on(self, tip: str, tasks: list[Task]) -> Iterator[Task]:
        """Those of this branch's own tasks that a squash or a cherry-pick has taken there."""
        commits = self._commits([tip], [self._record.head.commit or ""])
        for task in tasks:
            found = (each for each in commits if each.writes(task.item.unlabelled))
            if any((twin := self._at(each.id, task)) and name_of(twin) == name_of(task) for each in found):
                yield task

    def versions_that_wrote(self, words: list[str], *, since: str) -> Iterator[Plan]:
        """The plan after each commit of this checkout that wrote a task with any of these words."""
        head = self._record.head.commit
        for commit in self._commits([head], [since]) if head and words else ():
            has_words = any(map(commit.writes, words))
            if has_words and (plan := self._repository.plan_at(commit.id, self._record.plan)):
                yield plan

    def _is_new(self, tick: Flip, outcome: Settlement, claim: Claim | None) -> bool:
        """Judge by its date and by its stamp, since a squash gives an old tick a new date."""
        is_typed = tick.new.done and tick.old is not None and tick.old.markers.agent == tick.new.markers.agent
        suspects = outcome.unmerged
        if tick.commit.is_revert or (is_typed and claim and self._was_made_here(tick.commit)):
            suspects = ()
        elif self._record.sharing and not is_typed:
            suspects = outcome.overruled or ()  # A tool's new tick would be in the record.
        is_later = tick.commit.time >= int((claim or outcome).time)
        return is_later and ticks.stamp_shown(tick.new) not in suspects

    def _was_made_here(self, commit: Commit) -> bool:
        """In this checkout, and not brought by a merge."""
        git = GitReader.of(self._record.folder.checkout or self._repository.checkout)
        moves = git.run("log", "-g", f"-{_MOST_COMMITS}", "--format=%H %gs", "HEAD")
        return re.search(rf"(?m)^{commit.id} (?:commit|[^:\n]*\(pick\))", moves) is not None

    def _is_unticked_here(self, task: Task, outcome: Settlement) -> bool:
        """The tick came by a merge, and was taken off by hand before any tool saw it."""
        record = self._record
        if outcome.overruled is not None or is_settled(task) or record.is_here(outcome):
            return False
        committed = self._repository.plan_at(record.head.commit, record.plan)
        theirs = record.find(record.task_key(task), committed) if committed else None
        return bool(committed and theirs and is_settled(theirs) and only_unticks(committed, record.plan))

    def _is_reverted(self, task: Task, outcome: Settlement, commits: list[Commit]) -> bool:
        for untick in self._flips(commits, task, to=False):
            if outcome.was_erased and not untick.commit.is_revert:
                continue
            if outcome.overruled is not None and not _may_end_a_later_tick(untick, outcome):
                continue
            id, merge_base = untick.commit.id, self._repository.merge_base
            if any(merge_base(id, tick.commit.id) == id for tick in self._flips(commits, task, to=True)):
                continue  # It was ticked again since, as by a revert of the revert.
            earliest = int(outcome.time) if outcome.overruled is not None else 0
            earlier = self._ticks(task, f"{untick.commit.id}^", outcome.heads)
            if any(tick.commit.time >= earliest for tick in earlier):
                return True
        return False

    def _ticks(self, task: Task, tip: str, known: Sequence[str]) -> Iterator[Flip]:
        return self._flips(self._commits([tip], known), task, to=True)

    def _flips(self, commits: list[Commit], task: Task, *, to: bool) -> Iterator[Flip]:
        """Those that really leave the task settled, or not."""
        record = self._record
        outcome = record.entry(task).outcome
        signs = {task.id, task.item.unlabelled[:120], (outcome and outcome.words) or task.id}
        for commit in commits:
            if any(sign in line for line in (commit.settles if to else commit.unsettles) for sign in signs):
                old, new = (self._at(revision, task) for revision in (f"{commit.id}^", commit.id))
                was_settled = old is not None and is_settled(old)
                if new and is_settled(new) == to and was_settled != to:
                    yield Flip(commit, old, new)

    def _at(self, revision: str, task: Task) -> Task | None:
        plan = self._repository.plan_at(revision, self._record.plan)
        return self._record.find(self._record.task_key(task), plan) if plan else None

    def _commits(self, tips: Sequence[str], known: Sequence[str]) -> list[Commit]:
        """Those that change the plan, the newest first. A merge that drops a tick may not have meant to."""
        excluded = [f"^{commit}" for commit in known if is_commit(commit)]
        arguments = (*_LOG, *_FORMAT, *_PATCHES, *tips, *excluded, "--", *self._repository.folder.paths)

        def read() -> list[Commit]:
            output = self._repository.git.read(*arguments).decode(errors="replace")
            return [_read_commit(text) for text in re.split(r"(?m)^\0", output)[1:]]

        return self._repository.remembered(arguments, read)


def _may_end_a_later_tick(untick: Flip, outcome: Settlement) -> bool:
    """For a task that was done twice: whether the commit took back the later tick, and not the first."""
    old, new = untick.old, untick.new
    if old is None or ticks.stamp_shown(old) != outcome.stamp:
        return False
    return untick.commit.is_revert or old.markers.agent == new.markers.agent


def _read_commit(text: str) -> Commit:
    header, _, patch = text.partition("\n")
    settled: dict[str, set[str]] = {"-": set(), "+": set()}
    written = set()
    for sign, line in _CHANGED_LINE.findall(patch):
        item = ITEM.match(line)
        if item and item["mark"]:
            words, markers = without_markers(line[item.end() :])
            text = " ".join([words, *(each.value for each in markers if each.key == "id")])
            if sign == "+":
                written.add(text)
            if item["mark"] in DONE_MARKS or any(each[:2] == ("status", "failed") for each in markers):
                settled[sign].add(text)
    id, time, subject = header.split(" ", 2)
    old, new = settled["-"], settled["+"]
    return Commit(
        id, int(time or 0), subject.startswith(("Revert", "Reapply")), new - old, old - new, written
    )
