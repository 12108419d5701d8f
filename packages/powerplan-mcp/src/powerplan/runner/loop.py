"""A run from its start to its summary. One thread decides."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.wording import listed
from powerplan.agents.agent import Agent
from powerplan.errors import Cancelled, TrunkBlocked
from powerplan.landing.arrival import settle
from powerplan.landing.queue import HOLDING, Setback
from powerplan.runner.choosing import Chooser
from powerplan.runner.crew import Crew
from powerplan.runner.following import Moment
from powerplan.runner.lander import Lander
from powerplan.runner.options import RunOptions
from powerplan.runner.parts import RunParts
from powerplan.runner.publishing import Publisher
from powerplan.runner.recovery import remove_agents_workspaces, take_over
from powerplan.runner.reporting import Halt, Reporter
from powerplan.runner.sessions import Sessions
from powerplan.runner.start import Opening, notices, prepare_branch
from powerplan.runner.summary import RunSummary, summary_of

_TICK_SECONDS = 0.25
_LOOK_SECONDS = 5
_RENEWAL_SECONDS = 30
_FETCH_SECONDS = 30
_SHARED_FETCH_SECONDS = 2
_INTERRUPTED = Halt("Interrupted. The same command goes on from here.")


class Run:
    def __init__(self, opening: Opening, agent: Agent, options: RunOptions, reporter: Reporter) -> None:
        self._opening = opening
        self._run = run = RunParts(opening, options, reporter)
        self._lander = Lander(run)
        self._sessions = Sessions(run, agent)
        self._publisher = Publisher(opening, reporter) if options.pr else None
        self._has_begun = False
        """Whether agents may start, since the trunk has been checked."""
        self._is_paused = False
        self._awaited: dict[str, str] = {}
        self._due: dict[str, float] = {}

    def work(self, meanwhile: Callable[[], None]) -> RunSummary:
        run = self._run
        try:
            self._begin()
            halt = self._work_to_the_end(meanwhile)
            address = self._publisher.publish(at_end=True) if self._publisher else None
            summary = summary_of(self._look(), self._chooser, run.trunk, run.reporter, halt, address)
            run.reporter.say("ended", **(halt._asdict() if halt and summary["stopped"] else {}))
            if summary["success"]:  # Nothing is left for which to keep them warm.
                remove_agents_workspaces(run.project)
                self._lander.remove_workspaces()
            return summary
        except (PlanworkError, OSError) as error:
            run.reporter.say("ended", **Halt.of(as_refusal(error))._asdict())
            raise
        finally:
            self._lander.turn.give_up()
            run.plan.close()

    def _begin(self) -> None:
        run = self._run
        with self._lander.turn.awaited(self._stop_if_cancelled):
            run.books.landed(settle(run.trunk))
            with suppress(TrunkBlocked):
                run.trunk.fetch()
            for notice in prepare_branch(self._opening):
                run.reporter.notice(notice)
        self._lander.follow_remote()
        run.stack.find_footing()
        take_over(run)
        moment = self._look()
        self._chooser = Chooser(run.options, moment)
        self._crew = Crew(run, self._sessions, self._chooser)
        self._announce(moment)

    def _announce(self, moment: Moment) -> None:
        books, reporter = self._run.books, self._run.reporter
        stored = books.at(*HOLDING)
        waiting = [id for each in stored for id in each.ids]
        foreseen = [task.id for batch in self._chooser.foresee(moment, stored) for task in batch.tasks]
        reporter.say("started", tasks=(*waiting, *foreseen), text=self._run.trunk.name)
        for notice in notices(self._opening, self._chooser):
            reporter.notice(notice)
        for each in books.at("queued"):
            reporter.say("queued", each, text=each.title)
        for each in books.at("held"):
            if not books.queue.is_approved(each) and moment.keys.facts(each.keys[0]).question:
                reporter.say("held", each, text=each.setback.reason if each.setback else "")

    def _work_to_the_end(self, meanwhile: Callable[[], None]) -> Halt | None:
        try:
            while True:
                stamps = self._run.plan.stamps()
                moment = self._advance()
                if not self._is_under_way(moment) and not self._finds_more():
                    return self._lander.halt or self._sessions.halt
                self._wait(stamps, meanwhile)
        except Cancelled:
            return _INTERRUPTED
        except (PlanworkError, OSError) as error:
            return Halt.of(as_refusal(error))
        finally:
            self._wind_down()

    def _advance(self) -> Moment:
        """Do all that can be done now."""
        run, crew, lander = self._run, self._crew, self._lander
        while True:
            self._stop_if_cancelled()
            moment = self._look()
            self._sessions.follow_person(moment)
            if run.person.follow(moment):
                continue
            queued = [each for each in run.books.at("queued") if each.name not in run.person.missing_since]
            if collision := run.stack.build(queued, moment):
                candidate, files = collision
                conflict = Setback("conflict", f"It conflicts with other work in {listed(files, 5)}.")
                run.books.set_back(replace(candidate, conflicts=files), conflict, moment)
                continue
            crew.is_gathering = lander.is_gathering
            self._has_begun = self._has_begun or lander.trunk_has_passed or lander.is_gathering
            if self._has_begun and (lander.is_gathering or not lander.is_red):
                self._note_pause()
                crew.fill(moment)
            wants_trunk = not self._has_begun and (run.options.start_red or crew.has_work(moment))
            was_red = lander.is_red
            has_moved = lander.step(moment, wants_trunk=wants_trunk)
            has_turned_green = was_red and not lander.is_red
            if not (has_moved or has_turned_green):
                lander.rest()
                return moment
            run.jobs.conclude(0)

    def _look(self) -> Moment:
        self._run.stack.find_footing()
        return self._run.look()

    def _is_under_way(self, moment: Moment) -> bool:
        run, lander = self._run, self._lander
        if run.jobs.count or lander.is_waiting:
            return True
        if lander.is_red or self._sessions.halt:
            return False
        is_vanishing = bool(run.person.missing_since) and not run.plan.is_mirror
        return (
            is_vanishing
            or (self._is_paused and self._crew.has_work(moment))
            or self._waits_for_others(moment)
        )

    def _finds_more(self) -> bool:
        """Before the end, a last try at what is blocked, and a last look at the remote."""
        tip = self._run.trunk.tip
        if not self._run.books.halt:
            self._run.books.fail_exhausted()  # A budget may then go further.
        self._lander.retry_now()
        self._lander.follow_remote()
        return self._is_under_way(self._advance()) or self._run.trunk.tip != tip

    def _waits_for_others(self, moment: Moment) -> bool:
        if self._run.trunk.remote is None or self._chooser.is_at_its_limit or self._lander.halt:
            return False
        theirs = moment.keys.held_in_other_clones()
        if theirs and theirs != self._awaited:
            holders = [f"{id} ({agent})" for id, agent in theirs.items()]
            self._run.reporter.notice(f"Waiting for {listed(holders)}")
        self._awaited = theirs
        return bool(theirs)

    def _wait(self, stamps: object, meanwhile: Callable[[], None]) -> None:
        """Until a job ends, something else changes, or it is time to look again."""
        run = self._run
        between_fetches = _SHARED_FETCH_SECONDS if run.trunk.is_shared else _FETCH_SECONDS
        is_urgent = self._lander.is_waiting or run.person.missing_since
        deadline = time.time() + (_TICK_SECONDS if is_urgent else min(between_fetches, _LOOK_SECONDS))
        if self._is_paused:
            deadline = min(deadline, self._sessions.brakes.paused_until)
        while not run.jobs.conclude(_TICK_SECONDS):
            self._stop_if_cancelled()
            meanwhile()
            if time.time() >= deadline or run.plan.stamps() != stamps:
                break
        meanwhile()
        if self._is_due("renewal", _RENEWAL_SECONDS):
            self._sessions.renew_claims()
        if self._is_due("fetch", between_fetches):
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
        is_paused = time.time() < self._sessions.brakes.paused_until
        if self._is_paused and not is_paused:
            self._run.reporter.say("resumed")
        self._is_paused = is_paused

    def _stop_if_cancelled(self) -> None:
        if self._run.project.cancelled.is_set():
            raise Cancelled("The run was interrupted.")

    def _wind_down(self) -> None:
        """End all that runs, and give back the tasks that have no work yet."""
        run = self._run
        self._lander.cancel()
        self._sessions.cancel()
        while run.jobs.count:
            self._conclude_whatever_fails()
        if run.books.halt:
            run.books.forgive_exhausted()
        else:
            run.books.fail_exhausted()
        for each in run.books.at("repair"):
            if not each.files or (each.setback and each.setback.is_interruption):
                run.books.move(each, "unfinished")

    def _conclude_whatever_fails(self) -> None:
        try:
            self._run.jobs.conclude(_TICK_SECONDS)
        except (PlanworkError, OSError) as error:
            self._run.reporter.notice(str(as_refusal(error)))
