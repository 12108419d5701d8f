"""The user's own git repository, which taskman asks for worktrees and tells what to ignore."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.discovery import Checkout, find_checkout
from taskman.errors import ProgramFailed, WorktreeProblem
from taskman.paths import CLONE, ORIGIN, WORKTREES, relative_path
from taskman.vcs.programs import Programs

_MAIN_POINTER = "taskman-project"
_PLANS = (":(glob,icase)**/PLAN.md", ":(glob)**/tasks.md")


class Registered(NamedTuple):
    path: Path
    branch: str | None = None
    commit: str | None = None
    """None until its branch has one."""
    is_prunable: bool = False
    is_listed: bool = True
    """False for a jj workspace or a submodule, which git does not list among the worktrees."""


class ProjectRepo:
    def __init__(self, folder: Path, programs: Programs) -> None:
        self.folder = folder
        self.programs = programs

    def git(self, *arguments: str, hint: str = "", locks: Sequence[int] = ()) -> str:
        git = self.programs.users_git(self.folder)
        git.locks = locks
        try:
            return os.fsdecode(git.read(*arguments))
        except ProgramFailed as failure:
            raise WorktreeProblem(f"In {self.folder}, {failure.message}", hint or failure.hint) from None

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
            commit = fields["HEAD"] if fields.get("HEAD", "").strip("0") else None
            path = Path(fields["worktree"]).resolve()
            found.append(Registered(path, branch or None, commit, "prunable" in fields))
        if not checkout.name:  # In a submodule, or with a separate git folder, git gives that folder instead.
            found[0] = found[0]._replace(path=checkout.root)
        return found

    def superproject(self) -> Path | None:
        """The checkout of which this one is a submodule."""
        if find_checkout(self.folder.parent) is None:
            return None
        outer = self.git("rev-parse", "--show-superproject-working-tree").rstrip("\r\n")
        return Path(outer).resolve() if outer else None

    def remembered_main(self) -> Path | None:
        """The main checkout's folder with the agent files, where git cannot tell."""
        checkout = find_checkout(self.folder)
        if checkout is None or not (pointer := checkout.common_dir / _MAIN_POINTER).exists():
            return None
        return (checkout.common_dir / os.fsdecode(pointer.read_bytes())).resolve()

    def commits_between(self, behind: Registered, ahead: Registered) -> int:
        if behind.commit and ahead.commit and behind.commit != ahead.commit:
            return int(self.git("rev-list", "--count", f"{behind.commit}..{ahead.commit}", "--"))
        return 0

    def uncommitted_plans(self) -> tuple[str, ...]:
        options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames")
        rows = self.git("status", *options, "--", *_PLANS).split("\0")
        return tuple(row[3:] for row in rows if row)

    def submodules_with_unpushed_commits(self) -> list[str]:
        test = '[ -z "$(git rev-list -1 --all --not --remotes --tags || echo x)" ] || echo "$displaypath"'
        return self.git("submodule", "foreach", "--quiet", "--recursive", test).splitlines()

    def hide(self, *folders: Path) -> Path | None:
        """Keep the stores and these folders out of `git status`, by the untracked file that this gives."""
        checkout = find_checkout(self.folder)
        if checkout is None:
            return None
        self._remember_main(checkout)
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

    def _remember_main(self, checkout: Checkout) -> None:
        """git does not record which checkout a separate git folder belongs to."""
        is_separate = checkout.is_git and not checkout.name and (checkout.root / ".git").is_file()
        if is_separate and self.remembered_main() != self.folder:
            pointer = relative_path(self.folder, checkout.common_dir)
            (checkout.common_dir / _MAIN_POINTER).write_bytes(os.fsencode(pointer))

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
