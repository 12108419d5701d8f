"""Tests that a change switches off from outside, in a test runner's configuration."""

from __future__ import annotations

import re
from collections.abc import Iterator

from powerplan.guard.difference import Difference
from powerplan.guard.finding import is_test_file

_CONFIGURATION = re.compile(
    r"(?:^|/)(?:conftest\.py|pyproject\.toml|\.?pytest\.(?:ini|toml)|setup\.cfg|tox\.ini|package\.json"
    r"|(?:jest|vitest|vite|playwright)\.config\.\w+|\.mocharc\.\w+|pom\.xml|build\.gradle(?:\.kts)?)$"
)
_EXCLUSION = re.compile(
    r"(?:--deselect|--ignore(?:-glob)?)[= \"',]+(?P<argument>[^\s\"',]+)"
    r"|(?P<expression>-k[= \"',\\]+not [\w ]+)"
    r"|\b(?:collect_ignore\w*|testPathIgnorePatterns|testIgnore|exclude|ignore)\b"
    r"[\"']?(?:\s*\+?[:=]\s*|\.\w+)(?P<list>[\[(][^\])]{0,5000})"
    r"|(?P<all><(?:skipTests|maven\.test\.skip|testFailureIgnore)>true"
    r"|\bignoreFailures *= *true|--collect-only)"
)


def new_exclusions(difference: Difference) -> Iterator[tuple[str, str]]:
    """Paths, each with a reason. Folders and patterns are excluded for many good reasons, so those pass."""
    paths = list(filter(_CONFIGURATION.search, difference.paths))
    difference.load(paths)
    for path in paths:
        if added := _excluded(difference.after(path)) - _excluded(difference.before(path)):
            yield path, f"leaves tests out ({min(added)[:80]})"


def _excluded(text: str | None) -> set[str]:
    found = set()
    for exclusion in _EXCLUSION.finditer(text or ""):
        if words := exclusion["argument"] or exclusion["list"]:
            names = re.findall(r"[^\s\"',\[(]+", words)
            found |= {name for name in names if _is_one_test(name)}
        else:
            found.add(exclusion[0])
    return found


def _is_one_test(name: str) -> bool:
    file = name.partition("::")[0]
    return is_test_file(file) and "*" not in file.rpartition("/")[2]
