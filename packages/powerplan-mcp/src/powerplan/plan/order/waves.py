"""Kiro's dependency graph: a JSON block that lists tasks in `waves`."""

from __future__ import annotations

import json
from typing import NamedTuple

from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Plan

_START = pattern(rb'"waves"\s*:\s*(?=\[)')
_LONGEST = 2_000_000


class Waves(NamedTuple):
    ids: list[list[str]]
    line: int
    is_readable: bool = True


def read_waves(plan: Plan) -> Waves | None:
    text = plan.blocks.text
    found = _START.search(text) if b'"waves"' in text else None
    if not found:
        return None
    line = plan.line_number(found.start())
    try:
        waves, _ = json.JSONDecoder().raw_decode(
            text[found.end() : found.end() + _LONGEST].decode(errors="ignore")
        )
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
