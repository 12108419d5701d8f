"""Reading the other plans that a plan's needs name, from the same checkout."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from planwork_core.discovery import find_checkout
from planwork_core.errors import PlanworkError, as_refusal
from powerplan.edits.splice import Outcome
from powerplan.errors import PlanNotFound, UnsafeEdit
from powerplan.plan.model import ForeignNeed, Plan, Task
from powerplan.plan.order.boxes import GIVEN_UP
from powerplan.plan.order.graph import Graph, Link
from powerplan.plan.order.needs import is_open, open_under
from powerplan.plan.order.solved import order_of
from powerplan.plan.order.written import Edge, foreign_names, references
from powerplan.storage.outside.last_version import LastVersion
from powerplan.storage.places import project_folders
from powerplan.storage.record.ticks import is_old
from powerplan.storage.record.view import RecordView
from powerplan.storage.state_folder import StateFolder

if TYPE_CHECKING:
    from powerplan.storage.plan_file import PlanFile


def foreign_needs(file: PlanFile, path: str, names: list[str]) -> dict[str, ForeignNeed]:
    """How each stands for the plan at `path`. Each other plan is read once."""
    targets: dict[str, list[str]] = {}
    for name in names:
        written, _, target = name.partition("#")
        targets.setdefault(written, []).append(target)
    needs: dict[str, ForeignNeed] = {}
    for written, wanted in targets.items():
        found = _needs_in(file, Path(path), written, wanted)
        needs |= {f"{written}#{target}": need for target, need in zip(wanted, found, strict=True)}
    return needs


def _needs_in(file: PlanFile, own: Path, written: str, targets: list[str]) -> list[ForeignNeed]:
    try:
        other = _OtherPlan(file, _resolved(own, unquote(written)))
    except (PlanworkError, OSError) as error:
        return [ForeignNeed("unknown", as_refusal(error).message.rstrip("."))] * len(targets)
    return [other.need(target)._replace(path=other.path) for target in targets]


def _resolved(own: Path, written: str) -> Path:
    """From the plan's folder, else from the nearest above it. A leading slash is the top of the checkout."""
    checkout = find_checkout(own.parent)
    folders = project_folders(own.parent) or [own.parent]
    top = checkout.root if checkout else folders[-1]
    for folder in [top] if written.startswith("/") else folders:
        if os.path.isfile(folder / written.lstrip("/")):
            path = (folder / written.lstrip("/")).resolve()
            if not path.is_relative_to(top):
                raise PlanNotFound(f"{written} is outside this project", "Name a plan inside it.")
            if path != own:
                return path
    raise PlanNotFound(f"there is no other plan {written} here or in a folder above", "Correct the path.")


class _OtherPlan:
    def __init__(self, file: PlanFile, path: Path) -> None:
        self.path = str(path)
        self._plan = file.read(self.path, follow_needs=False)
        self._record: RecordView | None = None
        with suppress(PlanworkError, OSError):
            folder = StateFolder(path)
            if folder.check_format():
                self._record = RecordView(
                    self._plan, folder, file.store(folder).read(), file.clock(), LastVersion()
                )

    def need(self, target: str) -> ForeignNeed:
        plan = self._plan
        if any(plan.conflict_lines()):
            return ForeignNeed("unknown", "that plan has an unresolved merge conflict")
        task = plan.by_id.get(target)
        if task and task.done:
            return ForeignNeed("open", "reopened") if self._is_reopened(task) else ForeignNeed("done")
        order = order_of(plan)
        if not (task or len(order.outline.namesakes(target)) == 1):
            is_over = order.outline.is_finished_version(target) or plan.is_met_elsewhere(target)
            return ForeignNeed("done") if is_over else ForeignNeed("unknown", "that plan has no such task")
        if task and (box := order.box(task)) and box.role in GIVEN_UP:
            return ForeignNeed("dropped", box.role)
        if not is_open(plan, target):
            return ForeignNeed("done")
        return ForeignNeed("open", "failed" if task and task.failed else "", target=target)

    def _is_reopened(self, task: Task) -> bool:
        outcome = self._record.entry(task).outcome if self._record else None
        return bool(outcome and is_old(task, outcome))


def needs_in_cycles(file: PlanFile, plan: Plan) -> Iterator[Edge]:
    """Its needs in other plans that in turn wait for the task that has them."""
    graph = Graph(0)
    nodes: dict[tuple[str, int], int] = {}
    own_gates: dict[int, str] = {}
    plans, queue = {file.location: plan}, [file.location]

    def node_for(path: str, node: int) -> int:
        return nodes.setdefault((path, node), len(nodes))

    for path in queue:
        order = order_of(plans[path])
        for node, links in order.graph.links.items():
            targets = [node_for(path, link.target) for link in links if order.holds_up(link.target)]
            gate = order.graph.gates.get(node)
            need = plans[path].foreign.get(gate.name) if gate else None
            if gate and need and need.target:
                if need.path not in plans:
                    plans[need.path] = file.read(need.path)
                    queue.append(need.path)
                targets += [node_for(need.path, each) for each in _positions(plans[need.path], need.target)]
                if path == file.location:
                    own_gates[node_for(path, node)] = gate.name
            graph.links[node_for(path, node)] = [Link(target, "marker") for target in targets]
    knotted = {node for knot in graph.knots(graph.links) for node in knot}
    order = order_of(plan)
    lines = {
        (own_gates[end], link.line)
        for links in order.graph.links.values()
        for link in links
        if (end := nodes.get((file.location, link.target), -1)) in knotted and end in own_gates
    }
    return (edge for edge in plan.derived(references) if (edge.target, edge.line) in lines)


def _positions(plan: Plan, name: str) -> list[int]:
    task = plan.by_id.get(name)
    return [task.position] if task else open_under(order_of(plan), name)


def guard_foreign_needs(file: PlanFile, outcome: Outcome) -> None:
    """Refuse a new one that could never be met."""
    before, after = outcome.before, file.linked(outcome.after)
    known = {edge[:2] for edge in before.derived(references)}
    new = {edge for edge in after.derived(references) if edge[:2] not in known}
    new = {edge for edge in new if edge.target in after.derived(foreign_names)}
    for edge in sorted(new):
        if (need := after.foreign[edge.target]).state == "unknown":
            raise UnsafeEdit(
                f"[needs: {edge.target}] names no task: {need.detail}.",
                "Write the other plan's path, # and an id. `powerplan plans` lists the paths.",
            )
    for edge in needs_in_cycles(file, after) if new else ():
        if edge in new:
            raise UnsafeEdit(
                f"That would make a cycle: {edge.target} waits for {edge.task}.", "Drop one of these needs."
            )
