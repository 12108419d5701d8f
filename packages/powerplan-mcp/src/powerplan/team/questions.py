"""The questions that workers have asked a person, and that hold their tasks until they are answered."""

from __future__ import annotations

import re
from typing import NamedTuple

from powerplan.plan.model import Plan, Task
from powerplan.plan.notes import Signed, notes_of, signed_in
from powerplan.storage.record.events import Event
from powerplan.storage.record.ledger import Entry
from powerplan.team.survey import Survey

_ASKED = re.compile(rb"- asked \(")


class Question(NamedTuple):
    task: Task
    text: str
    agent: str | None


def open_questions(survey: Survey) -> dict[int, Question]:
    """By the task's position. An answer that was typed into any copy goes into the record."""
    record, plan = survey.record, survey.plan
    found = {
        task.position: Question(task, asked.text, asked.agent)
        for task, asked in plan.derived(unanswered_in_file)
        if not _was_answered(record.entry(task), asked.text)
    }
    for origin, entry in record.active():
        task = record.find(origin) if entry.question else None
        if task and entry.question and not task.item.dropped:
            copies = (notes_of(plan, task), *survey.other_notes(task))
            answers = (_answer_to(entry.question, entry, signed_in(notes)) for notes in copies)
            if answer := next(filter(None, answers), None):
                about = {"of": entry.question["key"], "candidate": entry.question.get("candidate")}
                record.add("answered", task, answer.agent, note=answer.text, **about)
                found.pop(task.position, None)
            elif not task.done or task.position in survey.reopened:
                found[task.position] = Question(task, entry.question["note"], entry.question["agent"])
    return found


def unanswered_in_file(plan: Plan) -> list[tuple[Task, Signed]]:
    found = []
    starts = (each.start() for each in _ASKED.finditer(plan.blocks.text))
    for position in dict.fromkeys(plan.tasks_between(0, start).stop - 1 for start in starts):
        task = plan.entries.at(position) if position >= 0 else None
        while task:
            talk = [each for each in signed_in(notes_of(plan, task)) if each.verb in ("asked", "answer")]
            if talk and talk[-1].verb == "asked" and task.is_open and not task.item.dropped:
                found.append((task, talk[-1]))
            task = task.parent
    return list(dict(found).items())


def _was_answered(entry: Entry, question: str) -> bool:
    talk = [
        (event["kind"], event.get("note")) for event in entry.notes if event["kind"] in ("asked", "answered")
    ]
    return ("asked", question) in talk[:-1]


def _answer_to(question: Event, entry: Entry, lines: list[Signed]) -> Signed | None:
    """The first under the question. In a copy that lacks the question, any that answers no other."""
    asked = [nth for nth, line in enumerate(lines) if line.verb == "asked" and line.text == question["note"]]
    earlier = [event.get("note") for event in entry.notes if event["kind"] == "answered"]
    times_asked = sum(
        event["kind"] == "asked" and event.get("note") == question["note"] for event in entry.notes
    )
    if asked and len(asked) >= times_asked:
        return next((line for line in lines[asked[-1] :] if line.verb == "answer"), None)
    talk = [line for line in lines if line.verb in ("asked", "answer")]
    answers_another = len(talk) > 1 and talk[-2].verb == "asked"
    is_new = talk and talk[-1].verb == "answer" and talk[-1].text not in earlier and not answers_another
    return talk[-1] if is_new else None
