"""The run's candidates. Each change of stage is stored, told to the team record, and reported."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from planwork_core.wording import listed
from powerplan.landing.grafting import task_text
from powerplan.landing.queue import HOLDING, Candidate, Cause, Queue, Setback, Stage
from powerplan.landing.trunk_branch import TrunkBranch
from powerplan.logs import end_of
from powerplan.progress.events import RunEventKind
from powerplan.runner.following import FollowedPlan, Moment
from powerplan.runner.policy.stages import consequence
from powerplan.runner.reporting import Halt, Reporter
from powerplan.team import candidates as record

_EVENTS: dict[Cause, RunEventKind] = {
    "asked": "asked",
    "stopped": "kept",
    "doubt": "failed",
    "failed": "failed",
}
_MOST_EXHAUSTED = 5
_GONE_SECONDS = 1
"""An editor that saves, or git, can make a task vanish for a moment."""
_FORGOTTEN_SECONDS = 30 * 24 * 3600


class Books:
    def __init__(self, trunk: TrunkBranch, plan: FollowedPlan, reporter: Reporter, attempts: int) -> None:
        self._trunk = trunk
        self._plan = plan
        self._reporter = reporter
        self._attempts = attempts
        self._queue = Queue(trunk.project)
        self.by_name = {each.name: each for each in self._queue.all() if not each.is_by_hand}
        self.set_aside: set[str] = set()
        """The keys of the tasks that this run does not take again."""
        self.missing_since: dict[str, float] = {}
        self.exhausted: set[str] = set()
        """The candidates that have had their last attempt. A landing shows that the fault was their own."""
        self.excused: set[str] = set()
        """Those whose agents are at work on top of a candidate that has since been sent back."""
        self._counted: Counter[str] = Counter()

    def at(self, *stages: Stage) -> list[Candidate]:
        """In the queue's order."""
        return sorted((each for each in self.by_name.values() if each.stage in stages), key=lambda c: c.since)

    def move(self, candidate: Candidate, stage: Stage) -> Candidate:
        candidate = self.by_name[candidate.name] = replace(candidate, stage=stage, since=time.time())
        self._queue.put(candidate)
        self.tell_record(candidate)
        return candidate

    def tell_record(self, candidate: Candidate) -> None:
        if candidate.stage in HOLDING:
            self._plan.tell(candidate.agent, lambda file: record.hold(file, candidate.keys, candidate.name))
        elif candidate.stage != "working":
            self._plan.tell(
                candidate.agent, lambda file: record.release(file, candidate.keys, candidate.name)
            )

    def pass_gates(self, candidate: Candidate, *, is_reviewed: bool = False) -> None:
        """Those after the guard."""
        self.excused.discard(candidate.name)
        is_approved = self._queue.is_approved(candidate)
        if candidate.wants_review and not (is_reviewed or is_approved):
            self.move(candidate, "review")
        elif candidate.submodules and self._trunk.remote and not is_approved:
            self.hold(candidate, f"Push its new commits in {listed(candidate.submodules)} first.")
        elif candidate.wants_approval and not is_approved:
            self.hold(candidate, "It waits for approval.")
        else:
            self._reporter.say("queued", self.move(candidate, "queued"), text=candidate.title)

    def is_approved(self, candidate: Candidate) -> bool:
        return self._queue.is_approved(candidate)

    def hold(self, candidate: Candidate, reason: str, output: str = "") -> None:
        question = f"{reason} May it land? See powerplan diff {candidate.ids[0]}."
        # The question comes first, since a held candidate without one has been answered.
        self._plan.tell(
            candidate.agent, lambda file: record.ask(file, candidate.keys[0], question, about=candidate.name)
        )
        self.move(replace(candidate, setback=Setback("guard", reason)), "held")
        self._reporter.say("held", candidate, text=reason, output=output)

    def attempts_left(self, candidate: Candidate, moment: Moment) -> int:
        return self._attempts - moment.keys.facts(candidate.keys[0]).failed_attempts

    def set_back(
        self, candidate: Candidate, setback: Setback, moment: Moment, objections: Sequence[str] = ()
    ) -> None:
        left = self.attempts_left(candidate, moment)
        is_excused = candidate.name in self.excused
        self.excused.discard(candidate.name)
        stage, counts, is_last = consequence(
            candidate, setback.cause, attempts_left=left, is_excused=is_excused
        )
        if candidate.stage == "queued":
            self._excuse_what_stands_on(candidate)
        candidate = replace(
            candidate,
            # After an interruption, what it was to mend is still to be mended.
            setback=candidate.setback if setback.is_interruption and candidate.setback else setback,
            objections=list(dict.fromkeys((*candidate.objections, *objections))),
            has_grace=candidate.has_grace and setback.cause != "check",
            session=None if setback.cause == "overrun" else candidate.session,
        )
        if stage == "held":
            self.hold(candidate, setback.reason)
            return
        if setback.cause == "asked":
            self._ask(candidate, setback.reason)
        elif setback.cause not in ("limit", "money", "answer"):
            self._note(candidate, setback, counts=counts, is_last=is_last or stage != "repair")
        candidate = self.move(candidate, stage)
        self._counted[candidate.name] += counts
        kind = _EVENTS.get(setback.cause, "failed" if counts else "returned")
        output = (
            end_of(self._trunk.project.logs / setback.log)
            if setback.log and kind == "failed"
            else setback.detail
        )
        self._reporter.say(
            kind, candidate, text=setback.reason + _left_out(candidate), log=setback.log, output=output
        )
        if setback.cause == "failed":
            self._give_up(candidate)
        elif is_last:
            self.exhausted.add(candidate.name)

    def send_back_conflict(self, candidate: Candidate, files: list[str], moment: Moment) -> None:
        conflict = Setback("conflict", f"It conflicts with other work in {listed(files, 5)}.")
        self.set_back(replace(candidate, conflicts=files), conflict, moment)

    def count_attempt(self, name: str, moment: Moment) -> None:
        """A failure that was in doubt has turned out to be the task's own."""
        candidate = self.by_name.get(name)
        if candidate is None or candidate.stage not in ("repair", "working") or candidate.setback is None:
            return
        self.add_attempts(candidate, 1)
        if candidate.stage == "repair" and self.attempts_left(candidate, moment) <= 1:
            self.exhausted.add(name)

    def add_attempts(self, candidate: Candidate, count: int) -> None:
        self._counted[candidate.name] += count
        self._plan.tell(None, lambda file: record.add_attempts(file, candidate.keys[0], count))

    @property
    def halt(self) -> Halt | None:
        """When one task after another fails, the fault is not theirs."""
        if len(self.exhausted) < _MOST_EXHAUSTED:
            return None
        last = max((self.by_name[name] for name in self.exhausted), key=lambda each: each.since).setback
        return Halt(
            f"{len(self.exhausted)} tasks failed with no landing between, so they are left open. "
            f"{last.reason if last else ''}",
            end_of(self._trunk.project.logs / last.log) if last and last.log else "",
            "Can the agent edit files, and do your hooks work in a workspace?",
        )

    def close_exhausted(self, *, forgives: bool = False) -> None:
        """Mark them as failed, or take back the attempts that this run has counted."""
        while self.exhausted:
            candidate = self.by_name[self.exhausted.pop()]
            if forgives:
                self.move(replace(candidate, is_forgiven=True), candidate.stage)
                self.add_attempts(candidate, -self._counted[candidate.name])
            else:
                self._give_up(candidate)

    def landed(self, candidates: list[Candidate]) -> None:
        """The earlier attempts at their tasks go too."""
        keys = {key for each in candidates for key in each.keys}
        for each in candidates:
            self.by_name.pop(each.name, None)
        if candidates:
            self.close_exhausted()
        self._remove([each for each in self.at("abandoned", "unfinished") if keys.issuperset(each.keys)])

    def why_withdrawn(self, candidate: Candidate, moment: Moment) -> str | None:
        """How a person has taken its tasks away, if they have."""
        tasks = moment.tasks(candidate.keys)
        if len(tasks) < len(candidate.keys):
            since = self.missing_since.setdefault(candidate.name, time.time())
            is_sure = time.time() - since > _GONE_SECONDS and not self._plan.is_mirror
            return "It was deleted from the plan." if is_sure else None
        self.missing_since.pop(candidate.name, None)
        if any(moment.is_over(key) for key in candidate.keys):
            return "It was dropped, put off, or done in some other way."
        facts = [moment.keys.facts(key) for key in candidate.keys]
        is_ours = all(
            each.candidate == candidate.name or candidate.agent in (each.claimed_by, each.lapsed_for)
            for each in facts
        )
        return None if is_ours else "It was taken away."

    def withdraw(self, candidate: Candidate, reason: str, moment: Moment) -> None:
        if candidate.stage == "held":
            self._answer(candidate, reason)
        self.exhausted.discard(candidate.name)
        # A task that has vanished or was put off may come back as it was, such as from a stash.
        has_vanished = self.missing_since.pop(candidate.name, None) is not None
        may_return = has_vanished or any(map(moment.is_put_off, moment.tasks(candidate.keys)))
        self.move(
            replace(candidate, setback=Setback("stopped", reason)),
            "unfinished" if may_return else "abandoned",
        )
        if not may_return:
            self.set_aside.update(candidate.keys)
        self._give_grace(candidate)
        self._reporter.say("given up", candidate, text=f"{reason}{_kept(candidate)}")

    def follow_person(self, moment: Moment) -> bool:
        """Act on what has been done to the tasks that wait. Whether anything was."""
        before = dict(self.by_name)
        for candidate in self.at(*HOLDING):
            if reason := self.why_withdrawn(candidate, moment):
                self.withdraw(candidate, reason, moment)
            elif candidate.name in self.missing_since:
                continue
            elif candidate.stage == "held":
                self._follow_answer(candidate, moment)
            elif candidate.stage != "repair" and self._is_rewritten(candidate, moment):
                self.set_back(candidate, Setback("rewritten", "The task was rewritten."), moment)
        return before != self.by_name

    def tidy(self, moment: Moment) -> None:
        """Remove the attempts at tasks that are done or dropped, or have long been gone."""
        stored = self._queue.all()
        kept = [each for each in stored if each.is_by_hand or each.stage in ("abandoned", "unfinished")]
        over = [each for each in kept if all(map(moment.is_over, each.keys))]
        over = [each for each in over if not any(map(moment.is_put_off, moment.tasks(each.keys)))]
        self._remove(
            [
                each
                for each in over
                if moment.tasks(each.keys) or time.time() - each.since > _FORGOTTEN_SECONDS
            ]
        )

    def _is_rewritten(self, candidate: Candidate, moment: Moment) -> bool:
        """The trunk's commit lacks what the person has not committed, so only their copy can tell."""
        text = task_text(moment.saved, moment.tasks(candidate.keys))
        return text != candidate.task_text and not self._plan.is_mirror

    def _follow_answer(self, candidate: Candidate, moment: Moment) -> None:
        facts = moment.keys.facts(candidate.keys[0])
        if self._queue.is_approved(candidate):
            self._answer(candidate, "Approved.")
            self.pass_gates(candidate)
        elif facts.question is None:
            answer = Setback("answer", "A person has answered.", detail=facts.last_note or "")
            self.set_back(candidate, answer, moment)

    def _answer(self, candidate: Candidate, text: str) -> None:
        self._plan.tell(
            None, lambda file: record.withdraw_question(file, candidate.keys[0], candidate.name, text)
        )

    def _ask(self, candidate: Candidate, question: str) -> None:
        self._plan.tell(
            candidate.agent,
            lambda file: record.ask(file, candidate.keys[0], question, in_plan=self._plan.is_writable),
        )

    def _note(self, candidate: Candidate, setback: Setback, *, counts: bool, is_last: bool) -> None:
        note = setback.reason + (_kept(candidate) if is_last else "") + _left_out(candidate)
        note += f" Log: {setback.log}" if setback.log else ""
        self._plan.tell(
            candidate.agent,
            lambda file: record.record_attempt(
                file, candidate.keys[0], candidate.name, note, log=setback.log or None, counts=counts
            ),
        )

    def _give_up(self, candidate: Candidate) -> None:
        self.move(candidate, "abandoned")
        self._plan.tell(
            None, lambda file: record.mark_failed(file, candidate.keys, in_plan=self._plan.is_writable)
        )
        self._give_grace(candidate)
        task, reason = candidate.ids[0], candidate.setback.reason if candidate.setback else ""
        remedy = f"powerplan logs {task}; to start it afresh, powerplan reopen-task {task}"
        self._reporter.say("given up", candidate, text=reason, remedy=remedy)

    def _excuse_what_stands_on(self, faulty: Candidate) -> None:
        """Its fault may have been what made their agents or their hooks fail."""
        for each in self.at("working", "repair"):
            if not set(each.needs).isdisjoint(faulty.keys):
                if each.stage == "working":
                    self.excused.add(each.name)
                if count := self._counted[each.name]:
                    self.add_attempts(each, -count)
                self.exhausted.discard(each.name)

    def _give_grace(self, gone: Candidate) -> None:
        """To those that stand on it, if it does not come back as it was."""
        for each in self.by_name.values():
            if not set(each.needs).isdisjoint(gone.keys) and each.stage != "working":
                self.by_name[each.name] = replace(each, has_grace=True)
                self._queue.put(self.by_name[each.name])

    def _remove(self, candidates: list[Candidate]) -> None:
        self._queue.remove(candidates)
        for each in candidates:
            self.by_name.pop(each.name, None)


def _kept(candidate: Candidate) -> str:
    return f" Its changes are on {candidate.ref}." if candidate.files else ""


def _left_out(candidate: Candidate) -> str:
    return f" Left out: {listed(candidate.left_out, 5)}." if candidate.left_out else ""
