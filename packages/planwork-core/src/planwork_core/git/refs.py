"""Where branches stand. Every write asks, so this reads git's files where it can and starts no program."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from planwork_core.discovery import Checkout
from planwork_core.git.command import Git

BRANCHES = "refs/heads/"
USUAL_TRUNKS = ("main", "master")
_COMMIT = re.compile("[0-9a-f]{40,64}")


class Head(NamedTuple):
    branch: str | None = None
    commit: str | None = None


def head_of(checkout: Checkout | None) -> Head:
    if checkout is None or not checkout.is_git:
        return Head()
    target = _link(checkout, "HEAD", str(checkout.git_dir))
    if not target.startswith(BRANCHES):
        return Head(None, target or None)
    return Head(target.removeprefix(BRANCHES), tip(checkout, target))


def tip(checkout: Checkout, ref: str) -> str | None:
    """The commit of a full ref name. The name may come from another clone, so it leads to no other file."""
    if ".." in ref or "\0" in ref:
        return None
    found = _link(checkout, ref, str(checkout.common_dir))
    if found.startswith("refs/"):
        return tip(checkout, found)
    return found if is_commit(found) else None


def has_own(checkout: Checkout, ref: str) -> bool:
    """For a ref of one worktree, such as CHERRY_PICK_HEAD, which a reftable keeps in no file."""
    return bool(_link(checkout, ref, str(checkout.git_dir)))


def is_commit(text: str) -> bool:
    return _COMMIT.fullmatch(text) is not None


def symbolic(checkout: Checkout, ref: str) -> str | None:
    found = _link(checkout, ref, str(checkout.common_dir))
    return found if found.startswith("refs/") else None


def _link(checkout: Checkout, ref: str, folder: str) -> str:
    """The commit or the other ref that a ref holds."""
    common = str(checkout.common_dir)
    content = _read(os.path.join(folder, ref)).strip().removeprefix("ref: ")
    if content and not content.endswith("/.invalid"):
        return content
    if os.path.isdir(os.path.join(common, "reftable")):
        git = Git.of(checkout)
        return git.ask("symbolic-ref", "-q", ref).text or git.ask("rev-parse", "-q", "--verify", ref).text
    packed = _read(os.path.join(common, "packed-refs"))
    end = packed.find(f" {ref}\n")
    return packed[packed.rfind("\n", 0, end) + 1 : end] if end >= 0 else ""


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
