"""The run's log: one line for each thing that happens. It is local, since it quotes programs' output."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal, NamedTuple

from powerplan.storage.checked_json import checked_bytes, checked_fields
from powerplan.storage.state_folder import StateFolder

LOG_NAME = "run.jsonl"
LOCK_NAME = "run.lock"
"""A run holds it for as long as it lives."""

_ACTIVITY = re.compile(rb'{"crc":"\w+","kind":"active",.*?"agent":(?P<agent>"[^"]*")')

RunEventKind = Literal[
    "started",  # `text` is the branch, and `tasks` are all that it expects to land.
    "notice",  # `text` is for the person.
    "began",  # `agent` has `tasks` in a `role`. `text` is their title, and `log` the transcript.
    "active",  # `text` is what `agent` is doing, with its session's cost and tokens so far.
    "spent",  # A session of `agent` has ended, and `agent` is free. Summing these gives the bill.
    "queued",  # Its work is saved, and waits for a check.
    "checking",  # A check of `tasks` has begun; of the trunk, if there are none. `log` names that check.
    "checked",  # That check has ended. `text` is how it failed; empty if it passed or was called off.
    "landed",  # `text` is the commit.
    "failed",  # An attempt has failed for the reason `text`. A repair or another attempt follows.
    "returned",  # It goes back to an agent through no fault of its own, such as a conflict.
    "given up",  # It is marked as failed or, if there is no `remedy`, a person has taken it away.
    "kept",  # It is unfinished and given back. Its work is kept for whoever goes on.
    "asked",  # `text` is the question.
    "held",  # A gate holds it for a person, for the reason `text`.
    "paused",  # No agent starts before `until`, for the reason `text`.
    "resumed",
    "ended",  # `text` is why it stopped early; empty if it did all that it could.
]
Role = Literal["work", "repair", "review"]


class RunEvent(NamedTuple):
    kind: RunEventKind
    time: float
    tasks: tuple[str, ...] = ()
    """The ids of a task, or of the tasks that land together. For a check, all that it covers."""
    agent: str = ""
    text: str = ""
    """It quotes no program's output, except on `active`."""
    output: str = ""
    """The end of what a check, a hook, git or an agent printed."""
    remedy: str = ""
    """The next command for a person to type."""
    log: str = ""
    """The name of a file in the state's `logs`."""
    role: Role | None = None
    tokens: int = 0
    cost_usd: float | None = None
    until: float | None = None


def begin_run_log(folder: StateFolder) -> None:
    """Start an empty log. Like the other logs, only its owner can read it."""
    log = Path(folder.file(LOG_NAME))
    log.unlink(missing_ok=True)  # It may be another user's.
    log.touch(0o600)


def append_run_event(folder: StateFolder, event: RunEvent) -> None:
    defaults = RunEvent._field_defaults
    fields = {name: value for name, value in event._asdict().items() if value != defaults.get(name, ...)}
    folder.append(LOG_NAME, [checked_bytes(fields)])


def parse_run_events(data: bytes) -> list[RunEvent]:
    """Those that still matter. A line that is torn or damaged is passed over."""
    sound = filter(None, map(checked_fields, _without_past_activity(data.split(b"\n"))))
    events = (RunEvent(**fields) for fields in sound)
    return [event._replace(tasks=tuple(event.tasks)) for event in events]


def _without_past_activity(lines: list[bytes]) -> list[bytes]:
    """Nearly all lines say what an agent is doing, and each replaces that agent's last."""
    kept: dict[bytes | int, bytes] = {}
    for nth, line in enumerate(filter(None, lines)):
        activity = _ACTIVITY.match(line)
        key = activity["agent"] if activity else nth
        kept.pop(key, None)
        kept[key] = line
    return list(kept.values())
