"""Noticing that a write of the whole file, from an older read, has erased changes that were acknowledged.

Such a write takes back all that came after the read. So it is told from an edit by hand in that the very
latest changes are gone together.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple

from powerplan.identity.similarity import is_alike
from powerplan.markdown.markers import without_markers
from powerplan.plan.model import Plan
from powerplan.storage import journal
from powerplan.storage.record.checked_json import checked_bytes, checked_fields
from powerplan.storage.state_folder import StateFolder

MOST_LOSSES = 10
_MOST_ENTRIES = 500
_MOST_COMPARED = 50
_OLDEST_READ = 24 * 3600
"""In seconds. Whoever takes back an older change means to."""


class Loss(NamedTuple):
    entries: list[journal.Entry]
    """The newest first."""
    plan: str
    """As it was with all of them."""

    def absent_line(self, plan: Plan) -> bytes:
        """One that it wrote and the plan lacks, or none. While that stays away, it is not made good."""
        lines = (line.encode() for line in +_net(self.entries[:1]))
        return next((line for line in lines if line not in plan.data), b"")

    def is_made_good(self, plan: Plan) -> bool:
        net = _net(self.entries)
        present, then = plan.derived(lines_of), _lines(self.plan)
        return all(present[line] >= then[line] for line in +net) and all(
            present[line] <= then[line] for line in -net
        )


def lines_of(plan: Plan) -> Counter[str]:
    return _lines(plan.source.decode())


def erased_changes(folder: StateFolder, before: Plan, after: Plan, now: float) -> list[journal.Entry]:
    """The latest changes to this copy that `before` has and `after` lacks."""
    had, has = before.derived(lines_of), after.derived(lines_of)
    vanished, appeared = had - has, has - had
    recent = list(
        islice(takewhile(lambda each: now - each["time"] < _OLDEST_READ, _own(folder)), _MOST_ENTRIES)
    )
    net: Counter[str] = Counter()
    best = count = 0
    for nth, entry in enumerate(recent, 1):
        written = _net([entry])
        net.update(written)
        if any(net[line] > 0 and line in had and line not in vanished for line in +written):
            break  # The writer has seen this one.
        replaced = -net
        others = [line for line in appeared if line not in replaced][:_MOST_COMPARED]
        gone = [line for line in +net if line in vanished]
        # The signs of an older read: lines that are gone and were not just edited, and old ones that are
        # back.
        score = len(gone) - sum(_was_edited(line, others) for line in gone[:_MOST_COMPARED])
        score += sum(1 if line in appeared else -1 for line in replaced)
        if score > best:
            best, count = score, nth
    return recent[:count]


def store_loss(folder: StateFolder, loss: Loss) -> str:
    name = f"missing-{loss.entries[0]['key']}.json"
    folder.write(name, checked_bytes(loss._asdict()))
    return name


def load_losses(folder: StateFolder, names: tuple[str, ...]) -> dict[str, Loss]:
    return {name: Loss(**fields) for name in names if (fields := checked_fields(folder.read(name)))}


def forget_loss(folder: StateFolder, name: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(folder.file(name))


def _own(folder: StateFolder) -> Iterator[journal.Entry]:
    """Back to the last change of the whole file."""
    for entry in journal.newest_first(folder):
        if journal.is_from(entry, folder) and "digest" in entry:
            if "patches" not in entry:
                return
            yield entry


def _net(entries: list[journal.Entry]) -> Counter[str]:
    """Above 0 for the lines that they wrote, and below for those that they took away."""
    net: Counter[str] = Counter()
    for entry in entries:
        for patch in entry["patches"]:
            net.update(_lines(patch["new"]))
            net.subtract(_lines(patch["old"]))
    return net


def _lines(text: str) -> Counter[str]:
    return Counter(filter(None, map(str.strip, text.splitlines())))


def _was_edited(line: str, appeared: list[str]) -> bool:
    def read(text: str) -> tuple[str, list[str]]:
        words, markers = without_markers(text)
        ids = [each.value for each in markers if each.key == "id"]
        return words.replace("[x]", "").replace("[X]", ""), ids

    words, id = read(line)
    for other_words, other_id in map(read, appeared):
        if (id and id == other_id) or is_alike(words, other_words):
            return True
    return False
