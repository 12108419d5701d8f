"""A task's title and notes, and a goal, with every line that their author wrote."""

from __future__ import annotations

import re
from itertools import takewhile
from textwrap import dedent

from powerplan.markdown.task_line import remargined
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.notes import own_spans
from powerplan.plan.steps import end_with_body

_CAPTION = r"[*_]*\w[\w ]{0,24}[*_]*:[*_]*(?:\s|$)"
_OWN_LINE = re.compile(rf"{_CAPTION}|\|")
_ENDS_A_PARAGRAPH = re.compile(rf"\s*(?:$|[-*+>|]\s|[0-9]+[.)]\s|#|```|~~~|<|[-=]{{3}}|(?=[*_]){_CAPTION})")
_CODE_OR_EMPHASIS = re.compile(
    r"""`[^`]*`
    | (?<![\w/*~\\]) (?P<mark> \*{1,3} | ~~ | _{1,3} (?= [^\s_]+ \s )) (?= [^\s/*.~_] | \.\w+\*\* )
      (?P<words> (?: `[^`]*` | [^`] ){1,300}? ) (?<= [^\s/] ) (?P=mark) (?! [\w/*] )""",
    re.VERBOSE,
)


def without_emphasis(text: str) -> str:
    """Code, globs such as src/**/*.py and names such as __init__ keep their marks."""
    return _CODE_OR_EMPHASIS.sub(lambda found: without_emphasis(found["words"] or "") or found[0], text)


def title_and_notes(plan: Plan, task: Task) -> tuple[str, list[str]]:
    """The notes keep their bullets, blank lines and indentation."""
    lines = [line for span in own_spans(plan, task) for line in plan.text_between(*span).splitlines()]
    title = [task.words]
    if lines:
        margin = plan.first_line(task).inner_margin
        lines = [remargined(line, margin, "").rstrip() for line in lines]
        for words, line in zip(task.item.wrapped, lines, strict=False):
            if title[-1].endswith(":") or _OWN_LINE.match(words) or _indent(line) > _indent(lines[0]):
                break
            title.append(words)
    own = dedent("\n".join(lines[len(title) - 1 :]))
    body = plan.text_between(task.end, end_with_body(plan, task))
    notes = "\n".join([*own.splitlines(), *body.splitlines()]).strip("\n")
    return without_emphasis(" ".join(filter(None, title))), notes.splitlines()


def whole_goal(plan: Plan, section: Section) -> str | None:
    """With the lines that it is wrapped over."""
    if section.goal is None:
        return None
    below = plan.text_between(min(plan.line_end(section.goal[1]), section.end), section.end).splitlines()
    wrapped = takewhile(lambda line: not _ENDS_A_PARAGRAPH.match(line), below)
    return without_emphasis(" ".join([plan.goal(section) or "", *map(str.strip, wrapped)]).strip()) or None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
