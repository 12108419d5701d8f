"""Where a task ends when its body is not indented, as in plans of numbered steps."""

from __future__ import annotations

import re

from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Plan, Task

_STEP = pattern(r"[*_]*Step\s+[0-9]", re.IGNORECASE)
_BLANK_LINES = pattern(rb"(?:[ \t\r]*\n)*")
_FENCE = pattern(rb" {0,3}(?:```|~~~)")
_ENDS_A_STEP = pattern(rb"(?m)^ {0,3}(?:#{1,6}\s|(?:-{3,}|\*{3,}|_{3,})[ \t\r]*$)")


def is_step(task: Task) -> bool:
    return _STEP.match(task.words) is not None


def end_with_body(plan: Plan, task: Task) -> int:
    """A `Step N` owns all up to the next box, heading or rule.

    Any other task owns the code blocks just below it. That is only a guess, so they move but are not removed.
    """
    text = plan.blocks.text
    if task.parent or task.mark is None or b">" in text[plan.line_start(task.bullet) : task.bullet]:
        return task.end
    following = plan.count_above(task.end)
    limit = task.section.end
    if following < task.section.stop:
        limit = plan.line_start(plan.entries[following].bullet)
    if is_step(task):
        breaks = (each.start() for each in _ENDS_A_STEP.finditer(text, task.end, limit))
        limit = next((start for start in breaks if plan.literal_start(start + 1) is None), limit)
        body = text[task.end : limit].rstrip()
        return plan.line_end(task.end + len(body) - 1) if body else task.end
    end = task.end
    while (blank := _BLANK_LINES.match(text, end, limit)) and (
        fence := _FENCE.match(text, blank.end(), limit)
    ):
        span = plan.literal_span(fence.end() - 1)
        if span is None or span[1] >= len(text) - 1 and text.count(fence[0].strip(), *span) < 2:  # noqa: RUF021
            break  # It is never closed.
        end = plan.line_end(span[1] - 1)
    return end
