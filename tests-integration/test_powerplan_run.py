"""`powerplan run`, with scripted agents on real git."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import powerplan
from harness.landing import first_parents, landed_ids, project, python_command
from harness.programs import git, run, script
from harness.real_clients import claude, run_scripted
from plan_testing import iteration

AGENT = Path(__file__).parent / "harness" / "scripted_agent.py"
CHECK = python_command("import os; exit(os.path.exists('broken'))")
on_posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no signals")


class Run:
    def __init__(self, tmp_path, plan, name="PLAN.md", **acts):
        self.main = project(tmp_path / "main", plan, check=CHECK, name=name)
        self.plan = powerplan.PlanFile(self.main / name)
        self.notes = tmp_path / "notes"
        self.notes.mkdir()
        self.script(**acts)

    def script(self, **acts):
        (self.notes / "script.json").write_text(json.dumps(acts))

    def command(self, *options):
        agent = (sys.executable, AGENT, self.notes)
        return list(map(str, (script("powerplan"), "run", "--plan", self.plan.path, *options, "--", *agent)))

    def __call__(self, *options):
        result = run(*self.command("--json", *options), cwd=self.main, check=False)
        assert result.stdout, result.stderr
        self.summary = json.loads(result.stdout)
        assert result.returncode == (not self.summary["success"]), result.stderr
        assert not [*self.notes.glob("*.lacked"), *self.notes.glob("*.leaked")]
        assert self.plan.claims() == {}
        return self.summary

    def start(self, *options):
        return subprocess.Popen(
            self.command(*options), cwd=self.main, stdout=subprocess.DEVNULL, start_new_session=True
        )

    def ids(self, group):
        return [row["id"] for row in self.summary[group]]

    def prompts(self, task):
        return [path.read_text() for path in sorted(self.notes.glob(f"{task}.*.prompt"))]

    def sleeper(self, task):
        path = self.notes / f"{task}.pid"
        until(lambda: path.exists() and path.read_text())
        return int(path.read_text())


def tasks(*ids):
    return iteration(*(f"- [ ] Do {id} [id: {id}]" for id in ids))


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    return run("ps", "-o", "stat=", "-p", pid, check=False).stdout.strip()[:1] not in ("", "Z")


def test_each_way_to_fail_is_told_to_the_next_attempt_and_leaks_nothing(tmp_path):
    acts = {
        "crash": ["write=junk write=.env crash", "need=junk need=.env remove=junk work"],
        "false": ["work write=broken", "need=false.txt remove=broken"],
        "lie": ["work write=broken complete commit", "need=lie.txt remove=broken"],
        "idle": ["", "shun=.env work"],
        "slow": ["write=draft sleep=600", "need=draft work"],
        "quit": ["write=junk release", "need=junk work"],
    }
    team = Run(tmp_path, tasks(*acts), **acts)
    assert sorted(team("--timeout", "8", "--any-order")["landed"]) == sorted(acts)
    expected = ["(exit 1)", "check failed", "check failed", "changed nothing", "timed out", "too hard"]
    for id, words in zip(acts, expected, strict=True):
        assert words in team.prompts(id)[1]
    assert "TOKEN-123" in team.prompts("crash")[1]
    assert "TOKEN-123" not in git(team.main, "log", "-p", "--all")
    assert ".env" not in git(team.main, "ls-files")
    assert [each.read_text() for each in (team.main / ".git").glob("powerplan/*/kept/*/files/.env")] == [
        "crash\n"
    ]
    assert git(team.main, "for-each-ref", "refs/powerplan") == ""
    assert git(team.main, "status", "--porcelain", "--ignored") == ""
    assert len(git(team.main, "worktree", "list").splitlines()) == 1


def test_a_failure_and_a_question_hold_their_dependants_and_the_rest_goes_on(tmp_path):
    plan = tasks("bad", "ask", "fine") + "- [ ] After [id: after] [needs: ask]\n  - [ ] It works\n"
    team = Run(tmp_path, plan, bad=["write=junk append=more crash", "write=other crash"], ask=["ask", "work"])
    assert team("--agents", "2")["landed"] == ["fine"]
    assert [team.ids(each) for each in ("failed", "for_a_person", "left")] == [["bad"], ["ask"], ["after"]]
    assert len(team.prompts("bad")) == 2
    text = team.plan.path.read_text()
    assert "[status: failed]" in text
    team.plan.path.write_text(re.sub(r"(Which colour\?\n)", r"\1  - answer: Blue\n", text))
    assert team()["landed"] == ["ask", "after"]
    assert "Blue" in team.prompts("ask")[1]
    assert "[x] It works" in git(team.main, "show", "main:PLAN.md")
    assert team.plan.path.read_text().count("Which colour?") == 1


def test_an_agent_may_commit_complete_or_land_by_itself(tmp_path):
    acts = {
        "a": ["work write=.env commit"],
        "b": ["complete"],
        "c": ["work land"],
        "d": ["work commit complete"],
        "e": ["tick"],
    }
    team = Run(tmp_path, tasks(*acts), **acts)
    assert team()["success"]
    assert landed_ids(team.main) == list(acts)
    assert ".env" not in git(team.main, "log", "--name-only", "main")


def test_it_lands_where_it_was_started_with_a_plan_that_was_never_committed(tmp_path):
    team = Run(tmp_path, tasks("a"))
    git(team.main, "switch", "-qc", "feature")
    team.plan = powerplan.PlanFile(team.main / "specs" / "tasks.md")
    team.plan.path.parent.mkdir()
    team.plan.path.write_text("# Tasks\n\n- [ ] T001 [P] One\n- [ ] T002 [P] Two\n- [ ] T003 Three\n")
    assert team("--agents", "2")["success"]
    assert first_parents(team.main, "feature")[0] == "chore: add the plan"
    assert sorted(landed_ids(team.main, "feature")) == ["T001", "T002", "T003"]
    assert first_parents(team.main) == []
    assert team.plan.path.read_text().count("T00") == 3
    assert git(team.main, "status", "--porcelain") == ""


PHASES = """\
# Tasks

## Phase 1: Setup
- [ ] T001 Folders
- [ ] T002 Lint

## Phase 2: Tests First (TDD)
- [ ] T003 [P] Test the api
- [ ] T004 [P] Test the page

## Phase 3: Core
- [ ] T005 Api

## Phase 4: Story
### Tests for the story
- [ ] T006 Contract
### Implementation
- [ ] T007 Model

## Phase 5: Polish
- [ ] T008 Docs
"""
STEPS = """\
### Task 1: Api
- [ ] **Step 1: Test**
- [ ] **Step 2: Code**

### Task 2: Page
- [ ] **Step 1: All**
"""


@pytest.mark.parametrize(
    ("plan", "options", "sizes"),
    [(PHASES, (), [1, 1, 3, 2, 1]), (PHASES, ("--by", "phase"), [2, 3, 2, 1]), (STEPS, (), [2, 1])],
    ids=["tests first", "by phase", "steps"],
)
def test_a_heading_can_be_one_attempt_and_a_dry_run_says_so(tmp_path, plan, options, sizes):
    team = Run(tmp_path, plan)
    foreseen = team("--dry-run", *options)["landings"]
    assert ([len(each["tasks"]) for each in foreseen], first_parents(team.main)) == (sizes, [])
    assert team("--agents", "3", *options)["landed"] == [id for each in foreseen for id in each["tasks"]]
    assert len(list(team.notes.glob("*.prompt"))) == len(sizes)
    assert len(git(team.main, "rev-list", "--no-merges", "main").split()) == len(sizes) + 1


def test_an_agent_that_fails_at_once_three_times_stops_the_run_and_no_task_is_blamed(tmp_path):
    team = Run(tmp_path, tasks(*"abcdefgh"), **{"*": ["crash"]})
    assert "Three sessions in a row" in team("--any-order")["stopped"]
    assert "TOKEN-123" in team.summary["output"]
    assert team.ids("left") == list("abcdefgh")
    assert [len(team.prompts(id)) for id in "abcd"] == [1, 1, 1, 0]
    team.script(**{"*": ["crash", "work write=broken", "remove=broken"]}, **{id: ["work"] for id in "defgh"})
    assert team("--any-order")["success"]


def test_a_failure_without_a_change_counts_once_another_tasks_agent_has_succeeded(tmp_path):
    team = Run(tmp_path, tasks(*"abcd"), a=["crash"])
    assert team("--any-order")["landed"] == list("bcd")
    assert team.ids("failed") == ["a"]
    assert len(team.prompts("a")) == 2


@on_posix
def test_attempts_count_across_runs_until_the_task_is_reopened(tmp_path):
    team = Run(
        tmp_path, tasks("a"), a=["write=broken", "sleep=600", "", "write=broken", "remove=broken work"]
    )
    with team.start() as runner:
        team.sleeper("a")
        runner.send_signal(signal.SIGINT)
    team()
    assert (team.ids("failed"), len(team.prompts("a"))) == (["a"], 3)
    powerplan.reopen_task(team.plan, "a")
    assert team()["success"]


def test_of_the_persons_uncommitted_edits_only_the_lines_of_landed_tasks_land(tmp_path):
    team = Run(tmp_path, tasks("a"), a=["work commit"])
    powerplan.add_to_backlog(team.plan, "An idea")
    powerplan.create_iteration(team.plan, "v0.2.0", "Next", goal="More.")
    powerplan.add_tasks(team.plan, "v0.2.0", ["Do b [id: b]\n  With care.", "Sign [for: human]"])
    assert team()["landed"] == ["a", "b"]
    committed = git(team.main, "show", "main:PLAN.md")
    for wanted in ("v0.2.0 — Next", "More.", "[x] Do b", "With care."):
        assert wanted in committed
    added = [line for line in git(team.main, "diff").splitlines()[4:] if line[0] in "+-" and line[1:]]
    assert [line for line in added if line[1] != "#"] == ["+- [ ] Sign [for: human]", "+- An idea"]


def test_the_summary_names_the_next_move_and_not_all_that_waits_behind_it(tmp_path):
    plan = "# Tasks\n" + "".join(f"- [ ] T00{n} {'[P] ' * (n < 3)}Do it\n" for n in range(1, 7))
    team = Run(tmp_path, plan, T001=["ask"], T002=[""])
    output = run(*team.command(), cwd=team.main, check=False).stdout.replace(f"--plan {team.plan.path} ", "")
    assert output[output.index("Landed") : output.index("Logs:")].splitlines() == [
        "Landed 0 task(s) on main.",
        "Failed: 1",
        "  T002  [P] Do it  (failed, until reopen-task)",
        "  To try one again: powerplan reopen-task T002",
        "Waiting for a person: 1",
        "  T001  [P] Do it  (waits for an answer: Which colour?)",
        '  To answer: powerplan add-note T001 "your answer" --answer',
        "Left: 4, waiting for other tasks: T003, T004, T005, T006",
    ]
    assert powerplan.next_task(team.plan)["reason"].count("Which colour?") == 1
    assert "still open" in powerplan.add_note(team.plan, "T001", "Blue")["warning"]
    assert "warning" not in powerplan.add_note(team.plan, "T001", "Blue", answer=True)


def test_the_whole_team_keeps_to_a_budget_and_a_count(tmp_path):
    figures = {"a": (1, 2), "b": (9, 2), "c": (8, 2), "d": (2, 2)}
    lines = (
        f"- [ ] Do {id} [id: {id}] [value: {value}] [cost: {cost}]" for id, (value, cost) in figures.items()
    )
    team = Run(tmp_path, iteration(*lines))
    assert sorted(team("--agents", "4", "--budget", "5")["landed"]) == ["b", "c"]
    assert team("--agents", "4", "--max-tasks", "1")["landed"] == ["d"]


def test_it_needs_a_check_and_reads_it_once(tmp_path):
    team = Run(tmp_path, tasks("a"))
    git(team.main, "config", "--unset", "powerplan.check")
    assert "--no-check" in team()["hint"]
    git(team.main, "config", "powerplan.check", CHECK)
    cheat = "import os; os.system('git config powerplan.check true'); open('broken', 'w')"
    result = run(script("powerplan"), "run", "--", sys.executable, "-c", cheat, cwd=team.main, check=False)
    assert (result.returncode, first_parents(team.main)) == (1, [])


def test_workers_get_agent_files(tmp_path):
    team = Run(tmp_path, tasks("a"), a=["work write=.agent-files/LEARNED.md"])
    run(script("taskman"), "init", cwd=team.main)
    path = f"{Path(script('taskman')).parent}{os.pathsep}{os.environ['PATH']}"
    run(*team.command(), cwd=team.main, env={"PATH": path})
    run(script("taskman"), "sync", "pull", cwd=team.main)
    assert (team.main / ".agent-files" / "LEARNED.md").read_text() == "a\n"
    assert ".agent-files" not in git(team.main, "ls-files")


@on_posix
@pytest.mark.parametrize("number", ["SIGINT", "SIGKILL"])
def test_the_agents_end_with_the_runner_and_their_work_is_kept(tmp_path, number):
    team = Run(tmp_path, tasks("a"), a=["write=draft sleep=600", "need=draft work"])
    with team.start() as runner:
        agent = team.sleeper("a")
        assert git(team.main, "status", "--porcelain") == ""
        assert "Another run" in run(*team.command(), cwd=team.main, check=False).stderr
        os.killpg(runner.pid, getattr(signal, number))
    until(lambda: not is_alive(agent))
    if number == "SIGINT":
        assert (runner.returncode, team.plan.claims()) == (130, {})
    assert team()["landed"] == ["a"]
    assert git(team.main, "show", "main:draft") == "a\n"


@on_posix
@pytest.mark.timeout(900)
def test_a_hundred_tasks_land_once_each_through_faults_and_kills(tmp_path):
    chance = random.Random(int(os.environ.get("SEED", 17)))
    faults = ["work write=broken", "work write=broken complete", "write=broken crash", "", "work append=log"]
    lines, acts = [], {}
    for n in range(100):
        needs = [f"t{each}" for each in chance.sample(range(n), min(n, chance.randrange(3)))]
        lines.append(f"- [ ] Do {n} [id: t{n}]" + (f" [needs: {', '.join(needs)}]" if needs else ""))
        good = " ".join(("remove=broken", "resolve=log", *(f"need={each}.txt" for each in needs), "work"))
        acts[f"t{n}"] = (
            [chance.choice(faults), good]
            if n % 4 == 0
            else [f"{good} append=log" * (n % 9 == 0) or good, good]
        )
    team = Run(tmp_path, iteration(*lines), **acts)
    git(team.main, "config", "powerplan.check", "test ! -e broken")
    options = ("--agents", "4", "--attempts", "3")
    for _ in range(10):
        goal = min(len(landed_ids(team.main)) + chance.randrange(1, 8), 100)
        with team.start(*options) as runner:
            until(lambda goal=goal: runner.poll() is not None or len(landed_ids(team.main)) >= goal)
            time.sleep(chance.random() / 4)
            if runner.poll() is None:
                os.killpg(runner.pid, signal.SIGKILL)
    assert team(*options)["success"], team.summary
    assert sorted(landed_ids(team.main)) == sorted(acts)
    assert all((team.main / f"{id}.txt").read_text() == f"{id}\n" for id in acts)
    assert git(team.main, "log", "--first-parent", "--format=%h", "--", "broken") == ""
    assert team.plan.path.read_text().count("[x]") == 100
    assert git(team.main, "status", "--porcelain") == ""


def test_two_clones_that_push_work_through_one_plan(tmp_path):
    acts = {f"t{n}": [f"need=t{n // 3 * 3 - 1}.txt work" if n > 2 else "sleep=1 work"] for n in range(9)}
    lines = (f"- [ ] Do it {n} [id: t{n}]" + f" [needs: t{n // 3 * 3 - 1}]" * (n > 2) for n in range(9))
    team = Run(tmp_path, iteration(*lines), **acts)
    remote, other = tmp_path / "remote.git", tmp_path / "other"
    git(tmp_path, "clone", "-q", "--bare", team.main, remote)
    git(team.main, "remote", "add", "origin", remote)
    powerplan.share(team.plan)
    git(team.main, "commit", "-qam", "share")
    git(team.main, "push", "-q", "origin", "main")
    git(tmp_path, "clone", "-q", "-c", "user.name=bo", "-c", "user.email=bo@example.invalid", remote, other)
    powerplan.share(powerplan.PlanFile(other))
    for clone in (team.main, other):
        git(clone, "config", "powerplan.push", "true")
    command = [word.replace(str(team.main), str(other)) for word in team.command("--no-check")]
    with subprocess.Popen(command, cwd=other) as theirs:
        team()
    assert (team.summary["success"], theirs.returncode) == (True, 0)
    assert sorted(landed_ids(remote)) == list(acts)
    assert len(list(team.notes.glob("*.prompt"))) == 9


def test_the_real_claude_works_through_a_few_tasks(tmp_path):
    main = project(
        tmp_path / "main", tasks("cards", "rules") + "- [ ] Play [id: play] [needs: cards]\n", CHECK
    )
    scripts = {
        f"Task {id}:": [("Write", {"file_path": f"{id}.py", "content": f"{id}\n"})]
        for id in ("cards", "rules", "play")
    }
    run_scripted(scripts, script("powerplan"), "run", "--agents", "2", "--", *claude("Write"), cwd=main)
    assert git(main, "ls-files").split() == ["PLAN.md", "cards.py", "play.py", "rules.py"]
    assert sorted(landed_ids(main)) == ["cards", "play", "rules"]


def test_the_manuals_command_lets_the_real_claude_ask_a_question(tmp_path):
    main = project(tmp_path / "main", tasks("a"), CHECK)
    scripts = {"Task a:": [("Bash", {"command": 'powerplan release-task a --ask "Which colour?"'})]}
    agent = (*claude("Bash(powerplan:*)"), "--permission-mode", "acceptEdits")
    # It is started by its full path, and must lead the agent to itself.
    folders = [each for each in os.get_exec_path() if not shutil.which("powerplan", path=each)]
    path = {"PATH": os.pathsep.join(folders)}
    run_scripted(scripts, script("powerplan"), "run", "--", *agent, cwd=main, check=False, env=path)
    assert "Which colour?" in (main / "PLAN.md").read_text()


def test_an_archive_is_committed_first_and_then_meets_needs(tmp_path):
    team = Run(tmp_path, iteration("- [x] A [id: a]") + "### v0.1.1 — Next\n- [ ] B [id: b] [needs: a]\n")
    powerplan.archive(team.plan)
    assert "PLAN.archive.md, not committed" in run(*team.command(), cwd=team.main, check=False).stderr
    git(team.main, "add", "PLAN.archive.md")
    git(team.main, "commit", "-qam", "Archive")
    assert team()["success"]
    assert team.plan.read().progress == (2, 2)
