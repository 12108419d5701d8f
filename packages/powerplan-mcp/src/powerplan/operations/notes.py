"""Reading a task's whole brief, and adding to it."""

from typing import Annotated, TypedDict

from powerplan.errors import NotReady
from powerplan.operations import text_arguments
from powerplan.operations.results import Written, written
from powerplan.operations.task_arguments import named_task
from powerplan.plan.lookup import find_task
from powerplan.plan.model import Task
from powerplan.plan.notes import notes_of, signed_in, signed_line
from powerplan.plan.rows import TaskRow, task_row
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.events import Note
from powerplan.team import questions
from powerplan.team.brief import TaskBrief, brief_of
from powerplan.team.readiness import Readiness
from powerplan.team.reasons import describe
from powerplan.team.reconciling import surveyed


class BriefReply(TypedDict):
    task: TaskBrief


class Noted(Written):
    task: TaskRow


def get_task(plan: PlanFile, task: str) -> BriefReply:
    """A task's whole brief: notes, checklist, goal, needs and earlier attempts."""
    readiness = Readiness.of(plan)
    found = find_task(readiness.plan, task)
    brief = brief_of(readiness, found)
    describe(brief, readiness.standing(found))
    return {"task": brief}


def add_note(
    plan: PlanFile,
    task: str,
    text: str,
    answer: Annotated[bool, "It answers the task's question"] = False,
) -> Noted:
    """Add a signed line under a task."""
    note = text_arguments.one_line("text", " ".join(text.split()))

    def change(edit: Edit) -> Task:
        noted = named_task(edit, task)
        edit.subjects = [noted]
        edit.summary = f"{noted.words[:100]}: {note}"
        if answer:
            _answer(edit, noted, note)
        else:
            edit.sign(noted, "note", note)
            edit.record.add(Note(**edit.record.about(noted, plan.agent), note=note))
        return noted

    result = plan.edit("add_note", change)
    if not answer and result.record.entry(result.value).question:
        result.warnings.append("Its question is still open. To answer that, pass answer=true.")
    message = "answered 1 question" if answer else "added 1 note"
    return {**written(plan, result, message), "task": task_row(result.outcome.now(result.value), placed=True)}


def _answer(edit: Edit, task: Task, text: str) -> None:
    question = questions.open_questions(surveyed(edit.file, edit.record)).get(task.position)
    if question is None:
        raise NotReady(f"Task {task.id} has no open question.", "Leave answer out to add a note.")
    asked = edit.record.entry(task).question
    if asked is None:
        asked = questions.ask(edit.record, task, question.agent, question.text)
    if ("asked", question.text) not in [
        (line.verb, line.text) for line in signed_in(notes_of(edit.plan, task))
    ]:
        edit.note(task, signed_line("asked", question.agent, asked.time, question.text))
    edit.sign(task, "answer", text)
    questions.answer(edit.record, task, asked, edit.agent, text)
