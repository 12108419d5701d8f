"""Following what a person does to a run's tasks: taking them away, rewriting them, answering or approving."""

from __future__ import annotations

import time
from dataclasses import replace

from powerplan.landing.grafting import task_text
from powerplan.landing.queue import HOLDING, Candidate, Setback, Stage
from powerplan.runner.bookkeeping import Books
from powerplan.runner.following import FollowedPlan, Moment
from powerplan.team.candidates import withdraw_question

_GONE_SECONDS = 1
"""An editor that saves, or git, can make a task vanish for a moment."""


class Person:
    def __init__(self, books: Books, plan: FollowedPlan) -> None:
        self._books = books
        self._plan = plan
        self.taken_away: set[str] = set()
        """The keys of the tasks that this run does not take again."""
        self.missing_since: dict[str, float] = {}
        """By the candidates whose tasks the plan lacks."""

    def follow(self, moment: Moment) -> bool:
        """Act on what has been done to the tasks that wait. Whether anything was."""
        books, before = self._books, dict(self._books.by_name)
        for candidate in books.at(*HOLDING):
            if reason := self.why_withdrawn(candidate, moment):
                self.withdraw(candidate, reason, moment)
            elif candidate.name in self.missing_since:
                continue
            elif candidate.stage == "held":
                self._follow_answer(candidate, moment)
            elif candidate.stage != "repair" and self._is_rewritten(candidate, moment):
                books.set_back(candidate, Setback("rewritten", "The task was rewritten."), moment)
        return before != books.by_name

    def why_withdrawn(self, candidate: Candidate, moment: Moment) -> str | None:
        """How its tasks have been taken away, if they have."""
        if len(moment.tasks(candidate.keys)) < len(candidate.keys):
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
            self._close_question(candidate, reason)
        # A task that has vanished or was put off may come back as it was, such as from a stash.
        has_vanished = self.missing_since.pop(candidate.name, None) is not None
        may_return = has_vanished or any(map(moment.is_put_off, moment.tasks(candidate.keys)))
        if not may_return:
            self.taken_away.update(candidate.keys)
        stopped = replace(candidate, setback=Setback("stopped", reason))
        stage: Stage = "unfinished" if may_return else "abandoned"
        self._books.give_up(stopped, stage, reason + candidate.whereabouts)

    def _is_rewritten(self, candidate: Candidate, moment: Moment) -> bool:
        """The trunk's commit lacks what the person has not committed, so only their copy can tell."""
        text = task_text(moment.saved, moment.tasks(candidate.keys))
        return text != candidate.task_text and not self._plan.is_mirror

    def _follow_answer(self, candidate: Candidate, moment: Moment) -> None:
        facts = moment.keys.facts(candidate.keys[0])
        if self._books.queue.is_approved(candidate):
            self._close_question(candidate, "Approved.")
            self._books.pass_gates(candidate)
        elif facts.question is None:
            answer = Setback("answer", "A person has answered.", detail=facts.last_note or "")
            self._books.set_back(candidate, answer, moment)

    def _close_question(self, candidate: Candidate, text: str) -> None:
        self._plan.tell(None, lambda file: withdraw_question(file, candidate.keys[0], candidate.name, text))
