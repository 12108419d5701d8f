"""What an agent needs after a context reset, in at most 4 KB."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import islice, zip_longest
from typing import NamedTuple

from planwork_core.errors import PlanworkError, as_refusal
from taskman.brief.task_files import Task, prose, read_tasks
from taskman.store.clone import Store
from taskman.syncing.protocol import sync
from taskman.vcs.log import Logged, log

_BUDGET = 3800
"""Bytes for the lines. The rest of 4,000 is for headings."""
_CUT_NOTE_BYTES = 40
_PATIENCE = 20.0
_LINE_BYTES = 300
_OTHERS_CHANGES = 12
_RECENT_COMMITS = 500
_WHERE_THE_REST_IS = {
    "notes": "run sync",
    "status": "read STATUS.md",
    "tasks": "list tasks/",
    "others": "history_diffs",
    "attempts": "read the task file",
}


class Brief(NamedTuple):
    """Lines of text, already cut to size."""

    notes: list[str]
    status: list[str]
    tasks: list[str]
    others: list[str]
    attempts: list[str]


def resume(store: Store) -> Brief:
    """Pull, without pushing, and sum the files up. If the pull fails, the brief says so and still comes."""
    notes = [*filter(None, [store.notice]), f"Agent files: {store.root}"]
    store.reload()
    try:
        synced = sync(store.sibling(store.root, _PATIENCE), "Work found on resuming", push=False)
        notes.append(f"Pulled: {', '.join(synced.pulled) or 'nothing new'}")
        notes += [
            f"Put back others' lines that an overwrite of {each.file} had dropped." for each in synced.kept
        ]
        notes += [
            f"You deleted a line that a pull had just brought to {each.file}." for each in synced.removed
        ]
    except (PlanworkError, OSError) as error:
        refusal = as_refusal(error)
        notes += [f"PULL NOT COMPLETED: {refusal.message}", refusal.hint]
    if memory := [name for name in ("LONGTERM_MEM.md", "MEDIUMTERM_MEM.md") if prose(store.root / name)[1:]]:
        notes.append(f"Memory worth reading: {', '.join(memory)}")
    tasks = [task for task in read_tasks(store.root) if task.is_open]
    status = [line for line in prose(store.root / "STATUS.md") if line.lower() != "# status"]
    return _fit(Brief(notes, status, [_summary(task) for task in tasks], _others(store), _attempts(tasks)))


def _summary(task: Task) -> str:
    parts = (task.title, task.status and f"[{task.status}]", task.next_step and f"next: {task.next_step}")
    return " ".join(filter(None, (f"{task.file}:", *parts)))


def _attempts(tasks: list[Task]) -> list[str]:
    """Every task's latest attempt, then the ones before."""
    newest_first = ([f"{task.file[6:-3]}: {each}" for each in reversed(task.attempts)] for task in tasks)
    return [line for rank in zip_longest(*newest_first) for line in rank if line]


def _others(store: Store) -> list[str]:
    me = store.author

    def is_others(each: Logged) -> bool:
        return not each.email.endswith(me.email if store.agent else me.email.rpartition("@")[2])

    head = store.head()
    options = ("--name-status", "--min-parents=1", "--no-merges", f"--max-count={_RECENT_COMMITS}")
    recent = log(store.git, *options, head, "--") if head else ()
    lines = []
    for *_, (rev, time, agent, reason), changes in islice(filter(is_others, recent), _OTHERS_CHANGES):
        files = ", ".join(line[2:] for line in changes.decode(errors="replace").split("\n")[:3])
        lines.append(f"{rev} {time[5:16].replace('T', ' ')} {agent}: {reason[:150]} ({files})")
    return lines


def _fit(brief: Brief) -> Brief:
    """Short sections stay whole, and the others share what is left."""
    sections = brief._asdict()
    left = _BUDGET
    for done, name in enumerate(sorted(sections, key=lambda name: sum(map(len, sections[name])))):
        sections[name] = _cut(name, sections[name], left // (len(sections) - done))
        left -= sum(map(_cost, sections[name]))
    return Brief(**sections)


def _cut(name: str, lines: list[str], room: int) -> list[str]:
    whole = _within((_clipped(line, room) for line in lines), room)
    if len(whole) == len(lines):
        return whole
    if len(short := _within(map(_clipped, lines), room)) == len(lines):
        return short
    room -= _CUT_NOTE_BYTES
    # STATUS.md has its overview at the top and its news at the bottom.
    end = _within(map(_clipped, reversed(lines)), room // 2)[::-1] if name == "status" else []
    start = _within(map(_clipped, lines), room - sum(map(_cost, end)))
    return [*start, f"[{len(lines) - len(start) - len(end)} more: {_WHERE_THE_REST_IS[name]}]", *end]


def _within(lines: Iterable[str], room: int) -> list[str]:
    taken = []
    for line in lines:
        room -= _cost(line)
        if room < 0:
            break
        taken.append(line)
    return taken


def _clipped(line: str, size: int = _LINE_BYTES) -> str:
    data = line.replace("\n", " ").encode(errors="replace")
    return f"{data[:size].decode(errors='ignore')}…" if len(data) > size else data.decode()


def _cost(line: str) -> int:
    """As JSON, the longer of the two forms."""
    return len(json.dumps(line, ensure_ascii=False).encode()) + 1
