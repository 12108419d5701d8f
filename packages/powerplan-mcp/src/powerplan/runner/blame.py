"""Whose fault a failure was. It counts at once, and is taken back if the fault turns out to lie elsewhere."""

from __future__ import annotations

from collections import Counter

from powerplan.landing.queue import Candidate, Cause
from powerplan.runner.following import FollowedPlan, Moment
from powerplan.runner.policy.stages import Consequence, consequence
from powerplan.team.candidates import add_attempts


class Blame:
    def __init__(self, plan: FollowedPlan, attempts: int) -> None:
        self._plan = plan
        self._attempts = attempts
        self.exhausted: set[str] = set()
        """The candidates that have had their last attempt. A landing shows that the fault was their own."""
        self.excused: set[str] = set()
        """Those whose agents are at work on top of a candidate that has since been sent back."""
        self._counted: Counter[str] = Counter()
        """In this run."""
        self._since_last_pass: list[Candidate] = []
        """Those that the check has failed."""

    def attempts_left(self, candidate: Candidate, moment: Moment) -> int:
        return self._attempts - moment.keys.facts(candidate.keys[0]).failed_attempts

    def judge(self, candidate: Candidate, cause: Cause, moment: Moment) -> Consequence:
        """The caller records the attempt, with its reason."""
        left, is_excused = self.attempts_left(candidate, moment), candidate.name in self.excused
        self.excused.discard(candidate.name)
        result = consequence(candidate, cause, attempts_left=left, is_excused=is_excused)
        self._counted[candidate.name] += result.counts
        if result.counts and cause == "check":
            self._since_last_pass.append(candidate)
        if result.is_last:
            self.exhausted.add(candidate.name)
        return result

    def end_doubt(self, candidate: Candidate, moment: Moment) -> None:
        """Its agent failed with no change, and another task's has succeeded since."""
        self._add(candidate, 1)
        if candidate.stage == "repair" and self.attempts_left(candidate, moment) <= 1:
            self.exhausted.add(candidate.name)

    def forgive(self, candidate: Candidate) -> None:
        """Take back all that this run has counted, and what a session under way may add."""
        self._add(candidate, -self._counted[candidate.name])
        if candidate.stage == "working":
            self.excused.add(candidate.name)

    def note_pass(self) -> None:
        self._since_last_pass.clear()

    def note_red_trunk(self) -> None:
        """It may have been red already when the check failed on them."""
        while self._since_last_pass:
            self._add(self._since_last_pass.pop(), -1)

    def _add(self, candidate: Candidate, count: int) -> None:
        self._counted[candidate.name] += count
        if count < 0:
            self.exhausted.discard(candidate.name)
        if count:
            self._plan.tell(None, lambda file: add_attempts(file, candidate.keys[0], count))
