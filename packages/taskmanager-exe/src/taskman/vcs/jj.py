"""Running jj, which is optional. It reads revsets and follows git's HEAD; it never writes an agent's file.

All that rests on jj's internals is here: `Jj.operation`, `Jj.shared_repository` and `change_id`.
"""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from taskman.errors import CutShort, MissingProgram, NoStore, ProgramFailed
from taskman.vcs.programs import HOW_TO_INSTALL, Programs

OLDEST_VERSION = (0, 37)

# The user's own config is not read, but a repository's is. These outrank it.
_SETTINGS = (
    "snapshot.max-new-file-size=0",
    "snapshot.auto-track=all()",
    "snapshot.auto-update-stale=false",
    "git.abandon-unreachable-commits=false",
    "signing.behavior=drop",
    "fsmonitor.backend=none",
    "working-copy.eol-conversion=none",
    "ui.log-word-wrap=false",
)
_OPTIONS = ("--no-pager", "--color=never", "--quiet", *(f"--config={setting}" for setting in _SETTINGS))
_REVERSE_HEX = str.maketrans("0123456789abcdef", "zyxwvutsrqponmlk")


class WorkingCopy(NamedTuple):
    """What someone did to `@` with plain jj."""

    description: str = ""
    conflicted: bool = False
    stale: bool = False
    """jj cannot record the files, as after it was killed doing so. It recovers when HEAD moves."""


class Jj:
    """The jj workspace at `root`."""

    def __init__(self, root: Path, programs: Programs) -> None:
        self._root = root
        self._programs = programs

    @cached_property
    def version(self) -> str:
        """Of the jj on PATH. Refuses one that is missing or too old."""
        number = re.search(r"(\d+)\.(\d+)\.\d+", self._programs.jj(self._root, "--version"))
        if number is None:
            raise MissingProgram("The jj on PATH is not Jujutsu: it gives no version.", HOW_TO_INSTALL["jj"])
        if (int(number[1]), int(number[2])) < OLDEST_VERSION:
            raise MissingProgram(f"jj {number[0]} is too old.", HOW_TO_INSTALL["jj"])
        return number[0]

    def is_installed(self) -> bool:
        with suppress(MissingProgram, ProgramFailed):
            return bool(self.version)
        return False

    def is_usable(self) -> bool:
        return (self._root / ".jj").is_dir() and self.is_installed()

    def run(self, *arguments: str) -> str:
        # Without `.jj`, jj would look upward, and might find the project's own repository.
        if self.version and not (self._root / ".jj").is_dir():
            raise NoStore(
                f"{self._root} is not a jj repository.", f"Run `taskman init` in {self._root.parent}."
            )
        return self._programs.jj(self._root, *arguments, *_OPTIONS)

    def create(self) -> None:
        self._programs.jj(self._root, "git", "init", "--git-repo=.", *_OPTIONS)

    def log(self, revset: str, template: str, *options: str) -> str:
        return self.run("log", "--no-graph", f"--revisions={revset}", f"--template={template}", *options)

    def operation(self) -> str:
        """Changes whenever a jj command records something."""
        with suppress(FileNotFoundError):
            return " ".join(sorted(name[:32] for name in os.listdir(self._root / ".jj/repo/op_heads/heads")))
        return ""

    def shared_repository(self) -> Path | None:
        """The git folder of the colocated repository of which this is a further workspace."""
        pointer = self._root / ".jj" / "repo"
        if not pointer.is_file():
            return None
        return (pointer.parent / pointer.read_text(encoding="utf-8")).resolve().parents[1] / ".git"

    def log_even_if_stale(self, revset: str, template: str) -> tuple[str, bool]:
        """Also whether jj could only answer without looking at the files."""
        try:
            return self.log(revset, template), False
        except CutShort:
            raise
        except ProgramFailed:
            return self.log(revset, template, "--ignore-working-copy"), True

    def working_copy(self) -> WorkingCopy:
        answer, stale = self.log_even_if_stale("@", 'if(self.conflict(), "!", ".") ++ self.description()')
        if stale:
            return WorkingCopy(stale=True)
        return WorkingCopy(answer[1:].strip(), conflicted=answer.startswith("!"))

    def drop_working_copy_unless_on(self, head: str) -> None:
        """When HEAD moves, jj starts a new `@` on it, and would leave the old one in `jj log` for ever."""
        self.run("abandon", "--ignore-working-copy", f"@ ~ present({head})::")


def change_id(commit: str) -> str:
    """jj names a commit that brings no change id after the last bits of its commit id, mirrored."""
    mirrored = int(f"{int(commit[-12:], 16):048b}"[::-1], 2)
    return f"{mirrored:012x}".translate(_REVERSE_HEX)
