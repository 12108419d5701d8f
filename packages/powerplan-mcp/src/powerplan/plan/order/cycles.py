"""Where an implied edge and a written one make a cycle, the written one wins.

What was named is brought forward: it gives up the implied order that led back to the task that names it, and
takes that task's place instead. All other order stays.
"""

from __future__ import annotations

from collections.abc import Iterable

from powerplan.plan.order.graph import IMPLIED, SAID, STRENGTH, Graph, Link

_CAREFUL_ROUNDS = 4


def break_cycles(graph: Graph, stuck: Iterable[int]) -> list[list[int]]:
    """Drop the weaker links of each cycle. Gives the knots that are left, whose links are equally strong."""
    knots = graph.knots(stuck)
    for weak in (IMPLIED, SAID):
        for _ in range(_CAREFUL_ROUNDS):
            changed = [_bring_forward(graph, knot, weak) for knot in knots]
            if not any(changed):
                break
            knots = graph.knots(node for knot in knots for node in knot)
        for knot in knots:
            if weak == IMPLIED or _has_marker(graph, knot):
                _cut(graph, knot, set(knot), weak)
        knots = graph.knots(node for knot in knots for node in knot)
    return knots


def _bring_forward(graph: Graph, knot: list[int], weak: int) -> bool:
    inside = set(knot)
    named = [
        (node, link.target)
        for node in knot
        for link in graph.links[node]
        if link.target in inside and STRENGTH[link.source] > weak and _is_against_the_grain(graph, node, link)
    ]
    changed = False
    seen: set[int] = set()
    for node, target in named:
        pulled = _with_its_needs(graph, target, inside, weak, seen)
        if _cut(graph, pulled, inside, weak):
            changed = True
            place = [link for link in graph.links[node] if link.target not in inside and _is_weak(link, weak)]
            if target not in graph.gates:
                graph.links[target] = [*graph.links[target], *place]
    return changed


def _is_against_the_grain(graph: Graph, node: int, link: Link) -> bool:
    """Whether it names something that stands lower in the file."""
    if link.source in ("nesting", "member"):
        return False
    gate = graph.gates.get(link.target)
    if gate and gate.kind == "start":
        return False
    return _place(graph, link.target) >= _place(graph, node)


def _place(graph: Graph, node: int) -> int:
    """Where a node stands: at a task, at the first task under a heading, or at the last in a group."""
    while gate := graph.gates.get(node):
        if gate.part:
            return gate.part.first
        if gate.kind == "start":
            return int(gate.name)
        if not graph.links[node]:
            return -1
        node = graph.links[node][0].target
    return node


def _with_its_needs(graph: Graph, target: int, inside: set[int], weak: int, seen: set[int]) -> list[int]:
    """The nodes not yet `seen` whose weak links hold `target` back: its own, or its members'."""
    pulled = [] if target in seen else [target]
    seen.add(target)
    for node in pulled:
        gate = graph.gates.get(node)
        has_own_start = node in graph.starts or (gate is not None and gate.kind == "heading")
        following = graph.starts.get(node, []) + [
            link.target
            for link in graph.links[node]
            if not _is_weak(link, weak) and not (has_own_start and link.source in ("nesting", "member"))
        ]
        for each in following:
            if each in inside and each not in seen:
                seen.add(each)
                pulled.append(each)
    return pulled


def _cut(graph: Graph, nodes: list[int], inside: set[int], weak: int) -> bool:
    changed = False
    for node in nodes:
        kept = [link for link in graph.links[node] if link.target not in inside or not _is_weak(link, weak)]
        changed |= len(kept) < len(graph.links[node])
        graph.links[node] = kept
    return changed


def _is_weak(link: Link, weak: int) -> bool:
    return STRENGTH[link.source] <= weak


def _has_marker(graph: Graph, knot: list[int]) -> bool:
    inside = set(knot)
    links = (link for node in knot for link in graph.links[node] if link.target in inside)
    return any(link.source in ("marker", "nesting") for link in links)
