"""A plan's repository, with the settings that hold for one landing or run."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from threading import Event

from planwork_core.git import Git
from planwork_core.git.paths import nul_joined
from powerplan.errors import GitProblem
from powerplan.logs import new_log
from powerplan.storage.plan_file import PlanFile
from powerplan.workspaces.settings import read_settings

_INCLUDE_FILE = ".worktreeinclude"
_CONFIG = (
    # Upkeep in the background would keep our locks.
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
)
_FOR_HOOKS = {"GIT_LITERAL_PATHSPECS": "0"}
_HOOK_ALIAS = (
    'alias.hook=!f() { h="$(git rev-parse --git-path hooks)/$3"; shift 4; [ ! -x "$h" ] || "$h" "$@"; }; f'
)
"""git has the command `hook` from 2.36 on, and then passes over an alias of that name."""


class Project:
    def __init__(
        self,
        file: PlanFile,
        *,
        check: str | None = None,
        setup: str | None = None,
        cancelled: Event | None = None,
        is_workers: bool = False,
    ) -> None:
        """`check` and `setup` go before those of git's config. `is_workers` says whose copy the file is."""
        self.file = file
        self.cancelled = cancelled or Event()
        self.folder = file.state()
        checkout = self.folder.checkout
        if checkout is None or not checkout.is_git:
            hint = "Run git init, and commit the project. Without git, finish tasks with complete_task."
            raise GitProblem(f"{file.location} is not in a git checkout.", hint)
        self.checkout = checkout
        others = self.folder.other_checkouts() if is_workers else []
        self.root = next((each.root for each in others if not each.name), checkout.root)
        """The person's checkout, from which workspaces take ignored files, submodules and hooks."""
        self.plan_path = self.folder.inside
        settings = read_settings(Git(checkout.root))
        self.settings = settings._replace(
            check=settings.check if check is None else check.strip(),
            setup=settings.setup if setup is None else setup.strip(),
        )
        self.git = Git(checkout.root, env=_FOR_HOOKS, config=_CONFIG, seconds=max(settings.seconds, 60))
        self.locks: tuple[int, ...] = ()
        """The turn's, while we have it."""

    def new_log(self, task: str, kind: str) -> Path:
        return new_log(self.logs, task, kind)

    @property
    def logs(self) -> Path:
        return Path(self.folder.file("logs"))

    @property
    def hooks_folder(self) -> Path:
        """A relative one, such as husky's, may be ignored by git, and so exist only in the checkout."""
        configured = self.settings.config.get("core.hookspath")
        return self.root / os.path.expanduser(configured or self.checkout.common_dir / "hooks")

    @property
    def hook_config(self) -> list[str]:
        """For a git in another worktree."""
        is_configured = "core.hookspath" in self.settings.config
        return [f"core.hooksPath={self.hooks_folder}"] if is_configured else []

    def with_hooks(self, *arguments: str) -> list[str]:
        return [*(word for each in self.hook_config for word in ("-c", each)), *arguments]

    def hook_arguments(self, name: str, *arguments: str) -> list[str]:
        """For git, to run one hook."""
        return self.with_hooks("-c", _HOOK_ALIAS, "hook", "run", "--ignore-missing", name, "--", *arguments)

    def has_hooks(self, names: Sequence[str]) -> bool:
        in_config = any(name.startswith("hook.") for name in self.settings.config)
        return in_config or any((self.hooks_folder / name).exists() for name in names)

    @cached_property
    def included_paths(self) -> list[str]:
        """The ignored files and folders of the checkout that `.worktreeinclude` names."""
        if not (self.root / _INCLUDE_FILE).is_file():
            return []
        git = self.git.at(self.root)
        named = git.fields("ls-files", "-z", "-oi", "--directory", f"--exclude-from={_INCLUDE_FILE}")
        ignored = git.ask("check-ignore", "-z", "--stdin", feed=nul_joined(named)).output
        return [each.rstrip("/") for each in os.fsdecode(ignored).split("\0") if each]
