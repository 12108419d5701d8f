"""Noticing that a write of the whole file, from an older read, has erased changes that were acknowledged.

Such a write takes back all that came after the read. So it is told from an edit by hand in that the very
latest changes are gone together.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from powerplan.identity.similarity import is_alike
from powerplan.markdown.markers import without_markers
from powerplan.plan.model import Plan
from powerplan.plan.order.boxes import PLACEHOLDER
from powerplan.storage import journal
from powerplan.storage.checked_json import checked_bytes, checked_fields
from powerplan.storage.state_folder import StateFolder

MOST_LOSSES = 10
_MOST_ENTRIES = 500
_MOST_COMPARED = 50
_OLDEST_READ = 24 * 3600
"""In seconds. Whoever takes back an older change means to."""


class Loss(NamedTuple):
    entries: list[journal.JournalEntry]
    """The newest first."""
    plan: str
    """As it was with all of them."""

    @property
    def name(self) -> str:
        return f"missing-{self.entries[0]['key']}.json"

    def is_made_good(self, plan: Plan) -> bool:
        net = _net(self.entries)
        present, then = _lines(plan.source.decode()), _lines(self.plan)
        return all(present[line] >= then[line] for line in +net) and all(
            present[line] <= then[line] for line in -net
        )


def missing_in(losses: list[Loss]) -> list[journal.JournalEntry]:
    """Their changes, the oldest first."""
    return [entry for loss in losses for entry in reversed(loss.entries)]


def erased_changes(folder: StateFolder, before: Plan, after: Plan, now: float) -> list[journal.JournalEntry]:
    """The latest changes to this copy that `before` has and `after` lacks."""
    recent = list(
        islice(takewhile(lambda each: now - each["time"] < _OLDEST_READ, _own(folder)), _MOST_ENTRIES)
    )
    if not recent:
        return []
    had, has = _lines(before.source.decode()), _lines(after.source.decode())
    vanished, appeared = had - has, has - had
    net: Counter[str] = Counter()
    best = count = 0
    for nth, entry in enumerate(recent, 1):
        written = _net([entry])
        net.update(written)
        if any(net[line] > 0 and line in had and line not in vanished for line in +written):
            break  # The writer has seen this one.
        # Whoever writes a new plan's first tasks drops its placeholder too, so its absence tells nothing.
        replaced = [line for line in -net if not line.endswith(PLACEHOLDER)]
        others = [line for line in appeared if line not in replaced][:_MOST_COMPARED]
        gone = [line for line in +net if line in vanished]
        # The signs of an older read: lines that are gone and were not just edited, and old ones that are
        # back.
        score = len(gone) - sum(_was_edited(line, others) for line in gone[:_MOST_COMPARED])
        score += sum(1 if line in appeared else -1 for line in replaced)
        if score > best:
            best, count = score, nth
    return recent[:count]


def load_losses(folder: StateFolder, names: tuple[str, ...]) -> list[Loss]:
    return [Loss(**fields) for name in names if (fields := checked_fields(folder.read(name)))]


def keep_losses(folder: StateFolder, losses: list[Loss], stored: tuple[str, ...]) -> tuple[str, ...]:
    """Store these in place of those, and give their names. Only under the lock."""
    names = tuple(loss.name for loss in losses)
    for loss in losses:
        if loss.name not in stored:
            folder.write(loss.name, checked_bytes(loss._asdict()))
    for name in set(stored).difference(names):
        Path(folder.file(name)).unlink(missing_ok=True)
    return names


def _own(folder: StateFolder) -> Iterator[journal.JournalEntry]:
    """This copy's changes, the newest first, back to the last change of the whole file."""
    for entry in journal.newest_first(folder):
        if journal.is_from(entry, folder) and "digest" in entry:
            if "patches" not in entry:
                return
            yield entry


def _net(entries: list[journal.JournalEntry]) -> Counter[str]:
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
