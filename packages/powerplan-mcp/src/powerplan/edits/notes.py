"""Turning a caller's lines into bullets that stay inside their task, whatever they contain."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from powerplan.markdown.ids import made_up_id
from powerplan.markdown.items import leading_label
from powerplan.markdown.patterns import pattern

_BULLET = pattern(r"(?:[-*+]|[0-9]{1,9}[.)])[ \t]+(?=\S)")
_BOX = pattern(r"\[([ xX])\]\s+(?=\S)")
_FENCE = pattern(r"`{3,}(?=[^`]*$)|~{3,}")
# After a bullet these would open a box, a list in which one may stand, or markup that hides what follows.
_MARKUP = pattern(r"\[[^\w\s]?[ xX]?\]\*?(?:\s|$)|[-*+>#]|<[!?a-zA-Z]|`{3}|~{3}|_{3}")
_NUMBERED = pattern(r"[0-9]{1,9}(?=[.)](?:\s|$))")
_DEEPEST = 20


def note_lines(texts: Iterable[str], owner: str) -> list[str]:
    """The lines for these notes, with no margin. `owner` tells this task's checklist from another's."""
    lines = (line.expandtabs(4).rstrip() for text in texts for line in re.split(r"\r\n|\r|\n", text))
    written: list[str] = []
    indents: list[tuple[int, str]] = []
    """Of the bullets that a line may be under: as typed, and the margin of what is under them."""
    for line in lines:
        text = line.lstrip()
        if not text:
            continue
        indent = len(line) - len(text)
        while indents and (indents[-1][0] >= indent or len(indents) > _DEEPEST):
            indents.pop()
        margin = indents[-1][1] if indents else ""
        if fence := _FENCE.match(text):
            written += [margin + each if each else "" for each in _code_block(text, fence[0], indent, lines)]
            continue
        bullet = _BULLET.match(text)
        if bullet and (not bullet[0][0].isdigit() or _BOX.match(text, bullet.end())):
            text = text[bullet.end() :]
        written.append(f"{margin}- {_inert(text, f'{owner} {len(written)}')}")
        indents.append((indent, margin + "  "))
    return written


def _code_block(opening: str, fence: str, indent: int, lines: Iterator[str]) -> Iterator[str]:
    yield opening
    for line in lines:
        text = line.lstrip()
        if text.startswith(fence) and not text.strip(fence[0]):
            break
        yield line[min(indent, len(line) - len(text)) :]
    yield fence


def _inert(text: str, place: str) -> str:
    if box := _BOX.match(text):
        words = text[box.end() :]
        # With a label such as AC1 it would be a subtask.
        pin = f" [id: {made_up_id(place, words)}]" if leading_label(words) else ""
        return f"[{box[1].lower()}] {words}{pin}"
    if number := _NUMBERED.match(text):
        is_risky = "[" in text or not text[number.end() + 1 :].strip()
        return f"{number[0]}\\{text[number.end() :]}" if is_risky else text
    is_emphasis = re.match(r"\*{1,3}\w|#\w|-\w|\+\w", text)
    return f"\\{text}" if _MARKUP.match(text) and not is_emphasis else text
