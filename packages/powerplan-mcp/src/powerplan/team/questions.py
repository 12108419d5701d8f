"""The questions that workers have asked a person, and that hold their tasks until they are answered."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from powerplan.plan.model import Plan, Task
from powerplan.plan.notes import Signed, notes_of, signed_in
from powerplan.storage.record.entry import Entry
from powerplan.storage.record.events import Question, Reply
from powerplan.storage.record.view import RecordView
from powerplan.team.survey import Survey

_ASKED = re.compile(rb"- asked \(")
_NEXT_TASK_OR_HEADING = re.compile(rb"(?m)^[ \t>]*(?:#|(?:[-*+]|[0-9]+[.)])\s+\[.\])")


class Unanswered(NamedTuple):
    task: Task
    text: str
    agent: str | None


def ask(
    record: RecordView,
    task: Task,
    agent: str | None,
    text: str,
    *,
    of: str = "",
    candidate: str | None = None,
) -> Question:
    """Record a question. `of` is the key of the hold that it ends."""
    earlier = [line.text for line in _talk(record.plan, task) if line.verb == "answer"] or ()
    return record.add(
        Question(**record.about(task, agent), note=text, of=of, candidate=candidate, earlier_answers=earlier)
    )


def answer(record: RecordView, task: Task, question: Question, agent: str | None, text: str) -> None:
    record.add(Reply(**record.about(task, agent), of=question.key, note=text, candidate=question.candidate))


def note_answers(survey: Survey) -> None:
    """Record the answers that were typed into any copy."""
    record = survey.record
    for key, entry in record.active():
        if entry.question and (task := record.find(key)):
            copies = ((survey.plan, task), *survey.twins(task))
            answers = (_answer_to(entry.question, entry, _talk(*copy)) for copy in copies)
            if typed := next(filter(None, answers), None):
                answer(record, task, entry.question, typed.agent, typed.text)


def open_questions(survey: Survey) -> dict[int, Unanswered]:
    """By the task's position."""
    record = survey.record
    found = {
        task.position: Unanswered(task, asked.text, asked.agent)
        for task, asked in survey.plan.derived(unanswered_in_file)
        if not _was_answered(record.entry(task), asked.text)
    }
    for key, entry in record.active():
        task = record.find(key) if entry.question else None
        if (
            task
            and entry.question
            and not task.item.dropped
            and (not task.done or task.position in survey.reopened)
        ):
            found[task.position] = Unanswered(task, entry.question.note, entry.question.agent)
    return found


def unanswered_in_file(plan: Plan) -> list[tuple[Task, Signed]]:
    found = {}
    starts = (each.start() for each in _ASKED.finditer(plan.blocks.text))
    for position in dict.fromkeys(plan.count_above(start) - 1 for start in starts):
        task = plan.entries[position] if position >= 0 else None
        while task:
            talk = _talk(plan, task)
            asked = [line for line in talk if line.verb == "asked"]
            # Each needs an answer of its own, and a second answer to an earlier one is none.
            is_answered = len(talk) >= 2 * len(asked) and not (
                asked and talk[0].verb == talk[-1].verb == "asked"
            )
            if not is_answered and task.is_open and not task.item.dropped:
                found[task] = asked[-1]
            task = task.parent
    return list(found.items())


def _talk(plan: Plan, task: Task) -> list[Signed]:
    """The questions and answers under a task. An answer need not be indented, so it may lie past its end."""
    lines = notes_of(plan, task)
    if not any(_ASKED.search(plan.source, each.bullet, each.end) for each in plan.nested_in(task)):
        following = _NEXT_TASK_OR_HEADING.search(plan.source, task.end)
        lines += plan.text_between(
            task.end, following.start() if following else len(plan.source)
        ).splitlines()
    return [line for line in signed_in(lines) if line.verb in ("asked", "answer")]


def _was_answered(entry: Entry, question: str) -> bool:
    talk = [event for event in entry.notes if isinstance(event, Question | Reply)]
    return any(isinstance(event, Question) and event.note == question for event in talk[:-1])


def _answer_to(question: Question, entry: Entry, talk: list[Signed]) -> Signed | None:
    """The first below the question. Else one that is new since it was asked, wherever it stands."""
    asked = [nth for nth, line in enumerate(talk) if line.verb == "asked" and line.text == question.note]
    times_asked = sum(isinstance(event, Question) and event.note == question.note for event in entry.notes)
    below = talk[asked[-1] :] if asked and len(asked) >= times_asked else []
    for line in below:
        if line.verb == "answer" and line.text not in question.earlier_answers:
            return line
    recorded = Counter(event.note for event in entry.notes if isinstance(event, Reply) and event.note)
    known = recorded | Counter(question.earlier_answers)
    answers = [line for line in talk if line.verb == "answer"]
    new = Counter(line.text for line in answers) - known
    return next((line for line in answers if line.text in new), None)
