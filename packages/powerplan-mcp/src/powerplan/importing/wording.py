"""An issue as the lines of a task. Its text stays text: it makes no task, marker, question or order."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from powerplan.edits.notes import note_lines
from powerplan.importing.model import Export, SourceIssue
from powerplan.markdown.ids import is_hashed
from powerplan.markdown.items import leading_label
from powerplan.markdown.marker_values import PHASE_WORDS
from powerplan.plan.model import Plan
from powerplan.plan.notes import is_signed, signed_in
from powerplan.plan.order.boxes import is_numbered
from powerplan.plan.order.outline import Outline

TITLE_GUARD = "Issue: "

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MARKER_START = re.compile(r"(?<![^\s\]])\[(?=[\w -]{1,20}:)")
_MAY_ORDER = re.compile(r"(?i)dep[es]|block|requir|after|before|phases|->|[→⟶►▶⛔]")
# Whatever follows a `cue` is a name: a phase's or a step's, or one of Obsidian's ids.
_NAME = re.compile(
    rf"(?P<cue>\b(?i:{PHASE_WORDS})(?i:s)?\s+#?(?=[0-9]|[A-Z]+-?[0-9])|(?:⛔|::)[ \ufe0f]*)?"
    r"(?P<name>[^\W_](?:[\w./-]*[^\W_])?)"
)
_NAME_END = re.compile(r"[._/-]")
_STRUCK = re.compile(r".{0,80}?~~")
_PROSE = re.compile(r"[^\W\d_][^<]*")
_NO_TAG = re.compile(r"[\[\],;`]")
_MOST_PARAGRAPHS = 8


class Wording:
    def __init__(self, plan: Plan, issues: Sequence[SourceIssue]) -> None:
        self._outline = outline = Outline(plan, whole=True)
        self._names = {*plan.ids, *(issue.id for issue in issues)}
        self._names |= {part.name for part in outline.parts if part.number or part.heading.version}
        texts = [text for issue in issues for text in (issue.title, *(each.text for each in issue.criteria))]
        self._labels = {task.item.label for task in plan.entries}
        self._labels |= {leading_label(text.strip()) for text in texts}

    def lines(self, issue: SourceIssue, *, is_parked: bool) -> list[str]:
        """An issue's lines, with no margin. `is_parked` says that its heading keeps it from being offered."""
        is_held = issue.state == "started" or (issue.state == "deferred" and not is_parked)
        mark = "x" if issue.state == "done" else "/" if is_held else " "
        title = self._title(issue.title)
        values = _markers(issue, title, [self._line(_NO_TAG.sub(" ", label)) for label in issue.labels])
        markers = "".join(f" [{key}: {value}]" for key, value in values.items() if value)
        notes = []
        if issue.facts:
            facts = "; ".join(f"{name}: {value.strip()}" for name, value in issue.facts)
            notes += note_lines([self._line(facts)], "")
        for caption, text in issue.texts:
            notes += self._text(caption, _storable(text))
        criteria = [f"[{'x' if each.done else ' '}] {self._title(each.text)}" for each in issue.criteria]
        if issue.is_closed and not all(each.done for each in issue.criteria):
            # As boxes they would be open work under a closed task.
            notes += _fenced("Acceptance criteria", [f"- {each}" for each in criteria])
        else:
            notes += note_lines(criteria, issue.id)
        return [f"- [{mark}] {title}{markers}", *(f"  {line}" if line else "" for line in notes)]

    def opening(self, export: Export) -> list[str]:
        """What stands above the tasks. Each brief quotes the goal, so that says where the rest is."""
        background = _storable(export.background).strip("\n").rstrip()
        has_more = background.removeprefix("# ") not in ("", export.goal)
        pointer = "(The background stands under this line of the plan.)" if has_more else ""
        goal = self._line(f"{export.goal} {pointer}")
        lines = [f"**Goal:** {goal}", ""] if goal else []
        return [*lines, *_code_block(background), ""] if has_more else lines

    def _title(self, text: str) -> str:
        """A word goes before one that would be read as a subtask, as a phase's row, or as struck out."""
        line = self._line(text)
        label = leading_label(line)
        is_misread = (
            (label and label.rpartition(".")[0] in self._labels)
            or self._outline.phases_in_row(line) is not None
            or ((label or line.lstrip("*_[").startswith("~")) and _STRUCK.match(line))
        )
        return TITLE_GUARD + line if is_misread else line

    def _line(self, text: str) -> str:
        line = " ".join(_storable(text).split())
        return self._unordered(_MARKER_START.sub(r"\\[", line))

    def _unordered(self, line: str) -> str:
        """In quotes, a name after words such as "depends on" is no edge."""
        return _NAME.sub(self._quoted, line) if _MAY_ORDER.search(line) else line

    def _quoted(self, found: re.Match[str]) -> str:
        cue, name = found.groups("")
        return f'{cue}"{name}"' if cue or self._is_name(name) else name

    def _is_name(self, word: str) -> bool:
        """Whether it is a task's or a heading's, or starts with a label as T001-T005 does."""
        if word.isalnum():
            return word in self._names and not word.isdigit()
        starts = (word[: end.start()] for end in _NAME_END.finditer(word[:70]))
        return word in self._names or any(each in self._names and leading_label(each) for each in starts)

    def _text(self, caption: str, text: str) -> list[str]:
        """A few plain paragraphs become notes. Other Markdown goes into a code block, as it is."""
        lines = [line.rstrip() for line in text.rstrip().splitlines()]
        lines = lines[next(nth for nth, line in enumerate(lines) if line) :]
        caption, paragraphs = self._line(caption), lines[::2]
        if len(paragraphs) > _MOST_PARAGRAPHS or any(lines[1::2]) or not all(map(self._is_plain, paragraphs)):
            return _fenced(caption or "Description", lines)
        if caption:
            paragraphs = [f"{caption}: {paragraphs[0]}", *(f"  {each}" for each in paragraphs[1:])]
        return note_lines(paragraphs, "")

    def _is_plain(self, line: str) -> bool:
        return bool(_PROSE.fullmatch(line)) and self._line(line) == line and not signed_in([line])


def _markers(issue: SourceIssue, title: str, tags: list[str]) -> dict[str, str]:
    minutes = max(issue.minutes or 0, 0)
    return {
        "id": issue.id,
        # Any needs take the place of the order that a numbered title would imply.
        "needs": ", ".join(issue.needs) or ("none" if is_numbered(title) else ""),
        "cost": f"{minutes:.2f}".rstrip("0").rstrip(".") + "m" if minutes else "",
        # Without a marker beside its id, a nested task could be taken for an item of a checklist.
        "priority": f"P{issue.priority}" if issue.priority is not None else "P2" if _is_bare(issue) else "",
        "for": "human" if issue.is_for_person else "",
        "tags": ", ".join(dict.fromkeys(filter(None, tags))),
        "status": "dropped" if issue.state == "dropped" else "",
    }


def _is_bare(issue: SourceIssue) -> bool:
    return bool(issue.parent) and is_hashed(issue.id)


def _fenced(caption: str, lines: list[str]) -> list[str]:
    return [f"- {caption}:", *(f"  {line}" if line else "" for line in _code_block("\n".join(lines)))]


def _code_block(text: str) -> list[str]:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", text))])
    return [f"{fence}markdown", *_unsigned(text), fence]


def _unsigned(text: str) -> Iterator[str]:
    """An agent's signed line counts even in a code block."""
    return (f"\\{line}" if is_signed(line) else line for line in text.split("\n"))


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)
