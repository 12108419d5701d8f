"""From a file's bytes to a `Plan`."""

from __future__ import annotations

import codecs
from itertools import islice

from powerplan.errors import UnreadablePlan
from powerplan.markdown.blocks import Block
from powerplan.markdown.headings import Heading
from powerplan.markdown.incremental import Blocks
from powerplan.markdown.patterns import pattern
from powerplan.plan.ids import assign_ids
from powerplan.plan.iteration_names import name_iterations
from powerplan.plan.model import Framing, Plan, Section, Task

MAX_PLAN_BYTES = 32_000_000
MAX_ITEMS = 500_000

_TOP = Heading(0, "", title="top", name="top")
_ITEM_OR_HEADING = pattern(rb"(?m)^[ \t>]*(?:[-*+]|[0-9]{1,9}[.)]|#{1,6})[\s\xc2]")
_LONE_CR = pattern(rb"\r(?!\n)")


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
        _limit_items(text)
        blocks = Blocks(text, earlier.blocks if earlier else None)
    except UnicodeDecodeError:
        raise _not_utf8(data) from None
    sections, entries = _read_sections(blocks.all)
    assign_ids(entries)
    name_iterations(sections)
    plan = Plan(data, source, framing, blocks, sections, entries)
    return plan.linked(earlier.past, earlier.foreign) if earlier else plan


def _limit_items(text: bytes) -> None:
    """Refuse too many items before parsing, which would take the time and the memory."""
    has_the_lines = len(text) > 2 * MAX_ITEMS and text.count(b"\n") > MAX_ITEMS
    if has_the_lines and next(islice(_ITEM_OR_HEADING.finditer(text), MAX_ITEMS, None), None):
        raise UnreadablePlan(
            f"The plan has more than {MAX_ITEMS:,} list items and headings.",
            "Move finished work to another file.",
        )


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
    if source.endswith(b"\r\n", 0, last + 1):
        newline = b"\r\n"
    else:
        newline = b"\r" if source[last] == ord("\r") else b"\n"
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


def _read_sections(blocks: list[Block]) -> tuple[list[Section], list[Task]]:
    sections, entries = [Section(_TOP, None)], []
    for block in blocks:
        if (heading := block.heading) and _ends(sections[-1].heading, heading):
            if heading.kind == "backlog" and heading.level == 1 and len(sections) == 1:
                heading = heading._replace(kind="other")  # It is the plan's title.
            sections.append(Section(heading, sections[-1]))
        entries += sections[-1].add(block)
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
