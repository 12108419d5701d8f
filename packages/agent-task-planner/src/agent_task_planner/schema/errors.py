"""Wording pydantic's findings so that they name the task, the field and the fix."""

from __future__ import annotations

import json
import reprlib
from typing import TYPE_CHECKING, Any, get_args

from planwork_core.errors import InvalidArgument, did_you_mean

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

FORMS = {
    "tasks": 'Write tasks as [{"id": "a", "utility": 5, "cost": 2}].',
    "conflicts": 'Write conflicts as pairs, [["a", "b"]]; list every pair of a larger group.',
    "prerequisites": 'Write prerequisites as [{"task": "b", "requires": "a"}], one entry for each. '
    'If any one of several will do, write {"task": "c", "requires_any": ["a", "b"]}.',
    "alternatives": 'Write alternatives as groups of ids, [["a", "b", "c"]].',
    "other_budgets": "Write other_budgets as "
    '[{"id": "tokens", "capacity": 900, "tasks": ["a", "b"], "amounts": [200, 800]}].',
    "max_attempts": "Give a whole number from 1, which counts the first attempt too.",
    "resources": 'Write resources as [{"id": "db", "capacity": 1, "tasks": ["a", "b"]}].',
    "agents": "Give a whole number from 1, or leave it out for no limit.",
    "success_probability": "Give a number from 0 to 1, such as 0.8 for 80%.",
}
_EXPECTED = {"tuple_type": "Input should be a list", "too_long": "The list has too many items"}
"""Where pydantic's own words would speak of Python's types."""
_AMOUNT_FIXES = {
    "amount_type": "Give digits alone, without a unit, such as 1200 or 1.5.",
    "amount_negative": "Give a number from 0.",
    "amount_large": "Use a coarser unit, for all amounts of this kind.",
    "amount_fine": "Round it.",
}
_TASK_LISTS = ("required", "running", "succeeded", "failed", "cancelled", "selected")
_OTHER_NAMES = {
    "utility": ("value", "benefit", "reward", "score", "priority"),
    "cost": ("duration", "estimate", "effort", "time", "hours", "tokens"),
    "success_probability": ("chance", "p"),
    "max_attempts": ("retries", "max_retries", "tries"),
    "requires_any": ("any_of", "one_of", "requires_one_of"),
    "requires": ("needs", "depends_on", "after"),
    "other_budgets": ("resources", "limits", "tokens", "money"),
    "alternatives": ("fallback", "fallbacks"),
    "title": ("name", "description", "label"),
    "prerequisites": ("requires", "requires_any", "needs", "depends_on", "dependencies", "deps", "after"),
    "agents": ("workers", "team", "team_size"),
    "deadline": ("budget",),
    "budget": ("remaining_budget",),
    "succeeded": ("done", "completed", "finished"),
}
"""What callers write for a field. These only word the hint; the request is refused all the same."""


class InvalidRequest(InvalidArgument):
    """The request is malformed, contradicts itself or is past a limit."""


class CannotFit(InvalidRequest):
    """The required tasks do not fit the budget or the deadline, or conflict."""


def refusal_of(error: ValidationError, sent: Any, model: type[BaseModel]) -> InvalidRequest:
    # A misspelt name shows twice, as unknown and as missing. The first says more.
    fault = min(error.errors(include_url=False), key=lambda each: each["type"] != "extra_forbidden")
    path = fault["loc"]
    if not path:
        return InvalidRequest("The request is not a JSON object.", f"Give one with {_fields(model)}.")
    field, place = str(path[-1]), _place(path, sent)
    if fault["type"] == "extra_forbidden":
        owner = model if len(path) == 1 else get_args(model.model_fields[str(path[0])].annotation)[0]
        hint = f"{_what_was_meant(field, owner, model)}The fields are {_fields(owner)}."
        return InvalidRequest(f"{place} is not a known field.", hint)
    form = FORMS.get(field if path[0] == "tasks" else "") or FORMS.get(str(path[0]))
    form = form or f"The fields are {_fields(model)}."
    if fault["type"] == "missing":
        return InvalidRequest(f"{place} is missing.", form)
    if fault["type"] == "too_long" and len(path) == 1:
        limit = fault["ctx"]["max_length"]
        return InvalidRequest(f"{place} has more than the limit of {limit:,} entries.", "Split the problem.")
    shown = f"{place} is {_shown(fault['input'])}"
    if fault["type"] in _AMOUNT_FIXES:
        return InvalidRequest(f"{shown}, {fault['msg']}.", _AMOUNT_FIXES[fault["type"]])
    expected = _EXPECTED.get(fault["type"], fault["msg"])
    return InvalidRequest(f"{shown}. {expected}.", form)


def _what_was_meant(field: str, owner: type[BaseModel], request: type[BaseModel]) -> str:
    """A sentence on an unknown field of `owner`, which is the request or a part of it. It may be empty."""
    fields = owner.model_fields
    if owner is not request and field in _TASK_LISTS and field in request.model_fields:
        return f'List such tasks beside "tasks", as "{field}": ["a"]. '
    for name in ("prerequisites", "other_budgets", "alternatives") if "cost" in fields else ():
        if field in (name, *_OTHER_NAMES[name]) and name in request.model_fields:
            return f'That goes beside "tasks", in "{name}". {FORMS[name]} '
    if "deadline" in fields and field in ("succeeded", "failed", "cancelled"):
        return "Leave such tasks out of a schedule, with the prerequisites that name them. "
    if "deadline" in fields and field in ("other_budgets", "alternatives"):
        return "A schedule cannot take this. Choose the tasks with plan_tasks first, and schedule those. "
    meant = [name for name in fields if field in _OTHER_NAMES.get(name, ())]
    meant = meant or [name for name in fields if field in name]
    return f"Did you mean {meant[0]!r}? " if len(meant) == 1 else did_you_mean(field, fields)


def _place(path: tuple[int | str, ...], sent: Any) -> str:
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in path)[1:]
    if path[0] == "tasks" and len(path) == 3:
        try:
            return f"Task {_shown(sent['tasks'][path[1]]['id'])}: {place}"
        except (LookupError, TypeError):
            return place
    return place


def _shown(value: object) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    return repr(value[:80]) if isinstance(value, str) else reprlib.repr(value)


def _fields(model: type[BaseModel]) -> str:
    return ", ".join(name if each.is_required() else f"{name}?" for name, each in model.model_fields.items())
