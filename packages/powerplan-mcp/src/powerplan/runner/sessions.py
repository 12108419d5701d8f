"""The agents at work: starting each session, and taking its result."""

from __future__ import annotations

import re
import time
from dataclasses import asdict, replace
from functools import partial

from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.wording import listed
from powerplan.agents.agent import Agent
from powerplan.agents.session import Usage
from powerplan.landing.queue import Candidate, Setback
from powerplan.logs import end_of, keep_last_words
from powerplan.progress.events import Role
from powerplan.runner.attempt import Attempt
from powerplan.runner.briefing import review_verdict
from powerplan.runner.following import Moment
from powerplan.runner.parts import RunParts
from powerplan.runner.policy.brakes import Brakes
from powerplan.runner.reporting import Halt
from powerplan.runner.situation import prompt_of
from powerplan.team.candidates import record_spending, renew
from powerplan.workspaces.workspace import Workspace

AGENT_NAME = re.compile(r"run-[0-9]+(-\w{4})?")


class Sessions:
    def __init__(self, run: RunParts, agent: Agent) -> None:
        self._run = run
        self._agent = agent
        project = run.project
        suffix = f"-{project.file.state().clone[:4]}" if run.trunk.is_shared else ""
        self._workspaces = {
            f"run-{n}{suffix}": Workspace(project, f"{project.folder.key[:6]}-run-{n}")
            for n in range(1, run.options.agents + 1)
        }
        self.busy: dict[str, Attempt] = {}
        self.brakes = Brakes(run.options.max_cost)
        self._withdrawn: dict[str, str] = {}
        """Why, by the agents that have been ended for it."""
        self._last_doubt: Halt | None = None

    @property
    def free(self) -> list[str]:
        return [name for name in self._workspaces if name not in self.busy]

    @property
    def halt(self) -> Halt | None:
        """Why no session can start."""
        if self.brakes.is_out_of_money:
            return Halt(f"The sessions have cost ${self.brakes.spent:.2f}, which is all of --max-cost.")
        if self.brakes.is_limit_lasting:
            return Halt("The agent's usage limit has lasted for six hours.")
        return self._last_doubt if self.brakes.is_agent_broken else self._run.books.halt

    def begin(self, name: str, candidate: Candidate, earlier_start: str, moment: Moment) -> None:
        run, workspace = self._run, self._workspaces[name]
        role: Role = "review" if candidate.stage == "review" else "repair" if candidate.files else "work"
        given = moment.after(candidate.needs).plan.data
        attempt = Attempt(
            candidate,
            role,
            name,
            workspace,
            plan=(given, candidate.edited(given)),
            prompt=prompt_of(candidate, workspace, earlier_start, moment),
            log=run.project.new_log(candidate.ids[0], "review" if role == "review" else "agent"),
            seconds=run.options.timeout,
            max_cost=self.brakes.share(name, len(self.free)),
        )
        self.busy[name] = attempt
        # The attempt stores it, once there is something to lose.
        run.books.by_name[candidate.name] = replace(candidate, stage="working", since=time.time())
        run.reporter.say(
            "began", candidate, agent=name, role=role, text=candidate.title, log=attempt.log.name
        )
        run.jobs.start(lambda: self._work(attempt), lambda error: self._conclude(attempt, error))

    def follow_person(self, moment: Moment) -> None:
        """End the agents whose tasks have been taken away."""
        for name in self.busy.keys() - self._withdrawn:
            if reason := self._run.person.why_withdrawn(self.busy[name].candidate, moment):
                self._withdrawn[name] = reason
                self.busy[name].cancelled.set()
        keys = (key for attempt in self.busy.values() for key in attempt.candidate.keys)
        if any(moment.keys.facts(key).lapsed_for for key in keys):
            self.renew_claims()

    def renew_claims(self) -> None:
        for name, attempt in self.busy.items():
            self._run.plan.tell(name, partial(renew, keys=attempt.candidate.keys))

    def cancel(self) -> None:
        for attempt in self.busy.values():
            attempt.cancelled.set()

    def _work(self, attempt: Attempt) -> PlanworkError | None:
        def report(activity: str, added: Usage) -> None:
            self._run.reporter.say("active", agent=attempt.agent_name, text=activity, **asdict(added))

        try:
            attempt.run(self._agent, report)
        except (PlanworkError, OSError) as error:
            return as_refusal(error)
        return None

    def _conclude(self, attempt: Attempt, error: PlanworkError | None) -> None:
        run, name = self._run, attempt.agent_name
        del self.busy[name]
        candidate = self._billed(attempt)
        for notice in attempt.notices:
            run.reporter.notice(notice)
        if error and candidate.workspace:
            raise PlanworkError(
                f"The work on {candidate.label} could not be saved, and is still in {candidate.workspace}. "
                f"{error.message}",
                "Deal with that, and run the same command. It saves that work first.",
            )
        moment = run.look()
        if reason := self._withdrawn.pop(name, None) or run.person.why_withdrawn(candidate, moment):
            run.person.withdraw(candidate, reason, moment)
        elif attempt.role == "review":
            self._conclude_review(attempt, candidate, moment)
        elif error:
            run.books.set_back(candidate, Setback("stopped", "The run broke off."), moment)
        else:
            self._conclude_work(attempt, candidate, moment)
        if error:
            raise error

    def _billed(self, attempt: Attempt) -> Candidate:
        run, name, candidate, ending = self._run, attempt.agent_name, attempt.candidate, attempt.ending
        tokens, cost = ending.added.tokens, ending.added.cost_usd
        self.brakes.spend(name, cost)
        run.reporter.say("spent", candidate, agent=name, tokens=tokens, cost_usd=cost)
        if tokens or cost:
            run.plan.tell(name, lambda file: record_spending(file, candidate.keys[0], tokens, cost))
        if ending.refused:
            run.reporter.notice(f"{candidate.label}: the agent was refused {listed(ending.refused, 3)}.")
        if attempt.role != "review" and ending.last_words:
            keep_last_words(run.project.logs, candidate.ids[0], ending.last_words)
        if attempt.role == "review" or ending.session is None:
            return candidate
        total = ending.usage
        return replace(
            candidate, session=ending.session, session_tokens=total.tokens, session_cost=total.cost_usd
        )

    def _conclude_work(self, attempt: Attempt, candidate: Candidate, moment: Moment) -> None:
        books, setback = self._run.books, attempt.setback
        is_excused = candidate.name in self._run.blame.excused
        is_in_doubt = setback is not None and setback.cause == "doubt" and not is_excused
        self._work_brakes(attempt, is_in_doubt=is_in_doubt)
        if setback:
            books.set_back(candidate, setback, moment)
        elif attempt.objections and not books.queue.is_approved(candidate):
            objection = Setback("guard", f"The guard objects: {listed(attempt.objections, 5)}.")
            books.set_back(candidate, objection, moment, attempt.objections)
        else:
            books.pass_gates(replace(candidate, setback=None, conflicts=[]))

    def _conclude_review(self, attempt: Attempt, candidate: Candidate, moment: Moment) -> None:
        books, ending = self._run.books, attempt.ending
        self._work_brakes(attempt, is_in_doubt=ending.stop == "login")
        verdict, reasons = review_verdict(ending.last_words)
        if ending.stop in ("limit", "budget", "login", "cancelled"):
            books.move(candidate, "review")
        elif ending.stop == "done" and verdict == "approve":
            books.pass_gates(candidate, is_reviewed=True)
        elif ending.stop == "done" and verdict == "revise":
            revision = Setback("review", "The reviewer asks for changes.", detail=reasons)
            books.set_back(candidate, revision, moment)
        else:
            books.hold(candidate, "The reviewer gave no verdict.", end_of(attempt.log))

    def _work_brakes(self, attempt: Attempt, *, is_in_doubt: bool) -> None:
        run, ending = self._run, attempt.ending
        # A share that is too small to begin on would be offered again for ever.
        is_stuck = ending.stop == "budget" and not ending.added.cost_usd
        if ending.stop == "limit" and self.brakes.pause(time.time(), ending.resets_at):
            run.reporter.say("paused", text=ending.reason, until=self.brakes.paused_until)
        elif is_in_doubt or is_stuck:
            self.brakes.doubts.append(attempt.candidate.name)
            self._last_doubt = Halt(
                f"Three sessions in a row failed and changed nothing, so no task is blamed. {ending.reason}",
                end_of(attempt.log),
                "Check the agent's login, credit and command.",
            )
        elif ending.stop == "done":
            for name in self.brakes.succeed(attempt.candidate.name):
                doubted = run.books.by_name.get(name)
                if doubted and doubted.stage in ("repair", "working") and doubted.setback:
                    run.blame.end_doubt(doubted, run.look())
