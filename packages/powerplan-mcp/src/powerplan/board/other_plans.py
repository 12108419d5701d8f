"""The tasks of other plans that this one waits for, with all that they wait for in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import cast

from powerplan.board.cards import Cards
from powerplan.board.links import Links
from powerplan.board.shapes import Card, Group, Junction, bare_group
from powerplan.board.worktrees import Worktrees
from powerplan.plan.order.needs import open_under
from powerplan.team.readiness import Readiness

_ONLY_IN_ITS_OWN_PLAN = ("parent", "owner", "rivals", "rank", "for_person", "unmerged")


class OtherPlans:
    """Their tasks get ids of the form that needs have: the plan's path, # and the id there."""

    def __init__(self, own: Readiness, needed: dict[str, Readiness]) -> None:
        """`needed` has, by their paths, all the plans that its needs lead to."""
        self._own = own
        self._plans = {**needed, own.record.folder.plan: own}
        self._nodes: dict[Readiness, dict[str, Card | Junction]] = {}
        self._borrowed: dict[str, Card | Junction] = {}
        self._queue: list[tuple[Readiness, str]] = []

    def link(self, cards: Iterable[Card]) -> tuple[list[Card], list[Junction]]:
        """Point the needs of this plan's cards at those tasks, and give them."""
        for card in cards if self._own.plan.foreign else ():
            if "needs" in card:
                card["needs"] = [self._reach(self._own, need) for need in card["needs"]]
        for readiness, id in self._queue:
            if self._id(readiness, id) not in self._borrowed and (node := self._node(readiness, id)):
                self._borrowed[self._id(readiness, id)] = self._borrow(readiness, node)
        nodes = self._borrowed.values()
        return (
            [cast("Card", node) for node in nodes if "state" in node],
            [node for node in nodes if "state" not in node],
        )

    def groups(self) -> Iterator[Group]:
        paths = (readiness.record.folder.inside for readiness in self._nodes)
        return (bare_group(path, path, "plan") for path in paths)

    def _reach(self, readiness: Readiness, name: str) -> str:
        """The id on the board of what `name` means in that plan."""
        need = readiness.plan.foreign.get(name)
        if need and need.state != "unknown" and need.path in self._plans:
            readiness, name = self._plans[need.path], name.partition("#")[2]
        if readiness is not self._own:
            self._queue.append((readiness, name))
        return self._id(readiness, name)

    def _id(self, readiness: Readiness, id: str) -> str:
        return id if readiness is self._own else f"{readiness.record.folder.inside}#{id}"

    def _node(self, readiness: Readiness, id: str) -> Card | Junction | None:
        if readiness not in self._nodes:
            links = Links(readiness.order)
            cards = Cards(readiness, Worktrees(readiness.record), links, self._plans).all()
            self._nodes[readiness] = {card["id"]: card for card in cards}
            self._nodes[readiness] |= {junction["id"]: junction for junction in links.junctions()}
        if node := self._nodes[readiness].get(id):
            return node
        members = [(readiness.plan.ids[position], "member") for position in open_under(readiness.order, id)]
        return Junction(id=id, text=f"All of {id}", is_heading=True, after=members) if members else None

    def _borrow(self, readiness: Readiness, node: Card | Junction) -> Card | Junction:
        card = cast("Card", {key: value for key, value in node.items() if key not in _ONLY_IN_ITS_OWN_PLAN})
        card["id"] = self._id(readiness, node["id"])
        card["after"] = [(self._reach(readiness, id), source) for id, source in node.get("after", ())]
        if "state" in card:
            card["group"], card["id_there"] = readiness.record.folder.inside, node["id"]
            needs = () if card["state"] == "done" else card.get("needs", ())
            card["needs"] = [self._reach(readiness, need) for need in needs]
            card["held_by"] = [self._reach(readiness, id) for id in card.get("held_by", ())]
        return card
