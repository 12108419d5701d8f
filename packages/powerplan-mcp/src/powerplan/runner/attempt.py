"""One agent's go at one unit, from the command's start to the landing or the note."""

from __future__ import annotations

import os
import shutil
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Literal, NamedTuple

from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.git import clean_environment
from planwork_core.secret_files import is_secret
from planwork_core.tools import Call
from powerplan.errors import Cancelled, CheckFailed, GitProblem, MergeConflict, TrunkBlocked
from powerplan.landing.programs import new_log, run_logged
from powerplan.landing.protocol import Landing
from powerplan.landing.worktree import named
from powerplan.operations.land import ticking
from powerplan.runner.desk import Desk
from powerplan.runner.giving_back import give_up_claims
from powerplan.runner.options import Options
from powerplan.runner.prompt import prompt_for
from powerplan.runner.units import Unit
from powerplan.storage.places import PLAN_VARIABLE
from powerplan.storage.record.entry import Entry
from powerplan.team.readiness import Readiness

_RENEWAL_SECONDS = 30

Kind = Literal["landed", "failed", "given up", "asked", "blocked", "interrupted"]
"""After `failed` it may be tried again. `given up` is the agent's own verdict that it cannot be done."""


class Ending(NamedTuple):
    kind: Kind
    reason: str = ""
    """Fit for the plan: it quotes no output."""


class Attempt:
    def __init__(self, desk: Desk, readiness: Readiness, unit: Unit, options: Options, stop: Event) -> None:
        self.desk = desk
        self.unit = unit
        self.origins = [readiness.record.task_key(task) for task in unit.tasks]
        self.number = readiness.record.entry(unit.tasks[0]).attempts + 1
        """Counted across runs and clones."""
        self.log = new_log(desk.worktree.folder, unit.tasks[0].id, "agent")
        self.doing = "working"
        self.began = self._renewed = time.monotonic()
        self.left_out: list[str] = []
        self.ending = Ending("interrupted")
        self._prompt = prompt_for(readiness, unit, desk.worktree.settings.check)
        self._options = options
        self._stop = stop
        self._output = self.log
        """The log that the next attempt should see the end of."""

    def run(self, then: Callable[[Attempt], None]) -> None:
        try:
            ending = self._ending()
            if ending.kind != "landed":
                ending = self._give_back(ending)
            self.desk.share_agent_files(self.log, self.unit.name)
            self.ending = ending
        except (PlanworkError, OSError) as error:
            self.ending = Ending("interrupted", as_refusal(error).message)
        finally:
            then(self)

    def _ending(self) -> Ending:
        try:
            return self._work()
        except Cancelled:
            return Ending("interrupted", "The run was stopped.")
        except CheckFailed as failure:
            self._output = Path(str(failure.details["log"]))
            return Ending("failed", failure.message)
        except MergeConflict as failure:
            self.desk.worktree.attempt("merge", "--abort")
            return Ending("failed", failure.message)
        except (PlanworkError, OSError) as error:
            message = as_refusal(error).message
            with self.log.open("a", encoding="utf-8") as file:
                print(f"powerplan: {message}", file=file)
            if isinstance(error, TrunkBlocked):
                return Ending("blocked", f"{self.desk.trunk.name} would not take it.")
            if isinstance(error, GitProblem):
                return Ending("failed", "git or one of its hooks refused.")  # Its words may quote output.
            return Ending("failed", message)

    def _work(self) -> Ending:
        desk = self.desk
        desk.equip(self.log)
        desk.commit_plan_edits(self._message)
        failure = self._run_command()
        desk.unlock()
        landing = Landing(desk.worktree, desk.trunk, Call(self._stop, self._progress))
        landing.recover()  # The agent may have been ended in a landing of its own.
        entries = self._entries()
        is_completed = all(entry.kind == "finished" for entry in entries)
        if is_completed and desk.trunk.has(desk.worktree.head) and not desk.worktree.changes().has_plan:
            desk.keep_attempt(self.log)  # The agent has landed it.
            return Ending("landed")
        if verdict := _agents_verdict(entries, desk.agent):
            return verdict
        if failure:
            return Ending("failed", f"The agent's command failed ({failure}).")
        self.doing = "landing"
        self._commit()
        if not (is_completed or desk.has_changed()):
            return Ending("failed", "The agent changed nothing.")
        landing.land(self.origins, ticking(desk.file, None, checklist=True), self._message, self.unit.title)
        return Ending("landed")

    def _run_command(self) -> str | None:
        desk, tasks = self.desk, self.unit.tasks
        env = clean_environment() | {
            "POWERPLAN_TASK": tasks[0].id,
            "POWERPLAN_TASKS": " ".join(task.id for task in tasks),
            "PLANWORK_AGENT": desk.agent,
            PLAN_VARIABLE: desk.file.location,
            "PWD": str(desk.root),
        }
        env.pop("TASKMAN_PROJECT", None)
        if not shutil.which("powerplan"):  # The brief tells the agent to ask its questions with it.
            env["PATH"] = os.pathsep.join([*os.get_exec_path(env), sysconfig.get_path("scripts")])
        with tempfile.TemporaryFile() as feed:
            feed.write(self._prompt.encode())
            feed.seek(0)
            return run_logged(
                self._options.command,
                desk.root,
                env,
                self.log,
                seconds=self._options.timeout,
                cancelled=self._stop,
                meanwhile=self._renew,
                feed=feed,
            )

    @property
    def _message(self) -> str:
        return f"{self.unit.name}: {self.unit.title[:200]}"

    def _commit(self) -> None:
        desk, worktree = self.desk, self.desk.worktree
        if worktree.head != desk.start:
            added = worktree.run(
                "log", "--format=", "--name-only", "-z", "--diff-filter=A", "HEAD", "--not", desk.trunk.tip
            )
            if any(is_secret(path.strip()) for path in added.split("\0")):
                desk.uncommit()  # The agent's own commits hold a secret.
        changes = worktree.changes()
        self.left_out += changes.left_out
        worktree.save(changes, self._message)
        desk.rescue(changes.left_out, self.log)

    def _give_back(self, ending: Ending) -> Ending:
        self.left_out += self.desk.worktree.changes().left_out
        kept = self.desk.keep_attempt(self.log)
        parts = [
            ending.reason if ending.kind != "asked" else "It waits for an answer.",
            f"Its changes are on {kept}." if kept else "",
            f"Left out: {named(self.left_out)}." if self.left_out else "",
            f"Log: {self._output.name}",
        ]
        note = " ".join(filter(None, parts))
        is_question = ending.kind == "asked"
        give_up_claims(
            self.desk,
            None if is_question and not kept else note,
            self.origins,
            log=self._output.name,
            attempts=self.number if ending.kind == "failed" else None,
        )
        return ending if is_question else ending._replace(reason=note)

    def _entries(self) -> list[Entry]:
        ledger = self.desk.file.reconciled().ledger
        return [ledger.entry(origin) for origin in self.origins]

    def _renew(self) -> None:
        if time.monotonic() - self._renewed > _RENEWAL_SECONDS:
            self._renewed = time.monotonic()
            self.desk.file.check_in()

    def _progress(self, done: float, total: float | None, message: str | None) -> None:
        self.doing = (message or "landing").lower()


def _agents_verdict(entries: list[Entry], agent: str) -> Ending | None:
    for entry in entries:
        if entry.question:
            return Ending("asked", entry.question.note)
        if entry.kind == "failed":
            return Ending("given up", "The agent marked it as failed.")
        is_still_held = entry.claim is not None and entry.claim.agent == agent
        if not (is_still_held or entry.lapse or entry.kind == "finished"):
            return Ending("failed", "The agent released it.")
    return None
