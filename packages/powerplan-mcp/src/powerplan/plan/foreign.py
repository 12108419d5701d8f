"""Needs in other plans, such as `[needs: other/tasks.md#T012]`."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from powerplan.plan.model import Plan

_FOREIGN_NEED = rb"(?i)\[needs\s?:[^\[\]]*\.md#"


class ForeignNeed(NamedTuple):
    state: Literal["done", "open", "dropped", "unknown"]
    detail: str = ""
    """What to say after its name."""
    path: str = ""
    target: str = ""
    """If it is open there: the id, or the heading's label, in the plan at `path`."""


def foreign_names(plan: Plan) -> list[str]:
    """The plan's needs in other plans. For `plan.derived`."""
    if not re.search(_FOREIGN_NEED, plan.data):
        return []
    from powerplan.plan.order.written import is_foreign, references

    return list(dict.fromkeys(edge.target for edge in plan.derived(references) if is_foreign(edge.target)))
