"""What a plan says about order in words: on a task, and in prose."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from powerplan.markdown.marker_values import PHASE_WORDS
from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Plan, Section
from powerplan.plan.notes import is_signed
from powerplan.plan.order.numerals import numeric

_CUE = pattern(
    r"\b(?:(?P<sure>depend(?:s|ent|ing)?(?: only)? (?:up)?on|depends|deps|dependenc(?:y|ies)"
    r"|blocked (?:by|on))|after|requires)\b[\s*_:|]*(?:(?:both|only|the completion of|completing)\s+)?",
    re.IGNORECASE,
)
_MAY_MENTION = pattern(r"(?i)dep[es]|after|blocked|requires|⛔")
_DENIAL = pattern(r"(?:\b(?:not|no longer|never|no)|n't)\s+$", re.IGNORECASE)
_LABEL = r"[A-Z]{1,8}-?[0-9]{1,6}(?:\.[0-9]{1,4})*[a-z]?"
_NUMBER = r"[0-9]{1,6}[a-z]?(?:\.[0-9]{1,4}[a-z]?)*"
_NAME = pattern(
    rf"(?P<quote>`)?[*_#]*(?:(?P<word>(?i:{PHASE_WORDS}))(?i:s)?\s+#?)?"
    rf"(?:(?P<id>{_LABEL}|[0-9]{{2,4}}-[0-9]{{2}}(?![0-9.])|{_NUMBER})"
    rf"(?:(?:\s?(?:[-–—~]|\.\.\.?|…)\s?|\s(?:to|through|thru)\s)(?P<last>{_LABEL}|{_NUMBER}))?"
    r"(?![^\W_]|\.\w|['’]s)"
    r"|(?P<other>[^\W_](?:[\w./-]{0,62}[^\W_])?)(?![^\W_]|['’]s))[*_`]*"
)
_REMARK = r"(?:\s*\([^()]{0,200}\))?"
_AND = pattern(rf"{_REMARK}\s*(?:,\s*(?:and\s+)?|[+&/、]\s*|and\s+)")
_COMES = (
    r"(?:must|should) (?:complete|finish|run|land|come|start|be (?:done|completed?))|(?:come|run|land|start)s"
)
_LEADS_TO = pattern(
    rf"\)?{_REMARK}(?:\s*(?:→|⟶|─*[►▶]|-+>)|\s(?:blocks?|(?:(?i:{_COMES}) )?(?P<loose>before))\b:?)\s*\(?"
)
_ENDS_A_NUMBER = pattern(r"\s*(?:$|[^\w\s%]|(?:and|is|are|being|lands?|ships?|complete[sd]?)\b)")
_SUBJECT = pattern(rf"(?<![\w.-])(?:{_LABEL}|(?i:tasks?|steps?)\s+[0-9])")
_VERB = pattern(
    rf"{_REMARK}[\s:*_]*(?:(?:also|both|all|each|is|are)\s+)?"
    rf"(?:depends?(?: only)? on|blocked by|requires?|(?:(?i:{_COMES}) )?(?P<loose>after))[\s:*_]+"
)
_NAMES_BEFORE = pattern(rf"(?<![\w.-])({_LABEL})[\s*_]*(?:is\s+|(?P<verb>{_COMES})\s+)?$")
_OBSIDIAN_ID = pattern(r"(?:🆔\ufe0f?|\[id::)\s*([\w-]+)")
_OBSIDIAN_NEEDS = pattern(r"(?:⛔\ufe0f?|\[dependsOn::)\s*([\w-]+(?:\s?,\s?[\w-]+)*)")
_PROSE_CUE = pattern(rb"\xe2\x86\x92|->|\xe2\x9f\xb6|\xe2\x96|epend|locked by|equire| block| before| after")
_FIELD = pattern(r"(?i)[\s>|*_-]*(?:depends(?: on)?|dependenc(?:y|ies)|blocked by)[*_]*\s*[:|][ *_|]*")


class Mention(NamedTuple):
    """A name that may be a task's or a heading's. It counts only if the plan has it."""

    name: str
    last: str | None = None
    """Where a range ends."""
    word: str = ""
    """Such as "step", in lower case; "obsidian" for that program's own ids."""


class Statement(NamedTuple):
    subjects: list[Mention]
    """None at all for a field such as `**Depends on**:`, which is about the heading above it."""
    targets: list[Mention]
    offset: int
    """Where its line starts."""


def mentions_in(text: str, label: str | None) -> list[Mention]:
    """What the task or heading with this text and label waits for."""
    found: list[Mention] = []
    if not _MAY_MENTION.search(text):
        return found
    for cue in _CUE.finditer(text):
        before = text[max(cue.start() - 30, 0) : cue.start()]
        subject = _NAMES_BEFORE.search(before)
        is_about_another = subject and subject[1] != label and (cue["sure"] or subject["verb"])
        if not (_DENIAL.search(before) or is_about_another):
            found += _names(text, cue.end(), sure=bool(cue["sure"]))[0]
    if "⛔" in text or "::" in text:
        for field in _OBSIDIAN_NEEDS.finditer(text):
            found += [Mention(id.strip(), word="obsidian") for id in field[1].split(",")]
    return found


def obsidian_ids(plan: Plan) -> dict[str, list[int]]:
    """The positions of the tasks that have each `🆔`."""
    found: dict[str, list[int]] = {}
    for task in plan.entries:
        if field := _OBSIDIAN_ID.search(task.item.paragraph):
            found.setdefault(field[1], []).append(task.position)
    return found


def statements_in(plan: Plan, section: Section) -> Iterator[Statement]:
    for start in _lines_with_a_cue(plan, section):
        end = plan.line_end(start)
        text = plan.text_between(start, end - 1)
        # An agent's remark is not the plan's order.
        if plan.literal_span(end - 2) or is_signed(text):
            continue
        if field := _FIELD.match(text):
            yield Statement([], _names(text, field.end(), sure=True)[0], start)
        else:
            yield from _sentences(text, start)


def _lines_with_a_cue(plan: Plan, section: Section) -> Iterator[int]:
    offset = section.start
    while cue := _PROSE_CUE.search(plan.blocks.text, offset, section.end):
        yield plan.line_start(cue.start())
        offset = plan.line_end(cue.start())


def _sentences(text: str, offset: int) -> Iterator[Statement]:
    """`T029 depends on T027`, `T027 blocks T029`, and each step of `T029 → T030 → T031`."""
    at = 0
    while subject := _SUBJECT.search(text, at):
        names, at = _names(text, subject.start(), sure=False)
        if names and (verb := _VERB.match(text, at)):
            targets, at = _names(text, verb.end(), sure=True)
            if not verb["loose"] or _rises(targets, names):
                yield Statement(names, targets, offset)
        while names and (arrow := _LEADS_TO.match(text, at)):
            later, at = _names(text, arrow.end(), sure=False)
            if later and (not arrow["loose"] or _rises(names, later)):
                yield Statement(later, names, offset)
            names = later
        at = max(at, subject.end())


def _rises(earlier: list[Mention], later: list[Mention]) -> bool:
    """A bare "before" or "after" never turns the numbering round: it may be "don't run T5 before T2"."""
    last = max((numeric(each.last or each.name) for each in earlier), default=())
    return all(last <= numeric(each.name) for each in later)


def _names(text: str, start: int, *, sure: bool) -> tuple[list[Mention], int]:
    """The list of names at `start`, and where it ends. After a `sure` cue, an ordinary word may be an id."""
    found: list[Mention] = []
    word, end = "", start
    while name := _NAME.match(text, start):
        word = (name["word"] or word).lower()
        if name["other"]:
            if not (sure or name["quote"] or re.search("[0-9]", name["other"])):
                break
            found.append(Mention(name["other"]))
        elif not name["id"][0].isdigit():
            found.append(Mention(name["id"], name["last"]))
        elif word or _is_surely_an_id(name["id"], text, name.end()):
            found.append(Mention(name["id"], name["last"], word))
        else:
            break
        end = name.end()
        joiner = _AND.match(text, end)
        if not joiner:
            break
        start = joiner.end()
    return found, end


def _is_surely_an_id(number: str, text: str, end: int) -> bool:
    """Not "after 3 tries" or "after 1.5 seconds"."""
    dots = number.count(".") + number.count("-")
    return dots > 1 or (dots == 1 and _ENDS_A_NUMBER.match(text, end) is not None)
