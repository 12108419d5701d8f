"""A project in which a run, a worker and a person act in an order that a seed picks.

Agents and checks are real processes. Each stops at a turnstile until the model lets it through, and the check
notes every tree that it passes. The promise is judged from those notes and from git alone.
"""

import itertools
import random
import re
import subprocess
import time
from collections import Counter

from harness.programs import git, run, script
from harness.running import commit_all, on_trunk, repository, run_command, write_files

PERSON = "The person"
_PATIENCE_SECONDS = 120
_LAST_ROUNDS = 8
"""Enough for each of the worker's tasks to meet a conflict and a failed check, and then land."""

_TURNSTILE = """
touch "$MODEL/waiting/$name.$$"
while [ -e "$MODEL/waiting/$name.$$" ] && [ ! -e "$MODEL/open" ]; do sleep 0.05; done
"""
_CHECK = f"""
name=check
{_TURNSTILE}
for fault in *.fault; do
    if [ -e "$fault" ]; then echo "BROKEN ${{fault%.fault}}"; exit 1; fi
done
export GIT_INDEX_FILE="$MODEL/index.$$"
git add -A && git write-tree >> "$MODEL/passed"
"""
_WORK = """
if [ ! -s $task.txt ]; then
    if [ -e "$MODEL/faulty/$task" ]; then touch $task.fault; fi
    echo "$task written by $$" > $task.txt
    echo "$task written by $$" >> "$MODEL/written"
fi
if [ -e "$MODEL/sharing/$task" ]; then
    { grep -v '^[<=>]' shared.txt; echo $task; } | sort -u > "$MODEL/shared.$$"
    mv "$MODEL/shared.$$" shared.txt
fi
case $told in
*"BROKEN $task"*) rm -f $task.fault ;;
*"BROKEN "[tw][0-9]*) echo $task >> "$MODEL/blamed" ;;
esac
"""
_AGENT = f"task=$POWERPLAN_TASK; name=$task; told=$(cat)\n{_WORK}{_TURNSTILE}"


class RunModel:
    def __init__(self, folder, seed, monkeypatch):
        self.chance = chance = random.Random(seed)
        self.steps = []
        self._notes = folder / "model"
        monkeypatch.setenv("MODEL", str(self._notes))
        ids = [f"t{n}" for n in range(1, 9)]
        self._workers_tasks = ["w1", "w2"]
        self._needs = {
            id: chance.sample(ids[:n], min(n, chance.choice((0, 1, 1)))) for n, id in enumerate(ids)
        }
        self._needs |= {id: [] for id in self._workers_tasks}
        notes = ["passed", "written", "blamed", "waiting/.keep"]
        notes += [f"faulty/{id}" for id in (*chance.sample(ids, 2), chance.choice(self._workers_tasks))]
        notes += [f"sharing/{id}" for id in chance.sample(list(self._needs), 3)]
        write_files(self._notes, dict.fromkeys(notes, ""))

        plan = "# Model\n<!-- powerplan: any order -->\n\n" + "".join(map(self._line, self._needs))
        self.main = commit_all(
            write_files(repository(folder / "main"), {"PLAN.md": plan, "shared.txt": "a\n"})
        )
        git(self.main, "config", "powerplan.check", _CHECK)
        self._worktree = folder / "ada"
        git(self.main, "worktree", "add", "-q", "-b", "ada", self._worktree)
        self._judged = {git(self.main, "rev-parse", "main").strip()}
        self._processes = {}
        self._withdrawn = []
        self._drafts = []
        self._numbers = itertools.count()
        self._claimed = None
        self.person_commits()

    def _line(self, id):
        markers = [f"[needs: {need}]" for need in self._needs[id]] + ["[for: ada]"] * id.startswith("w")
        return " ".join([f"- [ ] Make part {id} [id: {id}]", *markers]) + "\n"

    def step(self):
        weights = {
            self.let_one_through: 14,
            self.start_the_worker: 3,
            self.person_commits: 2,
            self.person_withdraws: 3,
            self.person_drafts: 1,
            self.kill: 1.5,
        }
        self.start_the_run()
        (act,) = self.chance.choices(list(weights), list(weights.values()))
        self.steps.append(f"{act.__name__} {act() or ''}")

    def start_the_run(self):
        if not self._is_running("run"):
            self._start("run", run_command(_AGENT, "--agents", 3, "--attempts", 9), self.main)

    def let_one_through(self):
        deadline = time.monotonic() + 3
        while not (waiting := sorted(self._notes.glob("waiting/[a-z]*"))):
            if time.monotonic() > deadline or not any(map(self._is_running, self._processes)):
                return None
            time.sleep(0.02)
        chosen = self.chance.choice(waiting)
        chosen.unlink()
        time.sleep(self.chance.uniform(0, 0.3))  # So that the next step meets each stage of what follows.
        return chosen.stem

    def start_the_worker(self):
        """It does its next task, or mends the one that did not land, and calls `land_task`."""
        left = [id for id in self._workers_tasks if id not in self.landed()]
        if self._is_running("worker") or not left:
            return None
        command = (script("powerplan"), "--agent", "ada")
        if self._claimed != left[0]:
            run(command[0], "claim-task", left[0], *command[1:], cwd=self._worktree)
            self._claimed = left[0]
        told = self._output("worker").rpartition("=== start")[2]
        run("sh", "-ec", _WORK, cwd=self._worktree, env={"task": left[0], "told": told})
        self._start(
            "worker", [command[0], "land-task", left[0], *command[1:], "--message", "Work"], self._worktree
        )
        return left[0]

    def kill(self):
        name = self.chance.choice(("run", "run", "worker"))
        if self._is_running(name):
            self._processes[name].kill()
            self._processes[name].wait()
        return name

    def person_commits(self):
        name = f"own{next(self._numbers)}"
        (self.main / name).write_text(name)
        self._git_when_free("add", name)
        self._git_when_free("commit", "-qm", f"{PERSON} adds {name}", "--", name)

    def person_withdraws(self):
        """Their last commit, unless something has landed on it. This is `git reset` without its race."""
        commit, _, subject = git(self.main, "log", "-1", "--format=%H %s", "main").strip().partition(" ")
        if self._is_running("worker") or git(self.main, "branch", "--contains", commit, "ada"):
            return None  # A worker's branch lands with all its commits, as any branch does.
        moving = ("git", "update-ref", "refs/heads/main", f"{commit}~", commit)
        if subject.startswith(PERSON) and run(*moving, cwd=self.main, check=False).returncode == 0:
            self._withdrawn.append(subject.split()[-1])
            self._git_when_free("rm", "-qf", "--ignore-unmatch", self._withdrawn[-1])
            return self._withdrawn[-1]
        return None

    def person_drafts(self):
        """An uncommitted file and an uncommitted task."""
        draft = f"draft{len(self.steps)}"
        (self.main / draft).write_text(draft)
        run(script("powerplan"), "add-to-backlog", draft, cwd=self.main)
        self._drafts.append(draft)

    def finish(self):
        """With no more meddling, all the work must land."""
        (self._notes / "open").touch()
        for _ in range(_LAST_ROUNDS):
            for process in self._processes.values():
                process.wait(_PATIENCE_SECONDS)
            if not self.start_the_worker():
                break
        self.start_the_run()
        status = self._processes["run"].wait(_PATIENCE_SECONDS)
        self.judge()
        assert self.landed() == set(self._needs)
        assert status == 0
        assert set(self._noted("written")) <= {on_trunk(self.main, f"{id}.txt").strip() for id in self._needs}
        assert on_trunk(self.main, "shared.txt").split() == [
            "a",
            *sorted(each.name for each in self._notes.glob("sharing/*")),
        ]
        changed = {line[3:] for line in git(self.main, "status", "--porcelain").splitlines()}
        assert changed == {*self._drafts, *(["PLAN.md"] if self._drafts else [])}
        assert _ticks((self.main / "PLAN.md").read_text()) == set(self._needs)

    def close(self):
        for process in self._processes.values():
            process.kill()
            process.wait()

    def report(self):
        return "\n".join([*self.steps, *map(self._output, self._processes)])

    def landed(self):
        return _ticks(on_trunk(self.main, "PLAN.md"))

    def judge(self):
        for line in git(self.main, "log", "--first-parent", "--format=%H %T %s", "main").splitlines():
            commit, tree, subject = line.split(" ", 2)
            if commit not in self._judged and not subject.startswith(PERSON):
                self._judge_landing(commit, tree)
                self._judged.add(commit)
        written = self._noted("written")
        twice = [id for id, count in Counter(line.split()[0] for line in written).items() if count > 1]
        assert not twice, f"written twice: {twice}"
        # Work that moves from a folder to a ref could be missed by one look, but not by two.
        assert not self._missing(self._missing(written)), "work is lost"
        assert not self._noted("blamed"), "a task was sent another's failure"
        if self._withdrawn:
            assert not git(self.main, "log", "--full-history", "main", "--", *self._withdrawn), (
                "withdrawn work is back"
            )
        plan = (self.main / "PLAN.md").read_text()
        for draft in self._drafts:
            assert (self.main / draft).exists(), "the person's file is gone"
            assert draft in plan, "the person's edit of the plan is gone"

    def _judge_landing(self, commit, tree):
        assert tree in self._noted("passed"), f"{commit} did not pass the check as it stands"
        files = git(self.main, "ls-tree", "--name-only", commit).split()
        plan = git(self.main, "show", f"{commit}:PLAN.md")
        ticked = _ticks(plan)
        assert ticked == {id for id in self._needs if f"{id}.txt" in files}, "ticks and work differ"
        assert {need for id in ticked for need in self._needs[id]} <= ticked, "it landed before its needs"
        assert "draft" not in " ".join([plan, *files]), "the person's uncommitted work has landed"
        assert "<<<" not in git(self.main, "show", f"{commit}:shared.txt"), "a conflict's markers have landed"

    def _missing(self, lines):
        """Those that are in no worktree and under no ref."""
        listing = git(self.main, "worktree", "list", "--porcelain", check=False)
        folders = re.findall(r"(?m)^worktree (.*)", listing)
        found = run(
            "grep", "-rhs", "--include=*.txt", "written by", *folders, ".", cwd=self.main, check=False
        ).stdout
        found += git(self.main, "log", "--all", "-p", "-m", "--format=", "--", "*.txt", check=False)
        return [line for line in lines if f"{line}\n" not in found]

    def _noted(self, name):
        return (self._notes / name).read_text().splitlines()

    def _git_when_free(self, *arguments):
        """A landing may hold the index or move the branch at this moment."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (done := run("git", *arguments, cwd=self.main, check=False)).returncode:
            assert "lock" in done.stderr, done.stderr + done.stdout
            assert time.monotonic() < deadline, "a lock of git's was left behind"
            time.sleep(0.05)

    def _start(self, name, command, folder):
        with (self._notes / f"{name}.log").open("a") as log:
            print(f"=== start of the {name}, at step {len(self.steps)}", file=log, flush=True)
            self._processes[name] = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _is_running(self, name):
        return name in self._processes and self._processes[name].poll() is None

    def _output(self, name):
        return (self._notes / f"{name}.log").read_text(encoding="utf-8") if name in self._processes else ""


def _ticks(plan):
    return set(re.findall(r"\[x\] Make part (\w+)", plan))
