"""The agents: giving each free one a repair, a review or a new task, and taking its result."""

from __future__ import annotations

import re
import time
from dataclasses import replace

from planwork_core.errors import PlanworkError, as_refusal
from powerplan.agents.agent import Agent
from powerplan.agents.session import Usage
from powerplan.landing.grafting import carried, task_text
from powerplan.landing.queue import Candidate, Queue, Setback, candidate_name
from powerplan.landing.trunk_branch import TrunkBranch
from powerplan.logs import end_of, keep_last_words, last_words
from powerplan.plan.model import Task
from powerplan.progress.events import Role
from powerplan.runner.attempt import Attempt
from powerplan.runner.bookkeeping import Books
from powerplan.runner.briefing import Setting, prompt_for, review_prompt, review_verdict
from powerplan.runner.choosing import Choice, Chooser
from powerplan.runner.following import FollowedPlan, Moment
from powerplan.runner.jobs import Jobs
from powerplan.runner.options import RunOptions
from powerplan.runner.policy.brakes import Brakes
from powerplan.runner.policy.stages import with_their_needs
from powerplan.runner.reporting import Halt, Reporter
from powerplan.runner.situation import landed_files, situation
from powerplan.runner.stack import Stack
from powerplan.team import candidates as record
from powerplan.team.readiness import Readiness
from powerplan.workspaces.project import listed
from powerplan.workspaces.workspace import Workspace

AGENT_NAME = re.compile(r"run-[0-9]+(-\w{4})?")
MOST_GATHERED = 10


class Crew:
    def __init__(
        self,
        agent: Agent,
        trunk: TrunkBranch,
        stack: Stack,
        books: Books,
        plan: FollowedPlan,
        reporter: Reporter,
        jobs: Jobs,
        chooser: Chooser,
        options: RunOptions,
    ) -> None:
        self._agent, self._trunk, self._stack, self._books, self._plan = agent, trunk, stack, books, plan
        self._reporter, self._jobs, self._chooser, self._options = reporter, jobs, chooser, options
        self._project = project = trunk.project
        suffix = f"-{project.file.state().clone[:4]}" if trunk.is_shared else ""
        self.workspaces = {
            f"run-{n}{suffix}": Workspace(project, f"{project.folder.key[:6]}-run-{n}")
            for n in range(1, options.agents + 1)
        }
        self.busy: dict[str, Attempt] = {}
        self.brakes = Brakes(options.max_cost)
        self._withdrawn: dict[str, str] = {}
        self._last_doubt = Halt("")

    @property
    def stop(self) -> Halt | None:
        """Why no session can start."""
        if self.brakes.is_out_of_money:
            return Halt(f"The sessions have cost ${self.brakes.spent:.2f}, which is all of --max-cost.")
        if self.brakes.is_limit_lasting:
            return Halt("The agent's usage limit has lasted for six hours.")
        return self._last_doubt if self.brakes.is_agent_broken else None

    def has_work(self, moment: Moment, *, is_gathering: bool = False) -> bool:
        """Whether a free agent would get something."""
        return bool(self._next_stored(moment, is_gathering) or self._next_new(moment, is_gathering))

    def fill(self, moment: Moment, *, is_gathering: bool) -> None:
        """While work gathers on a red trunk, one agent takes one task at a time, on top of all."""
        while self.brakes.allow(time.time()) and not (is_gathering and self.busy):
            name = next((each for each in self.workspaces if each not in self.busy), None)
            if name is None:
                return
            stored = self._next_stored(moment, is_gathering)
            is_in_doubt = stored is not None and stored[0].name in self.brakes.doubts
            # Another task shows sooner whether the fault lies with this one or with the agent.
            if (stored is None or is_in_doubt) and (later := self._begin_new(name, moment, is_gathering)):
                moment = later
            elif stored and not (is_in_doubt and self.busy):
                # A resumed session remembers the paths of its own workspace.
                own = stored[0].agent
                self._begin(own if own in self.workspaces.keys() - self.busy else name, *stored, moment)
            else:
                return

    def follow_person(self, moment: Moment) -> None:
        """End the agents whose tasks have been taken away."""
        for name, attempt in self.busy.items():
            if name not in self._withdrawn and (
                reason := self._books.why_withdrawn(attempt.candidate, moment)
            ):
                self._withdrawn[name] = reason
                attempt.cancelled.set()

    def renew_claims(self) -> None:
        for name in self.busy:
            self._plan.tell(name, record.renew)

    def _next_stored(self, moment: Moment, is_gathering: bool) -> tuple[Candidate, list[Candidate]] | None:
        """A repair or a review, with what it is to stand on."""
        queue, doubts = self._stack.candidates, self.brakes.doubts
        queued = {key for each in queue for key in each.keys}
        being_resolved = {path for each in self.busy.values() for path in each.candidate.conflicts}
        for candidate in sorted(self._books.at("repair", "review"), key=lambda each: doubts.count(each.name)):
            tasks = moment.tasks(candidate.keys)
            has_footing = all(key in queued or moment.is_over(key) for key in candidate.needs)
            if (
                len(tasks) < len(candidate.keys)
                or not has_footing
                or being_resolved & set(candidate.conflicts)
            ):
                continue
            if candidate.stage == "review":
                return candidate, []
            needs = queue if is_gathering else self._beneath(candidate, [])
            is_too_far_ahead = needs and not self._options.ahead and not is_gathering
            if self._chooser.fits(moment, tasks, is_new=False) and not is_too_far_ahead:
                return candidate, needs
        return None

    def _beneath(self, candidate: Candidate, needs: list[Candidate]) -> list[Candidate]:
        """Earlier work stands on what it needs, and on all in the queue that has changed the same files."""
        queue = self._stack.candidates
        sharing = [each for each in queue if not set(each.files).isdisjoint(candidate.files)]
        return with_their_needs(
            [*candidate.needs, *(key for each in (*needs, *sharing) for key in each.keys)], queue
        )

    def _next_new(self, moment: Moment, is_gathering: bool) -> Choice | None:
        queue = self._stack.candidates
        if is_gathering and len(queue) >= MOST_GATHERED:
            return None
        self._chooser.set_aside = self._books.set_aside
        if not self.busy:
            self._chooser.plan_budget(moment, queue)
        ahead = MOST_GATHERED if is_gathering else self._options.ahead
        choice = self._chooser.best(moment, queue, is_alone=not self.busy, ahead=ahead)
        return choice._replace(needs=queue) if choice and is_gathering else choice

    def _begin_new(self, name: str, moment: Moment, is_gathering: bool) -> Moment | None:
        """Gives the moment at which it was claimed."""
        # Only a claim brings a shared record up to date.
        if not (self._trunk.is_shared or self._next_new(moment, is_gathering)):
            return None
        chosen: list[tuple[Moment, Choice | None]] = []

        def choose(readiness: Readiness) -> list[Task]:
            now = self._plan.moment(readiness, self._stack.base.commit)
            chosen.append((now, choice := self._next_new(now, is_gathering)))
            return choice.batch.tasks if choice else []

        self._plan.tell(name, lambda file: record.claim_chosen(file, choose))
        moment, choice = chosen[-1]
        if choice is None:
            return None
        tasks, needs = choice.batch.tasks, choice.needs
        keys, ids = [moment.keys.key(task) for task in tasks], [task.id for task in tasks]
        candidate = Candidate(candidate_name(ids[0]), self._trunk.name, keys, ids, choice.batch.title, name)
        if earlier := [each for each in self._books.at("unfinished") if each.keys[0] in keys]:
            candidate = replace(earlier[-1], keys=keys, ids=ids, title=candidate.title)
            needs = self._beneath(candidate, needs)
        self._begin(name, candidate, needs, moment, is_new=True)
        return moment

    def _begin(
        self, name: str, candidate: Candidate, needs: list[Candidate], moment: Moment, *, is_new: bool = False
    ) -> None:
        tasks, workspace = moment.tasks(candidate.keys), self.workspaces[name]
        role: Role = "review" if candidate.stage == "review" else "repair" if candidate.files else "work"
        began_on = candidate.start
        if role != "review":
            self._chooser.begin(moment, tasks, is_new=is_new)
            candidate = self._books.move(self._placed(candidate, name, needs, moment), "working")
        given = moment.after(candidate.needs).plan.data
        edit = [each.encode() for each in candidate.plan_edit]
        attempt = self.busy[name] = Attempt(
            candidate,
            role,
            name,
            workspace,
            plan=(given, carried(edit[0], given, edit[1]) if edit else given),
            prompt=self._prompt(candidate, role, began_on, workspace, moment),
            log=self._project.new_log(candidate.ids[0], "review" if role == "review" else "agent"),
            seconds=self._options.timeout,
            max_cost=self.brakes.share(name, len(self.workspaces) - len(self.busy)),
        )
        if role == "review":
            self._books.by_name[candidate.name] = replace(candidate, stage="working")
        self._reporter.say(
            "began", candidate, agent=name, role=role, text=candidate.title, log=attempt.log.name
        )
        self._jobs.start(lambda: self._work(attempt), lambda error: self._conclude(attempt, error))

    def _placed(self, candidate: Candidate, agent: str, needs: list[Candidate], moment: Moment) -> Candidate:
        """With its work so far moved onto what is now beneath it."""
        commits, layers = self._trunk.commits, self._stack.only(needs, moment)
        start = work = layers[-1].commit
        files: list[str] = []
        conflicts: list[str] = []
        if candidate.files:
            tree, conflicts = commits.combine(start, candidate.start, candidate.work)
            work = commits.commit(tree, [start, candidate.work], candidate.label, lands=False)
            files = commits.changed(start, work)
        tasks = moment.tasks(candidate.keys)
        asked = [
            gate
            for gate, is_on in (("review", self._options.review), ("approve", self._options.approve))
            if is_on
        ]
        placed = replace(
            candidate,
            agent=agent,
            ids=[task.id for task in tasks],
            title=tasks[0].item.title if len(tasks) == 1 else candidate.title,
            start=start,
            work=work,
            files=files,
            conflicts=sorted({*candidate.conflicts, *conflicts} & {*files, *conflicts}),
            needs=[key for layer in layers if layer.candidate for key in layer.candidate.keys],
            task_text=task_text(moment.saved, tasks),
            gates=sorted({*candidate.gates, *asked}),
        )
        if candidate.files:
            Queue(self._project).keep_commit(placed)
        return placed

    def _prompt(
        self, candidate: Candidate, role: Role, began_on: str, workspace: Workspace, moment: Moment
    ) -> str:
        project, readiness = self._project, moment.readiness
        tasks = [readiness.plan.entries.at(task.position) for task in moment.tasks(candidate.keys)]
        needed = {name for task in tasks for name in task.markers.needs}
        landed = landed_files(project.git, candidate.start).items()
        nearest = sorted(landed, key=lambda each: each[0] not in needed)[: len(needed) + 3]
        built_on = {id: [path for path in paths if path != project.plan_path] for id, paths in nearest}
        said = last_words(project.logs, candidate.ids[0])
        setting = Setting(project.root, workspace.root, project.settings.check, built_on, said)
        if role == "review":
            return review_prompt(
                readiness, tasks, setting, Queue(project).patch(candidate).decode(errors="replace")
            )
        earlier = landed_files(project.git, began_on) if began_on else {}
        come_in = [id for id, _ in landed if id not in earlier] if began_on else []
        return prompt_for(
            readiness, tasks, replace(setting, situation=situation(candidate, workspace, come_in))
        )

    def _work(self, attempt: Attempt) -> PlanworkError | None:
        def report(activity: str, usage: Usage) -> None:
            tokens, cost = _added(attempt, usage, attempt.candidate.session)
            self._reporter.say(
                "active", agent=attempt.agent_name, text=activity, tokens=tokens, cost_usd=cost
            )

        try:
            attempt.run(self._agent, report)
        except (PlanworkError, OSError) as error:
            return as_refusal(error)
        return None

    def _conclude(self, attempt: Attempt, error: PlanworkError | None) -> None:
        name, books = attempt.agent_name, self._books
        del self.busy[name]
        candidate = self._billed(attempt)
        for notice in attempt.notices:
            self._reporter.notice(notice)
        if error and candidate.workspace:
            books.by_name[candidate.name] = candidate
            raise PlanworkError(
                f"The work on {candidate.label} could not be saved, and is still in {candidate.workspace}. "
                f"{error.message}",
                "Deal with that, and run the same command. It saves that work first.",
            )
        moment = self._plan.look(self._stack.base.commit)
        if reason := self._withdrawn.pop(name, None) or books.why_withdrawn(candidate, moment):
            books.withdraw(candidate, reason)
        elif attempt.role == "review":
            self._conclude_review(attempt, candidate, moment)
        elif error:
            books.set_back(candidate, Setback("stopped", "The run broke off."), moment)
        else:
            self._conclude_work(attempt, candidate, moment)
        if error:
            raise error

    def _billed(self, attempt: Attempt) -> Candidate:
        """A resumed session reports its whole total, of which only the rest is new."""
        candidate, ending = attempt.candidate, attempt.ending
        tokens, cost = _added(attempt, ending.usage, ending.session)
        self.brakes.spend(attempt.agent_name, cost)
        self._reporter.say("spent", candidate, agent=attempt.agent_name, tokens=tokens, cost_usd=cost)
        if tokens or cost:
            self._plan.tell(
                attempt.agent_name, lambda file: record.record_spending(file, candidate.keys[0], tokens, cost)
            )
        if ending.refused:
            self._reporter.notice(f"{candidate.label}: the agent was refused {listed(ending.refused, 3)}.")
        if attempt.role == "review":
            return candidate
        if ending.last_words:
            keep_last_words(self._project.logs, candidate.ids[0], ending.last_words)
        if ending.session is None:
            return candidate
        is_same = ending.session == candidate.session
        return replace(
            candidate,
            session=ending.session,
            session_tokens=tokens + (candidate.session_tokens if is_same else 0),
            session_cost=(cost or 0) + (candidate.session_cost if is_same else 0),
        )

    def _conclude_work(self, attempt: Attempt, candidate: Candidate, moment: Moment) -> None:
        books, setback = self._books, attempt.setback
        self._work_brakes(attempt, setback.cause == "doubt" if setback else False, moment)
        if setback and setback.cause in ("limit", "money", "doubt", "stopped") and candidate.setback:
            # What it was to mend is still to be mended.
            books.set_back(candidate, setback, moment, remembers=candidate.setback)
        elif setback:
            books.set_back(candidate, setback, moment)
        elif attempt.objections and not books.is_approved(candidate):
            objection = Setback("guard", f"The guard objects: {listed(attempt.objections, 5)}.")
            books.set_back(candidate, objection, moment, attempt.objections)
        else:
            books.pass_gates(replace(candidate, setback=None, conflicts=[]))

    def _conclude_review(self, attempt: Attempt, candidate: Candidate, moment: Moment) -> None:
        books, ending = self._books, attempt.ending
        self._work_brakes(attempt, ending.stop == "login", moment)
        verdict, reasons = review_verdict(ending.last_words)
        if ending.stop in ("limit", "budget", "login", "cancelled"):
            books.move(candidate, "review")
        elif ending.stop == "done" and verdict == "approve":
            books.pass_gates(candidate, is_reviewed=True)
        elif ending.stop == "done" and verdict == "revise":
            books.set_back(
                candidate, Setback("review", "The reviewer asks for changes.", detail=reasons), moment
            )
        else:
            books.hold(candidate, "The reviewer gave no verdict.", end_of(attempt.log))

    def _work_brakes(self, attempt: Attempt, is_in_doubt: bool, moment: Moment) -> None:
        ending = attempt.ending
        if ending.stop == "limit" and self.brakes.pause(time.time(), ending.resets_at):
            self._reporter.say("paused", text=ending.reason, until=self.brakes.paused_until)
        elif is_in_doubt or (
            ending.stop == "budget" and not _added(attempt, ending.usage, ending.session)[1]
        ):
            self.brakes.doubts.append(attempt.candidate.name)
            reason = (
                f"Three sessions in a row failed and changed nothing, so no task is blamed. {ending.reason}"
            )
            self._last_doubt = Halt(
                reason, end_of(attempt.log), "Check the agent's login, credit and command."
            )
        elif ending.stop == "done":
            for name in self.brakes.succeed(attempt.candidate.name):
                self._books.count_attempt(name, self._plan.look(self._stack.base.commit))


def _added(attempt: Attempt, usage: Usage, session: str | None) -> tuple[int, float | None]:
    candidate = attempt.candidate
    if attempt.role == "review" or session is None or session != candidate.session:
        return usage.tokens, usage.cost_usd
    cost = None if usage.cost_usd is None else max(usage.cost_usd - candidate.session_cost, 0)
    return max(usage.tokens - candidate.session_tokens, 0), cost
