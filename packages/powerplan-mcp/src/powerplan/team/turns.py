"""For a schedule: iterations are handed out one after another, although no marker says so."""

from __future__ import annotations

from collections.abc import Container

from powerplan.team.network import MILESTONE, Network
from powerplan.team.readiness import Readiness


def in_turns(readiness: Readiness, network: Network, claimed: Container[int]) -> dict[str, list[str]]:
    """More prerequisites, by the names of tasks and of the milestones that end each turn."""
    turns = _turns(readiness, network)
    members: dict[float, list[int]] = {}
    for node, turn in turns.items():
        members.setdefault(turn, []).append(node)
    needs: dict[str, list[str]] = {}
    before: list[str] = []
    for turn in sorted(members):
        needs |= {network.name(node): before for node in members[turn] if node not in claimed}
        required = [
            network.name(node) for node in members[turn] if not readiness.order.boxes.at[node].optional
        ]
        needs[f"{MILESTONE}turn {turn}"] = [*before, *required]
        before = [f"{MILESTONE}turn {turn}"]
    return needs


def _turns(readiness: Readiness, network: Network) -> dict[int, float]:
    """The current iteration is first. Phases are offered at any time, so their tasks have no turn."""
    order, current = readiness.order, readiness.scope(None).section
    boxes = (order.boxes.at.get(node) for node in network.needs)
    own = {
        box.position: -1 if current.first <= box.position < current.stop else box.part.section.first
        for box in boxes
        if box and box.role != "container" and not box.part.is_phased
    }
    # What an earlier turn needs cannot wait for its own.
    turns: dict[int, float] = dict(own)
    for node in filter(turns.__contains__, reversed(order.sequence)):
        for need in network.needs[node]:
            turns[need] = min(turns[node], turns.get(need, turns[node]))
    return {node: turns[node] for node in own}
