"""The JSON of `gh issue list`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from powerplan.importing.fields import Fields, add_comment, bad, set_priority
from powerplan.importing.model import Export, Issue

_FIELDS = (
    "number,url,title,body,state,stateReason,labels,assignees,milestone,comments,issueType,parent,blockedBy"
)
_COMMAND = f"Run: gh issue list --state all --limit 100000 --json {_FIELDS}"
_DEFAULT_LIMIT = 30
_REPOSITORY = re.compile(r"([^/]+/[^/]+)/issues/[0-9]+$")
_PRIORITY = re.compile(r"(?:priority|prio)\W{1,3}(\w+)|(\w+)\W{1,3}priority|(p[0-4])(?:\W.*)?")
_DERIVED = ("id", "closed", "subIssuesSummary")


def read_github(records: Sequence[Fields], name: str) -> Export:
    for record in records:
        if "number" not in record or not ("state" in record or "closed" in record):
            raise bad(record.place, "it lacks the number or the state that gh gives an issue", _COMMAND)
    records = sorted(records, key=lambda record: record.number("number") or 0)
    repositories = sorted({_repository(record) for record in records})
    export = Export(
        "GitHub", "repo", project=repositories[0] if len(repositories) == 1 else "", waits_for_dropped=False
    )
    issues: dict[str, tuple[Issue, Fields]] = {}
    ids = set()
    for record in records:
        prefix = _repository(record).replace("/", "-") if len(repositories) > 1 else "gh"
        id = f"{prefix}-{record.text('number')}"
        if _address(record) in issues or id in ids:
            raise bad(record.place, f"issue {record.text('number')} stands twice")
        ids.add(id)
        issues[_address(record)] = _issue(record, id), record
    export.issues = [issue for issue, _ in issues.values()]
    _Links({address: issue for address, (issue, _) in issues.items()}, export).add(list(issues.values()))
    if len(records) == _DEFAULT_LIMIT:
        export.leave_out(f"any issue past the {_DEFAULT_LIMIT} that gh lists without --limit", name)
    if not any("blockedBy" in record or "blocking" in record for record in records):
        export.leave_out("any dependencies, since gh was not asked for blockedBy", name)
    return export


def _repository(record: Fields) -> str:
    found = _REPOSITORY.search(record.text("url")[-300:])
    return found[1] if found else ""


def _address(record: Fields) -> str:
    """Only the address tells an issue from one with its number in another repository."""
    return record.text("url") or record.text("number")


def _is_closed(record: Fields) -> bool:
    state = record.word("state")
    if state not in ("", "open", "closed", "merged"):
        raise record.wrong("state", "OPEN or CLOSED")
    return state != "open" if state else record.flag("closed")


def _issue(record: Fields, id: str) -> Issue:
    issue = Issue(id, record.required("title"), labels=[each.text("name") for each in record.each("labels")])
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

    def __init__(self, issues: dict[str, Issue], export: Export) -> None:
        self._issues = issues
        self._export = export

    def add(self, pairs: list[tuple[Issue, Fields]]) -> None:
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
            record.report_unread(self._export, issue.id, _DERIVED)

    def _add_blockers(self, issue: Issue, blockers: Fields) -> None:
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

    def _known(self, record: Fields, key: str) -> list[Issue]:
        return [issue for each in record.inner(key).each("nodes") if (issue := self._find(each))]

    def _find(self, reference: Fields) -> Issue | None:
        if "url" in reference and self._issues and next(iter(self._issues)).isdigit():
            raise bad(reference.place, "a link cannot be followed, since the issues have no url", _COMMAND)
        return self._issues.get(_address(reference))
