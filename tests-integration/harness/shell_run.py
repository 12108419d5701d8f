"""A repository whose plan is run by an agent that is a few lines of shell."""

import json
import subprocess
import time
from contextlib import contextmanager

from harness.landing import landed_ids, project
from harness.programs import git, run, script

PART = "echo done > $POWERPLAN_TASK.txt"
PAUSE = "touch $NOTES/paused; until [ -e $NOTES/go ]; do sleep 0.05; done"
"""An agent waits here for the end of a `during` block."""


def numbered(count, mark=""):
    return "## Phase 1: Work\n" + "".join(f"- [ ] T{n:03} {mark}Make part {n}\n" for n in range(1, count + 1))


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class ShellRun:
    def __init__(self, tmp_path, plan, check="true", files=None):
        self.main = project(tmp_path / "main", plan, check=check)
        self.notes = tmp_path / "notes"
        self.notes.mkdir()
        self.env = {"NOTES": str(self.notes)}
        if files:
            self.commit(files)

    def write(self, files):
        for name, text in files.items():
            (self.main / name).parent.mkdir(parents=True, exist_ok=True)
            (self.main / name).write_text(text)
            if text.startswith("#!"):
                (self.main / name).chmod(0o755)

    def commit(self, files=None, message="more"):
        self.write(files or {})
        git(self.main, "add", "--all")
        git(self.main, "commit", "-qm", message)

    def powerplan(self, *arguments, check=True):
        return run(script("powerplan"), *arguments, cwd=self.main, env=self.env, check=check)

    def command(self, agent, *options):
        recording = 'cat > $NOTES/brief; echo "$POWERPLAN_TASK $POWERPLAN_ROLE" >> $NOTES/sessions'
        return ["run", "--json", *options, "--", "sh", "-c", f"{recording}; {agent}"]

    def __call__(self, agent, *options):
        result = self.powerplan(*self.command(agent, *options), check=False)
        return self._ended(result.stdout, result.stderr)

    @contextmanager
    def during(self, agent, *options, go=True):
        """The block runs once an agent has reached its PAUSE."""
        words = ["env", *(f"{name}={value}" for name, value in self.env.items()), script("powerplan")]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*words, *self.command(agent, *options)], cwd=self.main, **pipes) as child:
            try:
                until(lambda: (self.notes / "paused").exists() or child.poll() is not None)
                yield child
                if go:
                    (self.notes / "go").touch()
                self._ended(*child.communicate(timeout=200))
            finally:
                child.kill()

    def _ended(self, output, errors):
        assert "Traceback" not in errors, errors
        self.said, self.summary = errors, json.loads(output or "{}")
        print(errors, output)  # pytest shows it if the test fails.
        return self.summary

    def is_queued(self, task):
        reply = json.loads(self.powerplan("get-task", task, "--json").stdout)
        return reply["task"].get("reason", "").startswith("worked on by")

    @property
    def sessions(self):
        path = self.notes / "sessions"
        return path.read_text().splitlines() if path.exists() else []

    @property
    def brief(self):
        return (self.notes / "brief").read_text()

    @property
    def landed(self):
        return landed_ids(self.main)

    def show(self, name, branch="main"):
        return git(self.main, "show", f"{branch}:{name}")

    def files(self, branch="main"):
        return git(self.main, "ls-tree", "-r", "--name-only", branch).split()

    def kept(self):
        """The texts of the files that were left out, by name."""
        found = (self.main / ".git").glob("powerplan/*/kept/*/files/**/*")
        return {each.name: each.read_text() for each in found if each.is_file()}
