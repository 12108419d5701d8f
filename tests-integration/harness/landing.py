"""Repositories to land tasks in."""

import os
import shlex
import subprocess
import sys

from harness.programs import git, git_project


def python_command(code):
    words = [sys.executable, "-S", "-c", f"from sys import exit; {code}"]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def project(folder, plan, check=None, name="PLAN.md"):
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_bytes(plan.encode())
    git_project(folder)
    settings = {"user.name": "test", "user.email": "test@example.invalid", "powerplan.check": check}
    for key, value in settings.items():
        if value:
            git(folder, "config", key, value)
    return folder


def first_parents(folder, branch="main"):
    """The subjects of all but the first commit, the oldest first."""
    return git(folder, "log", "--first-parent", "--reverse", "--format=%s", branch).splitlines()[1:]


def landed_ids(folder, branch="main"):
    """Of the tasks that the branch's merge commits name, the oldest first."""
    trailers = "--format=%(trailers:key=Task,valueonly)"
    return git(folder, "log", "--first-parent", "--reverse", trailers, branch).split()
