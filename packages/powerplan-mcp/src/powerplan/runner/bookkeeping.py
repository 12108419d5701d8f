"""The run's candidates. Each change of stage is stored, told to the team record, and reported."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from planwork_core.wording import listed
from powerplan.landing.queue import HOLDING, Candidate, Cause, Queue, Setback, Stage
from powerplan.landing.trunk_branch import TrunkBranch
from powerplan.logs import end_of
from powerplan.progress.events import RunEventKind
from powerplan.runner.blame import Blame
from powerplan.runner.following import FollowedPlan, Moment
from powerplan.runner.reporting import Halt, Reporter
from powerplan.team import candidates as record

_EVENTS: dict[Cause, RunEventKind] = {
    "asked": "asked",
    "stopped": "kept",
    "doubt": "failed",
    "failed": "failed",
}
_MOST_EXHAUSTED = 5


class Books:
    def __init__(self, trunk: TrunkBranch, plan: FollowedPlan, reporter: Reporter, blame: Blame) -> None:
        self._trunk = trunk
        self._plan = plan
        self._reporter = reporter
        self._blame = blame
        self.queue = Queue(trunk.project)
        self.by_name = {each.name: each for each in self.queue.all() if not each.is_by_hand}

    def at(self, *stages: Stage) -> list[Candidate]:
        """In the queue's order."""
        return sorted((each for each in self.by_name.values() if each.stage in stages), key=lambda c: c.since)

    def move(self, candidate: Candidate, stage: Stage) -> Candidate:
        candidate = self.by_name[candidate.name] = replace(candidate, stage=stage, since=time.time())
        self.queue.put(candidate)
        self.tell_record(candidate)
        return candidate

    def tell_record(self, candidate: Candidate) -> None:
        change = record.hold if candidate.stage in HOLDING else record.release
        self._plan.tell(candidate.agent, lambda file: change(file, candidate.keys, candidate.name))

    def pass_gates(self, candidate: Candidate, *, is_reviewed: bool = False) -> None:
        """Those after the guard."""
        self._blame.excused.discard(candidate.name)
        is_approved = self.queue.is_approved(candidate)
        if candidate.wants_review and not (is_reviewed or is_approved):
            self.move(candidate, "review")
        elif candidate.submodules and self._trunk.remote and not is_approved:
            self.hold(candidate, f"Push its new commits in {listed(candidate.submodules)} first.")
        elif candidate.wants_approval and not is_approved:
            self.hold(candidate, "It waits for approval.")
        else:
            self._reporter.say("queued", self.move(candidate, "queued"), text=candidate.title)

    def hold(self, candidate: Candidate, reason: str, output: str = "") -> None:
        question = f"{reason} May it land? See powerplan diff {candidate.ids[0]}."
        # The question comes first, since a held candidate without one has been answered.
        self._plan.tell(
            candidate.agent, lambda file: record.ask(file, candidate.keys[0], question, about=candidate.name)
        )
        self.move(replace(candidate, setback=Setback("guard", reason)), "held")
        self._reporter.say("held", candidate, text=reason, output=output)

    def set_back(
        self, candidate: Candidate, setback: Setback, moment: Moment, objections: Sequence[str] = ()
    ) -> None:
        stage, counts, is_last = self._blame.judge(candidate, setback.cause, moment)
        if candidate.stage == "queued":
            # Its fault may have been what made their agents or their hooks fail.
            for each in self._standing_on(candidate, "working", "repair"):
                self._blame.forgive(each)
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
        kind = _EVENTS.get(setback.cause, "failed" if counts else "returned")
        output = self._output(setback) if kind == "failed" else setback.detail
        self._reporter.say(
            kind, candidate, text=setback.reason + _left_out(candidate), log=setback.log, output=output
        )
        if setback.cause == "failed" and is_last:
            self._mark_failed(candidate)

    @property
    def exhausted(self) -> list[Candidate]:
        return [each for each in self.at("repair") if each.name in self._blame.exhausted]

    @property
    def halt(self) -> Halt | None:
        """When one task after another fails, the fault is not theirs."""
        exhausted = self.exhausted
        if len(exhausted) < _MOST_EXHAUSTED or not (last := exhausted[-1].setback):
            return None
        return Halt(
            f"{len(exhausted)} tasks failed with no landing between, so they are left open. {last.reason}",
            self._output(last),
            "Can the agent edit files, and do your hooks work in a workspace?",
        )

    def fail_exhausted(self) -> None:
        for candidate in self.exhausted:
            self._mark_failed(candidate)

    def forgive_exhausted(self) -> None:
        for candidate in self.exhausted:
            self._blame.forgive(self.move(replace(candidate, is_forgiven=True), candidate.stage))

    def give_up(self, candidate: Candidate, stage: Stage, reason: str, remedy: str = "") -> None:
        """What stands on it then moves onto the trunk, unless it comes back as it was."""
        self._blame.exhausted.discard(candidate.name)
        self.move(candidate, stage)
        for each in self._standing_on(candidate, "unfinished", *HOLDING):
            self.by_name[each.name] = replace(each, has_grace=True)
            self.queue.put(self.by_name[each.name])
        self._reporter.say("given up", candidate, text=reason, remedy=remedy)

    def landed(self, candidates: list[Candidate]) -> None:
        """The earlier attempts at their tasks go too."""
        keys = {key for each in candidates for key in each.keys}
        for each in candidates:
            self.by_name.pop(each.name, None)
        if candidates:
            self.fail_exhausted()
        self.remove([each for each in self.at("abandoned", "unfinished") if keys.issuperset(each.keys)])

    def remove(self, candidates: list[Candidate]) -> None:
        self.queue.remove(candidates)
        for each in candidates:
            self.by_name.pop(each.name, None)

    def _standing_on(self, beneath: Candidate, *stages: Stage) -> list[Candidate]:
        return [each for each in self.at(*stages) if not set(each.needs).isdisjoint(beneath.keys)]

    def _output(self, setback: Setback) -> str:
        return end_of(self._trunk.project.logs / setback.log) if setback.log else setback.detail

    def _ask(self, candidate: Candidate, question: str) -> None:
        self._plan.tell(
            candidate.agent,
            lambda file: record.ask(file, candidate.keys[0], question, in_plan=self._plan.is_writable),
        )

    def _note(self, candidate: Candidate, setback: Setback, *, counts: bool, is_last: bool) -> None:
        note = setback.reason + (candidate.whereabouts if is_last else "") + _left_out(candidate)
        note += f" Log: {setback.log}" if setback.log else ""
        self._plan.tell(
            candidate.agent,
            lambda file: record.record_attempt(
                file, candidate.keys[0], candidate.name, note, log=setback.log or None, counts=counts
            ),
        )

    def _mark_failed(self, candidate: Candidate) -> None:
        task, reason = candidate.ids[0], candidate.setback.reason if candidate.setback else ""
        remedy = f"powerplan logs {task}; to start it afresh, powerplan reopen-task {task}"
        self.give_up(candidate, "abandoned", reason, remedy)
        self._plan.tell(
            None, lambda file: record.mark_failed(file, candidate.keys, in_plan=self._plan.is_writable)
        )


def _left_out(candidate: Candidate) -> str:
    return f" Left out: {listed(candidate.left_out, 5)}." if candidate.left_out else ""
