"""The user's own git repository, which taskman asks for worktrees and tells what to ignore."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.discovery import find_checkout
from taskman.errors import ProgramFailed, WorktreeProblem
from taskman.paths import CLONE, ORIGIN, WORKTREES
from taskman.vcs.git import user_environment
from taskman.vcs.process import Runner


class Registered(NamedTuple):
    path: Path
    branch: str | None


class Project:
    def __init__(self, folder: Path, runner: Runner) -> None:
        self.folder = folder
        self._runner = runner

    def git(self, *arguments: str, hint: str = "") -> str:
        try:
            output = self._runner.run(
                ("git", *arguments), self.folder, user_environment(), may_daemonise=True
            )
        except ProgramFailed as failure:
            raise WorktreeProblem(f"In {self.folder}, {failure.message}", hint or failure.hint) from None
        return os.fsdecode(output)

    def worktrees(self) -> list[Registered]:
        """The main checkout comes first."""
        checkout = find_checkout(self.folder)
        if checkout is None or not checkout.is_git:
            return []
        self._repair_after_move()
        found = []
        for block in self.git("worktree", "list", "--porcelain").strip("\n").split("\n\n"):
            fields = dict(line.partition(" ")[::2] for line in block.split("\n"))
            branch = fields.get("branch", "").removeprefix("refs/heads/")
            found.append(Registered(Path(fields["worktree"]).resolve(), branch or None))
        return found

    def hide(self, *folders: Path) -> Path | None:
        """Keep the stores and these folders out of `git status`, by the untracked file that this gives."""
        checkout = find_checkout(self.folder)
        if checkout is None:
            return None
        inside = (each.relative_to(checkout.root) for each in folders if each.is_relative_to(checkout.root))
        anchored = (re.sub(r"[*?\[\\]", r"\\\g<0>", f"/{each.as_posix()}/") for each in inside)
        exclude = checkout.common_dir / "info" / "exclude"
        present = exclude.read_bytes() if exclude.exists() else b""
        patterns = map(os.fsencode, (f"{CLONE}/", f"{ORIGIN}/", *anchored))
        if missing := [pattern for pattern in patterns if pattern not in present.splitlines()]:
            exclude.parent.mkdir(exist_ok=True)
            with open(exclude, "ab") as file:
                if present and not present.endswith(b"\n"):
                    file.write(b"\n")
                file.writelines(pattern + b"\n" for pattern in missing)
        return exclude

    def _repair_after_move(self) -> None:
        """git links a worktree by absolute paths, and would prune one that moved with the project."""
        moved = []
        for folder, subfolders, files in os.walk(self.folder / WORKTREES):
            if ".git" in (*subfolders, *files):
                subfolders.clear()
                if find_checkout(Path(folder)) is None:
                    moved.append(folder)
        for folder in moved:
            with suppress(WorktreeProblem):  # It may be a leftover that git no longer knows.
                self.git("worktree", "repair", folder)
