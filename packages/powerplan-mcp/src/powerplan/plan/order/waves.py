"""Kiro's dependency graph: a JSON block that lists tasks in `waves`."""

from __future__ import annotations

import json
import re
from itertools import islice
from typing import NamedTuple

from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Plan
from powerplan.plan.order.outline import IMPORTED

_START = pattern(rb'"waves"\s*:\s*(?=\[)')
_LONGEST = 2_000_000
_MOST_TRIED = 20


class Waves(NamedTuple):
    ids: list[list[str]]
    line: int
    is_readable: bool = True


def read_waves(plan: Plan) -> Waves | None:
    """The first list of waves that the plan gives as its own."""
    starts = _START.finditer(plan.blocks.text) if b'"waves"' in plan.blocks.text else ()
    outside = (found for found in starts if not _is_quoted(plan, found.start()))
    return next(filter(None, (_waves_at(plan, found) for found in islice(outside, _MOST_TRIED))), None)


def _is_quoted(plan: Plan, offset: int) -> bool:
    """In a task or in an imported document it is only text, such as a sample of data."""
    return plan.section_at(offset).title.startswith(IMPORTED) or plan.task_around(offset) is not None


def _waves_at(plan: Plan, found: re.Match[bytes]) -> Waves | None:
    text = plan.blocks.text[found.end() : found.end() + _LONGEST].decode(errors="ignore")
    line = plan.line_number(found.start())
    try:
        waves, _ = json.JSONDecoder().raw_decode(text)
        lists = [wave["tasks"] if isinstance(wave, dict) else wave for wave in waves]
        ids = [[_id_of(task) for task in each] for each in lists]
    except (ValueError, KeyError, TypeError, RecursionError):
        return Waves([], line, is_readable=False)
    # A game may have waves of its own.
    return Waves(ids, line) if any(id in plan.by_id for each in ids for id in each) else None


def _id_of(task: object) -> str:
    """From `"2.1"`, `2`, `"Task 2.1"`, `"2.1 Dig"` or `{"id": "2.1"}`."""
    text = str(task["id"] if isinstance(task, dict) else task)
    return text.removeprefix("Task ").partition(" ")[0].rstrip(".:")
