"""What a reply says about others' lines, and what each agent has thereby been shown."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from taskman.store.clone import Store

LINE_CHARACTERS = 200
SHOWN_BYTES = 3500
BRIEF_BYTES = 100
"""As much of a conflict's lines as the brief is sure to show."""
_IN_A_CONFLICT = "conflict"


class Undone(NamedTuple):
    """Lines of one file that a reply names."""

    file: str
    lines: list[str]
    """As in a diff, each starts with + or -."""


def signed(sign: str, lines: Iterable[bytes]) -> list[str]:
    return [sign + line.decode(errors="replace") for line in lines if line.strip()]


def excerpts(undone: Iterable[Undone], room: int = SHOWN_BYTES) -> Iterator[tuple[Undone, int]]:
    """Each with how many of its lines a reply has room for."""
    for each in undone:
        count = 0
        while count < len(each.lines) and room > 0:
            room -= len(each.lines[count][:LINE_CHARACTERS].encode()) + 3
            count += 1
        yield each, count


def listing(undone: Iterable[Undone], title: str) -> list[str]:
    """The lines of a reply. `title` has a place for the file's name."""
    lines = []
    unlisted = 0
    for each, count in excerpts(undone):
        if shown := [f"  {line[:LINE_CHARACTERS]}" for line in each.lines[:count]]:
            lines += [title.format(each.file), *shown]
        unlisted += len(each.lines) - count
    return [*lines, f"  and {unlisted} more lines (history_diffs shows them)"] if unlisted else lines


def mark_shown(store: Store, undone: Iterable[Undone], room: int) -> None:
    """Note the other side's lines that a conflict has shown to the caller, who saves the state."""
    for each, count in excerpts(undone, room):
        shown = store.state.shown.setdefault(each.file, [])
        rows = ([store.author.name, _IN_A_CONFLICT, line[1:].strip()] for line in each.lines[:count])
        shown += [row for row in rows if row not in shown]


def shown_to(store: Store, agent: str, path: str) -> set[bytes]:
    rows = store.state.shown.get(path, ())
    return {line.encode() for *who_and_how, line in rows if who_and_how == [agent, _IN_A_CONFLICT]}
