"""Three scripted agents finish the word count example, in a scratch repository."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent

with tempfile.TemporaryDirectory() as scratch:
    project = shutil.copytree(EXAMPLES / "wordcount", Path(scratch, "wordcount"))

    os.environ["XDG_CACHE_HOME"] = str(Path(scratch, "cache"))

    def run(*command):
        subprocess.run(command, cwd=project, check=True)

    run("git", "init", "-q", "-b", "main")
    run("git", "config", "user.name", "Demo")
    run("git", "config", "user.email", "demo@example.invalid")
    run("git", "config", "commit.gpgSign", "false")
    run("git", "add", ".")
    run("git", "commit", "-qm", "Plan the word count")
    check = ("--check", f'"{sys.executable}" check.py')
    agent = (sys.executable, EXAMPLES / "agent.py")
    run(sys.executable, "-m", "powerplan", "run", *check, "--agents", "3", "--", *agent)
