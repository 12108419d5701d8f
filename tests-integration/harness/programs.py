"""Running real programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def script(name, environment=None):
    """The path of a command in a virtual environment, by default the running one."""
    folder = Path(environment or sys.prefix) / ("Scripts" if os.name == "nt" else "bin")
    found = shutil.which(name, path=str(folder))
    assert found, f"{name} is not in {folder}"
    return found


def run(*command, cwd=None, env=None, stdin="", check=True, timeout=300):
    """Run to the end, with `env` added to the environment. Fails with the output unless `check` is off."""
    result = subprocess.run(
        [shutil.which(str(command[0])) or str(command[0]), *map(str, command[1:])],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    assert not (check and result.returncode), (
        f"{command} gave {result.returncode}:\n{result.stdout}{result.stderr}"
    )
    return result


def git(folder, *arguments, check=True):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    return run("git", *identity, *arguments, cwd=folder, check=check).stdout


def git_project(folder):
    """Make `folder` a repository with one commit of what it holds."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    return folder
