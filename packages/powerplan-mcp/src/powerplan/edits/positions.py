"""Where new lines go, and what they look like there."""

from __future__ import annotations

from typing import NamedTuple

from powerplan.markdown.patterns import pattern
from powerplan.markdown.task_line import TaskLine
from powerplan.plan.model import BLANK_LINE, Plan, Section, Task
from powerplan.plan.steps import end_with_body

_BLANK_OR_RULE = pattern(rb"[ \t]*(?:-{3,}|\*{3,}|_{3,})?[ \t\r]*\n")


class Spot(NamedTuple):
    """A place for a list item."""

    offset: int
    margin: str = ""
    bullet: str = "-"
    gap: str = " "

    def nth(self, steps: int) -> Spot:
        """The same place, for an item that follows so many others."""
        if steps and self.bullet[0].isdigit():
            return self._replace(bullet=f"{int(self.bullet[:-1]) + steps}{self.bullet[-1]}")
        return self

    def dress(self, line: TaskLine) -> TaskLine:
        return line._replace(prefix=self.margin, bullet=self.bullet, gap=self.gap)


def before_task(plan: Plan, task: Task) -> Spot:
    line = plan.first_line(task)
    return Spot(plan.line_start(task.bullet), line.margin, line.bullet, line.plain_gap)


def after_task(plan: Plan, task: Task) -> Spot:
    return before_task(plan, task).nth(1)._replace(offset=end_with_body(plan, task))


def inside_task(plan: Plan, task: Task) -> Spot:
    """The place for a new subtask: after all that is under the task, in the style of its last one."""
    children = [each for each in plan.nested_in(task) if each.parent is task]
    if children:
        return after_task(plan, children[-1])._replace(offset=task.end)
    return Spot(task.end, plan.first_line(task).inner_margin)


def end_of_section(plan: Plan, section: Section) -> Spot:
    """The place after a section's last task; if it has none, after its prose."""
    if section.stop == section.first:
        return Spot(end_of_content(plan, section), bullet=usual_bullet(plan))
    last = plan.entries[section.stop - 1]
    while last.parent:
        last = last.parent
    return after_task(plan, last)


def end_of_content(plan: Plan, section: Section) -> int:
    """Where a section's text ends, above the blank lines and rules before the next heading."""
    return plan.back_over(_BLANK_OR_RULE, section.end, section.body)


def end_of_work(plan: Plan) -> int:
    """Where a new section goes: above the backlog if the iterations are too, else at the end."""
    last_work = max((each.start for each in plan.sections if each.kind in ("iteration", "major")), default=0)
    end = next((each.start for each in plan.backlogs if each.start >= last_work), len(plan.source))
    return plan.above_blank_lines(end)


def top_of_text(plan: Plan) -> int:
    """Where the text starts: under the title, else under any front matter."""
    sections = plan.sections
    has_title = len(sections) > 1 and sections[1].heading.level == 1 and not sections[0].total
    return sections[1].body if has_title else plan.blocks.starts[1]


def for_iteration(plan: Plan, version: str, major: str | None) -> tuple[int, int]:
    """The level and offset for a new version's heading: level 3, unless all others stand at another."""
    levels = {each.heading.level for each in plan.iterations if each.kind == "iteration"}
    level = levels.pop() if len(levels) == 1 else 3
    family = major or ".".join(version.split(".")[:2])
    majors = [each for each in plan.sections if each.kind == "major"]
    own = [each for each in majors if each.heading.version == family]
    kin = [each for each in plan.iterations if (each.heading.version or "").startswith(f"{family}.")]
    if kin and not own:
        return level, end_of_content(plan, kin[-1])
    if own or (majors and not major):
        return level, end_of_content(plan, plan.widened((own or majors)[-1]))
    return level, end_of_work(plan)


def for_named_iteration(plan: Plan, name: str) -> tuple[int, int]:
    """The level and offset for "Phase 4": as the last phase with tasks, else as the last iteration."""
    word = name.split()[0].casefold()
    kin = [each for each in plan.sections if word in each.heading.name.casefold().split()[:2]]
    levels = [each.heading.level for each in kin if plan.widened(each).total]
    kin = [each for each in kin if levels and each.heading.level == min(levels)]
    last = (kin or plan.iterations or plan.sections)[-1]
    return max(last.heading.level, 2), end_of_content(plan, plan.widened(last))


def is_blank_line(plan: Plan, offset: int) -> bool:
    return bool(BLANK_LINE.match(plan.blocks.text, offset))


def usual_bullet(plan: Plan) -> str:
    """The bullet for a new list."""
    bullet = plan.first_line(plan.entries[0]).bullet if plan.entries else "-"
    return f"1{bullet[-1]}" if bullet[0].isdigit() else bullet


def inert(words: str) -> str:
    """Words that can follow a bare bullet without being read as a box."""
    return f"\\{words}" if TaskLine.read(f"- {words}").mark else words


def below_description(plan: Plan, section: Section) -> int:
    """The offset under a heading and the quote that follows it."""
    tasks = plan.tasks_in(section)
    offset, limit = section.body, plan.line_start(tasks[0].bullet) if tasks else section.end
    while offset < limit and plan.source.startswith(b">", offset):
        offset = plan.line_end(offset)
    return offset
