"""A run from its start to its summary. One thread decides."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event

from planwork_core.discovery import find_checkout
from planwork_core.errors import PlanworkError, as_refusal
from powerplan.agents.agent import Agent
from powerplan.errors import Cancelled, TrunkBlocked
from powerplan.landing.arrival import settle
from powerplan.landing.queue import HOLDING, Candidate, Queue, Setback
from powerplan.runner.agent_files import sync_agent_files
from powerplan.runner.attempt import saved
from powerplan.runner.bookkeeping import Books
from powerplan.runner.choosing import Chooser
from powerplan.runner.crew import AGENT_NAME, Crew
from powerplan.runner.following import FollowedPlan, Moment
from powerplan.runner.jobs import Jobs
from powerplan.runner.lander import Lander
from powerplan.runner.options import RunOptions
from powerplan.runner.publishing import Publisher
from powerplan.runner.reporting import Halt, Reporter
from powerplan.runner.stack import Stack
from powerplan.runner.start import Opening, commit_new_plan, notices
from powerplan.runner.summary import RunSummary, summary_of
from powerplan.storage.state_folder import WORKSPACE_PREFIX
from powerplan.team.candidates import release_claims
from powerplan.workspaces.places import workspaces_folder
from powerplan.workspaces.project import listed
from powerplan.workspaces.workspace import Workspace

_TICK_SECONDS = 0.25
_LOOK_SECONDS = 5
_RENEWAL_SECONDS = 30
_FETCH_SECONDS = {"shared": 2, "alone": 30}
_INTERRUPTED = Halt("Interrupted. The same command goes on from here.")


class Run:
    def __init__(
        self, opening: Opening, agent: Agent, options: RunOptions, reporter: Reporter, cancelled: Event
    ) -> None:
        self._opening, self._agent, self._options = opening, agent, options
        self._reporter, self._cancelled = reporter, cancelled
        self._trunk = trunk = opening.trunk
        self._plan = FollowedPlan(trunk, opening.branch)
        self._stack = Stack(trunk)
        self._jobs = Jobs()
        self._books = Books(trunk, self._plan, reporter, options.attempts)
        self._lander = Lander(trunk, self._stack, self._books, self._plan, reporter, self._jobs, options)
        self._publisher = Publisher(opening, reporter, cancelled) if options.pr else None
        self._has_begun = False
        """Whether agents may start, since the trunk has been checked."""
        self._is_paused = False
        self._awaited: dict[str, str] = {}
        self._due: dict[str, float] = {}

    def work(self, meanwhile: Callable[[], None]) -> RunSummary:
        try:
            self._take_over()
            moment = self._look()
            self._chooser = Chooser(self._options, moment)
            parts = (self._trunk, self._stack, self._books, self._plan, self._reporter, self._jobs)
            self._crew = Crew(self._agent, *parts, self._chooser, self._options)
            self._announce(moment)
            stop = self._work_to_the_end(meanwhile)
            moment = self._look()
            address = self._publisher.publish(at_end=True) if self._publisher else None
            summary = summary_of(moment, self._chooser, self._trunk, self._reporter, stop, address)
            self._reporter.say("ended", **(stop._asdict() if stop and summary["stopped"] else {}))
            if summary["success"]:
                self._remove_workspaces()
            return summary
        except (PlanworkError, OSError) as error:
            self._reporter.say("ended", text=as_refusal(error).message, remedy=as_refusal(error).hint)
            raise
        finally:
            self._lander.turn.give_up()
            self._plan.close()

    def _take_over(self) -> None:
        """From a run that has ended, however it did."""
        trunk, books = self._trunk, self._books
        with self._lander.turn.awaited(self._stop_if_cancelled):
            books.landed(settle(trunk))
            with suppress(TrunkBlocked):
                trunk.fetch()
            if notice := commit_new_plan(self._opening):
                self._reporter.notice(notice)
        self._lander.follow_remote()
        self._look()
        for candidate in books.at(*HOLDING):
            books.tell_record(candidate)
        for candidate in Queue(trunk.project).all():
            if candidate.workspace:
                self._save_left_work(candidate)
            elif candidate.stage in HOLDING and candidate.branch != trunk.name and not candidate.is_by_hand:
                self._reporter.notice(f"{candidate.label} waits for a run on the branch {candidate.branch}.")
        for candidate in books.at("working"):
            killed = Setback("stopped", "The run was killed.")
            books.set_back(candidate, killed, self._look(), remembers=candidate.setback)
        self._plan.tell(None, lambda file: release_claims(file, AGENT_NAME.fullmatch))
        books.tidy(self._look())

    def _save_left_work(self, candidate: Candidate) -> None:
        """In a copy of the repository, the workspace is still the original's."""
        project, folder = self._trunk.project, Path(candidate.workspace)
        found = find_checkout(folder)
        is_anothers = found and found.name == folder.name and found.common_dir != project.checkout.common_dir
        if folder.is_dir() and not is_anothers:
            workspace = Workspace.at(project, folder)
            candidate = saved(workspace, candidate)[0]
            sync_agent_files(workspace, candidate.agent, candidate.label)
        if candidate.name in self._books.by_name:
            self._books.by_name[candidate.name] = replace(candidate, workspace="")

    def _announce(self, moment: Moment) -> None:
        waiting = [id for each in self._books.at(*HOLDING) for id in each.ids]
        foreseen = [
            task.id
            for batch in self._chooser.foresee(moment, self._books.at(*HOLDING))
            for task in batch.tasks
        ]
        self._reporter.say("started", tasks=(*waiting, *foreseen), text=self._trunk.name)
        for notice in notices(self._opening, self._chooser):
            self._reporter.notice(notice)
        for each in self._books.at("queued"):
            self._reporter.say("queued", each, text=each.title)
        for each in self._books.at("held"):
            if not self._books.is_approved(each) and moment.keys.facts(each.keys[0]).question:
                self._reporter.say("held", each, text=each.setback.reason if each.setback else "")

    def _work_to_the_end(self, meanwhile: Callable[[], None]) -> Halt | None:
        try:
            while True:
                stamps = self._plan.stamps()
                moment = self._advance()
                if not self._is_under_way(moment) and not self._finds_more():
                    return self._lander.stop or self._crew.stop
                self._wait(stamps, meanwhile)
        except Cancelled:
            return _INTERRUPTED
        except (PlanworkError, OSError) as error:
            return Halt(as_refusal(error).message, remedy=as_refusal(error).hint)
        finally:
            self._wind_down()

    def _advance(self) -> Moment:
        """Do all that can be done now."""
        books, crew, lander = self._books, self._crew, self._lander
        while True:
            self._stop_if_cancelled()
            moment = self._look()
            crew.follow_person(moment)
            if books.follow_person(moment):
                continue
            queued = [each for each in books.at("queued") if each.name not in books.missing_since]
            if conflict := self._stack.build(queued, moment):
                books.send_back_conflict(conflict.candidate, conflict.files, moment)
                continue
            self._has_begun = self._has_begun or lander.trunk_has_passed or lander.is_gathering
            if self._has_begun and (lander.is_gathering or not lander.is_red):
                self._note_pause()
                crew.fill(moment, is_gathering=lander.is_gathering)
            wants_trunk = not self._has_begun and (self._options.start_red or crew.has_work(moment))
            was_red = lander.is_red
            if not lander.step(moment, wants_trunk=wants_trunk) and (lander.is_red or not was_red):
                lander.rest()
                return moment
            self._jobs.conclude(0)

    def _look(self) -> Moment:
        self._stack.find_footing()
        return self._plan.look(self._stack.base.commit)

    def _is_under_way(self, moment: Moment) -> bool:
        crew, lander = self._crew, self._lander
        if self._jobs.count or lander.is_waiting_for_turn:
            return True
        if lander.is_red or crew.stop:
            return False
        is_vanishing = bool(self._books.missing_since) and not self._plan.is_mirror
        return is_vanishing or (self._is_paused and crew.has_work(moment)) or self._waits_for_others(moment)

    def _finds_more(self) -> bool:
        """Before the end, a last try at what is blocked, and a last look at the remote."""
        before = self._plan.stamps()
        self._lander.retry_now()
        self._lander.follow_remote()
        self._advance()
        return bool(self._jobs.count) or self._plan.stamps()[-1] != before[-1]

    def _waits_for_others(self, moment: Moment) -> bool:
        if self._trunk.remote is None or self._chooser.is_at_its_limit or self._lander.stop:
            return False
        theirs = moment.keys.held_in_other_clones()
        if theirs and theirs != self._awaited:
            self._reporter.notice(
                "Waiting for " + listed([f"{id} ({agent})" for id, agent in theirs.items()])
            )
        self._awaited = theirs
        return bool(theirs)

    def _wait(self, stamps: object, meanwhile: Callable[[], None]) -> None:
        """Until a job ends, something else changes, or it is time to look again."""
        is_urgent = self._lander.is_waiting_for_turn or self._books.missing_since
        seconds = (
            _TICK_SECONDS
            if is_urgent
            else _FETCH_SECONDS["shared"]
            if self._trunk.is_shared
            else _LOOK_SECONDS
        )
        deadline = time.time() + seconds
        if self._is_paused:
            deadline = min(deadline, self._crew.brakes.paused_until)
        while not self._jobs.conclude(_TICK_SECONDS if self._jobs.count else 0.05):
            self._stop_if_cancelled()
            meanwhile()
            if time.time() >= deadline or self._plan.stamps() != stamps:
                break
        meanwhile()
        if self._is_due("renewal", _RENEWAL_SECONDS):
            self._crew.renew_claims()
        if self._is_due("fetch", _FETCH_SECONDS["shared" if self._trunk.is_shared else "alone"]):
            self._lander.follow_remote()
        if self._publisher:
            self._publisher.publish(at_end=False)

    def _is_due(self, chore: str, seconds: float) -> bool:
        now = time.monotonic()
        is_due = now >= self._due.setdefault(chore, now + seconds)
        if is_due:
            del self._due[chore]
        return is_due

    def _note_pause(self) -> None:
        is_paused = time.time() < self._crew.brakes.paused_until
        if self._is_paused and not is_paused:
            self._reporter.say("resumed")
        self._is_paused = is_paused

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("The run was interrupted.")

    def _wind_down(self) -> None:
        """End all that runs, and give back the tasks that only waited for an agent to go on."""
        self._lander.cancel()
        for attempt in self._crew.busy.values():
            attempt.cancelled.set()
        while self._jobs.count:
            self._conclude_whatever_fails()
        for each in self._books.at("repair"):
            if not each.files or (each.setback and each.setback.cause in ("limit", "money", "doubt")):
                self._books.move(each, "unfinished")

    def _conclude_whatever_fails(self) -> None:
        try:
            self._jobs.conclude(_TICK_SECONDS)
        except (PlanworkError, OSError) as error:
            self._reporter.notice(str(as_refusal(error)))

    def _remove_workspaces(self) -> None:
        """Nothing is left for which to keep them warm."""
        project = self._trunk.project
        folders = workspaces_folder(project.checkout).glob(
            f"{WORKSPACE_PREFIX}{project.folder.key[:6]}-run-*"
        )
        for workspace in (Workspace.at(project, folder) for folder in folders if folder.is_dir()):
            are_notes_out, _ = sync_agent_files(workspace, "run", "end of the run")
            if are_notes_out and not workspace.unsaved_mark.exists():
                workspace.remove()
        if self._lander.turn.take():
            for workspace in self._lander.workspaces:
                workspace.remove()
