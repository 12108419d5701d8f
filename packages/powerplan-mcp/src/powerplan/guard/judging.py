"""All the objections to one change, less those about files that its task names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import chain
from typing import NamedTuple

from planwork_core.git import Git
from powerplan.guard.difference import Difference
from powerplan.guard.exclusions import new_exclusions
from powerplan.guard.losses import lost_tests
from powerplan.guard.scripts import changed_scripts


class Objection(NamedTuple):
    path: str
    reason: str
    """It reads on from the path: "tests/test_cart.py" "loses the test test_total"."""


def objections(
    git: Git, start: str, work: str, *, check: str, protected: Sequence[str], task_text: str
) -> list[Objection]:
    """At most one for each file. `task_text` must be what the person wrote, without any agent's notes."""
    difference = Difference(git, start, work)
    guarded = (
        (path, f"is protected by powerplan.protect ({glob})")
        for path in difference.paths
        for glob in protected
        if _covers(glob, path)
    )
    found: dict[str, list[str]] = {}
    for path, reason in chain(
        lost_tests(difference), new_exclusions(difference), changed_scripts(difference, check), guarded
    ):
        found.setdefault(path, []).append(reason)
    return [
        Objection(path, ", and ".join(reasons))
        for path, reasons in sorted(found.items())
        if not _is_named(path, task_text)
    ]


def _covers(glob: str, path: str) -> bool:
    """A folder covers all that is in it, and a name with no slash applies at any depth."""
    glob = glob.strip().replace("\\", "/").rstrip("/")
    anchored = "/" + re.sub(r"^\.?/", "", glob) if "/" in glob else f"*/{glob}"
    forms = {anchored, anchored.replace("/**/", "/")}
    return any(fnmatchcase(f"/{path}", form + below) for form in forms for below in ("", "/*"))


def _is_named(path: str, text: str) -> bool:
    """By its path or the end of that. A file called `check` is not named by the word alone."""
    parts = path.split("/")
    text = text.replace("\\_", "_").replace("\\", "/")
    for name in ("/".join(parts[first:]) for first in range(len(parts))):
        before = r"(?:`|\./)" if name.isalpha() and name.islower() else r"(?:\./)?"
        if re.search(rf"(?<![\w./-]){before}{re.escape(name)}(?![\w/-]|\.\w)", text, re.ASCII):
            return True
    return False
