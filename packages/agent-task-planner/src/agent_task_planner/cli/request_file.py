"""Reading a request for the command line."""

from __future__ import annotations

import json
import sys
from collections import Counter
from contextlib import nullcontext
from typing import Any

from agent_task_planner.schema.errors import InvalidRequest
from agent_task_planner.schema.limits import MAX_FILE_BYTES

_FORM = 'Give one JSON object, such as {"budget": 3, "tasks": [{"id": "a", "utility": 5, "cost": 2}]}.'


def read_request(path: str) -> dict[str, Any]:
    """The JSON object in the file, or in its `request` key, beside which a file may keep anything else."""
    name = "Standard input" if path == "-" else path
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InvalidRequest(f"{name} is past the limit of {MAX_FILE_BYTES:,} bytes.", "Split the problem.")
    try:
        sent = json.loads(data, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError as error:
        raise InvalidRequest(f"{name} is not UTF-8 text (byte {error.start}).", "Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        hint = f"{_FORM} JSON has no comments, code fences, single quotes or trailing commas."
        raise InvalidRequest(f"{name} is not valid JSON: {_cause(error)}.", hint) from None
    if isinstance(sent, dict) and "tasks" not in sent:
        sent = sent.get("request", sent)
    if not isinstance(sent, dict):
        raise InvalidRequest(f"{name} does not hold a JSON object.", _FORM)
    return sent


def _cause(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
    if not error.doc.strip():
        return "it is empty"
    near = " ".join(error.doc[max(error.pos - 20, 0) : error.pos + 20].split())
    return f"{error.msg}: line {error.lineno} column {error.colno}, near {near!r}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        where = f" in task {members['id']!r}" if "id" in members else ""
        raise InvalidRequest(f"The key {key!r} appears twice{where}.", "Keep the one that you mean.")
    return members
