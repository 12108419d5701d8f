"""The board changes nothing, so it gives the command for each thing that a person can do about a task."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from powerplan.board.shapes import Card
from powerplan.storage.places import PLAN_NAME


def commands_for(card: Card, plan: str) -> list[tuple[str, str]]:
    """What each is for, and the command as it is typed at the top of the project."""
    named = "" if plan == PLAN_NAME else f" --plan {shlex.quote(plan)}"
    return [
        (purpose, f"powerplan {command.format(shlex.quote(card['id']))}{named}")
        for purpose, command in _possible(card)
    ]


def _possible(card: Card) -> Iterator[tuple[str, str]]:
    if card.get("held"):
        yield "See its changes", "diff {}"
        yield "Let it in", "approve {}"
        yield "Send it back", 'add-note {} "what to change" --answer'
    elif "question" in card:
        yield "Answer", 'add-note {} "your answer" --answer'
    elif card["state"] == "failed":
        yield "Have it tried again", "reopen-task {}"
    elif card.get("for_person"):
        yield "When you have done it", "complete-task {}"
    elif "queued" in card:
        yield "Drop this work and start again", "reopen-task {}"
    elif "claim" in card:
        yield "Take it from its agent", "release-task {} --force"
    if "attempts" in card or "queued" in card or card.get("held"):
        yield "Read its logs", "logs {}"
