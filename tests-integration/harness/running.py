"""Starting `powerplan run` as a person does, with an agent that is a few lines of shell."""

import os
import re
import shutil

from harness.programs import ROOT, git, run, script

GITS = {"oldest": "git-2.33.0", "newest": "git-2.56.0"}


def use_fetched(monkeypatch, name):
    """Put first on the PATH the programs that `.ci/dev.py test` has fetched into this folder of .tools."""
    folder = ROOT / ".tools" / name / ("Library/bin" if os.name == "nt" else "bin")
    assert folder.is_dir(), f"{name} is missing; `python3 .ci/dev.py test` fetches it"
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def repository(folder, *options):
    """An empty one, with an identity."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main", *options)
    git(folder, "config", "user.name", "test")
    git(folder, "config", "user.email", "test@example.invalid")
    return folder


def commit_all(folder, message="Start"):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return folder


def run_command(agent, *options):
    return [script("powerplan"), "run", *map(str, options), "--", shutil.which("sh"), "-ec", agent]


def run_plan(folder, agent, *options, check=True):
    return run(*run_command(agent, *options), cwd=folder, check=check)


def on_trunk(folder, path):
    """The file's text, or None."""
    shown = run("git", "show", f"main:{path}", cwd=folder, check=False)
    return None if shown.returncode else shown.stdout


def unsigned(plan):
    """Without the names of the agents that ticked its tasks."""
    return re.sub(r" \[agent: [\w-]+\]", "", plan)


def ever_on_trunk(folder, text):
    """Whether any commit of the trunk's first-parent line has it."""
    commits = git(folder, "rev-list", "--first-parent", "main").split()
    return bool(git(folder, "grep", "-lF", text, *commits, check=False))
