"""Finding the tasks and headings that words name."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property

from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import Boxes
from powerplan.plan.order.numerals import numeric
from powerplan.plan.order.outline import Outline, Part
from powerplan.plan.order.words import Mention, obsidian_ids

_MOST_HEADINGS_IN_A_RANGE = 200

Label = tuple[str, tuple[int, ...]]


class Mentioned:
    def __init__(self, plan: Plan, outline: Outline, boxes: Boxes) -> None:
        self._plan = plan
        self._outline = outline
        self._boxes = boxes
        self._numbered: dict[Part, dict[tuple[int, ...], int]] = {}

    def one(self, mention: Mention, near: Part) -> list[int | Part]:
        """The positions or the heading that a single name stands for."""
        name, _, word = mention
        if word == "obsidian":
            return list(self._plan.derived(obsidian_ids).get(name, ()))
        finders: list[Callable[[], int | Part | None]] = []
        if word == "step" or not (word or name[0].isalpha()):
            finders.append(lambda: self._beside(name, near))
        if not word:
            finders.append(lambda: self._plan.by_id.position(name))
        finders.append(lambda: self._outline.find(f"{word} {name}".strip(), near))
        if word in ("task", "step"):
            finders.append(lambda: self._plan.by_id.position(name))
            finders.append(lambda: self._beside(name, near))
            finders.append(lambda: self._outline.find(name, near))
        found = next((each for finder in finders if (each := finder()) is not None), None)
        return [] if found is None else [found]

    def span(self, mention: Mention) -> range:
        """For a range of labels, its part of `labelled`. Empty if it is none."""
        first = _label(mention.name)
        last = _label(mention.last or "")
        if mention.word not in ("", "task", "step") or not last[1] or last[0] not in ("", first[0]):
            return range(0)
        # "4.20.1–13" leaves out what both ends share.
        end = first[1][: max(len(first[1]) - len(last[1]), 0)] + last[1]
        labels = self._labels
        return range(
            bisect_left(labels, (first, -1)), bisect_right(labels, ((first[0], end), len(self._plan.ids)))
        )

    def labelled(self, index: int) -> int:
        return self._labels[index][1]

    def all(self, mention: Mention, near: Part) -> list[int | Part]:
        if not mention.last:
            return self.one(mention, near)
        if span := self.span(mention):
            return [self.labelled(index) for index in span]
        (prefix, first), (_, last) = _label(mention.name), _label(mention.last)
        if len(first) != 1 or len(last) != 1 or not 0 < last[0] - first[0] < _MOST_HEADINGS_IN_A_RANGE:
            return self.one(mention._replace(last=None), near)
        names = (Mention(f"{prefix}{number}", None, mention.word) for number in range(first[0], last[0] + 1))
        return [each for name in names for each in self.one(name, near)]

    @cached_property
    def _labels(self) -> list[tuple[Label, int]]:
        labelled = (task for task in self._plan.entries if task.item.label == task.id)
        return sorted((_label(task.id), task.position) for task in labelled)

    def _beside(self, number: str, part: Part) -> int | None:
        """The task with this number under the same heading, such as a "Step 2"."""
        if part not in self._numbered:
            boxes = filter(None, map(self._boxes.at.get, reversed(range(part.first, part.stop))))
            self._numbered[part] = {box.cues.number: box.position for box in boxes if box.cues.family == ""}
        return self._numbered[part].get(numeric(number))


def _label(name: str) -> Label:
    return re.sub("[0-9].*", "", name), numeric(name)
