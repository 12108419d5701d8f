"""The variables of what runs in a workspace. With them, nothing sees the checkout's code."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path

from planwork_core.git import clean_environment
from powerplan.workspaces.cargo import BUILD_VARIABLES, own_build_folder
from powerplan.workspaces.project import Project
from powerplan.workspaces.python_launchers import SHIM, with_launchers

SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
# Each would lead a tool to the person's own plan, notes or build.
_PERSONS_OWN = ("POWERPLAN_PLAN", "TASKMAN_PROJECT", "CLAUDE_PROJECT_DIR", "OLDPWD", *BUILD_VARIABLES)
_NO_HOOK_INSTALLS = {"HUSKY": "0", "LEFTHOOK": "0", "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1"}
"""All worktrees share the hooks, which would then lead into a workspace."""


def workspace_environment(
    project: Project, root: Path, git_dir: Path, folders: Sequence[str], port: int
) -> dict[str, str]:
    """`folders` are those in which set-up installs."""
    env = {name: value for name, value in clean_environment().items() if name not in _PERSONS_OWN}
    homes = [root / folder for folder in dict.fromkeys(("", *folders))]
    own = [str(each) for home in homes for each in (home / ".venv" / SCRIPTS, home / "node_modules" / ".bin")]
    # The brief tells an agent to ask its questions with our command.
    ours = [] if shutil.which("powerplan") else [sysconfig.get_path("scripts")]
    roots = {project.root, project.checkout.root, *(each.root for each in project.folder.other_checkouts())}
    # One checkout may lie in another, so the innermost comes first.
    checkouts = sorted(map(os.path.realpath, roots), reverse=True)
    if "NODE_PATH" in env:
        env["NODE_PATH"] = os.pathsep.join(_redirected(env["NODE_PATH"].split(os.pathsep), checkouts, root))
    outer = list(_redirected(os.get_exec_path(), checkouts, root))
    env |= own_build_folder(root) | {
        "PATH": os.pathsep.join([*own, *with_launchers(outer, root, git_dir / "powerplan-bin"), *ours]),
        "PWD": str(root),
        "PYTHONPATH": os.pathsep.join(filter(None, (str(SHIM), env.get("PYTHONPATH")))),
        "POWERPLAN_ROOT": str(project.root),
        "POWERPLAN_PORT": str(port),
        "POWERPLAN_WORKSPACE": str(root),
        "POWERPLAN_CHECKOUTS": os.pathsep.join(checkouts),
        "UV_PROJECT_ENVIRONMENT": ".venv",
    }
    if (root / ".venv").is_dir():
        env |= {"VIRTUAL_ENV": str(root / ".venv"), "POETRY_VIRTUALENVS_IN_PROJECT": "true"}
    elif folders:
        env.pop("VIRTUAL_ENV", None)
    return env


def _redirected(folders: Sequence[str], checkouts: Sequence[str], root: Path) -> Iterator[str]:
    """A checkout's folder gives way to the workspace's. If that has none, it may hold tools, and stays."""
    for folder in folders:
        real = Path(os.path.realpath(folder))
        checkout = next(filter(real.is_relative_to, checkouts), None)
        if checkout and os.path.isabs(folder):
            own = root / real.relative_to(checkout)
            yield str(own)
            if own.is_dir():
                continue
        yield folder


def setup_environment(env: dict[str, str], folder: Path) -> dict[str, str]:
    """With this, an installer changes no environment outside the workspace."""
    outside = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_SYSTEM_PYTHON", "PIP_USER", "PIP_TARGET", "PIP_PREFIX")
    inside = {
        "PWD": str(folder),
        "PIP_REQUIRE_VIRTUALENV": "1",
        "POETRY_VIRTUALENVS_CREATE": "true",
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",
        "CI": "1",  # So that pnpm replaces node_modules without asking.
    }
    if (folder / ".venv").is_dir():
        inside["VIRTUAL_ENV"] = str(folder / ".venv")
    return {name: value for name, value in env.items() if name not in outside} | inside | _NO_HOOK_INSTALLS
