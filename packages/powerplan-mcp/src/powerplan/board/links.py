"""The order of the open work, thinned out until it can be drawn."""

from __future__ import annotations

from powerplan.board.shapes import After, Junction
from powerplan.plan.order.graph import Link
from powerplan.plan.order.solved import Order

_MOST_SPELLED_OUT = 3
"""Of the tasks that a gate stands for. More of them get a junction."""


class Links:
    """Most of the order's gates stand for one task, once all that this one waits for anyway is left out."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self._kept: dict[int, dict[int, str]] = {}
        """For each node, its targets with their sources."""
        self._implied: dict[int, set[int]] = {}
        """What each is known to wait for, directly or not."""
        self._stands_for: dict[int, dict[int, str]] = {}
        in_cycles = sorted(order.graph.links.keys() - set(order.sequence))
        for node in filter(order.holds_up, (*order.sequence, *in_cycles)):
            self._add(node)

    def after(self, position: int) -> list[After]:
        return [(self._id(target), source) for target, source in self._kept.get(position, {}).items()]

    def junctions(self) -> list[Junction]:
        gates = self._order.graph.gates
        used = list({target: None for node, own in self._kept.items() if node not in gates for target in own})
        seen = set(used)
        for node in used:
            inner = self._kept.get(node, {}).keys() - seen if node in gates else ()
            seen.update(inner)
            used += sorted(inner)
        return [self._junction(node) for node in used if node in gates]

    def _add(self, node: int) -> None:
        order, gates = self._order, self._order.graph.gates
        own: dict[int, str] = {}
        for link in order.graph.links[node]:
            for target, source in self._targets(link).items():
                own.setdefault(target, source)
        direct = set(own)
        needless = set().union(*(self._implied.get(target, set()) & direct for target in own))
        kept = {
            target: source for target, source in own.items() if target not in needless or source == "nesting"
        }
        gate = gates.get(node)
        if gate:
            # Not through a run of gates, which may be as long as the plan.
            members = (each for each in kept if each not in gates or gates[each].kind == "heading")
            direct.update(*(self._implied.get(each, ()) for each in members if gate.kind != "earlier"))
        self._kept[node], self._implied[node] = kept or own, direct
        if gate and len(kept) <= (1 if gate.kind == "heading" else _MOST_SPELLED_OUT):
            self._stands_for[node] = kept

    def _targets(self, link: Link) -> dict[int, str]:
        if not self._order.holds_up(link.target):
            return {}
        targets = self._stands_for.get(link.target, {link.target: "member"})
        is_inherited = (
            link.target in self._stands_for and self._order.graph.gates[link.target].kind == "start"
        )
        return targets if is_inherited else dict.fromkeys(targets, link.source)

    def _id(self, node: int) -> str:
        """No task's id has a space."""
        return f"junction {node}" if node in self._order.graph.gates else self._order.name(node)

    def _junction(self, node: int) -> Junction:
        is_heading = self._order.graph.gates[node].kind == "heading"
        text = f"All of {self._order.name(node)}" if is_heading else "All of these"
        return Junction(id=self._id(node), text=text, is_heading=is_heading, after=self.after(node))
