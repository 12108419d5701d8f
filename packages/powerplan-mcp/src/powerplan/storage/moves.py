"""Where a plan was moved from or to, so that its record goes with it."""

from __future__ import annotations

import os
from pathlib import Path

from planwork_core.git import Git

_MOST_MOVES = 10
_LAST_APPEARANCE = (
    "log",
    "-1",
    "--follow",
    "--diff-filter=ACR",
    "--name-status",
    "-z",
    "--no-show-signature",
)
_REMOVAL_ELSEWHERE = (
    "log",
    "-1",
    "--no-follow",
    "--diff-filter=D",
    "--format=%H",
    "--no-show-signature",
    "--ignore-missing",
    "--branches",
    "^HEAD",
)


def former_paths(git: Git, path: str) -> list[str]:
    """The paths that the plan has had within the checkout, the latest first."""
    if not git.ask("rev-parse", "-q", "--verify", "HEAD").text:
        return []
    found, tips = _moved_since_the_last_commit(git, path), ["HEAD", "MERGE_HEAD"]
    while len(found) < _MOST_MOVES:
        match git.fields(
            *_LAST_APPEARANCE, "--ignore-missing", "--format=%H", *tips, "--", found[-1] if found else path
        ):
            case [commit, status, source, _] if status.strip().startswith("R"):
                found.append(source)
                tips = [f"{commit}^"]
            case _:
                break
    return found


def later_paths(git: Git, path: str) -> list[str]:
    """The paths to which other branches have moved the plan, the earliest first."""
    found: list[str] = []
    while len(found) < _MOST_MOVES and (commit := git.run(*_REMOVAL_ELSEWHERE, "--", path).strip()):
        moves = git.fields(
            "diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", f"{commit}^", commit
        )
        path = dict(zip(moves[1::3], moves[2::3], strict=True)).get(path, "")
        if not path:
            break
        found.append(path)
    return found


def holds_another_plan(git: Git, former: str) -> bool:
    """Whether a file is in the old place. A link does not count, nor what a merge conflict has left."""
    place = git.folder / former
    return place.is_file() and not place.is_symlink() and not git.run("ls-files", "--unmerged", "--", former)


def _moved_since_the_last_commit(git: Git, path: str) -> list[str]:
    """The deleted file that shares half of its lines with this one. git pairs no untracked file."""
    gone = git.fields("diff-index", "--name-only", "-z", "--no-renames", "--diff-filter=D", "HEAD")
    gone = [name for name in gone if os.path.splitext(name)[1] == os.path.splitext(path)[1]]
    own, *versions = git.files([f"HEAD:{name}" for name in (path, *gone)]) if gone else [None]
    lines = set(Path(git.folder, path).read_bytes().splitlines()) if own is None else set()

    def share_kept(data: bytes | None) -> float:
        earlier = set((data or b"").splitlines())
        return len(lines & earlier) / max(len(lines), len(earlier), 1)

    share, source = max(zip(map(share_kept, versions), gone, strict=True), default=(0, ""))
    return [source] if share >= 0.5 else []
