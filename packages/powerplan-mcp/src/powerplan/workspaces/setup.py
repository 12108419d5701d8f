"""Which command installs a workspace's dependencies. A lock file only chooses among commands of ours."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError


class _Manager(NamedTuple):
    lock_file: str
    language: str
    command: str


# Of one language, the first that is found in a folder applies.
_MANAGERS = (
    _Manager("uv.lock", "python", "uv sync --all-packages"),
    _Manager("poetry.lock", "python", "poetry install --no-interaction"),
    _Manager("pnpm-lock.yaml", "node", "pnpm install --frozen-lockfile"),
    _Manager("bun.lock", "node", "bun install --frozen-lockfile"),
    _Manager("bun.lockb", "node", "bun install --frozen-lockfile"),
    _Manager("yarn.lock", "node", "yarn install --frozen-lockfile"),
    _Manager("package-lock.json", "node", "npm ci --no-audit --no-fund"),
    _Manager("npm-shrinkwrap.json", "node", "npm ci --no-audit --no-fund"),
)
_MANIFESTS = (
    *(each.lock_file for each in _MANAGERS),
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "requirements/*.txt", "Pipfile*"),
    *("package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml", ".python-version", "environment.y*ml"),
    *("Gemfile*", "composer.*", "go.mod", "go.sum", "Cargo.toml", "Cargo.lock", "mix.exs", "mix.lock"),
)
_NOT_THE_PROJECT = ("docs", "doc", "example", "examples", "fixtures", "vendor", "third_party")
_WORD = re.compile(r"[\w./-]+")
_VARIABLE_FOLDER = re.compile(r"\$\{?\w+\}?\"?/")
_RECIPES = {"make": "*[Mm]akefile", "just": "*[Jj]ustfile"}
_TEST_EXTRAS = ("dev", "test", "tests", "testing")
_PLAIN_NAME = re.compile(r"[\w.-]+")
"""A proposal is pasted into a shell."""
_OTHER_TOOLS_FILES = (
    ".cursor/worktrees.json",
    ".cursor/environment.json",
    "conductor.json",
    ".conductor/settings.toml",
    ".codex/environments/environment.toml",
    ".codex/setup.sh",
)


class SetupStep(NamedTuple):
    folder: str
    command: str

    def __str__(self) -> str:
        return f"{self.command} (in {self.folder})" if self.folder else self.command


def is_manifest(path: str) -> bool:
    return any(map(PurePosixPath(path).match, _MANIFESTS))


def setup_inputs(configured: str, root: Path) -> list[str]:
    """Pathspecs of what set-up may read: manifests, and files that it names with their siblings."""
    words = {posixpath.normpath(word) for word in _WORD.findall(_VARIABLE_FOLDER.sub(" ", configured))}
    named = [word for word in words if not word.startswith(("/", "..")) and os.path.isfile(root / word)]
    patterns = [f"{posixpath.dirname(path)}/*" if "/" in path else path for path in named]
    recipes = [pattern for runner, pattern in _RECIPES.items() if runner in words]
    return [f":(glob){each}" for each in (*(f"**/{name}" for name in _MANIFESTS), *patterns, *recipes)]


def setup_steps(configured: str, manifests: Sequence[str]) -> list[SetupStep]:
    """For each language, by the lock file at the top, or else by those that are one folder down."""
    if configured:
        return [SetupStep("", configured)]
    chosen: dict[tuple[str, str], str] = {}
    for manager in _MANAGERS:
        for folder, name in map(posixpath.split, manifests):
            if name == manager.lock_file and "/" not in folder and folder not in _NOT_THE_PROJECT:
                chosen.setdefault((manager.language, folder), manager.command)
    return [
        SetupStep(folder, command)
        for (language, folder), command in chosen.items()
        if not folder or (language, "") not in chosen
    ]


def proposed_setup(root: Path) -> str:
    """What to tell the person about a project that has no set-up; empty if nothing suggests one."""
    for name in _OTHER_TOOLS_FILES:
        if (root / name).is_file():
            return f"{name} may have a set-up. If you trust it: git config powerplan.setup 'ITS COMMAND'"
    commands = []
    is_application = (root / "requirements.txt").is_file()
    if wanted := _requirements(root) + ([] if is_application else _own_package(root)):
        commands.append(" ".join(["pip install", *wanted]))
    if (root / "package.json").is_file():
        commands.append("npm install --no-package-lock")
    if not commands:
        return ""
    return (
        f"To give each workspace its own dependencies: git config powerplan.setup '{' && '.join(commands)}'"
    )


def _requirements(root: Path) -> list[str]:
    usual = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
    found = sorted(each.name for each in root.glob("requirements*.txt") if _PLAIN_NAME.fullmatch(each.name))
    return [f"-r {name}" for name in [name for name in usual if name in found] or found[:1]]


def _own_package(root: Path) -> list[str]:
    """With the extras that hold its test tools. A pyproject.toml may hold nothing but tools' settings."""
    try:
        tables = tomlkit.loads((root / "pyproject.toml").read_text("utf-8-sig")).unwrap()
    except (OSError, ValueError, TOMLKitError):
        tables = {}
    if not ({"project", "build-system"} & tables.keys() or (root / "setup.py").is_file()):
        return []
    project = tables.get("project")
    declared = project.get("optional-dependencies") if isinstance(project, dict) else None
    extras = [name for name in _TEST_EXTRAS if isinstance(declared, dict) and name in declared]
    return [f'-e ".[{",".join(extras)}]"' if extras else "-e ."]
