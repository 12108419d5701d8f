"""Giving each free agent a repair, a review or a new task."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from powerplan.landing.grafting import task_text
from powerplan.landing.queue import Candidate, candidate_name
from powerplan.plan.model import Task
from powerplan.runner.choosing import Chooser, NextBatch
from powerplan.runner.following import Moment
from powerplan.runner.parts import RunParts
from powerplan.runner.policy.stages import with_their_needs
from powerplan.runner.sessions import Sessions
from powerplan.team.candidates import claim_chosen
from powerplan.team.readiness import Readiness

_MOST_GATHERED = 10
_MAY_BE_INHERITED = ("crash", "doubt", "hook", "released")


class _Stored(NamedTuple):
    candidate: Candidate
    needs: list[Candidate]


class Crew:
    def __init__(self, run: RunParts, sessions: Sessions, chooser: Chooser) -> None:
        self._run = run
        self._sessions = sessions
        self._chooser = chooser
        self.is_gathering = False
        """On a red trunk, one agent takes one task at a time, on top of all that is queued."""

    def has_work(self, moment: Moment) -> bool:
        """Whether a free agent would get something."""
        return bool(self._next_stored(moment) or self._next_new(moment))

    def fill(self, moment: Moment) -> None:
        sessions = self._sessions
        while sessions.free and not sessions.halt and sessions.brakes.allow(time.time()):
            if self.is_gathering and sessions.busy:
                return
            stored = self._next_stored(moment)
            # Another task shows sooner whether the fault lies with this one or with the agent.
            is_in_doubt = stored is not None and stored.candidate.name in sessions.brakes.doubts
            if (stored is None or is_in_doubt or stored.candidate.is_forgiven) and (
                later := self._begin_new(sessions.free[0], moment)
            ):
                moment = later
            elif stored and not (is_in_doubt and sessions.busy):
                self._begin_stored(stored, moment)
            else:
                return

    def _next_stored(self, moment: Moment) -> _Stored | None:
        """A repair or a review. Repairs of one file go one at a time."""
        run, doubts = self._run, self._sessions.brakes.doubts
        queue = run.stack.candidates
        queued = {key for each in queue for key in each.keys}
        being_resolved = {path for each in self._sessions.busy.values() for path in each.candidate.conflicts}
        for candidate in sorted(run.books.at("repair", "review"), key=lambda each: doubts.count(each.name)):
            # A session that has failed on top of unchecked work may have failed because of it.
            is_suspect = candidate.setback is not None and candidate.setback.cause in _MAY_BE_INHERITED
            beneath = set() if is_suspect and not self.is_gathering else queued
            has_footing = all(key in beneath or moment.is_over(key) for key in candidate.needs)
            is_parked = candidate.name in run.person.missing_since or candidate.name in run.blame.exhausted
            if is_parked or not has_footing or not being_resolved.isdisjoint(candidate.conflicts):
                continue
            if candidate.stage == "review":
                return _Stored(candidate, [])
            needs = queue if self.is_gathering else self._beneath(candidate, [])
            must_wait = (
                (needs or (candidate.conflicts and queue)) and not run.options.ahead and not self.is_gathering
            )
            if not must_wait and self._chooser.fits(moment, moment.tasks(candidate.keys), is_new=False):
                return _Stored(candidate, needs)
        return None

    def _beneath(self, candidate: Candidate, needs: list[Candidate]) -> list[Candidate]:
        """Earlier work stands on what it needs, and on all in the queue that has changed the same files."""
        queue = self._run.stack.candidates
        sharing = [each for each in queue if not set(each.files).isdisjoint(candidate.files)]
        keys = [key for each in (*needs, *sharing) for key in each.keys]
        return with_their_needs([*candidate.needs, *keys], queue)

    def _next_new(self, moment: Moment) -> NextBatch | None:
        run, is_alone = self._run, not self._sessions.busy
        queue = run.stack.candidates
        if self.is_gathering and len(queue) >= _MOST_GATHERED:
            return None
        if is_alone:
            self._chooser.plan_budget(moment, queue)
        ahead = _MOST_GATHERED if self.is_gathering else run.options.ahead
        at_work = {key for each in run.books.at("working") for key in each.keys}
        best = partial(self._chooser.best, moment, queue, is_alone=is_alone, ahead=ahead)
        taken = run.person.taken_away | at_work
        forgiven = {key for each in run.books.at("unfinished") if each.is_forgiven for key in each.keys}
        choice = best(taken | forgiven) or (best(taken) if forgiven else None)
        return choice._replace(needs=queue) if choice and self.is_gathering else choice

    def _begin_stored(self, stored: _Stored, moment: Moment) -> None:
        candidate, free = stored.candidate, self._sessions.free
        # A resumed session remembers the paths of its own workspace.
        agent = candidate.agent if candidate.agent in free else free[0]
        if candidate.stage == "review":
            self._sessions.begin(agent, candidate, candidate.start, moment)
        else:
            self._chooser.begin(moment, moment.tasks(candidate.keys), is_new=False)
            if candidate.conflicts:
                rivals = self._run.stack.at_odds_with(candidate)
                stored = _Stored(candidate, self._beneath(candidate, [*stored.needs, *rivals]))
            self._sessions.begin(
                agent, self._placed(candidate, agent, stored.needs, moment), candidate.start, moment
            )

    def _begin_new(self, agent: str, moment: Moment) -> Moment | None:
        """Gives the moment at which it was claimed."""
        run = self._run
        # Only a claim brings a shared record up to date.
        if not (run.trunk.is_shared or self._next_new(moment)):
            return None
        choice: NextBatch | None = None

        def choose(readiness: Readiness) -> list[Task]:
            nonlocal moment, choice
            moment = run.plan.moment(readiness, run.stack.base.commit)
            choice = self._next_new(moment)
            return choice.batch.tasks if choice else []

        run.plan.tell(agent, lambda file: claim_chosen(file, choose))
        if choice is None:
            return None
        tasks, needs = choice.batch.tasks, choice.needs
        keys = [moment.keys.key(task) for task in tasks]
        candidate = Candidate(candidate_name(tasks[0].id), keys, [], choice.batch.title, agent)
        if earlier := [each for each in run.books.at("unfinished") if each.keys[0] in keys]:
            candidate = replace(earlier[-1], keys=keys, title=candidate.title)
            needs = self._beneath(candidate, needs)
        self._chooser.begin(moment, tasks, is_new=True)
        self._sessions.begin(agent, self._placed(candidate, agent, needs, moment), candidate.start, moment)
        return moment

    def _placed(self, candidate: Candidate, agent: str, needs: list[Candidate], moment: Moment) -> Candidate:
        """With its tasks as they are now, and its work so far moved onto what is now beneath it."""
        run, tasks = self._run, moment.tasks(candidate.keys)
        layers = run.stack.only(needs, moment)
        start = layers[-1].commit
        placed = replace(
            candidate,
            stage="working",
            is_forgiven=False,
            agent=agent,
            ids=[task.id for task in tasks],
            title=tasks[0].item.title if len(tasks) == 1 else candidate.title,
            task_text=task_text(moment.saved, tasks),
            start=start,
            work=start,
            needs=[key for layer in layers if layer.candidate for key in layer.candidate.keys],
            wants_review=candidate.wants_review or run.options.review,
            wants_approval=candidate.wants_approval or run.options.approve,
        )
        if not candidate.files:
            return placed
        commits = run.trunk.commits
        tree, conflicts = commits.combine(start, candidate.start, candidate.work)
        work = commits.commit(tree, [start, candidate.work], candidate.label, lands=False)
        files = commits.changed(start, work)
        unresolved = sorted({*conflicts, *set(candidate.conflicts).intersection(files)})
        placed = replace(placed, work=work, files=files, conflicts=unresolved)
        run.books.queue.keep_commit(placed)
        return placed
