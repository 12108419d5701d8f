"""Keeping parsed plans between calls, so that only what has changed is parsed again."""

from __future__ import annotations

from contextlib import suppress
from threading import Lock

from planwork_core.errors import PlanworkError
from powerplan.plan.model import Plan
from powerplan.plan.parse import parse

_MOST_BYTES = 16_000_000
_MOST_PLANS = 200


class ParseCache:
    """The last version that was read of each file."""

    def __init__(self) -> None:
        self._plans: dict[str, Plan] = {}
        self._guard = Lock()

    def parse(self, path: str, data: bytes, like: Plan | None = None) -> Plan:
        """`like` is another copy of the plan, to start from if this file is new."""
        return parse(data, self.get(path) or like)

    def get(self, path: str) -> Plan | None:
        return self._plans.get(path)

    def put(self, path: str, plan: Plan) -> None:
        with self._guard:
            plans = self._plans
            plans.pop(path, None)
            while plans and (
                len(plans) >= _MOST_PLANS or sum(len(each.data) for each in plans.values()) > _MOST_BYTES
            ):
                del plans[next(iter(plans))]
            plans[path] = plan


def parse_or_none(data: bytes | None, like: Plan) -> Plan | None:
    """None for a version that is missing, or says nothing reliable."""
    with suppress(PlanworkError):
        plan = parse(data, like) if data is not None else None
        return plan if plan and (plan is like or not any(plan.conflict_lines())) else None
    return None
