"""The checkouts of a repository, from git's and jj's pointer files, since starting either is slow."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.discovery.upward import folder_and_parents

_JJ_OWN_GIT_FOLDER = (".jj", "repo", "store", "git")
_JJ_WORKSPACE_NAME_TAG = 0x1A  # In protobuf: field 3, with a length.


class Checkout(NamedTuple):
    root: Path
    git_dir: Path
    common_dir: Path
    """Shared by all checkouts of the repository."""
    name: str = ""
    """The same under any mount: empty for the main checkout, git's name for a worktree, or `jj:WORKSPACE`."""
    is_git: bool = True
    """False for a jj workspace without `.git`. git cannot be run in it, and `git_dir` is `common_dir`."""


def find_checkout(start: Path) -> Checkout | None:
    """The git checkout or jj workspace that holds `start`. None too if its pointers lead nowhere."""
    for folder in folder_and_parents(start):
        marker = os.path.join(folder, ".git")
        # As for git, a folder without HEAD is none. Sandboxes leave empty ones.
        if os.path.exists(os.path.join(marker, "HEAD")) or os.path.isfile(marker):
            return _git_checkout(Path(folder))
        if os.path.exists(os.path.join(folder, ".jj", "repo")):
            return _jj_workspace(Path(folder))
    return None


def other_worktrees(checkout: Checkout) -> list[Checkout]:
    """The main checkout and the git worktrees that can be reached from here, by name, less `checkout`.

    git records neither jj's workspaces nor the main checkout of a separate git folder.
    """
    common = checkout.common_dir
    try:
        names = sorted(os.listdir(common / "worktrees"))
    except OSError:
        names = []
    main = _main_checkout(common) if checkout.name else None
    linked = [_linked_worktree(common, name) for name in names if name != checkout.name]
    return [each for each in (main, *linked) if each]


def _git_checkout(root: Path) -> Checkout | None:
    marker = root / ".git"
    git_dir = _follow(marker, "gitdir:") if marker.is_file() else marker
    if not os.path.exists(git_dir / "HEAD"):
        return None
    common = _common_dir(git_dir)
    return Checkout(root, git_dir, common, name="" if common == git_dir else git_dir.name)


def _jj_workspace(root: Path) -> Checkout | None:
    marker = root / ".jj" / "repo"
    repository = _follow(marker) if marker.is_file() else marker
    pointer = repository / "store" / "git_target"
    if not pointer.is_file():
        return None
    common = _common_dir(_follow(pointer))
    if not common.is_dir():
        return None
    is_main = common.is_relative_to((root / ".jj").resolve())
    name = "" if is_main else f"jj:{_jj_workspace_name(root)}"
    return Checkout(root, common, common, name, is_git=False)


def _jj_workspace_name(root: Path) -> str:
    """jj keeps it in a protobuf of byte strings. If that cannot be read, jj's default: the folder's name."""
    with suppress(OSError, IndexError):
        record = (root / ".jj" / "working_copy" / "checkout").read_bytes()
        while record:
            tag, length, start = record[0], record[1], 2
            if length >= 0x80:
                length, start = (length & 0x7F) + (record[2] << 7), 3
            if tag == _JJ_WORKSPACE_NAME_TAG:
                return record[start : start + length].decode(errors="replace")
            record = record[start + length :]
    return root.name


def _main_checkout(common: Path) -> Checkout | None:
    if common.parts[-len(_JJ_OWN_GIT_FOLDER) :] == _JJ_OWN_GIT_FOLDER:
        return _jj_workspace(common.parents[len(_JJ_OWN_GIT_FOLDER) - 1])
    if _core_setting(common, "bare") == "true":
        return None
    root = _resolved(common, _core_setting(common, "worktree") or "..")
    main = _git_checkout(root)
    return main if main and main.git_dir == common else None


def _linked_worktree(common: Path, name: str) -> Checkout | None:
    # Strings where they will do: a claim may ask for dozens of these.
    git_dir = os.path.join(common, "worktrees", name)
    try:
        with open(os.path.join(git_dir, "gitdir"), "rb", buffering=0) as pointer:
            marker = os.path.normpath(os.path.join(git_dir, os.fsdecode(pointer.read()).rstrip("\r\n")))
    except OSError:
        return None
    if not os.path.isfile(marker):
        return None
    return Checkout(Path(os.path.dirname(marker)), Path(git_dir), common, name)


def _core_setting(common: Path, key: str) -> str | None:
    """A value as git itself writes it. A sparse checkout moves these to the second file."""
    value = None
    for file in (common / "config", common / "config.worktree"):
        text = os.fsdecode(file.read_bytes()) if file.is_file() else ""
        for section in re.findall(r"(?ms)^\[core\](.*?)(?=^\[|\Z)", text):
            for written in re.findall(rf"(?m)^\s*{key} = (.*?)\r?$", section):
                value = re.sub(r'\\(.)|"', r"\1", written)
    return value


def _common_dir(git_dir: Path) -> Path:
    pointer = git_dir / "commondir"
    return _follow(pointer) if pointer.is_file() else git_dir


def _follow(pointer: Path, prefix: str = "") -> Path:
    return _resolved(pointer.parent, os.fsdecode(pointer.read_bytes()).removeprefix(prefix).strip())


def _resolved(folder: Path, written: str) -> Path:
    """A crash can leave a file full of NULs, which no path may hold. They then lead nowhere."""
    return Path(os.path.realpath(folder / written.replace("\0", "?")))
