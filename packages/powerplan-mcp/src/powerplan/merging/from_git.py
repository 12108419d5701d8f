"""What the driver asks git, once a merge has a conflict. A clean merge loads none of this."""

from __future__ import annotations

import posixpath
from pathlib import Path

from planwork_core.discovery import find_checkout
from planwork_core.git import Git
from powerplan.merging.ordering import Side

_SIDES: dict[str, Side] = {"ours": "ours", "theirs": "theirs"}


def conflict_settings() -> tuple[Side | None, bool]:
    """The side that git's config prefers, and whether it shows the base."""
    git = _git()
    if git is None:
        return None, False
    show_base = git.setting("merge.conflictStyle") in ("diff3", "zdiff3")
    return _SIDES.get(git.setting("powerplan.prefer")), show_base


def archive_beside(plan: bytes, name: str) -> bytes | None:
    """The archive from a commit whose plan has these very bytes, since git tells a driver no commit."""
    git = _git()
    if git is None:
        return None
    blob = git.attempt("hash-object", "--stdin", feed=plan).text
    search = ("log", "--all", "-m", "-1", "--no-renames", "--no-show-signature", f"--find-object={blob}")
    commit, *paths = git.attempt(*search, "--format=%H", "--name-only", "-z").text.split("\0")
    names = [f"{commit}:{posixpath.join(posixpath.dirname(path.strip()), name)}" for path in paths if path]
    return next(filter(None, git.files(names)), None)


def _git() -> Git | None:
    checkout = find_checkout(Path.cwd())
    return Git.of(checkout) if checkout else None
