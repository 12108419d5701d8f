"""From a file's bytes to a `Plan`."""

from __future__ import annotations

import codecs
from itertools import islice

from powerplan.errors import UnreadablePlan
from powerplan.markdown.chapters import Chapter, read_chapters
from powerplan.markdown.incremental import Blocks
from powerplan.markdown.patterns import pattern
from powerplan.markdown.settling import settle_ids
from powerplan.plan.iteration_names import name_iterations
from powerplan.plan.model import Framing, Plan, Section

MAX_PLAN_BYTES = 32_000_000
MAX_ITEMS = 500_000

_ITEM_OR_HEADING = pattern(rb"(?m)^[ \t>]*(?:[-*+]|[0-9]{1,9}[.)]|#{1,6})[\s\xc2]")
_LONE_CR = pattern(rb"\r(?!\n)")


def parse(data: bytes, earlier: Plan | None = None) -> Plan:
    """Read a plan. Given another version of it, only what differs is read again; the result is the same."""
    if earlier and earlier.data == data:
        return earlier
    limit_size(len(data))
    source, framing = _unframed(data)
    # Searching a far longer version for these bytes would take longer than reading them.
    model = earlier if earlier and len(earlier.data) < 10 * len(data) else None
    try:
        if b"\0" in source:
            raise _not_utf8(data)
        text = _LONE_CR.sub(b"\n", source) if b"\r" in source else source
        _limit_items(text)
        blocks = Blocks(text, model.blocks if model else None)
    except UnicodeDecodeError:
        raise _not_utf8(data) from None
    chapters = read_chapters(blocks.all, [section.chapter for section in model.sections] if model else ())
    sections = _placed(chapters)
    name_iterations(sections)
    past, foreign = (earlier.past, earlier.foreign) if earlier else (None, {})
    return Plan(data, source, framing, blocks, sections, settle_ids(chapters), past, foreign)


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


def _placed(chapters: list[Chapter]) -> list[Section]:
    sections = []
    start, line, first = 0, 1, 0
    for chapter in chapters:
        section = Section(chapter, start, line, first)
        sections.append(section)
        start, line, first = section.end, line + chapter.lines, section.stop
    return sections
