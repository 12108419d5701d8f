"""Telling phases in any language by their shape: the same word beside a rising number."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise

from powerplan.markdown.headings import Heading, Number
from powerplan.markdown.patterns import pattern

DATE = (
    r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,4}[./][0-9]{1,2}[./][0-9]{2,4}"
    r"|(?:[0-9]{1,2} )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.? "
    r"(?:[0-9]{1,2},? )?[0-9]{4})"
    r"(?:[ T][0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?(?:Z|UTC|[+-][0-9:]{2,5}))?)?"
)

_CJK_DIGITS = "零一二三四五六七八九"
_LETTER = rf"[^\W\d_{_CJK_DIGITS}十]"
# Combining marks, as in Hindi and Thai, are no letters to a pattern.
_WORD = rf"{_LETTER}(?:{_LETTER}|[\u0300-\u036f\u0900-\u0963\u0e31-\u0e4e]){{0,24}}"
_SHAPE = pattern(
    rf"[\W_]*(?:{DATE}[\W_]*)?(?P<label>(?:(?P<before>{_WORD}(?: {_WORD})??)[ \xa0_-]?[#№]?\s?)??"
    rf"(?P<number>\d{{1,3}}(?:\.\d{{1,3}})*(?!\d)|[{_CJK_DIGITS}十]{{1,3}}|[Ⅰ-Ⅻ]"  # noqa: RUF001
    r"|(?<![A-Za-z])[IVX]{1,6}(?![A-Za-z'’]))"
    r"(?P<after>(?:st|nd|rd|th|ère|er|ème|e|ª|º|-\w{1,2})\s\w+|[\u3040-\u9fff\uac00-\ud7af]{1,2})?)"
)
_NO_PHASE = pattern(
    r"^(?:v|ver|p)$|versi|versão|wersja|верси|版|バージョン|버전|release"
    r"|prio|приоритет|пріоритет|优先|優先|우선|tier|severity"
    r"|option|opci[oó]n|opção|opzione|optie|opcja|alternativ|approach|variant|вариант|варіант|案|选项|選項|オプション|옵션"
)
_ROMAN = {"I": 1, "V": 5, "X": 10}


def numeric(digits: str) -> tuple[int, ...]:
    return tuple(int(each[:9]) for each in re.findall(r"\d+", digits))


def read_shape(text: str) -> Number | None:
    """A word and a number at the start of a title, such as "Fase 2", "2nd week" or "第二阶段"."""
    found = _SHAPE.match(text[:100])
    if not found:
        return None
    # After "Fase 2" or "阶段二" the title follows. "第" only makes an ordinal, so its word comes last.
    has_word_first = found["before"] and found["before"] not in ("第", "제")
    word = (found["before"] if has_word_first else (found["after"] or "").rpartition(" ")[2]).casefold()
    is_decimal = found["number"][0].isdecimal()
    if _NO_PHASE.search(word) or (is_decimal and not (word or text.startswith("、", found.end()))):
        return None
    label = text[found.start("label") : found.end("number" if has_word_first else "label")]
    return Number(word.removesuffix("s") or word, ".".join(map(str, _value(found["number"]))), label)


def phases_by_shape(headings: Iterable[Heading]) -> dict[tuple[int, str], Number]:
    """By level and text, for the headings that no known word makes phases."""
    alike: dict[tuple[int, str], list[tuple[Heading, Number]]] = {}
    for heading in headings:
        if heading.kind == "other" and not heading.number and (number := read_shape(heading.title)):
            alike.setdefault((heading.level, number.word), []).append((heading, number))
    return {
        (heading.level, heading.text): number
        for group in alike.values()
        if _is_a_sequence([numeric(number.digits) for _, number in group])
        for heading, number in group
    }


def _is_a_sequence(numbers: list[tuple[int, ...]]) -> bool:
    """It mostly rises, and may start again from 1; or it counts down. Ticket numbers jump about."""
    steps = list(pairwise(numbers))
    rises = sum(earlier < later for earlier, later in steps)
    falls = sum(earlier > later and later[0] > 1 for earlier, later in steps)
    return rises > falls or (bool(steps) and all(earlier[0] == later[0] + 1 for earlier, later in steps))


def _value(numeral: str) -> tuple[int, ...]:
    if numeral[0].isdecimal():
        return numeric(numeral)
    if "Ⅰ" <= numeral <= "Ⅻ":  # noqa: RUF001
        return (ord(numeral) - ord("Ⅰ") + 1,)  # noqa: RUF001
    if numeral[0] in _ROMAN:
        values = [_ROMAN[each] for each in numeral]
        return (sum(-value if value < following else value for value, following in pairwise([*values, 0])),)
    tens, has_ten, ones = numeral.rpartition("十")
    return ((10 * max(_CJK_DIGITS.find(tens), 1) if has_ten else 0) + max(_CJK_DIGITS.find(ones), 0),)
