"""The JSON of `gh issue list`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from powerplan.importing.fields import Fields, add_comment, bad, set_priority
from powerplan.importing.model import Export, SourceIssue

_FIELDS = (
    "number,url,title,body,state,stateReason,labels,assignees,milestone,comments,issueType,parent,blockedBy"
)
_COMMAND = f"Run: gh issue list --state all --limit 100000 --json {_FIELDS}"
_LACK = "it lacks the number or the state that gh gives an issue"
_DEFAULT_LIMIT = 30
_REPOSITORY = re.compile(r"([^/]+/[^/]+)/issues/[0-9]+$")
_PRIORITY = re.compile(r"(?:priority|prio)\W{1,3}(\w+)|(\w+)\W{1,3}priority|(p[0-4])(?:\W.*)?")
_DERIVED = ("id", "closed", "subIssuesSummary")


def read_github(records: Sequence[Fields], name: str) -> Export:
    unreadable = [each for each in records if not _has_number_and_state(each)]
    if len(unreadable) == len(records):
        raise bad(records[0].place, _LACK, _COMMAND)
    is_cut_short = len(records) == _DEFAULT_LIMIT
    records = list(filter(_has_number_and_state, records))
    records = sorted(records, key=lambda record: record.number("number") or 0)
    repositories = sorted({_repository(record) for record in records})
    export = Export(
        "GitHub", "repo", project=repositories[0] if len(repositories) == 1 else "", waits_for_dropped=False
    )
    issues: dict[str, tuple[SourceIssue, Fields]] = {}
    for record in unreadable:
        export.skip(record.problem(_LACK))
    for record in records:
        prefix = _repository(record).replace("/", "-") if len(repositories) > 1 else "gh"
        id = f"{prefix}-{record.text('number')}"
        if _address(record) in issues:
            export.leave_out("an issue that stands twice", record.place)
        else:
            export.add(issue := _issue(record, id))
            issues[_address(record)] = issue, record
    _Links({address: issue for address, (issue, _) in issues.items()}, export).add(list(issues.values()))
    if is_cut_short:
        export.leave_out(f"any issue past the {_DEFAULT_LIMIT} that gh lists without --limit", name)
    if not any("blockedBy" in record or "blocking" in record for record in records):
        export.leave_out("any dependencies, since gh was not asked for blockedBy", name)
    return export


def _has_number_and_state(record: Fields) -> bool:
    return "number" in record and ("state" in record or "closed" in record)


def _repository(record: Fields) -> str:
    found = _REPOSITORY.search(record.text("url")[-300:])
    return found[1] if found else ""


def _address(record: Fields) -> str:
    """Only the address tells an issue from one with its number in another repository."""
    return record.text("url") or record.text("number")


def _is_closed(record: Fields) -> bool:
    state = record.word("state")
    if state not in ("", "open", "closed", "merged"):
        record.wrong("state", "OPEN or CLOSED")
    return state in ("closed", "merged") if state else record.flag("closed")


def _issue(record: Fields, id: str) -> SourceIssue:
    issue = SourceIssue(
        id, record.required("title") or id, labels=[each.text("name") for each in record.each("labels")]
    )
    reason = record.word("stateReason")
    if _is_closed(record):
        # An issue that was closed before GitHub had reasons has none.
        issue.state = "done" if reason in ("", "completed") else "dropped"
        issue.note("closed as", reason.replace("_", " ") if issue.state == "dropped" else "")
    for label in issue.labels:
        if (found := _PRIORITY.fullmatch(label.lower())) and issue.priority is None:
            set_priority(issue, found[found.lastindex or 0])
    kind = record.inner("issueType").word("name")
    issue.is_epic = "epic" in (kind, *map(str.lower, issue.labels))
    issue.note("type", kind)
    issue.note("assignee", ", ".join(each.text("login") for each in record.each("assignees")))
    issue.note("milestone", record.inner("milestone").text("title"))
    issue.add_text("", record.text("body"))
    for comment in record.each("comments"):
        add_comment(
            issue, comment.inner("author").text("login"), comment.text("createdAt"), comment.text("body")
        )
    return issue


class _Links:
    """Either end of a link may be the only one that the file has."""

    def __init__(self, issues: dict[str, SourceIssue], export: Export) -> None:
        self._issues = issues
        self._export = export

    def add(self, pairs: list[tuple[SourceIssue, Fields]]) -> None:
        for issue, record in pairs:
            for child in self._known(record, "subIssues"):
                child.parent = issue.id
            for waiting in self._known(record, "blocking"):
                waiting.needs.append(issue.id)
        for issue, record in pairs:
            parent = record.inner("parent")
            if "number" in parent:
                known = self._find(parent)
                issue.parent = known.id if known else _address(parent)
            self._add_blockers(issue, record.inner("blockedBy"))
            if record.inner("milestone").text("description"):
                self._export.leave_out("the description of its milestone", issue.id)
            record.report(self._export, issue, _DERIVED)

    def _add_blockers(self, issue: SourceIssue, blockers: Fields) -> None:
        outside = 0
        for blocker in blockers.each("nodes"):
            if known := self._find(blocker):
                issue.needs.append(known.id)
            elif _is_closed(blocker):
                issue.note("once waited for", _address(blocker))
                outside += 1
            else:
                issue.needs.append(_address(blocker))
        if (blockers.number("totalCount") or 0) > len(set(issue.needs)) + outside and not issue.is_closed:
            issue.hold("gh listed only some of what it waits for")
            self._export.leave_out("dependencies that gh did not list", issue.id)

    def _known(self, record: Fields, key: str) -> list[SourceIssue]:
        return [issue for each in record.inner(key).each("nodes") if (issue := self._find(each))]

    def _find(self, reference: Fields) -> SourceIssue | None:
        if "url" in reference and self._issues and next(iter(self._issues)).isdigit():
            raise bad(reference.place, "a link cannot be followed, since the issues have no url", _COMMAND)
        return self._issues.get(_address(reference))
