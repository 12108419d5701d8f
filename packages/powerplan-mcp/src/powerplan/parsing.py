"""From a file's bytes to a `Plan`."""

from __future__ import annotations

import codecs
import re
from collections import Counter

from powerplan.errors import UnreadablePlan
from powerplan.ids import assign_ids
from powerplan.markdown.headings import Heading
from powerplan.markdown.reuse import Blocks
from powerplan.model import Framing, Plan, Section, Task

MAX_PLAN_BYTES = 32_000_000

_TOP = Heading(0, "", title="top", name="top")
_LONE_CR = re.compile(rb"\r(?!\n)")


def parse(data: bytes, earlier: Plan | None = None) -> Plan:
    """Read a plan. Given another version of it, only what differs is read again; the result is the same."""
    if earlier and earlier.data == data:
        return earlier
    limit_size(len(data))
    source, framing = _unframed(data)
    try:
        if b"\0" in source:
            raise _not_utf8(data)
        text = _LONE_CR.sub(b"\n", source) if b"\r" in source else source
        blocks = Blocks(text, earlier.blocks if earlier else None)
    except UnicodeDecodeError:
        raise _not_utf8(data) from None
    sections, entries = _outline(blocks)
    _name_iterations(sections)
    assign_ids(entries)
    return Plan(data, source, framing, blocks, sections, entries)


def limit_size(size: int) -> None:
    if size > MAX_PLAN_BYTES:
        raise UnreadablePlan(
            f"A plan of {size:,} bytes is past the limit of {MAX_PLAN_BYTES // 10**6} MB.",
            "Move finished iterations to another file.",
        )


def _unframed(data: bytes) -> tuple[bytes, Framing]:
    source = data.removeprefix(codecs.BOM_UTF8)
    bom = data[: len(data) - len(source)]
    if not source or source.endswith((b"\n", b"\r")):
        return source, Framing(bom)
    last = max(source.rfind(b"\n"), source.rfind(b"\r"), 0)
    newline = b"\r\n" if source.endswith(b"\r\n", 0, last + 1) else b"\r" if source[last] == 13 else b"\n"
    return source + newline, Framing(bom, final_newline=False)


def _not_utf8(data: bytes) -> UnreadablePlan:
    cause = "it has NUL bytes, as UTF-16 and binary files do"
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        cause = "it is UTF-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        cause = "it is UTF-16"
    elif b"\0" not in data:
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            cause = f"line {line} has the byte 0x{data[error.start]:02X}, as in Windows-1252 or Latin-1"
    return UnreadablePlan(f"The plan is not UTF-8: {cause}.", "Save it as UTF-8 in your editor.")


def _outline(blocks: Blocks) -> tuple[list[Section], list[Task]]:
    section = Section(_TOP, (0, 0), 0, blocks.starts[1], 1, 0)
    sections = [section]
    entries: list[Task] = []
    line = 1
    for block, start in zip(blocks.all, blocks.starts, strict=False):
        if block.heading and _ends(section.heading, block.heading):
            span = (start + block.heading_span[0], start + block.heading_span[1])
            section = Section(block.heading, span, start, start + block.body, line, len(entries))
            sections.append(section)
        if block.goal and not section.goal:
            section.goal = (start + block.goal[0], start + block.goal[1])
        made: list[Task | None] = []
        for item in block.items:
            task = None
            if item.mark or (section.heading.kind == "backlog" and item.words):
                parent = made[item.parent] if item.parent >= 0 else None
                task = Task(item, start, line, section, parent, len(entries))
                entries.append(task)
            made.append(task)
        section.total += block.total
        section.done += block.done
        section.end, section.stop = start + len(block.data), len(entries)
        line += block.lines
    return sections, entries


def _ends(open_heading: Heading, heading: Heading) -> bool:
    if open_heading.kind not in ("iteration", "backlog"):
        return True
    if heading.underlined and heading.kind == "other":
        # People put `---` under a line as a rule. It is a heading only in a file that underlines them.
        return open_heading.underlined and heading.level <= open_heading.level
    if heading.level <= max(open_heading.level, 2 if open_heading.kind == "backlog" else 1):
        return True
    return heading.kind != "other" and not heading.doubtful


def _name_iterations(sections: list[Section]) -> None:
    if not any(section.is_iteration for section in sections):
        for section in sections:
            section.is_iteration = section.total > 0 and section.heading.kind != "backlog"
    names = [section.id.casefold() for section in sections]
    if len(set(names)) < len(names):
        shared, seen = Counter(names[1:]), Counter[str]()
        for section, name in zip(sections[1:], names[1:], strict=True):
            if shared[name] > 1:
                seen[name] += 1
                section.id += f"#{seen[name]}"
