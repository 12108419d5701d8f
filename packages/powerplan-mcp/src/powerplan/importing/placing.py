"""Where imported tasks go: under their parents, else under a heading that names their tracker."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from powerplan.edits import positions
from powerplan.edits.draft import Draft
from powerplan.importing.model import Export, SourceIssue, by_parent
from powerplan.importing.naming import heading_of, is_under
from powerplan.importing.wording import Wording
from powerplan.plan.archive import archive_of
from powerplan.plan.model import Plan, Section
from powerplan.plan.order.numerals import numeric
from powerplan.plan.order.outline import Outline


class Placing:
    def __init__(self, draft: Draft, export: Export, new: Sequence[SourceIssue]) -> None:
        self._draft = draft
        self._plan = draft.plan
        self._heading = heading_of(export)
        self._export = export
        self._wording = Wording(draft.plan, export.issues)
        self._ids = {issue.id for issue in new}
        self._children = by_parent(new)

    def insert(self) -> None:
        plan = self._plan
        outermost = list(self._children.get(None, ()))
        parents = []
        for id in (id for id in self._children if id and id not in self._ids):
            if (parent := plan.by_id.get(id)) and parent.mark:
                parents.append(parent)
                continue
            for issue in self._children[id]:  # Their parent is archived, or has no box.
                issue.note("part of", id)
                outermost.append(issue)
        # Where several tasks end on one line, the innermost must get its lines first.
        for parent in sorted(parents, key=lambda task: -task.position):
            self._add(positions.inside_task(plan, parent), self._children[parent.id], is_parked=False)
        headings = _Headings(plan)
        blocks: list[str] = []
        for is_parked in (False, True):
            issues = [issue for issue in outermost if (issue.state == "deferred") == is_parked]
            if issues and (section := self._section(is_parked)):
                self._add(positions.end_of_section(plan, section), issues, is_parked)
            elif issues:
                title = self._heading + (" (deferred)" if is_parked else "")
                opening = [] if blocks else self._wording.opening(self._export)
                blocks += ["", *headings.next(title), *opening, *self._lines(issues, is_parked)]
        if blocks:
            self._draft.insert_paragraph(positions.end_of_work(plan), blocks[1:], None, None)

    def _section(self, is_parked: bool) -> Section | None:
        """The section of an earlier import, unless it has been closed."""
        for section in reversed(self._plan.sections):
            heading = section.heading
            is_alike = is_under(section.title, self._heading) and bool(heading.aside) == is_parked
            if is_alike and section.kind != "major" and heading.phase != "closed":
                return section
        return None

    def _add(self, spot: positions.Spot, issues: Sequence[SourceIssue], is_parked: bool) -> None:
        self._draft.insert(spot.offset, list(self._lines(issues, is_parked, spot.margin)), tasks=None)

    def _lines(self, issues: Sequence[SourceIssue], is_parked: bool, margin: str = "") -> Iterator[str]:
        for issue in issues:
            lines = self._wording.lines(issue, is_parked=is_parked)
            yield from (margin + line if line else margin.rstrip() for line in lines)
            yield from self._lines(self._children.get(issue.id, ()), is_parked, margin + "  ")


class _Headings:
    """Makes new headings, which stand under none that would order or park their tasks."""

    def __init__(self, plan: Plan) -> None:
        archive = archive_of(plan)
        sections = [*plan.sections, *(archive.content.sections if archive else ())]
        versions = [numeric(each.heading.version or "")[:2] for each in sections if each.heading.version]
        is_versioned = any(each.kind == "iteration" for each in sections)
        major, minor = max(versions, default=(0, 0))
        self._family = f"v{major}.{minor + 1}" if is_versioned else None
        self._level = positions.for_iteration(plan, "", None)[0] if is_versioned else 2
        parts = Outline(plan, whole=True).parts
        ruling = [each.heading.level for each in parts if each.number or each.heading.aside]
        self._top = min(2, self._level, *ruling)
        self._count = 0

    def next(self, title: str) -> list[str]:
        if self._family is None:
            return [f"{'#' * self._top} {title}"]
        lines = [f"{'#' * self._level} {self._family}.{self._count} — {title}"]
        if self._top < self._level and not self._count:
            lines = [f"{'#' * self._top} {self._family} — Imported", "", *lines]
        self._count += 1
        return lines
