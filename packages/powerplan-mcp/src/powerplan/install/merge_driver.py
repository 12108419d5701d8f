"""Telling git to merge a plan with our driver. It all goes in the git directory, which worktrees share."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from planwork_core.discovery import Checkout, find_checkout
from planwork_core.errors import InvalidArgument
from planwork_core.files import replace_file
from planwork_core.git import Git
from powerplan.errors import GitProblem
from powerplan.merging import CONFLICT_STATUS
from powerplan.storage.places import ARCHIVE_SUFFIX, PLACES, PLAN_NAME

_SECTION = "merge.powerplan"
_ATTRIBUTE = b" merge=powerplan"


class DriverSetup(TypedDict):
    changed: bool
    config: str
    attributes: str


def install_driver(plan: Path, python: Sequence[str]) -> DriverSetup:
    """Have git merge this plan, and those in the usual places, task by task.

    `python` runs a module, as `[sys.executable, "-m"]` does.
    """
    plan = plan.resolve()
    checkout = _checkout(plan.parent)
    usual = (PLAN_NAME, *(f"**/{place}" for place in PLACES), f"*{ARCHIVE_SUFFIX}")
    patterns = dict.fromkeys((*map(str.encode, usual), _pattern(plan, checkout)))
    command = _driver_command(python)
    changed = _configured_command(checkout) != command
    if changed:
        _git_config(checkout, "--replace-all", f"{_SECTION}.name", "powerplan: plans, task by task")
        _git_config(checkout, "--replace-all", f"{_SECTION}.driver", command)
    lines = _attribute_lines(checkout)
    present = {line.strip() for line in lines}
    rules = [pattern + _ATTRIBUTE for pattern in patterns]
    if missing := [rule for rule in rules if rule not in present]:
        _attributes(checkout).parent.mkdir(exist_ok=True)
        above = b"".join(line if line.endswith(b"\n") else line + b"\n" for line in lines)
        replace_file(_attributes(checkout), above + b"".join(rule + b"\n" for rule in missing))
        changed = True
    return _report(checkout, changed)


def is_covered(plan: Path, checkout: Checkout) -> bool:
    """Whether git would merge this plan with the driver."""
    attribute = Git.of(checkout).attempt("check-attr", "merge", "--", str(plan)).text
    return attribute.endswith(": powerplan") and bool(Git.of(checkout).setting(f"{_SECTION}.driver"))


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
    """The line for git's shell. If the driver fails it merges by lines, or git would keep our side alone."""
    driver = shlex.join([*python, "powerplan.merging"]).replace("%", "%%")
    by_lines = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"
    return (
        f"{driver} %O %A %B %L; case $? in 0) ;; {CONFLICT_STATUS}) exit 1;; "
        f"*) echo 'powerplan: merging line by line instead' >&2; {by_lines} || exit 1;; esac"
    )


def _pattern(plan: Path, checkout: Checkout) -> bytes:
    """Every PLAN.md, the one file of another name, or a pattern such as `specs/*/tasks.md`."""
    if plan.name == PLAN_NAME:
        return PLAN_NAME.encode()
    inside = plan.relative_to(checkout.root).as_posix()
    if plan.exists() or not re.search("[*?]", inside):
        return _quoted(b"/" + _with_wildcards_escaped(os.fsencode(inside)))
    if not any(checkout.root.glob(inside)):
        raise InvalidArgument(f"No file in {checkout.root} matches {inside}.", "Check the pattern.")
    return _quoted(b"/" + os.fsencode(inside))


def _with_wildcards_escaped(name: bytes) -> bytes:
    return re.sub(rb"[*?[\\]", rb"\\\g<0>", name)


def _quoted(pattern: bytes) -> bytes:
    """As in C, which is how git's attributes take spaces and control characters."""
    return b'"%s"' % re.sub(rb'["\\\0-\x1f]', lambda found: b"\\%03o" % ord(found[0]), pattern)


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
    return Git.of(checkout).run("config", "--file", str(checkout.common_dir / "config"), *arguments)


def _report(checkout: Checkout, changed: bool) -> DriverSetup:
    config = checkout.common_dir / "config"
    return {"changed": changed, "config": str(config), "attributes": str(_attributes(checkout))}
