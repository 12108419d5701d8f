"""How much of a plan can go at once, as a run would read it."""

from __future__ import annotations

from graphlib import TopologicalSorter
from itertools import pairwise
from typing import TypedDict

from powerplan.plan.order.files import HeldFiles, files_of
from powerplan.team.caution import Caution
from powerplan.team.network import Network
from powerplan.team.readiness import Readiness


class Rounds(TypedDict):
    tasks: int
    rounds: int
    """If each task takes one, and there are agents enough."""
    widest: int
    """The most tasks in one round."""


def rounds_of(readiness: Readiness) -> Rounds:
    plan, boxes, scope = readiness.plan, readiness.order.boxes.at, readiness.scope("all")
    needs = Network(readiness, scope.offers).needs
    tasks = [node for node in needs if node in boxes and boxes[node].role != "container"]
    files = {node: files_of(plan, plan.entries[node]) for node in tasks}
    sorter = TopologicalSorter(needs)
    silent = (plan.by_id[id].position for id in Caution(readiness, any_order=False).silent_ids(scope))
    for earlier, later in pairwise(node for node in silent if node in needs):
        sorter.add(later, earlier)
    sorter.prepare()
    ready: list[int] = []
    widths: list[int] = []
    while sorter.is_active():
        ready += sorter.get_ready()
        finished = [node for node in ready if node not in files]  # The end of a phase takes no round.
        if not finished:
            finished = _sharing_no_file(ready, files)
            widths.append(len(finished))
        ready = sorted(set(ready) - set(finished))
        sorter.done(*finished)
    return {"tasks": len(tasks), "rounds": len(widths), "widest": max(widths, default=0)}


def _sharing_no_file(ready: list[int], files: dict[int, tuple[str, ...]]) -> list[int]:
    held, taken = HeldFiles(), []
    for node in ready:
        if not held.clash(files[node]):
            held.add(files[node], node)
            taken.append(node)
    return taken
