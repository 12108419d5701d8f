"""What an agent needs after a context reset, in at most 4 KB."""

import json
from collections.abc import Iterable
from itertools import islice, zip_longest
from pathlib import PurePosixPath
from typing import NamedTuple

from planwork_core.errors import PlanworkError, as_refusal, did_you_mean
from taskman.brief.reading import MEMORY, TaskFile, find_task, newest_memory, prose, read_tasks, slug_of
from taskman.store.clone import Store
from taskman.store.starter_files import TEMPLATE
from taskman.syncing.protocol import sync
from taskman.vcs.log import Logged, log

_BUDGET = 3800
"""Bytes for the lines. The rest of 4,000 is for headings."""
_CUT_NOTE_BYTES = 40
_PATIENCE = 20.0
_LINE_BYTES = 300
_REFUSAL_LINES = 12
_OTHERS_CHANGES = 12
_RELATED_MEMORY = 3
_FILES_OF_A_CHANGE = 3
_REASON_CHARACTERS = 150
_RECENT_COMMITS = 500


class _BriefPart(NamedTuple):
    title: str
    where_the_rest_is: str
    share: int = 1


SECTIONS = {
    "notes": _BriefPart("", "run sync", 2),
    "task": _BriefPart("Task", "read the task file", 5),
    "related": _BriefPart("Related", "recall", 3),
    "status": _BriefPart("Status", "read STATUS.md"),
    "tasks": _BriefPart("Open tasks", "list tasks/"),
    "others": _BriefPart("Changed by others, newest first", "history_diffs"),
    "attempts": _BriefPart("Already tried", "read the task file"),
    "memory": _BriefPart("Memory, newest first", "recall", 2),
}


class Brief(NamedTuple):
    """Lines of text, already cut to size."""

    notes: list[str]
    task: list[str]
    """The file of the task that was asked for."""
    related: list[str]
    """What `recall` finds for it, the memory first."""
    status: list[str]
    tasks: list[str]
    others: list[str]
    attempts: list[str]
    memory: list[str]
    """Its newest lines."""


def resume(store: Store, task: str | None = None) -> Brief:
    """Pull, without pushing, and sum the files up. If the pull fails, the brief says so and still comes.

    `task` is a task's slug or file, with which the brief then begins.
    """
    store.reload()
    notes = [*filter(None, [store.notice]), f"Agent files: {store.root}", *_pull(store)]
    tasks = [each for each in read_tasks(store.root) if each.is_open]
    status = [line for line in prose(store.root / "STATUS.md") if line.lower() != "# status"]
    own, related = _about(store, task.strip()) if task and task.strip() else ([], [])
    memory = [line for line, text in newest_memory(store) if not any(each.endswith(text) for each in related)]
    others_tasks = [each for each in tasks if each.file not in own[:1]]
    summaries = [_summary(each) for each in others_tasks]
    return _fit(
        Brief(notes, own, related, status, summaries, _others(store), _attempts(others_tasks), memory)
    )


def _pull(store: Store) -> list[str]:
    """Gives what the brief must say of it."""
    try:
        synced = sync(store.sibling(store.root, _PATIENCE), "Work found on resuming", push=False)
    except (PlanworkError, OSError) as error:
        refusal = as_refusal(error)
        return [*f"PULL NOT COMPLETED: {refusal.message}".splitlines()[:_REFUSAL_LINES], refusal.hint]
    return [
        f"Pulled: {', '.join(synced.pulled) or 'nothing new'}",
        *(f"Put back lines that an overwrite of {each.file} had dropped." for each in synced.kept),
        *(f"Brought back {file}, which was deleted unseen." for file in synced.restored),
    ]


def _about(store: Store, name: str) -> tuple[list[str], list[str]]:
    """The task's file under its name, and what else is known about it."""
    from taskman.history.recall import recall

    task = find_task(store.root, name)
    if task:
        own = [task.file, *prose(store.root / task.file)]
    else:
        nearest = did_you_mean(name, (slug_of(each.file) for each in read_tasks(store.root)))
        own = [f"No task file is called {name[:100]!r}. {nearest}To begin one, copy {TEMPLATE}."]
    query = f"{slug_of(name)} {task.title} {task.next_step}" if task else name
    try:
        memory = recall(store, query, only=lambda file, state: file in MEMORY and state == "present")
        others = recall(store, query, only=lambda file, state: (file, state) != (own[0], "present"))
        passages = (*memory.passages[:_RELATED_MEMORY], *others.passages)
        return own, list(dict.fromkeys(each.line() for each in passages))
    except (PlanworkError, OSError) as error:
        return own, [f"Nothing recalled: {as_refusal(error).message}"]


def _summary(task: TaskFile) -> str:
    parts = (task.title, task.status and f"[{task.status}]", task.next_step and f"next: {task.next_step}")
    return " ".join(filter(None, (f"{task.file}:", *parts)))


def _attempts(tasks: list[TaskFile]) -> list[str]:
    """Every task's latest attempt, then the ones before."""
    newest_first = (
        [f"{PurePosixPath(task.file).stem}: {each}" for each in reversed(task.attempts)] for task in tasks
    )
    return [line for rank in zip_longest(*newest_first) for line in rank if line]


def _others(store: Store) -> list[str]:
    me = store.author

    def is_others(each: Logged) -> bool:
        return each.email != me.email if store.agent else not store.is_own_address(each.email)

    head = store.head()
    options = ("--min-parents=1", "--no-merges", f"--max-count={_RECENT_COMMITS}")
    recent = log(store.git, *options, head, "--") if head else ()
    commits = [each.commit for each in islice(filter(is_others, recent), _OTHERS_CHANGES)]
    lines = []
    for each in log(store.git, "--name-status", "--no-walk=unsorted", *commits, "--") if commits else ():
        rev, time, agent, reason = each.revision
        day_and_minute = time[5:16].replace("T", " ")
        rows = each.changes.decode(errors="replace").split("\n")[:_FILES_OF_A_CHANGE]
        files = ", ".join(row.partition("\t")[2] for row in rows)
        lines.append(f"{rev} {day_and_minute} {agent}: {reason[:_REASON_CHARACTERS]} ({files})")
    return lines


def _fit(brief: Brief) -> Brief:
    """Short sections stay whole, and the others share what is left. The task asked for gets the most."""
    sections = brief._asdict()
    shares = {name: SECTIONS[name].share for name in sections}
    left = _BUDGET
    for name in sorted(sections, key=lambda name: sum(map(len, sections[name])) / shares[name]):
        sections[name] = _cut(name, sections[name], left * shares[name] // sum(shares.values()))
        left -= sum(map(_cost, sections[name]))
        del shares[name]
    return Brief(**sections)


def _cut(name: str, lines: list[str], room: int) -> list[str]:
    whole = _within((_clipped(line, room) for line in lines), room)
    if len(whole) == len(lines):
        return whole
    if len(short := _within(map(_clipped, lines), room)) == len(lines):
        return short
    room -= _CUT_NOTE_BYTES
    # These have their overview at the top and their news at the bottom.
    end = _within(map(_clipped, reversed(lines)), room // 2)[::-1] if name in ("status", "task") else []
    start = _within(map(_clipped, lines), room - sum(map(_cost, end)))
    return [*start, f"[{len(lines) - len(start) - len(end)} more: {SECTIONS[name].where_the_rest_is}]", *end]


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
