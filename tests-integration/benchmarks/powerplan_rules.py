"""What docs/order.md asks of a drain, worked out without any of powerplan's code.

It is written for plans of a few thousand tasks with nothing ticked: it lists every pair.
"""

import json
import re
from collections import defaultdict

from benchmarks.powerplan_outline import phase_name, read_outline, undecorated

_MARKER = re.compile(r"\[(id|needs|files|excludes|value|cost|chance|status): *([^\]]*)\]")
_PARALLEL = re.compile(r"\[P\]|\(P\)")
_NO_WORK = re.compile(
    r"((acceptance|success|exit|completion) )?criteria|pre-?requisites|definition of done", re.I
)
_PARKED = re.compile(r"(^|\()(backlog|deferred|blocked)\b(?! by)", re.I)
_STRUCK = re.compile(r"(\S*\d\S* )?(\[\w+\] )*~~[^~]+~~\s*($|[-–—(])")
_ID = r"(?:(?:tasks?|steps?) \d+(?:\.\d+)*|T-?\d+[a-z]?|\d+(?:[.-]\d+)+[a-z]?)"
_IDS = rf"{_ID}(?:(?:\s*[-–,+&]\s*|,? and | to | through ){_ID})*"
_WAITS = re.compile(rf"\b(?:depends on|after|blocked by|requires):? ({_IDS})(?![\w'’])", re.I)
_FIELD = re.compile(rf"^[*_]*Depends(?: on)?[*_]*:[*_ ]*({_IDS})", re.M)
_TASKS = r"\bT\d+[a-z]?(?:(?:[-–/]|, | and )T\d+[a-z]?)*"
_FOLLOWS = re.compile(rf"({_TASKS}) (?:depends on|after) ({_TASKS})")
_LEADS = re.compile(
    rf"({_TASKS})(?: \([^()]*\))? *(?:→|->|blocks?|(?:must complete )?before) *(?=({_TASKS}))"
)
_PATH = re.compile(r"(?<![\w/.:@-])[\w.@\[\]/-]*[\w\]]\.([a-z]+)\b(?![/(]|\.\w)")
_SOURCE_ENDINGS = (
    "c cpp css dart go h html java js json jsx md php prisma py rs sh sql toml ts tsx vue yaml yml"
)


class Rules:
    """`work` is the boxes to hand out; `waits`, `files` and `owners` are keyed by them."""

    def __init__(self, text):
        self.headings = read_outline(text)
        self.boxes = self.headings[0].boxes
        self.phases = {heading.phase: heading for heading in reversed(self.headings) if heading.phase}
        self.by_id = defaultdict(list)
        for box in self.boxes:
            for name in {box.label, *_marker(box.text, "id"), *re.findall(r"🆔 *([\w-]+)", box.text)}:
                self.by_id[name].append(box)
        self.work = [box for box in self.boxes if self._is_work(box)]
        self._is_offered = set(self.work)
        self.waits = {box: set() for box in self.work}
        self._add(self._markers())
        self._add(({box}, self._required(box.children)) for box in self.work)
        self.files = {box: set(_marker(box.text, "files")) for box in self.work}
        self.owners = {}
        if "<!-- powerplan: any order -->" not in text:
            self._add(self._words(text))
            self._add_implied(text)
        self._leave_out_cycles()

    def checklist(self, box):
        """The boxes that are ticked together with it."""
        return [each for each in box.family[1:] if self._is_checklist(each) and _holder(each) is box]

    def _is_checklist(self, box):
        return box.parent and not any(map(_stands_alone, box.family))

    def _is_work(self, box):
        number = (box.label or "").removesuffix(".0")
        parts = [each for each in box.children if (each.label or "").startswith(f"{number}.")]
        is_container = any(box.is_optional or not each.is_optional for each in parts) and not self.checklist(
            box
        )
        return not (is_container or self._is_checklist(box) or any(map(self._is_aside, box.lineage)))

    def _is_aside(self, box):
        words = _MARKER.sub("", box.text).strip()
        if box.mark in "-/" or _marker(box.text, "status") or _STRUCK.match(words):
            return True
        headings = box.heading.lineage
        if any(_PARKED.search(heading.title) for heading in headings if heading.level > 1 or heading.parent):
            return True
        if _task_heading(box):
            return False
        row = phase_name(undecorated(box.text))
        names_phases = (row and row[0] == "phase") or re.search(r"\(Phases \d+-\d+\)", box.text)
        has_phases = any(word == "phase" for word, _ in self.phases)
        if names_phases and has_phases and not any(heading.phase for heading in headings):
            return True
        title = re.sub(r"\(.*\)|[^\w\s-]", "", box.heading.title).strip()
        return not box.lineage[-1].label and bool(_NO_WORK.fullmatch(title))

    def _within(self, boxes):
        return {each for box in boxes for each in box.family if each in self._is_offered}

    def _required(self, boxes):
        return {box for box in self._within(boxes) if not any(each.is_optional for each in box.lineage)}

    def _add(self, edges):
        for later, earlier in edges:
            for box in later:
                self.waits[box] |= earlier - {box}

    def _named(self, name, near=None):
        if phase := self.phases.get(phase_name(name)) if " " in name else None:
            return self._required(phase.boxes)
        boxes = self.by_id.get(re.sub(r"(?i)^(task|step)s? ", "", name), [])
        if len(boxes) > 1:
            boxes = [box for box in boxes if near and box.heading is near.heading]
        return {box for box in boxes if box in self._is_offered} | self._required(boxes)

    def _markers(self):
        for box in self.boxes:
            for name in _marker(box.text, "needs"):
                yield self._within([box]), self._named(name)
        for heading in self.headings:
            for name in _marker(heading.title, "needs"):
                yield self._within(heading.boxes), self._named(name)

    def _words(self, text):
        for box in self.boxes:
            said = _WAITS.findall(box.text) + _FIELD.findall("\n".join(box.paragraphs))
            names = [name for ids in said for name in self._spelled_out(ids)]
            for ids in re.findall(r"⛔\ufe0f? *([\w-]+(?:, *[\w-]+)*)", box.text):
                names += re.split(", *", ids)
            for name in names:
                yield self._within([box]), self._named(name, box)
        prose = re.sub(r"(?ms)^ *```.*?^ *```", "", text)
        for pair in (*_FOLLOWS.findall(prose), *(each[::-1] for each in _LEADS.findall(prose))):
            yield [set().union(*map(self._named, self._spelled_out(ids))) for ids in pair]

    def _spelled_out(self, ids):
        yield from re.findall(_ID, ids, re.I)
        labels = [box.label for box in self.boxes if box.label]
        for first, last in re.findall(rf"({_ID})(?: ?[-–] ?| to | through )({_ID})", ids):
            if first in labels and last in labels:
                yield from labels[labels.index(first) : labels.index(last)]

    def _add_implied(self, text):
        waves = self._members(_waves(text))
        self._add(_in_turn((wave, self._required(wave) & wave) for wave in waves))
        written = {box: set(waits) for box, waits in self.waits.items()}
        listed = set().union(*waves)
        self._add(self._phase_order())
        for later, earlier in (*self._numbering(), *self._steps()):
            self._add([(later - listed, earlier)])
        # Where the two disagree, what is written wins.
        before = ancestors(self.waits)
        for box, waits in self.waits.items():
            waits -= {each for each in waits - written[box] if box in before[each]}
        for box in self.work:
            self.files[box] |= _paths(" ".join(box.paragraphs))
            if heading := _task_heading(box):
                self.owners[box] = heading

    def _members(self, waves):
        """A subtask that no wave lists goes with its container."""
        numbers = {str(name): number for number, names in enumerate(waves) for name in names}
        members = [set() for _ in waves]
        for box in self.work:
            holders = (each for each in box.lineage if each is box or each not in self._is_offered)
            if listed := next((each for each in holders if each.label in numbers), None):
                members[numbers[listed.label]].add(box)
        return members

    def _phase_order(self):
        for row in self._phase_rows():
            earlier = set()
            for heading in row:
                if _marker(heading.title, "needs"):
                    earlier = set()
                yield self._within(heading.boxes), earlier
                earlier = earlier | self._required(heading.boxes)

    def _phase_rows(self):
        """Numbered siblings. "Phase 5" under the next title goes on from "Phase 4"."""
        rows, row_under = [], {}
        for heading in self.headings:
            if heading.phase:
                if heading.parent not in row_under:
                    if not (rows and _goes_on(rows[-1][-1], heading)):
                        rows.append([])
                    row_under[heading.parent] = rows[-1]
                row_under[heading.parent].append(heading)
        return rows

    def _numbering(self):
        for box in self.work:
            # 2.1 follows a 2. that is work itself, unless 2. waits for it.
            yield self._within(box.children) - self._required(box.children), self._required([box]) & {box}
        for row in self._numbered_rows():
            earlier, together, previous = set(), set(), None
            for box in row:
                is_neighbour = previous and previous.heading is box.heading
                if not (is_neighbour and _PARALLEL.search(box.text) and _PARALLEL.search(previous.text)):
                    earlier, together = earlier | together, set()
                yield {each for each in self._within([box]) if not _has_needs(each)}, earlier
                together |= self._required([box])
                previous = box

    def _numbered_rows(self):
        """Boxes with like labels in one parent, phase or version. Numbers that start again start a row."""
        rows = defaultdict(list)
        for box in self.boxes:
            if box.label:
                above = (each for each in box.heading.lineage if each.phase or each.is_version)
                place = box.parent or next(above, None), re.sub(r"[^A-Z].*", "", box.label)
                last = rows[place][-1][-1] if rows[place] else None
                if not last or (
                    last.heading is not box.heading and _numeric(box.label) <= _numeric(last.label)
                ):
                    rows[place].append([])
                rows[place][-1].append(box)
        return [row for each in rows.values() for row in each]

    def _steps(self):
        steps = defaultdict(list)
        for box in self.work:
            steps[_task_heading(box)].append(box)
        steps.pop(None, None)
        for row in steps.values():
            yield from _in_turn(({box}, self._required([box]) & {box}) for box in row)

    def _leave_out_cycles(self):
        before = ancestors(self.waits)
        stuck = {box for box in self.work if box in before[box]}
        self.work = [box for box in self.work if not before[box] & stuck]
        self.waits = {box: before[box] for box in self.work}


def ancestors(waits):
    """All that each task waits for, however indirectly."""
    before = {task: set(direct) for task, direct in waits.items()}
    for middle, its in before.items():
        for others in before.values():
            if middle in others:
                others |= its
    return before


def _in_turn(stages):
    earlier = set()
    for members, required in stages:
        yield members, earlier
        earlier = earlier | required


def _marker(text, key):
    values = (value for name, value in _MARKER.findall(text) if name == key)
    return [part.strip() for value in values for part in value.split(",")]


def _has_needs(box):
    return any(_marker(each.text, "needs") for each in box.lineage)


def _stands_alone(box):
    return bool(box.label or _MARKER.search(box.text) or re.search("🆔|⛔", box.text))


def _holder(box):
    return next((each for each in box.lineage if any(map(_stands_alone, each.family))), box.lineage[-1])


def _task_heading(box):
    return next((each for each in box.heading.lineage if each.phase and each.phase[0] in ("task", "t")), None)


def _numeric(label):
    return [int(part) for part in re.findall(r"\d+", label)]


def _goes_on(earlier, later):
    above = (*earlier.lineage[1:], *later.lineage[1:])
    if any(each.phase or each.is_version for each in above) or not later.phase[0]:
        return False
    return earlier.phase[0] == later.phase[0] and _numeric(earlier.phase[1]) < _numeric(later.phase[1])


def _waves(text):
    for block in re.findall(r"^```\w*\n(\s*\{.*?)^```", text, re.M | re.S):
        if '"waves"' in block:
            return [wave["tasks"] for wave in json.loads(block)["waves"]]
    return []


def _paths(text):
    """Only what is surely a file: the product may be more careful, at the price of rounds."""
    found = (each for each in _PATH.finditer(text) if each[1] in _SOURCE_ENDINGS.split())
    return {each[0].removeprefix("./") for each in found if not re.fullmatch(r"[A-Z]\w+\.js", each[0])}
