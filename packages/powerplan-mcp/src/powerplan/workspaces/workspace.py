"""One workspace: making it, giving it a commit's files, and installing what they depend on."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Event, Lock
from typing import NamedTuple

from planwork_core.discovery import find_checkout
from planwork_core.files import remove_tree
from planwork_core.git import Git
from planwork_core.git.paths import nul_joined
from planwork_core.processes import run_child
from powerplan.logs import LogWriter
from powerplan.storage.session import Session
from powerplan.storage.state_folder import WORKSPACE_PREFIX, short_hash
from powerplan.workspaces.environment import setup_environment, workspace_environment
from powerplan.workspaces.included import copy_included, stale_folders
from powerplan.workspaces.places import UNSAVED_SUFFIX, discard, first_port, workspaces_folder
from powerplan.workspaces.project import Project
from powerplan.workspaces.setup import SetupStep, setup_inputs, setup_steps
from powerplan.workspaces.submodules import load_submodules

AGENT_FILES = ".agent-files"

_INSTALLS = ("node_modules/", ".venv/")
_WARM = (f"/{AGENT_FILES}", ".tox/", ".nox/", ".gradle/")
"""Both outlast a load. All else that git ignores goes, since a stale build could pass for the new one."""
_LEFT_BY_GIT = ("index.lock", "HEAD.lock", "MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_CONFIG = ("core.fsmonitor=false", "core.splitIndex=false", "core.ignoreStat=false")
_MAY_RUN_PIP = re.compile(r"\bpip[0-9.]*\b|\b(?:make|just|sh|bash|python[0-9.]*)\b|\./")
_ADDING = Lock()
"""git can fail when it reads a worktree that is half made."""


class _Installed(NamedTuple):
    stamp: str = ""
    """Of the command and the files that it reads."""
    paths: Sequence[str] = ()
    """What set-up has made."""


class Workspace:
    def __init__(
        self, project: Project, name: str, parent: Path | None = None, *, is_private: bool = True
    ) -> None:
        """Whoever uses it must hold a lock for that name. A private one's plan is no copy of the team's."""
        prefix = WORKSPACE_PREFIX if is_private else "powerplan-trunk-"
        self.project = project
        self.root = (parent or workspaces_folder(project.checkout)) / f"{prefix}{name}"
        self.git_dir = project.checkout.common_dir / "worktrees" / self.root.name
        self.git = project.git.at(self.root, config=_CONFIG)
        self.plan = self.root / project.plan_path
        self.session = Session()
        """Of its plan, for the thread that has the workspace."""
        self.steps: list[SetupStep] = []
        """The set-up that the loaded commit asks for."""
        self._stamp = ""
        self._has_loaded = False

    @classmethod
    def at(cls, project: Project, root: Path) -> Workspace:
        """One that an earlier run has left."""
        return cls(project, root.name.removeprefix(WORKSPACE_PREFIX), root.parent)

    def load(self, commit: str, *, head: str | None = None, needed: Sequence[str] = ()) -> None:
        """Give it the commit's files and nothing else. With `head`, they are changes since that commit.

        The `needed` files are there even if they lie outside a sparse checkout.
        """
        found = find_checkout(self.root)
        if not (found and os.path.realpath(found.git_dir) == os.path.realpath(self.git_dir)):
            self._create()
        self.take_over(head or commit)
        stale = [] if self._has_loaded else stale_folders(self.project, self.root)
        for path in stale:
            remove_tree(self.root / path, ignore_errors=True)
        self.git.run("read-tree", "--reset", "-u", commit)
        self._clean(*_INSTALLS, *map(_as_pattern, self._installed.paths))
        if self.project.settings.is_on("core.sparsecheckout"):
            self._bring_into_view([self.project.plan_path, *needed])
        load_submodules(self.git, self.project.root)
        copy_included(self.project, self.root, stale)
        self.remember_index()
        self._has_loaded = True
        command = self.project.settings.setup
        inputs = self.git.fields("ls-files", "-sz", "--", *setup_inputs(command, self.root))
        self.steps = setup_steps(command, [each.partition("\t")[2] for each in inputs])
        self._stamp = short_hash(repr((self.steps, inputs))) if self.steps else ""
        if head is None and not self.is_set_up:
            # An installer may leave what a manifest no longer names. Only work in progress can use that.
            self._clean()

    def take_over(self, head: str) -> None:
        """Undo what a program has done to git here, whether it has switched, staged or been killed.

        The files stay as they are, and no branch moves.
        """
        pointer = self.root / ".git"
        if not pointer.is_file() or find_checkout(self.root) is None:
            remove_tree(pointer, ignore_errors=True)
            pointer.write_bytes(b"gitdir: %s\n" % os.fsencode(self.git_dir))
        for name in _LEFT_BY_GIT:
            (self.git_dir / name).unlink(missing_ok=True)
        for name in ("rebase-merge", "rebase-apply", "sequencer"):
            remove_tree(self.git_dir / name, ignore_errors=True)
        if not self.project.settings.is_on("core.sparsecheckout"):
            (self.git_dir / "info" / "sparse-checkout").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copy2(self.git_dir / "powerplan-index", self.git_dir / "index")
        if (self.git_dir / "HEAD").read_text().strip() != head:
            self.git.run("update-ref", "--no-deref", "HEAD", head)

    def remember_index(self) -> None:
        """`take_over` comes back to this one."""
        shutil.copy2(self.git_dir / "index", self.git_dir / "powerplan-index.new")
        os.replace(self.git_dir / "powerplan-index.new", self.git_dir / "powerplan-index")

    @property
    def is_set_up(self) -> bool:
        return self._installed.stamp == self._stamp

    def set_up(self, log: Path, cancelled: Event, meanwhile: Callable[[], None] | None = None) -> str | None:
        """If a manifest has changed since the last time. Says how it failed."""
        if self.is_set_up:
            return None
        self.forget_setup()
        spare_environment = self._make_python_environment(log, cancelled)
        for step in self.steps:
            folder = self.root / step.folder
            env = setup_environment(self.environment(), folder)
            if failure := self.run(step.command, log, cancelled, meanwhile, env=env):
                return f"{step}: {failure}"
        if spare_environment is not None and spare_environment == self._python_packages():
            remove_tree(self.root / ".venv")  # It would hide the person's own.
        new = ("ls-files", "-oz", "--exclude-standard", *(f"--exclude={each}" for each in _INSTALLS + _WARM))
        made = self.git.fields(*new) + self.git.fields(*new, "--ignored", "--directory")
        self._store(_Installed(self._stamp, [each.rstrip("/") for each in made if "__pycache__" not in each]))
        return None

    def forget_setup(self) -> None:
        self._store(self._installed._replace(stamp="unknown"))

    @property
    def prepared_paths(self) -> list[str]:
        """What was copied in or installed."""
        return [*self.project.included_paths, *self._installed.paths]

    def environment(self) -> dict[str, str]:
        folders = [step.folder for step in self.steps if step.folder]
        return workspace_environment(self.project, self.root, self.git_dir, folders, self._port)

    def run(
        self,
        command: str | Sequence[str],
        log: Path,
        cancelled: Event,
        meanwhile: Callable[[], None] | None = None,
        *,
        env: dict[str, str] | None = None,
    ) -> str | None:
        """How it failed, or None. What it leaves running ends with it."""
        env, seconds = env or self.environment(), self.project.settings.seconds
        with LogWriter(log) as writer:
            status = run_child(
                command,
                cwd=Path(env["PWD"]),
                env=env,
                seconds=seconds,
                cancelled=cancelled,
                on_output=writer.write,
                on_errors=writer.write,
                meanwhile=meanwhile,
                contained=True,
            ).status
        if status is None:
            return f"timed out after {seconds:g} s"
        return f"ended by signal {-status}" if status < 0 else f"exit {status}" if status else None

    @property
    def unsaved_mark(self) -> Path:
        return self.root.with_name(self.root.name + UNSAVED_SUFFIX)

    def remove(self) -> None:
        with _ADDING:
            remove_tree(self.git_dir, ignore_errors=True)
        discard(self.root, self.root.parent)
        self.unsaved_mark.unlink(missing_ok=True)

    def _create(self) -> None:
        self.remove()
        project = self.project
        with _ADDING:
            adding = ("worktree", "add", "-q", "--no-checkout", "--detach", "--force", str(self.root))
            project.git.run(*adding, project.git.run("rev-list", "-1", "--branches"))
        source = find_checkout(project.root)
        if source and project.settings.is_on("core.sparsecheckout"):
            (self.git_dir / "info").mkdir(exist_ok=True)
            with suppress(FileNotFoundError):
                shutil.copy(source.git_dir / "info" / "sparse-checkout", self.git_dir / "info")
            for name in ("core.sparsecheckout", "core.sparsecheckoutcone"):
                value = str(project.settings.is_on(name))
                self.git.run("config", "--file", str(self.git_dir / "config.worktree"), name, value)
        keys = project.checkout.common_dir / "git-crypt"
        if keys.is_dir():  # Its filter looks for them in each worktree's own git folder.
            shutil.copytree(keys, self.git_dir / keys.name)

    def _bring_into_view(self, paths: Sequence[str]) -> None:
        hidden = hidden_files(self.git)
        if wanted := nul_joined([path for path in paths if path in hidden]):
            self.git.run("update-index", "--no-skip-worktree", "-z", "--stdin", feed=wanted)
            self.git.run("checkout-index", "-fu", "-z", "--stdin", feed=wanted)

    def _clean(self, *spared: str) -> None:
        kept = [*spared, *_WARM, *map(_as_pattern, self.project.included_paths)]
        kept += ["/target/"] if (self.root / "Cargo.toml").exists() else []
        excluding = [f"--exclude={pattern}" for pattern in kept]
        if self.git.attempt("clean", "-qffdx", *excluding).status:
            for path in self.git.fields("ls-files", "-oz", "--directory", *excluding):
                discard(self.root / path, self.root.parent)
            self.git.run("clean", "-qffdx", *excluding)

    def _make_python_environment(self, log: Path, cancelled: Event) -> set[Path] | None:
        """Else the person's own command could install into theirs. Gives its packages, if it was made."""
        if (self.root / ".venv").exists() or not _MAY_RUN_PIP.search(self.project.settings.setup):
            return None
        python = shutil.which("python") or shutil.which("python3") or sys.executable
        self.run([python, "-m", "venv", ".venv"], log, cancelled)
        return self._python_packages()

    def _python_packages(self) -> set[Path]:
        patterns = (".venv/lib/*/site-packages/*", ".venv/Lib/site-packages/*")
        return {path for pattern in patterns for path in self.root.glob(pattern)}

    @cached_property
    def _port(self) -> int:
        return first_port(self.root)

    @property
    def _installed(self) -> _Installed:
        with suppress(OSError, ValueError, TypeError):
            return _Installed(*json.loads((self.git_dir / "powerplan-installed").read_bytes()))
        return _Installed()

    def _store(self, installed: _Installed) -> None:
        (self.git_dir / "powerplan-installed").write_text(json.dumps(installed))


def hidden_files(git: Git) -> set[str]:
    """Those that lie outside a sparse checkout."""
    return {each[2:] for each in git.fields("ls-files", "-tz") if each.startswith("S ")}


def _as_pattern(path: str) -> str:
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path)
