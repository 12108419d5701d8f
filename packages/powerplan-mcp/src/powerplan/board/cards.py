"""A card for each task of this copy: what the plan says of it, and what has happened to it."""

from __future__ import annotations

from typing import cast

from powerplan.board.as_written import title_and_notes
from powerplan.board.links import Links
from powerplan.board.reasons import Reasons, chosen_name
from powerplan.board.shapes import Act, Card
from powerplan.board.worktrees import Worktrees
from powerplan.markdown.markers import NO_MARKERS
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.notes import notes_of
from powerplan.plan.order.boxes import is_checklist_item
from powerplan.plan.order.ranking import USUAL_PRIORITY
from powerplan.plan.order.written import needs_of
from powerplan.storage.record.entry import Entry
from powerplan.storage.record.events import Event, FailedAttempt
from powerplan.team.brief import all_notes
from powerplan.team.readiness import Readiness
from powerplan.team.standing import Obstacle, Standing, State
from powerplan.team.waiting import question_rows

_SECONDS_TO_GIVE_UP = 60
_HELD_BY = ("parent", "rival", "file")
_PASSING = (*_HELD_BY, "need", "after", "nested", "root", "claimed", "begun", "checklist", "queued")
"""The obstacles that are no fault of the task itself."""


def group_id(section: Section) -> str:
    return section.id if section.heading.level else "^"


def plain_card(plan: Plan, task: Task, state: State) -> Card:
    """What the file alone says."""
    text, notes = title_and_notes(plan, task)
    card = Card(id=task.id, text=text, state=state, group=group_id(task.section), line=task.line)
    if task.markers is not NO_MARKERS:
        markers = task.markers._replace(id=None, needs=tuple(needs_of(plan, task.markers)))
        card.update(cast("Card", markers.given()))
    if name := chosen_name(task):
        card["name"] = name
    if notes:
        card["notes"] = notes
    if task.item.optional:
        card["optional"] = True
    if task.parent:
        card["parent"] = task.parent.id
        owner = task
        while owner.parent and is_checklist_item(owner.item):
            owner = owner.parent
        if owner is not task:
            card["owner"] = owner.id
    return card


class Cards:
    def __init__(
        self, readiness: Readiness, worktrees: Worktrees, links: Links, needed: dict[str, Readiness]
    ) -> None:
        self._readiness = readiness
        self._worktrees = worktrees
        self._links = links
        self._reasons = Reasons(readiness, worktrees, needed)
        unknown = {gate.name for gate in readiness.order.graph.gates.values() if gate.kind == "unknown"}
        self._never_met = unknown - {
            name for name, need in readiness.plan.foreign.items() if need.state == "open"
        }

    def all(self) -> list[Card]:
        readiness = self._readiness
        plan = readiness.plan
        cards = [self._card(task) for task in plan.entries]
        ready = dict.fromkeys((*readiness.ready(readiness.scope(None)), *readiness.ready(plan.whole())))
        for rank, task in enumerate(ready):
            cards[task.position]["rank"] = rank
        for position in readiness.for_people():
            cards[position]["for_person"] = True
        for row in question_rows(readiness):
            task = plan.by_id[row["id"]]
            asked = readiness.record.entry(task).question
            act = self._worktrees.act(asked) if asked else Act(agent=row["by"], text=row["question"])
            cards[task.position].update({"question": act, "blocks": row["blocks"]})
            if asked and asked.candidate:
                cards[task.position]["held"] = True
        finished = (at for at, held in readiness.survey.held.items() if held.is_finished_elsewhere)
        for task in dict.fromkeys((*readiness.unmerged(), *(plan.entries[at] for at in finished))):
            cards[task.position]["unmerged"] = self._outcome(task, "finished")
        return cards

    def _card(self, task: Task) -> Card:
        readiness = self._readiness
        standing = readiness.standing(task)
        card = plain_card(readiness.plan, task, standing.state)
        notes = readiness.record.entry(task).notes
        if standing.state != "done" or notes:
            self._add_notes_from_elsewhere(card, task)
        if attempts := [self._worktrees.act(each) for each in notes if isinstance(each, FailedAttempt)]:
            card["attempts"] = attempts
        if rivals := readiness.order.rivals.get(task.position):
            card["rivals"] = [readiness.plan.ids[position] for position in rivals]
        if standing.state != "done":
            self._add_order(card, task)
            self._add_standing(card, task, standing)
        return card

    def _add_notes_from_elsewhere(self, card: Card, task: Task) -> None:
        readiness = self._readiness
        if readiness.record.entry(task).notes or any(readiness.survey.twins(task)):
            own = notes_of(readiness.plan, task, with_body=True)
            if others := all_notes(readiness, task)[len(own) :]:
                card["notes"] = [*card.get("notes", ()), *(f"- {note}" for note in others)]

    def _add_order(self, card: Card, task: Task) -> None:
        order = self._readiness.order
        if after := [each for each in self._links.after(task.position) if each[0] not in task.markers.needs]:
            card["after"] = after
        own = USUAL_PRIORITY if task.markers.priority is None else task.markers.priority
        if (priority := order.ranking.priorities.get(task.position, own)) < own:
            card["urgency"] = f"P{priority}"
        box = order.box(task)
        if box and box.role == "container":
            card["container"] = True
        if box and box.parent:
            card["parent"] = order.name(box.parent.position)

    def _add_standing(self, card: Card, task: Task, standing: Standing) -> None:
        if reason := self._reasons.of(task, standing):
            card["reason"] = reason
        if any(self._needs_a_person(task, each) for each in standing.obstacles):
            card["stuck"] = True
        if held_by := [each.task for each in standing.obstacles if each.kind in _HELD_BY]:
            card["held_by"] = held_by
        if standing.claim:
            card["claim"] = self._worktrees.act(standing.claim)
        elif (
            work := self._readiness.record.entry(task).candidate
        ) and task.position not in self._readiness.questions:
            card["state"], card["queued"] = "claimed", self._worktrees.act(work)
        elif lapse := self._readiness.survey.lapsed.get(task.position):
            card["lapse"] = self._worktrees.act(lapse)
        if standing.state == "failed":
            card["failure"] = self._outcome(task, "failed")

    def _needs_a_person(self, task: Task, obstacle: Obstacle) -> bool:
        if obstacle.kind == "need":
            return obstacle.task in self._never_met
        if obstacle.kind == "for":
            return self._readiness.order.boxes.at[task.position].is_for_person
        return obstacle.kind not in _PASSING

    def _outcome(self, task: Task, kind: str) -> Act:
        """Who finished or failed it, from the record. A note under the task may be about something else."""
        survey = self._readiness.survey
        entry = survey.record.entry(task)
        if entry.outcome and entry.kind == kind:
            return self._worktrees.act(_attempt_that_failed(entry) or entry.outcome)
        held = survey.held.get(task.position)
        if held and held.obstacles[0].worktree:
            return self._worktrees.by_hand(held.obstacles[0].worktree, survey.signer_elsewhere(task))
        return Act(branch=survey.trunk_name) if held else Act()


def _attempt_that_failed(entry: Entry) -> Event | None:
    """A run notes its last attempt, with a log, and then fails the task under no name."""
    failure, last = entry.outcome, entry.notes[-1] if entry.notes else None
    if (
        failure
        and last
        and failure.kind == "failed"
        and not failure.agent
        and isinstance(last, FailedAttempt)
    ):
        return last if 0 <= failure.time - last.time < _SECONDS_TO_GIVE_UP else None
    return None
