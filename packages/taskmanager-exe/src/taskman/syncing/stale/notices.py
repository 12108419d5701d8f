"""What a reply says about others' lines, and what each agent has thereby been shown."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from taskman.store.clone import Store
from taskman.store.state import Untold, nothing_untold

LINE_CHARACTERS = 200
SHOWN_BYTES = 3500
BRIEF_BYTES = 100
"""As much of a conflict's lines as the brief is sure to show."""
_REMEMBERED_LINES = 500

How = Literal["put back", "conflict", "file"]
"""How something was shown. A whole file that was brought back is remembered by its blob."""


class Undone(NamedTuple):
    """Changes to others' lines in one file."""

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


def listing(undone: Iterable[Undone], title: str, room: int = SHOWN_BYTES) -> list[str]:
    """The lines of a reply. `title` has a place for the file's name."""
    lines = []
    unlisted = 0
    for each, count in excerpts(undone, room):
        if count:
            lines += [
                title.format(each.file),
                *(f"  {line[:LINE_CHARACTERS]}" for line in each.lines[:count]),
            ]
        unlisted += len(each.lines) - count
    return [*lines, f"  and {unlisted} more lines"] if unlisted else lines


def mark_shown(store: Store, undone: Iterable[Undone], how: How, room: int = SHOWN_BYTES) -> None:
    """The caller saves the state."""
    for each, count in excerpts(undone, room):
        _remember(store, each.file, how, [line[1:].strip() for line in each.lines[:count]])


def take_untold(store: Store) -> Untold:
    """For a reply that is about to be given."""
    untold = store.state["untold"]
    if any(untold.values()):
        mark_shown(store, as_undone(untold["kept"]), "put back")
        for path, blob in untold["restored"].items():
            _remember(store, path, "file", [blob])
        store.state["untold"] = nothing_untold()
        store.save()
    return untold


def as_undone(lines_by_file: dict[str, list[str]]) -> list[Undone]:
    return [Undone(file, lines) for file, lines in lines_by_file.items()]


def shown_to(store: Store, agent: str, path: str, how: How) -> set[bytes]:
    return {
        line.encode()
        for *who_and_how, line in store.state["shown"].get(path, ())
        if who_and_how == [agent, how]
    }


def forget_shown(store: Store, agent: str, path: str, removed: Collection[bytes]) -> None:
    """So that the same words are guarded again if someone writes them anew."""
    if shown := store.state["shown"].pop(path, None):
        used = {line.strip().decode(errors="replace") for line in removed}
        if left := [
            [reader, how, line] for reader, how, line in shown if reader != agent or line not in used
        ]:
            store.state["shown"][path] = left


def _remember(store: Store, path: str, how: How, lines: list[str]) -> None:
    shown = store.state["shown"]
    if new := [[store.author.name, how, line] for line in lines]:
        shown[path] = [*(each for each in shown.get(path, ()) if each not in new), *new][-_REMEMBERED_LINES:]
