"""Cards for the tasks that this copy of the plan does not hold: archived, or added in another checkout."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from planwork_core.errors import PlanworkError
from planwork_core.git import refs
from powerplan.board.cards import group_id, plain_card
from powerplan.board.shapes import Card
from powerplan.board.worktrees import Worktrees
from powerplan.plan.archive import archive_of
from powerplan.plan.model import Plan, Section
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.events import Event
from powerplan.storage.record.view import RecordView
from powerplan.team.standing import State

ELSEWHERE = "added elsewhere"
_STATES: dict[str, State] = {
    "claimed": "claimed",
    "failed": "failed",
    "asked": "waiting",
    "finished": "waiting",
}


def archived_group_id(section: Section) -> str:
    return f"archived {group_id(section)}"


def archived_cards(plan: Plan) -> dict[Section, list[Card]]:
    """By their sections in the archive. For `plan.derived`."""
    found: dict[Section, list[Card]] = {}
    taken = set(plan.ids)
    archive = archive_of(plan)
    if archive and not archive.problem:
        for task in archive.tasks_beside(plan):
            card = plain_card(archive.content, task, "done" if task.done else "dropped")
            card["group"] = archived_group_id(task.section)
            siblings = found.setdefault(task.section, [])
            siblings.append(_with_own_id(card, taken))
    return found


def unseen_work(record: RecordView, worktrees: Worktrees) -> dict[str, Event]:
    """By task key, the last that happened to each task that another checkout has added and taken up."""
    found: dict[str, Event] = {}
    for key, entry in record.ledger.entries.items():
        is_unmerged = entry.outcome and not (entry.is_on_trunk or entry.outcome.on_trunk)
        event = entry.claim or entry.question or (entry.outcome if is_unmerged else None)
        if not event or event.kind not in _STATES or record.is_here(event) or record.find(key):
            continue
        if entry.claim or entry.question or _may_yet_arrive(record, worktrees, event):
            found[key] = event
    return found


def cards_from_elsewhere(
    file: PlanFile, record: RecordView, worktrees: Worktrees, taken: set[str]
) -> Iterator[Card]:
    for key, event in unseen_work(record, worktrees).items():
        yield _with_own_id(_card_of(file, record, worktrees, key, event), taken)


def _may_yet_arrive(record: RecordView, worktrees: Worktrees, outcome: Event) -> bool:
    archive, checkout, branch = archive_of(record.plan), record.folder.checkout, outcome.branch
    if archive and outcome.task in archive.ids:
        return False
    if checkout and branch and record.is_in_this_clone(outcome):
        return refs.tip(checkout, refs.BRANCHES + branch) is not None
    return not record.is_in_this_clone(outcome) or worktrees.checkout_of(outcome) is not None


def _card_of(file: PlanFile, record: RecordView, worktrees: Worktrees, key: str, event: Event) -> Card:
    kind, act = event.kind, worktrees.act(event)
    card = Card(id=event.task, text=event.words, state=_STATES[kind], group=ELSEWHERE, line=0)
    if checkout := worktrees.checkout_of(event):
        with suppress(PlanworkError, OSError):
            copy = file.read(record.folder.copy_in(checkout), record.plan, follow_needs=False)
            if task := record.find(key, copy):
                card = plain_card(copy, task, card["state"])
                card["group"] = ELSEWHERE
    if kind == "claimed":
        card["claim"] = act
    elif kind == "failed":
        card["failure"] = act
    elif kind == "asked":
        card.update({"question": act, "reason": "Waits for an answer"})
    else:
        card.update({"unmerged": act, "reason": "Finished, not merged yet"})
    return card


def _with_own_id(card: Card, taken: set[str]) -> Card:
    """Number a card whose id is taken, as when two worktrees have each added a T012."""
    id, count = card["id"], 1
    while card["id"] in taken:
        count += 1
        card["id"] = f"{id} ({count})"
    if count > 1:  # Its parent's id is most likely another task's too.
        card.pop("parent", None)
        card.pop("owner", None)
    taken.add(card["id"])
    return card
