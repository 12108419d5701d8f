"""The lines under a task: its notes, and the signed lines that agents leave there."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from powerplan.markdown.patterns import pattern
from powerplan.markdown.task_line import remargined
from powerplan.plan.model import Plan, Task
from powerplan.plan.steps import end_with_body

Verb = Literal["tried", "note", "done", "asked", "answer"]

_SIGNED = pattern(
    r"\s*(?:- )?(tried|note|done|asked|answer) \((?:(.*?), )?[0-9]{4}-[0-9]{2}-[0-9]{2}\): (.*)"
)
_TYPED_ANSWER = pattern(
    r"\s*(?:[-*+>] +)?[*_]*answer[*_]*(?: ?\(([^()]*)\))?\s?:[*_]*\s*(\S.*)", re.IGNORECASE
)
_BULLET = pattern(r"[-*+] (?=\S)")


class Signed(NamedTuple):
    verb: str
    agent: str | None
    text: str


def signed_line(verb: Verb, agent: str | None, when: float, text: str) -> str:
    day = time.strftime("%Y-%m-%d", time.localtime(when))
    return f"{verb} ({agent}, {day}): {text}" if agent else f"{verb} ({day}): {text}"


def is_signed(line: str) -> bool:
    return _SIGNED.match(line) is not None


def signed_in(notes: Iterable[str]) -> list[Signed]:
    """An `answer:` that a person has typed counts too."""
    found = []
    for note in notes:
        if line := _SIGNED.fullmatch(note):
            found.append(Signed(*line.groups()))
        elif line := _TYPED_ANSWER.fullmatch(note):
            found.append(Signed("answer", line[1], line[2]))
    return found


def own_spans(plan: Plan, task: Task) -> list[tuple[int, int]]:
    """The parts of the file under a task that belong to none of the tasks nested in it."""
    start, spans = plan.line_end(task.bullet), []
    for nested in plan.nested_in(task):
        if nested.parent is task:
            spans.append((start, plan.line_start(nested.bullet)))
            start = nested.end
    return [span for span in (*spans, (start, task.end)) if span[0] < span[1]]


def notes_of(plan: Plan, task: Task, *, with_body: bool = False) -> list[str]:
    """The lines under a task, without its margin and the outermost bullets.

    `with_body` adds a step's unindented text.
    """
    spans = own_spans(plan, task)
    lines = [line for span in spans for line in plan.text_between(*span).splitlines() if line.strip(" \t>")]
    notes = []
    if lines:
        margin = plan.first_line(task).inner_margin
        lines = [remargined(line, margin, "").rstrip() for line in lines]
        common = min(len(line) - len(line.lstrip(" ")) for line in lines)
        notes = [
            line[bullet.end() :] if (bullet := _BULLET.match(line, common)) else line[common:]
            for line in lines
        ]
    if with_body:
        notes += [
            line for line in plan.text_between(task.end, end_with_body(plan, task)).splitlines() if line
        ]
    return notes
