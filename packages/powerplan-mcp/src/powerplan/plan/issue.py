"""One fault in a plan, as `check_plan` gives it."""

from __future__ import annotations

from typing import TypedDict, cast


class _IssueBasics(TypedDict):
    code: str
    message: str
    line: int
    fix: str


class Issue(_IssueBasics, total=False):
    version: str
    versions: list[str]
    open: int
    count: int
    id: str
    ids: list[str]


def issue(code: str, line: int, message: str, fix: str, **details: object) -> Issue:
    return cast("Issue", {"code": code, "message": message, "line": line, "fix": fix, **details})
