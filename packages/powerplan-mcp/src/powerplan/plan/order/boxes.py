"""What each open box is: work, a container, part of a checklist, or something that is not handed out."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import Literal, NamedTuple

from powerplan.markdown.ids import is_hashed
from powerplan.markdown.items import Item
from powerplan.markdown.markers import NO_MARKERS
from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Plan, Task
from powerplan.plan.order.numerals import DATE, numeric
from powerplan.plan.order.outline import Outline, Part
from powerplan.plan.order.unattended import Sign, sign_on_task
from powerplan.plan.order.words import Mention, mentions_in

PLACEHOLDER = "Break the goal into tasks"
PERSON, ANY_AGENT = "human", "agent"
"""What `[for:]` takes besides an agent's id."""

Role = Literal[
    "work",
    "started",
    "container",
    "checklist",
    "leftover",
    "done",
    "dropped",
    "excluded",
    "backlog",
    "parked",
    "closed",
    "criteria",
    "overview",
    "placeholder",
]
WORK = ("work", "started")
LIVE = (*WORK, "container")
"""The roles that can hold other tasks up."""
GIVEN_UP = ("dropped", "excluded")

_NUMBER = pattern(
    rf"(?:\W{{0,8}}?(?:{DATE}|\[\w{{1,4}}\])){{0,6}}[\W_]{{0,8}}?"
    r"(?:(?P<word>(?i:step|task|phase|milestone))\s+#?"
    r"(?P<worded>[0-9]+(?:\.[0-9]+)*)"
    r"|(?P<prefix>[A-Z]{1,8})-?(?P<label>[0-9]{1,6}(?:\.\w{1,4})*)[a-z]?"
    r"|(?P<dotted>[0-9]{1,4}(?:\.\w{1,5})+|[0-9]{2,3}(?:\.[0-9]+)?-[0-9]{2}(?!-[0-9])|"
    r"[0-9]{1,4}(?=[.)]\W)))(?!\w)"
)
_PRIORITY = "P"
_PARALLEL = pattern(r"(?<![\w`])(?:\[P\]|\(P\))(?![`(])")
_PHASE_RANGE = pattern(r"\bPhases [0-9]+\s?[-–]\s?[0-9]+")


class Cues(NamedTuple):
    family: str | None
    """Of a numbered task: the letters of its label, if any. Each family is a sequence of its own."""
    number: tuple[int, ...]
    parallel: bool
    mentions: list[Mention]


class Box:
    """An entry under a heading that has open ones."""

    def __init__(self, task: Task, part: Part, parent: Box | None) -> None:
        self.task = task
        self.position = task.position
        self.item = item = task.item
        self.part = part
        self.parent = parent
        self.children: Sequence[Box] = ()
        self.role: Role = "work"
        self.optional: bool = item.optional or (parent is not None and parent.optional)
        self.cues = _read_cues(item)
        self.sign: Sign | None = None
        """Why a run leaves it alone. Only an unattended reading has any."""

    @property
    def marked_for(self) -> str | None:
        """Its `[for:]`, or that of the nearest task around it."""
        return self.item.markers.assignee or (self.parent.marked_for if self.parent else None)

    @property
    def assignee(self) -> str | None:
        """`PERSON`, an agent's id, or None if any agent may take it."""
        if self.sign and self.sign.kind == "person":
            return PERSON
        name = self.marked_for
        return name and {PERSON: PERSON, ANY_AGENT: None}.get(name.casefold(), name)

    @property
    def is_for_person(self) -> bool:
        return self.assignee == PERSON

    @property
    def is_reopened(self) -> bool:
        return self.role != "done" and self.task.done

    @property
    def owner(self) -> Box:
        """The task whose checklist it is on, else itself."""
        box = self
        while box.parent and box.item.parent and is_checklist_item(box.item):
            box = box.parent
        return box


class Boxes:
    def __init__(
        self, plan: Plan, outline: Outline, reopened: Container[int], rivals: Mapping[int, list[int]]
    ) -> None:
        """The tasks at the positions in `reopened` count as open although they are ticked."""
        self._entries = plan.entries
        self._outline = outline
        self._reopened = reopened
        self._rivals = rivals
        self.at: dict[int, Box] = {}
        self.outermost: dict[Part, list[Box]] = {}
        self.overview = self._overview_rows() if outline.has_phases else {}
        """By position, with the phases that each names."""
        self._close_ticked_phases()
        for part in outline.parts:
            if not all(map(self.is_done, range(part.first, part.stop))):
                self._read(part)

    def is_done(self, position: int) -> bool:
        return self._entries[position].done and position not in self._reopened

    def holders(self, position: int) -> list[Box]:
        """The boxes that it is nested in."""
        found, box = [], self.at.get(position)
        while box and (box := box.parent):
            found.append(box)
        return found

    def _overview_rows(self) -> dict[int, list[Part]]:
        rows = {}
        outline = self._outline
        for part in outline.parts:
            for position in range(part.first, part.stop) if part.phase is None else ():
                item = self._entries[position].item
                phases = None if item.label else outline.phases_in_row(item.words)
                if phases is not None:
                    rows[position] = phases
                elif "phase" in outline.words and _PHASE_RANGE.search(item.words):
                    rows[position] = []
        return rows

    def _close_ticked_phases(self) -> None:
        for position, phases in self.overview.items():
            if len(phases) == 1 and self.is_done(position):
                for part in phases[0].walk():
                    part.aside = part.aside or ("closed", phases[0])

    def _read(self, part: Part) -> None:
        outermost = self.outermost[part] = []
        by_item: dict[Item | None, Box] = {}
        labelled: dict[str, Box] = {}
        children: dict[Box, list[Box]] = {}
        for task in self._entries[part.first : part.stop]:
            item = task.item
            parent = by_item.get(item.parent)
            if item.label and "." in item.label:
                # Kiro also writes 2.1 below 2. without indenting it.
                above = labelled.get(item.label.rpartition(".")[0])
                parent = above if above and above.parent is parent else parent
            box = self.at[task.position] = by_item[item] = Box(task, part, parent)
            if item.label:
                labelled[item.label] = box
            if parent:
                children.setdefault(parent, []).append(box)
            else:
                outermost.append(box)
            box.role = self._role(box)
            if self._outline.is_unattended and (part.sign or not part.aside):
                _read_sign(box)
        for box, nested in children.items():
            box.children = nested
            if box.role in LIVE and _is_container(box):
                box.role = "container"

    def _role(self, box: Box) -> Role:
        item, parent = box.item, box.parent
        if self.is_done(box.position):
            return "done"
        if item.mark is None:
            return "backlog"
        if item.dropped:
            return "dropped"
        if box.position in self._rivals and any(map(self.is_done, self._rivals[box.position])):
            return "excluded"
        if parent and parent.role in (*GIVEN_UP, "backlog", "overview"):
            return parent.role
        if parent and parent.item.mark and is_checklist_item(item):
            return "leftover" if box.owner.role == "done" else "checklist"
        return self._role_by_place(box) or ("started" if item.mark in "-/" else "work")

    def _role_by_place(self, box: Box) -> Role | None:
        if box.position in self.overview:
            return "overview"
        why = box.part.aside[0] if box.part.aside else None
        is_named_work = why == "criteria" and (box.item.label or box.item.markers.id or _is_for_agents(box))
        is_overruled = why == "parked" and box.part.sign and box.marked_for
        if why and not (is_named_work or is_overruled or (why == "closed" and box.is_reopened)):
            return why
        return "placeholder" if box.item.words == PLACEHOLDER and box.part.name == "v0.1.0" else None


def _is_for_agents(box: Box) -> bool:
    return (box.marked_for or "").casefold() == ANY_AGENT


def _read_sign(box: Box) -> None:
    """Any `[for:]` overrules a guess. A line of a checklist goes with its task, whatever it says."""
    if box.role in (*LIVE, "parked") and not box.marked_for:
        box.sign = (box.parent and box.parent.sign) or box.part.sign or sign_on_task(box.item.words)
        if box.sign and box.sign.kind == "backlog":
            box.role = "parked"


def is_checklist_item(item: Item) -> bool:
    """Whether it is nested, with no label or marker of its own. A signature or a hashed id is none."""
    markers = item.markers
    if item.parent is None or item.parent.mark is None or (item.label and not markers.id):
        return False
    if markers is NO_MARKERS:
        return True
    status = None if markers.status == "dropped" else markers.status
    is_plain = markers._replace(id=None, agent=None, status=status) == NO_MARKERS
    return is_plain and (markers.id is None or is_hashed(markers.id))


def _is_container(box: Box) -> bool:
    """Whether it only stands for its subtasks. With a checklist it is work, since that would go to nobody."""
    if any(child.role == "checklist" for child in box.children):
        return False
    # "2.0" and "Task 2" also stand for 2.1 and 2.2.
    label = box.item.label or ".".join(map(str, box.cues.number))
    prefixes = (f"{label}.", f"{label.removesuffix('.0')}.")
    return any(
        (child.item.label or "").startswith(prefixes)
        and child.role not in GIVEN_UP
        and (box.optional or not child.optional)
        for child in box.children
    )


def is_numbered(words: str) -> bool:
    return _NUMBER.match(words) is not None


def _read_cues(item: Item) -> Cues:
    words = item.words
    family, digits = None, ""
    if (found := _NUMBER.match(words)) and found["prefix"] != _PRIORITY:
        family = (found["prefix"] or "").replace("TASK", "T")
        digits = found["worded"] or found["label"] or found["dotted"]
    elif item.ordered:
        family = ""
    is_parallel = "P" in words and bool(_PARALLEL.search(words))
    return Cues(family, numeric(digits), is_parallel, mentions_in(item.paragraph, item.label))
