"""Agents in real worktrees and clones of one repository, on a clock that a test moves."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import powerplan

TOKEN = re.compile(r"\bn\d{3}\b")
"""Each task's text has one, by which a test knows it in any copy without asking powerplan."""
BROKEN = "this-fails-the-check"
_BOX = re.compile(r"(?m)^- \[(.)\] (.*)$")
_SIGNATURE = re.compile(r"\[agent: (\w+)\]")
CLOCK_DIFFERENCES = {"bo": -170, "cy": 200}


class Box(NamedTuple):
    state: str
    signer: str


class Seat:
    """An agent and its checkout."""

    def __init__(self, team, agent, folder, clone):
        self.team, self.agent, self.folder, self.clone = team, agent, folder, clone
        self.session = powerplan.Session(self.now)
        self.stashes = []

    def now(self):
        return self.team.now + CLOCK_DIFFERENCES.get(self.clone, 0)

    @property
    def plan(self):
        """Where this checkout has it."""
        return next(filter(Path.exists, (self.folder / each for each in reversed(self.team.paths))))

    @property
    def has_missed_a_move(self):
        return self.plan != self.folder / self.team.paths[-1]

    def call(self, operation, *arguments, signed=True, **keywords):
        """Half of the calls remember nothing, as on the command line."""
        is_fresh = self.team.rng.random() < 0.5
        self.team.log.append(f"  {self.agent}: {operation} {arguments} {keywords} {signed=} {is_fresh=}")
        session = powerplan.Session(self.now) if is_fresh else self.session
        plan = powerplan.PlanFile(self.plan, self.agent if signed else None, session)
        with patch.dict(os.environ, self._identity()):
            return getattr(powerplan, operation)(plan, *arguments, **keywords)

    def _identity(self):
        person = {"NAME": self.agent, "EMAIL": "test@example.invalid", "DATE": f"{int(self.now())} +0000"}
        return {f"GIT_{role}_{key}": person[key] for role in ("AUTHOR", "COMMITTER") for key in person}

    def call_and_kill(self, operation, nth, **arguments):
        """Whether the kill came before the call's end."""
        self.team.log.append(f"  {self.agent}: {operation} {arguments}, killed at {nth}")
        job = {"path": str(self.plan), "agent": self.agent, "now": self.now(), "nth": nth}
        script = Path(__file__).with_name("killed_call.py")
        command = [sys.executable, script, json.dumps(job | {"operation": operation, "arguments": arguments})]
        result = subprocess.run(command, capture_output=True, text=True)
        assert not result.stderr, result.stderr
        return result.returncode != 0

    def attempt(self, *arguments):
        self.team.log.append(f"  {self.agent}: git {' '.join(map(str, arguments))}")
        return subprocess.run(
            ["git", "-c", "maintenance.auto=false", *arguments],
            cwd=self.folder,
            env=os.environ | self._identity() | {"GIT_EDITOR": "true"},
            capture_output=True,
            text=True,
        )

    def git(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def commit(self, subject="Work"):
        self.git("add", "-A")
        self.attempt("commit", "-qm", subject)

    def boxes(self, revision=None):
        """By token, as the file or a commit shows them."""
        inside = self.plan.relative_to(self.folder).as_posix()
        text = self.git("show", f"{revision}:{inside}") if revision else self.plan.read_text("utf-8")
        return {
            TOKEN.search(rest)[0]: Box(
                "finished" if mark == "x" else "failed" if "failed]" in rest else "open",
                "".join(_SIGNATURE.findall(rest)),
            )
            for mark, rest in _BOX.findall(text)
        }

    def has_conflict(self):
        return b"<<<<<<<" in self.plan.read_bytes()

    def mark_by_hand(self, token, mark):
        line = re.compile(rf"(?m)^- \[.\](?= .*\b{token}\b)".encode())
        self.team.log.append(f"  {self.agent}: types [{mark}] at {token}")
        self.plan.write_bytes(line.sub(f"- [{mark}]".encode(), self.plan.read_bytes()))


class Team:
    """The lead has the trunk checked out. If `shared`, bo and cy have clones of their own."""

    def __init__(self, root, rng, text, shared):
        self.root, self.rng, self.shared = root, rng, shared
        self.paths = [rng.choice(("PLAN.md", "my specs/001/tasks.md"))]
        """Each that the plan has had."""
        self.autocrlf = rng.choice(("false", "true"))
        self.now = time.time() + 24 * 3600  # No file's time then looks like work under a claim.
        self.log = []
        self.remote = root / "remote.git"
        self.lead = lead = Seat(self, "lead", root / "lead", "lead")
        (lead.folder / self.paths[0]).parent.mkdir(parents=True)
        (lead.folder / self.paths[0]).write_bytes(text.encode())
        lead.git("init", "-q", "-b", "main")
        lead.git("config", "core.autocrlf", self.autocrlf)
        lead.git("config", "powerplan.check", f"git grep -q --untracked {BROKEN} && exit 1 || exit 0")
        lead.commit()
        powerplan.install_driver(lead.plan, [sys.executable, "-m"])
        if shared:
            lead.git("clone", "-q", "--bare", ".", self.remote)
            lead.git("remote", "add", "origin", self.remote)
            lead.call("share")
            lead.commit()
            self.push()
        newcomer = self.clone if shared else self.worktree
        self.seats = [lead, self.worktree("ada"), newcomer("bo"), newcomer("cy")]

    def new_name(self, agent):
        return f"{agent}-{len(self.log)}"

    def worktree(self, agent):
        name = self.new_name(agent)
        self.lead.git("worktree", "add", "-q", "-b", name, self.root / name, "main")
        return Seat(self, agent, self.root / name, "lead")

    def clone(self, agent):
        self.lead.git("clone", "-qc", f"core.autocrlf={self.autocrlf}", self.remote, self.root / agent)
        seat = Seat(self, agent, self.root / agent, agent)
        seat.git("switch", "-qc", self.new_name(agent))
        powerplan.install_driver(seat.plan, [sys.executable, "-m"])
        seat.call("share")
        return seat

    def push(self):
        if self.shared:
            self.lead.git("push", "-q", "origin", "main")

    def trunk_for(self, seat):
        if seat.clone == "lead":
            return "main"
        seat.git("fetch", "-q")
        return "origin/main"
