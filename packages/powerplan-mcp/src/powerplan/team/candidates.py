"""What landings and runs tell the team record, and ask of it. They know a task by its key."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from powerplan.edits.draft import Draft
from powerplan.errors import NotReady
from powerplan.plan.model import Plan, Task
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.events import FailedAttempt, Release, Reply, Spending, Submission, Whereabouts
from powerplan.storage.record.notes import unwritten_notes
from powerplan.storage.record.view import DEFAULT_MINUTES, RecordView
from powerplan.team import questions
from powerplan.team.actions import claim, finish, give_back, open_checklist, tick
from powerplan.team.readiness import Readiness
from powerplan.team.reconciling import surveyed
from powerplan.team.steps import finished_containers, next_step

_LEASE_SECONDS = DEFAULT_MINUTES * 60


class TaskFacts(NamedTuple):
    claimed_by: str | None
    lapsed_for: str | None
    """The agent whose claim has lapsed, if nothing has happened since."""
    candidate: str | None
    """The one that holds it."""
    is_in_this_clone: bool
    """Of the claim or the candidate."""
    question: str | None
    """One that is not answered yet."""
    last_note: str | None
    """What was last answered or tried."""
    failed_attempts: int


class TaskKeys:
    """A task's key stays the same when it is moved or reworded, and in every copy of the plan."""

    def __init__(self, record: RecordView) -> None:
        self._record = record

    def key(self, task: Task) -> str:
        return self._record.task_key(task)

    def find(self, key: str, plan: Plan | None = None) -> Task | None:
        return self._record.find(key, plan)

    def facts(self, key: str) -> TaskFacts:
        entry = self._record.ledger.entry(key)
        hold = entry.hold
        notes = [event.note for event in entry.notes if event.note]
        return TaskFacts(
            claimed_by=entry.claim.agent if entry.claim else None,
            lapsed_for=entry.lapse.agent if entry.lapse and not hold else None,
            candidate=entry.candidate.candidate if entry.candidate else None,
            is_in_this_clone=hold is not None and self._record.is_in_this_clone(hold),
            question=entry.question.note if entry.question else None,
            last_note=notes[-1] if notes else None,
            failed_attempts=entry.attempts,
        )

    def held_in_other_clones(self) -> dict[str, str]:
        """The agents by the ids of their tasks. What waits for a person there is left out.

        So is a candidate that has been there for longer than a claim lasts, since its run may have stopped.
        """
        holds = (entry.hold for _, entry in self._record.active() if not entry.question)
        theirs = (hold for hold in holds if hold and not self._record.is_in_this_clone(hold))
        since = self._record.now - _LEASE_SECONDS
        live = (hold for hold in theirs if not isinstance(hold, Submission) or hold.time > since)
        return {hold.task: hold.agent or "" for hold in live}

    def ticked(self, plan: Plan, keys: Sequence[str], agent: str) -> Plan:
        """Any version of the plan, with these tasks, their checklists and what they complete ticked."""
        draft = Draft(plan)
        tasks = [task for key in keys if (task := self.find(key, plan))]
        done = {task.position for task in tasks}
        for task in tasks:
            for line in unwritten_notes(self._record, task, lasting=plan):
                draft.note(task, line)
            for item in open_checklist(plan, task):
                tick(draft, item, {})
            tick(draft, task, {"agent": agent})
            for container in finished_containers(plan, task, done) if task.parent else ():
                tick(draft, container, {})
        return draft.finish().after


def claim_chosen(file: PlanFile, choose: Callable[[Readiness], Sequence[Task]]) -> None:
    """Claim for the file's agent what `choose` picks, under the lock. It may be called several times."""

    def change(edit: Edit) -> None:
        readiness = Readiness(surveyed(file, edit.record), file.agent, unattended=True)
        claim(edit, choose(readiness), file.agent or "")

    file.edit("claim_task", change, claims=True)


def claim_named(file: PlanFile, ids: Sequence[str]) -> None:
    """Claim these in a workspace's private record, so that its agent's calls find their tasks."""

    def change(edit: Edit) -> None:
        for task in filter(None, map(edit.plan.by_id.get, ids)):
            edit.record.claim(task, file.agent or "", _LEASE_SECONDS)

    file.edit("claim_task", change)


def has_released(file: PlanFile) -> bool:
    """In a workspace's private record: whether its agent has given a task back, and holds none."""
    events = file.store(file.state()).history()
    return any(isinstance(event, Release) for event in events) and not file.claims()


def renew(file: PlanFile, keys: Sequence[str]) -> None:
    """Renew the agent's claims. One that has lapsed, as when the computer slept, is made again."""

    def claim_again(edit: Edit, task: Task) -> None:
        if TaskKeys(edit.record).facts(edit.record.task_key(task)).lapsed_for == file.agent:
            edit.record.claim(task, file.agent or "", _LEASE_SECONDS)

    _for_each(file, keys, claim_again)


def hold(file: PlanFile, keys: Sequence[str], candidate: str) -> None:
    """The agent's claims become the candidate's. A task that was taken from the agent meanwhile stays so."""

    def record_hold(edit: Edit, task: Task) -> None:
        entry = edit.record.entry(task)
        is_taken = entry.claim.agent != file.agent if entry.claim else not entry.lapse
        if not is_taken:
            edit.record.add(Submission(**edit.record.about(task, file.agent), candidate=candidate))

    _for_each(file, keys, record_hold)


def release(file: PlanFile, keys: Sequence[str], candidate: str) -> None:
    """End the agent's claims and the candidate's hold."""

    def record_release(edit: Edit, task: Task) -> None:
        facts = TaskKeys(edit.record).facts(edit.record.task_key(task))
        if facts.is_in_this_clone and (facts.claimed_by == file.agent or facts.candidate == candidate):
            edit.record.release(task, file.agent)

    _for_each(file, keys, record_release)


def release_claims(file: PlanFile, is_runs_agent: Callable[[str], object]) -> None:
    """Release the claims in this clone that a run made just before it was killed."""

    def change(edit: Edit) -> None:
        for id, held in list(edit.record.claims.items()):
            if edit.record.is_in_this_clone(held) and is_runs_agent(held.agent or ""):
                edit.record.release(edit.plan.by_id[id], held.agent)

    file.edit("run", change, force=True)


def record_attempt(
    file: PlanFile, key: str, candidate: str | None, note: str, *, log: str | None, counts: bool
) -> None:
    """Why an attempt did not land. `note` goes to the team, so it quotes no output."""

    def record_note(edit: Edit, task: Task) -> None:
        attempts = edit.record.entry(task).attempts + 1 if counts else None
        basics = edit.record.about(task, file.agent)
        edit.record.add(FailedAttempt(**basics, candidate=candidate, note=note, log=log, attempts=attempts))

    _for_each(file, [key], record_note)


def add_attempts(file: PlanFile, key: str, count: int) -> None:
    """A failure has turned out to be the task's own; or, with a negative count, not to be."""

    def record_count(edit: Edit, task: Task) -> None:
        attempts = max(edit.record.entry(task).attempts + count, 0)
        edit.record.add(FailedAttempt(**edit.record.about(task, file.agent), attempts=attempts))

    _for_each(file, [key], record_count)


def record_spending(file: PlanFile, key: str, tokens: int, cost_usd: float | None) -> None:
    """What one session has added."""

    def record_cost(edit: Edit, task: Task) -> None:
        edit.record.add(Spending(**edit.record.about(task, file.agent), tokens=tokens, cost_usd=cost_usd))

    _for_each(file, [key], record_cost)


def ask(file: PlanFile, key: str, question: str, *, about: str | None = None, in_plan: bool = False) -> None:
    """Put a question to a person. One `about` a candidate leaves its hold as it is."""

    def record_question(edit: Edit, task: Task) -> None:
        edit.subjects = [task]
        questions.ask(edit.record, task, file.agent, question, candidate=about)
        if in_plan:
            edit.sign(task, "asked", question)

    _for_each(file, [key], record_question)


def withdraw_question(file: PlanFile, key: str, candidate: str, answer: str) -> None:
    def record_answer(edit: Edit, task: Task) -> None:
        if question := edit.record.entry(task).question:
            basics = edit.record.about(task, file.agent)
            edit.record.add(Reply(**basics, of=question.key, note=answer, candidate=candidate))

    _for_each(file, [key], record_answer)


def mark_failed(file: PlanFile, keys: Sequence[str], *, in_plan: bool) -> None:
    """Record their failure and, with `in_plan`, write it into the plan with what was tried."""

    def record_failure(edit: Edit, task: Task) -> None:
        if not in_plan:
            edit.record.settle("failed", task, None)
        elif task.is_open:
            edit.subjects = [*edit.subjects, task]
            for line in unwritten_notes(edit.record, task):
                edit.note(task, line)
            give_back(edit, task, None, failed=True)

    _for_each(file.as_agent(None), keys, record_failure)


def record_landing(
    file: PlanFile, agents: Mapping[str, str], *, branch: str, parent: str, since: float, keep_steps: bool
) -> None:
    """The tasks with these keys, done by these agents, are on the branch.

    Their ticks' commits come after `parent` and `since`, by which a revert is noticed. With `keep_steps`, an
    agent who has begun a `Task N` heading gets its next step.
    """

    def change(edit: Edit) -> None:
        record = edit.record
        tasks = {task: agent or None for key, agent in agents.items() if (task := record.find(key))}
        edit.subjects = list(tasks)
        for task, agent in tasks.items():
            entry = record.entry(task)
            if entry.kind != "finished":
                place: Whereabouts = {**record.place, "branch": branch}
                record.settle("finished", task, agent, heads=[parent], time=since, place=place)
            if keep_steps and agent and entry.claim and (step := next_step(edit.plan, task, {task.position})):
                record.claim(step, agent, entry.claim.seconds, reserved=True)

    file.edit("land_task", change, force=True)


def drafted_tick(file: PlanFile, key: str, note: str | None, *, checklist: bool) -> bytes:
    """The file's plan as `complete_task` would leave it. It refuses as that does, and writes nothing."""
    edit = Edit(file, file.reconciled())
    record = edit.record
    task = record.find(key)
    assert task
    entry = record.entry(task)
    if task.done and entry.outcome and entry.kind == "finished" and not record.is_here(entry.outcome):
        raise NotReady(
            f"Task {task.id} was finished by {entry.outcome.agent or 'somebody else'} meanwhile.",
            "Your work is committed here. To land it all the same, call reopen_task first.",
        )
    for line in unwritten_notes(record, task, lasting=edit.plan):
        edit.note(task, line)
    if not task.done or entry.kind == "reopened":
        finish(edit, [task], note, checklist=checklist, force=False)
    return edit.finish().after.data


def take_back_finish(file: PlanFile, key: str, trunk_plan: Plan | None) -> None:
    """Untick a task that its agent had ticked before its landing failed, and give it the claim back."""

    def reopen(edit: Edit, task: Task) -> None:
        record = edit.record
        entry = record.entry(task)
        theirs = record.find(key, trunk_plan) if trunk_plan else None
        is_own_finish = entry.outcome and entry.kind == "finished" and record.is_here(entry.outcome)
        if task.done and is_own_finish and not (theirs and theirs.done):
            edit.rewrite(task, edit.line(task)._replace(mark=" "))
            record.settle("reopened", task, file.agent, was_here=True)
            if file.agent:
                record.claim(task, file.agent, _LEASE_SECONDS)

    _for_each(file, [key], reopen)


def _for_each(file: PlanFile, keys: Sequence[str], step: Callable[[Edit, Task], None]) -> None:
    def change(edit: Edit) -> None:
        for task in filter(None, map(edit.record.find, keys)):
            step(edit, task)

    file.edit("run", change, force=True)
