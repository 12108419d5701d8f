"""Changing a plan's headings and prose."""

import re
from typing import Annotated

from planwork_core.errors import InvalidArgument
from powerplan.edits import positions
from powerplan.errors import Ambiguous, NotReady, UnsafeEdit
from powerplan.markdown.headings import ACTIVE_STATUSES, Heading, read_heading
from powerplan.markdown.marker_values import names_in
from powerplan.markdown.patterns import pattern
from powerplan.operations import text_arguments
from powerplan.operations.results import PlanUpdated, plan_updated
from powerplan.plan.lookup import find_scope, find_section
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.order.boxes import GIVEN_UP
from powerplan.plan.order.solved import order_of
from powerplan.plan.parse import parse
from powerplan.plan.rows import task_row
from powerplan.storage.editing import Edit
from powerplan.storage.plan_file import PlanFile

_MAJOR = pattern(r"[0-9]{1,9}\.[0-9]{1,9}")
_ITERATION = pattern(r"[0-9]{1,9}(?:\.[0-9]{1,9}){2,5}[a-z]?(?:-[0-9a-z]+(?:\.[0-9a-z]+)*)?")
_SEPARATORS = " *:.)—–-"
_KEPT_BY_A_RENAME = ("kind", "version", "number", "phase", "marked_current", "marker_source", "aside")
_ENDED_BY_A_START = (*ACTIVE_STATUSES, "NEXT")


class IterationCreated(PlanUpdated):
    version: str


def create_major(
    plan: PlanFile, version: Annotated[str, "Like v0.2"], title: str, description: str | None = None
) -> PlanUpdated:
    """Add a heading that groups iterations."""
    heading = f"## {_version(version, _MAJOR, 'v0.2')} — {text_arguments.one_line('title', title)}"

    def change(edit: Edit) -> None:
        edit.insert_paragraph(positions.end_of_work(edit.plan), [heading, *_quoted(description)], headings=1)
        edit.summary = heading.lstrip("# ")

    return plan_updated(plan, plan.edit("create_major", change))


def create_iteration(
    plan: PlanFile,
    version: Annotated[str, "Like v0.2.1; or like Phase 4, if the plan's are"],
    title: str,
    major: Annotated[str | None, "Default: the one that its number names"] = None,
    goal: str | None = None,
    status: str | None = None,
    description: str | None = None,
) -> IterationCreated:
    """Add an iteration: a heading that holds tasks."""
    named = _is_a_name(plan, version)
    version = (
        text_arguments.one_line("version", version) if named else _version(version, _ITERATION, "v0.2.1")
    )
    parent = _version(major, _MAJOR, "v0.2") if major and major.strip() else None
    title = text_arguments.one_line("title", title) + _bracketed("status", status)
    heading = f"{version}: {title}" if named else f"{version} — {title}"
    goal = text_arguments.joined("goal", goal)
    body = [*_quoted(description), *([f"**Goal:** {goal}"] if goal else [])]

    def change(edit: Edit) -> None:
        if named:
            level, offset = positions.for_named_iteration(edit.plan, version)
        else:
            level, offset = positions.for_iteration(edit.plan, version, parent)
        own = re.compile(rf"{re.escape(version)}(?:$|:|\s[-–—(])", re.IGNORECASE)
        for each in edit.plan.sections if named else edit.plan.iterations:
            if own.match(each.heading.name):
                raise InvalidArgument(
                    f"Iteration {version} exists already, at line {each.line}.",
                    "Add to it, or pick another version.",
                )
        edit.insert_paragraph(offset, [f"{'#' * level} {heading}", *body], headings=1)
        edit.summary = heading

    return {**plan_updated(plan, plan.edit("create_iteration", change)), "version": version}


def set_iteration_goal(
    plan: PlanFile,
    version: str,
    goal: str | None = None,
    needs: Annotated[list[str] | None, "Phases or tasks to wait for, not the phase before; or none"] = None,
    title: str | None = None,
) -> PlanUpdated:
    """Set an iteration's goal or what it needs, or rename it with title."""
    if goal is None and needs is None and title is None:
        raise InvalidArgument("There is nothing to set.", "Pass goal, needs or title.")
    title = None if title is None else text_arguments.one_line("title", title)
    goal = None if goal is None else text_arguments.one_line("goal", " ".join(goal.split()))
    names = None if needs is None else text_arguments.marker_value("needs", needs)

    def change(edit: Edit) -> None:
        section = find_section(edit.plan, version)
        if names is not None or title:
            _set_heading(edit, section, title, names)
        if goal is not None:
            _set_goal(edit, section, goal)
        edit.summary = f"{section.version}: {title or goal or f'needs {names}'}"

    return plan_updated(plan, plan.edit("set_iteration_goal", change))


def _set_goal(edit: Edit, section: Section, goal: str) -> None:
    if section.goal:
        start, end = section.goal
        edit.replace_text(start, end, goal if edit.plan.source[start - 1] != ord("*") else f" {goal}")
    else:
        edit.insert(positions.below_description(edit.plan, section), [f"**Goal:** {goal}"])


def _set_heading(edit: Edit, section: Section, title: str | None, names: str | None) -> None:
    heading = section.heading
    if not heading.level:
        raise InvalidArgument(
            f"{section.id!r} has no heading to write that on.",
            "Add one by hand, or put [needs:] on its tasks.",
        )
    text = _renamed(heading, title) if title else heading.text
    if names is not None:
        bare = text.replace(heading.marker_source, "").strip()
        text = f"{bare} [needs: {names}]" if names else bare
        edit.also_referred = set(names_in(names))
    edit.replace_text(*section.heading_span, text)


def _renamed(heading: Heading, title: str) -> str:
    """Its version or number stays, and so do its status and markers."""
    old = (heading.lead + heading.bare_title).rstrip("* ")
    ending = heading.text.replace(heading.marker_source, "").strip()[len(old) :] + heading.marker_source
    lead = "*" * (len(old) - len(old.lstrip("*")))
    if name := heading.number.label if heading.number else heading.lead.rstrip(_SEPARATORS):
        label = re.compile(rf"\W*{re.escape(name)}(?:[{_SEPARATORS}]+|$)")
        lead = found[0] if (found := label.match(old)) else name
        lead += "" if lead.endswith(" ") else ": "
        title = title[repeated.end() :] if (repeated := label.match(title)) else title
    new = read_heading(heading.level, f"{lead}{title}{ending}")
    if any(getattr(new, part) != getattr(heading, part) for part in _KEPT_BY_A_RENAME):
        raise UnsafeEdit(
            f"{new.text[:200]!r} would change the heading's number, status or needs, or set it aside.",
            "Pass another title; start_iteration and close_iteration set the status.",
        )
    return new.text


def start_iteration(plan: PlanFile, version: str) -> PlanUpdated:
    """Make an iteration the current one."""

    def change(edit: Edit) -> None:
        started = _iteration(edit.plan, version)
        _retitle(edit, started, " (current) (ACTIVE)")
        for each in edit.plan.iterations:
            status = each.status or ""
            ends = status.upper() in _ENDED_BY_A_START or "current" in status.lower()
            if each is not started and (ends or each.heading.marked_current):
                _retitle(edit, each, f" ({status})" if status and not ends else "")
        edit.summary = started.version

    return plan_updated(plan, plan.edit("start_iteration", change))


def close_iteration(
    plan: PlanFile,
    version: str,
    force: Annotated[bool, "Even with open tasks"] = False,
    stamp: Annotated[str | None, "Added to the heading, such as a date"] = None,
) -> PlanUpdated:
    """Mark an iteration complete."""
    bracket = _bracketed("stamp", stamp)

    def change(edit: Edit) -> None:
        named = find_scope(edit.plan, version)
        closed = named if named.heading.number else _iteration(edit.plan, version)
        left = [task_row(task) for task in _left_open(edit.plan, closed)]
        if left and not force:
            raise NotReady(
                f"{closed.version} has {len(left)} open task(s).",
                "Complete, move or defer them, or pass force=true to leave them open.",
                tasks=left,
            )
        _retitle(edit, closed, f"{'' if bracket[2:-1] in closed.title else bracket} (COMPLETE)")
        edit.summary = closed.version

    return plan_updated(plan, plan.edit("close_iteration", change))


def _left_open(plan: Plan, section: Section) -> list[Task]:
    """Its open tasks, without those that are optional, given up, or done with their subtasks."""
    tasks = [task for task in plan.tasks_in(section) if not task.done]
    if not tasks:
        return []
    order = order_of(plan)
    boxes = [(task, box) for task in tasks if (box := order.box(task))]
    return [
        task
        for task, box in boxes
        if not (box.optional or box.role in (*GIVEN_UP, "placeholder") or task.position in order.passed)
    ]


def append_prose(plan: PlanFile, text: str) -> PlanUpdated:
    """Add Markdown as it is, above the backlog or at the end."""
    lines = re.split(r"\r\n|\r|\n", text_arguments.storable("text", text).strip("\r\n"))

    _refuse_loose_ends(lines)

    def change(edit: Edit) -> None:
        edit.insert_paragraph(positions.end_of_work(edit.plan), lines, tasks=None, headings=None)
        edit.summary = lines[0]

    return plan_updated(plan, plan.edit("append_prose", change))


def _refuse_loose_ends(lines: list[str]) -> None:
    """Refuse an unclosed fence and the marks of a conflict, which would stand in the way of later edits."""
    alone = parse("\n".join(("", *lines, "", "# End")).encode())
    if alone.literal_start(len(alone.data) - 1) is not None:
        raise UnsafeEdit("text opens a code fence or a comment that it does not close.", "Close it.")
    if any(alone.conflict_lines()):
        raise UnsafeEdit("text holds the marks of a merge conflict.", "Put them in a code fence.")


def _is_a_name(file: PlanFile, version: str) -> bool:
    """Whether `version` is a name such as "Phase 4", in a plan whose iterations have such names."""
    if re.match(r"(?i)\s*v?\W*[0-9]", version):
        return False
    iterations = file.read().iterations
    return bool(iterations) and iterations[0].kind != "iteration"


def _version(given: str, form: re.Pattern[str], example: str) -> str:
    number = given.strip().lower().removeprefix("v")
    if not form.fullmatch(number):
        raise InvalidArgument(
            f"{given[:100]!r} is not a version of the form {example}.",
            "A major has two numbers and an iteration three or more. append_prose adds any other heading.",
        )
    return f"v{number}"


def _bracketed(name: str, text: str | None) -> str:
    return f" ({text_arguments.one_line(name, text)})" if text and text.strip() else ""


def _quoted(description: str | None) -> list[str]:
    if not (description and description.strip()):
        return []
    return [
        f"> {line}".rstrip()
        for line in text_arguments.storable("description", description).strip().splitlines()
    ]


def _iteration(plan: Plan, version: str) -> Section:
    """The iteration with a heading that `version` names, or the only one under the heading that it names."""
    section = find_section(plan, version)
    inside = [each for each in plan.sections_between(section.start, section.end) if each.is_iteration]
    if len(inside) > 1:
        names = ", ".join(repr(each.id) for each in inside[:20])
        raise Ambiguous(
            f"{version!r} holds {len(inside)} iterations.", f"Pass one of these as version: {names}."
        )
    if not inside:
        raise InvalidArgument(f"{version!r} is not an iteration's heading.", "list_iterations shows them.")
    return inside[0]


def _retitle(edit: Edit, section: Section, ending: str) -> None:
    """Replace the current mark and the status; all before them stays as typed."""
    heading = section.heading
    edit.replace_text(
        *section.heading_span, (heading.lead + heading.bare_title).rstrip() + ending + heading.marker_source
    )
