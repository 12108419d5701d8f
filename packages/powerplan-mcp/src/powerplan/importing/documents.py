"""Markdown with no boxes: Cursor's todos in front matter, or steps as headings, as in Claude's plan mode."""

from __future__ import annotations

import re
from collections.abc import Iterator

from powerplan.importing.fields import Fields, bad
from powerplan.importing.front_matter import FRONT_MATTER, read_yaml
from powerplan.importing.model import Export, SourceIssue, State
from powerplan.importing.sequence import id_from, keep_in_order, project_name, read_needs
from powerplan.plan.model import Plan
from powerplan.plan.no_work import why_no_work
from powerplan.plan.order.outline import Outline, Part, holds_tasks
from powerplan.plan.parse import parse

_STATES: dict[str, State] = {
    "": "open",
    "pending": "open",
    "in_progress": "open",
    "in-progress": "open",
    "completed": "done",
    "done": "done",
    "cancelled": "dropped",
}
_HAS_TODOS = re.compile(r"(?m)^ *todos:")
_BACKGROUND = re.compile(
    r"(?i)[\W\d]*(?:(?:key|open|known|design|current|identified|potential|executive) )?"
    r"(?:context|background|overview|summary|goals?|problems?|issues?|root causes?|analysis|findings?|state"
    r"|decisions?|alternatives?|risks?|questions?|assumptions?|requirements?|notes?|references?|edge cases"
    r"|verification|validation|test(?:ing)? (?:plan|strategy)|scenarios?)"
    r"(?: (?:statement|analysis|found|considered|steps|plan|(?:and|&) \w+))?[\s*]*(?:\(.*\)\W*)?"
)
_STEPS = re.compile(
    r"(?i)[\W\d]*(?:(?:proposed|required|detailed|code) )?"
    r"(?:implementation(?: (?:plan|steps|details))?|steps|tasks|changes|work items"
    r"|files to (?:modify|change))\W*"
)
_TICK = r"(?:[✅✔]\ufe0f?|\[[xX]\])"
# In the midst of a title, a tick is what the step is about.
_TICKED = re.compile(rf"^[\s*]*{_TICK}|{_TICK}[\s*)]*(?:$|[(\[—–-])")
_RULE_AT_THE_END = re.compile(r"\n(?:-{3,}|\*{3,})\Z")


def read_document(text: str, name: str) -> Export:
    front = FRONT_MATTER.match(text)
    if front and _HAS_TODOS.search(front[1]):
        export = _read_todos(read_yaml(front[1], name), text[front.end() :])
        if export.issues:
            return export
    return _read_headings(parse(text.replace("\0", "\ufffd").encode(errors="replace")), name)


def _read_todos(content: Fields, body: str) -> Export:
    export = Export("Cursor", "cursor", project=project_name(content.text("name")), waits_for_dropped=False)
    export.goal, export.background = content.text("overview"), body
    declared = {}
    for record in (todo for holder in (content, *content.each("phases")) for todo in holder.each("todos")):
        title, status = record.text("content").strip(), record.word("status")
        if not title:
            export.skip(record.problem("it has no content"))
            continue
        id = record.text("id").strip() or id_from(export, title)
        issue = SourceIssue(id, title, _STATES.get(status, "started"))
        issue.note("status", status if status != "pending" and not issue.is_closed else "")
        declared[issue] = read_needs(record)
        record.add_to(export, issue)
    keep_in_order(declared)
    content.report_unread(export, "the front matter", ("isProject",))
    return export


def _read_headings(plan: Plan, name: str) -> Export:
    outline = Outline(plan, whole=True, unattended=True)
    steps = _steps_in(outline)
    if 2 * sum(map(holds_tasks, steps)) >= len(steps) and not why_no_work(plan):
        raise bad(name, "its tasks have boxes, so it is a plan already", "Name it with --plan instead.")
    if not steps:
        problem = "it is no tracker's export, and has no todos or numbered headings"
        raise bad(name, problem, "`powerplan draft --from FILE` has an agent make a plan of any document.")
    export = Export("Markdown", "md", project=project_name(plan.title or ""))
    export.goal = plan.title or ""
    offsets = [part.offset for part in outline.parts[1:]] + [len(plan.source)]
    ends = dict(zip(outline.parts, offsets, strict=True))
    position = 0
    for step in steps:
        *_, last = step.walk()
        export.background += plan.text_between(position, step.offset)
        position = ends[last]
        export.add(_issue(export, step, _body(plan, step, position)))
    export.background += plan.text_between(position, len(plan.source))
    keep_in_order(dict.fromkeys(export.issues))
    return export


def _steps_in(outline: Outline) -> list[Part]:
    """Headings such as "Step 1"; else those with a bare number; else those under one such as "Changes"."""
    numbered = [step for part in outline.root.children for step in _numbered(part)]
    if not numbered:  # They may stand straight under "Context".
        steps = filter(_is_one_piece, outline.parts)
        numbered = [each for each in steps if sum(map(_is_one_piece, each.upward())) == 1]
    worded = [step for step in numbered if any(each.number and each.number.word for each in step.upward())]
    lists = (
        part for part in outline.parts if part.heading.level > 1 and _STEPS.fullmatch(part.heading.title)
    )
    unnumbered = next(
        filter(None, ([each for each in part.children if _is_work(each)] for part in lists)), []
    )
    return worded or numbered or unnumbered


def _numbered(part: Part) -> Iterator[Part]:
    """The innermost numbered headings. A step or a task is one piece of work, whatever it holds."""
    if not _is_work(part):
        return
    inner = [] if _is_one_piece(part) else [step for child in part.children for step in _numbered(child)]
    yield from inner or ([part] if part.number else [])


def _is_one_piece(part: Part) -> bool:
    return part.number is not None and part.number.word in ("step", "task")


def _is_work(part: Part) -> bool:
    """Problems, risks and checks are often numbered too."""
    is_aside = part.aside and part.aside[0] != "closed" and not part.aside[1].number
    names = (part.heading.title, part.number.word if part.number else "")
    return not (is_aside or (part.heading.level > 1 and any(map(_BACKGROUND.fullmatch, names))))


def _issue(export: Export, step: Part, body: str) -> SourceIssue:
    title = _without_label(step)
    state: State = "open"
    if (step.aside and step.aside[0] == "closed") or any(map(_TICKED.search, (step.heading.text, title))):
        state = "done"
    elif step.aside:
        state = "deferred"
    issue = SourceIssue(id_from(export, step.heading.name), title, state)
    phases = [each.heading.text for each in step.upward() if each.number and each is not step]
    issue.note("part of", " / ".join(reversed(phases)))
    issue.add_text("", body)
    return issue


def _without_label(step: Part) -> str:
    title = (step.heading.lead + step.heading.title).replace("**", "").replace("\xa0", " ")
    rest = title.partition(step.number.label.replace("\xa0", " "))[2] if step.number else title
    return re.sub(r"^[\s.:)\]—–-]+", "", rest) or title


def _body(plan: Plan, step: Part, end: int) -> str:
    start = plan.line_end(step.offset)
    text = plan.text_between(plan.line_end(start) if step.heading.underlined else start, end)
    return _RULE_AT_THE_END.sub("", text.rstrip())
