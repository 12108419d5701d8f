"""One worker's worktree, which every attempt finds as the trunk has it."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from planwork_core.files import remove_tree
from planwork_core.git import clean_environment
from powerplan.landing.plan_swap import PlanSwap, start_afresh
from powerplan.landing.trunk_branch import TrunkBranch
from powerplan.landing.worktree import Worktree
from powerplan.storage.files import read_bytes
from powerplan.storage.plan_file import PlanFile

_STORE = ".agent-files"
_KEPT = "refs/powerplan/attempts/"


def desks_folder(home: Worktree) -> Path:
    """Of this plan. The folder above ignores itself."""
    return home.checkout.root / ".powerplan" / "worktrees" / home.folder.key


class Desk:
    def __init__(self, home: Worktree, trunk: TrunkBranch, agent: str) -> None:
        """Makes the worktree, or takes over the one that a killed run has left."""
        self.agent = agent
        self.root = desks_folder(home) / agent
        self._home = home
        self._home_trunk = trunk
        if not (self.root / ".git").exists():
            self.root.parent.mkdir(parents=True, exist_ok=True)
            (self.root.parents[1] / ".gitignore").write_bytes(b"*\n")
            remove_tree(self.root, ignore_errors=True)
            home.run("worktree", "add", "-q", "--force", "--force", "--detach", str(self.root), trunk.tip)
        self.file = PlanFile(self.root / home.plan_path, agent)
        self.worktree = Worktree(self.file, home.settings)
        self.trunk = trunk.seen_from(self.worktree)
        self.start = self.worktree.head
        self._given: tuple[str, bytes | None] | None = None
        self._plan = b""
        self._has_plan_edits = False
        self._is_spoiled = False
        self._taskman = shutil.which("taskman") if (home.checkout.root / _STORE).is_dir() else None

    def refresh(self) -> None:
        """The plan is as the trunk's checkout has it, committed or not."""
        given = self._trunk_as_it_is()
        if given == self._given:
            return
        tip, plan = given
        worktree = self.worktree
        self.unlock()
        if worktree.unfinished == "rebase":
            worktree.attempt("rebase", "--quit")
        worktree.run("checkout", "-q", "--force", "--detach", tip)
        # What git ignores is a cache, unless a failed attempt wrote it.
        worktree.run("clean", "-qffdx" if self._is_spoiled else "-qffd", "--exclude", f"/{_STORE}")
        committed = read_bytes(self.file.location)
        start_afresh(self.file, plan)
        self.start, self._plan = tip, self.file.path.read_bytes()
        self._has_plan_edits = self._plan != committed
        self._given, self._is_spoiled = given, False

    def use(self) -> None:
        """The next `refresh` must then reset it, although the trunk may be the same."""
        self._given = None

    def commit_plan_edits(self, message: str) -> None:
        """What a person has not committed gets a commit of its own, apart from the agent's work."""
        if self._has_plan_edits:
            changes = self.worktree.changes()
            if changes.has_plan:
                self.worktree.save_plan(message)

    def equip(self, log: Path) -> None:
        """With agent files, if the project has them."""
        if not (self.root / _STORE).exists():
            self._run_taskman(log, "wt")

    def share_agent_files(self, log: Path, reason: str) -> bool:
        return not (self.root / _STORE).exists() or self._run_taskman(log, "sync", f"--reason={reason}")

    def unlock(self) -> None:
        """Only while nothing else runs here: a git that was killed leaves its locks."""
        for name in ("index.lock", "HEAD.lock"):
            (self.worktree.checkout.git_dir / name).unlink(missing_ok=True)

    def has_changed(self) -> bool:
        """Since the attempt began. All but the plan must be committed."""
        worktree = self.worktree
        paths = worktree.run("diff", "--name-only", "-z", self.start, "HEAD").split("\0")
        return bool(set(paths) - {"", worktree.plan_path}) or read_bytes(self.file.location) != self._plan

    def uncommit(self) -> None:
        """Back to where it parted from the trunk, with the files as they are."""
        self.start = self.worktree.run("merge-base", "HEAD", self.trunk.tip)
        self.worktree.run("reset", "-q", self.start)

    def keep_attempt(self, log: Path) -> str | None:
        """The ref that holds what was changed, if anything was. It is never pushed."""
        worktree = self.worktree
        self._is_spoiled = True
        self.unlock()
        self.uncommit()
        changes = worktree.changes()
        self.rescue(changes.left_out, log)
        if not (changes.work or (changes.has_plan and read_bytes(self.file.location) != self._plan)):
            return None
        worktree.stage(worktree.changes())
        commit = worktree.run("commit-tree", "-p", self.start, "-m", log.stem, worktree.run("write-tree"))
        worktree.run("update-ref", _KEPT + log.stem, commit)
        return _KEPT + log.stem

    def rescue(self, paths: list[str], log: Path) -> None:
        """What no commit takes goes beside the log, since the next task must not find it."""
        for path in paths:
            if path.rstrip("/") != _STORE and (self.root / path).exists():
                target = log.with_suffix("") / path
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(self.root / path, target)
                with log.open("a", encoding="utf-8") as file:
                    print(f"powerplan: {path} was left out of the commit, and is now {target}", file=file)

    def remove(self, log: Path) -> None:
        if self.share_agent_files(log, "end of the run"):
            self._home.attempt("worktree", "remove", "--force", "--force", str(self.root))

    def _trunk_as_it_is(self) -> tuple[str, bytes | None]:
        """During a landing, its checkout's plan has a tick before the branch has the code."""
        trunk = self._home_trunk
        file = trunk.plan_file()
        while True:
            tip = trunk.tip
            data = read_bytes(file.location) if file else None
            facts = PlanSwap(file).facts() if file else {}
            if facts and facts.get("merge") != tip:
                data = facts["old"].encode()
            if trunk.tip == tip:
                return tip, data

    def _run_taskman(self, log: Path, *arguments: str) -> bool:
        if self._taskman is None:
            return False
        with log.open("ab") as output:
            env = clean_environment() | {"PLANWORK_AGENT": self.agent, "TASKMAN_PROJECT": str(self.root)}
            result = subprocess.run(
                [self._taskman, *arguments],
                cwd=self.root,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=output,
                start_new_session=True,
            )
        return result.returncode == 0
