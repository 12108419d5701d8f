"""Telling git to merge a plan with our driver. It all goes in the git directory, which worktrees share."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from planwork_core.discovery import Checkout, find_checkout
from planwork_core.errors import PlanworkError
from planwork_core.files import replace_file
from powerplan.merging import CONFLICT_STATUS
from powerplan.storage.locate import PLAN_NAME

_SECTION = "merge.powerplan"
_ATTRIBUTE = b" merge=powerplan"
_GIT_SECONDS = 30


class GitProblem(PlanworkError):
    """There is no repository, or git refused a setting."""


class DriverSetup(TypedDict):
    changed: bool
    config: str
    attributes: str


def install_driver(plan: Path, python: Sequence[str]) -> DriverSetup:
    """Have git merge this plan task by task. `python` runs a module, as `[sys.executable, "-m"]` does."""
    plan = plan.resolve()
    checkout = _checkout(plan.parent)
    command = _driver_command(python)
    changed = _configured_command(checkout) != command
    if changed:
        _git_config(checkout, "--replace-all", f"{_SECTION}.name", "powerplan: plans, task by task")
        _git_config(checkout, "--replace-all", f"{_SECTION}.driver", command)
    lines, rule = _attribute_lines(checkout), _pattern(plan, checkout) + _ATTRIBUTE
    if rule not in map(bytes.strip, lines):
        _attributes(checkout).parent.mkdir(exist_ok=True)
        above = b"".join(line if line.endswith(b"\n") else line + b"\n" for line in lines)
        replace_file(_attributes(checkout), above + rule + b"\n")
        changed = True
    return _report(checkout, changed)


def uninstall_driver(folder: Path) -> DriverSetup:
    """Go back to git's own merge for every plan in the repository that holds `folder`."""
    checkout = _checkout(folder)
    lines = _attribute_lines(checkout)
    kept = [line for line in lines if not line.rstrip().endswith(_ATTRIBUTE)]
    if kept != lines:
        replace_file(_attributes(checkout), b"".join(kept))
    configured = bool(_configured_command(checkout))
    if configured:
        _git_config(checkout, "--remove-section", _SECTION)
    return _report(checkout, configured or kept != lines)


def _driver_command(python: Sequence[str]) -> str:
    """For git's shell. Git takes any failure for a conflict, and would show our side alone, unmarked."""
    driver = shlex.join([*python, "powerplan.merging"]).replace("%", "%%")
    by_lines = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"
    return (
        f"{driver} %O %A %B %L; case $? in 0) ;; {CONFLICT_STATUS}) exit 1;; "
        f"*) echo 'powerplan: merging line by line instead' >&2; {by_lines} || exit 1;; esac"
    )


def _pattern(plan: Path, checkout: Checkout) -> bytes:
    """Every PLAN.md, or the one file of another name."""
    if plan.name == PLAN_NAME:
        return PLAN_NAME.encode()
    literal = re.sub(rb"[*?[\\]", rb"\\\g<0>", os.fsencode(plan.relative_to(checkout.root).as_posix()))
    return b'"/%s"' % re.sub(rb'["\\\0-\x1f]', lambda found: b"\\%03o" % ord(found[0]), literal)


def _checkout(folder: Path) -> Checkout:
    checkout = find_checkout(folder)
    if checkout is None:
        raise GitProblem(f"{folder} is not in a git repository.", "Run this in one, or run git init first.")
    return checkout


def _attributes(checkout: Checkout) -> Path:
    return checkout.common_dir / "info" / "attributes"


def _attribute_lines(checkout: Checkout) -> list[bytes]:
    path = _attributes(checkout)
    return path.read_bytes().splitlines(keepends=True) if path.exists() else []


def _configured_command(checkout: Checkout) -> str:
    return _git_config(checkout, "--default=", "--get", f"{_SECTION}.driver")


def _git_config(checkout: Checkout, *arguments: str) -> str:
    command = ["git", "config", "--file", str(checkout.common_dir / "config"), *arguments]
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS)
    except (FileNotFoundError, subprocess.TimeoutExpired):
        raise GitProblem("git is not on the PATH, or does not answer.", "Check `git --version`.") from None
    if result.returncode:
        raise GitProblem(
            f"git config failed: {os.fsdecode(result.stderr).strip()}", "Fix that and try again."
        )
    return os.fsdecode(result.stdout).rstrip("\r\n")


def _report(checkout: Checkout, changed: bool) -> DriverSetup:
    config = checkout.common_dir / "config"
    return {"changed": changed, "config": str(config), "attributes": str(_attributes(checkout))}
