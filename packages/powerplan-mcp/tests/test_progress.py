"""What the terminal, `status`, `logs` and the notify command make of a run's events."""

import io
import json
import os
import re
import stat
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.programs import run, script
from plan_testing import iteration, plan_file
from planwork_core.files import locked
from powerplan.cli.printing import printable
from powerplan.logs import new_log
from powerplan.progress import notify
from powerplan.progress.events import LOCK_NAME, LOG_NAME, RunEvent, append_run_event, begin_run_log
from powerplan.progress.notify import Notifier
from powerplan.progress.state import RunState
from powerplan.progress.terminal import Terminal
from powerplan.progress.watching import RunWatcher

TASKS = tuple(f"T{n}" for n in range(1, 10))
STARTED = RunEvent("started", 0, TASKS, text="main")
FAILED = RunEvent(
    "failed", 9, ("T1",), "run-1", "The check exited with 1.", "secret\n\x1b[31m1 failed\x1b[0m"
)


def began(task, at=1, agent="run-1", **fields):
    return RunEvent("began", at, (task,), agent, f"Make {task}", **fields)


def landings(count, seconds=60, cost=0.5):
    for n, task in enumerate(TASKS[:count]):
        yield began(task, n * seconds)
        yield RunEvent("spent", (n + 1) * seconds, (task,), "run-1", cost_usd=cost)
        yield RunEvent("queued", (n + 1) * seconds, (task,))
        yield RunEvent("landed", (n + 1) * seconds, (task,), text="0" * 40)


def folded(*events):
    state = RunState()
    for event in (STARTED, *events):
        state.apply(event)
    return state


class Screen(io.StringIO):
    def isatty(self):
        return True

    def lines(self):
        """What is in sight, after each erasure."""
        lines = []
        for count, line in re.findall(r"\x1b\[(\d+)F\x1b\[J|\x1b\[\?7[lh]|(.*\n)", self.getvalue()):
            lines = lines[: -int(count)] if count else lines + line.splitlines()
        return lines


def shown(stream, *events):
    terminal = Terminal(stream, printable)
    for event in (STARTED, *events):
        terminal.show(event)
        terminal.refresh()
    return terminal


@pytest.fixture(autouse=True)
def usual_terminal(monkeypatch):
    for name, value in {"TERM": "xterm", "COLUMNS": "100", "LINES": "24"}.items():
        monkeypatch.setenv(name, value)


def test_work_goes_through_its_stages():
    steps = [
        (began("T1"), "working"),
        (RunEvent("queued", 2, ("T1",)), "queued"),
        (RunEvent("checking", 3, ("T0", "T1"), log="a.log"), "being checked"),
        (RunEvent("checked", 4, ("T0", "T1"), log="a.log"), "queued"),
        (FAILED, "to be repaired"),
        (began("T1", role="repair"), "repairing"),
        (RunEvent("paused", 10, until=99), "repairing"),
        (RunEvent("returned", 10, ("T1",)), "paused"),
        (RunEvent("resumed", 10), "sent back"),
        (began("T1", role="review"), "in review"),
        (RunEvent("ended", 11), "interrupted"),
    ]
    state = folded()
    for event, stage in steps:
        state.apply(event)
        assert state.stage(state.work["T1"]) == stage


def test_a_session_is_paid_for_once():
    active = RunEvent("active", 2, agent="run-1", cost_usd=0.25, tokens=10)
    state = folded(began("T1"), active, active._replace(cost_usd=0.5))
    assert state.cost_usd == 0.5
    state.apply(RunEvent("spent", 3, agent="run-1", cost_usd=0.75, tokens=30))
    assert state.cost_usd == 0.75
    assert state.tokens == 30
    assert state.cost_of(state.work["T1"]) == 0.75


def test_the_estimate_comes_from_this_runs_landings():
    assert folded(*landings(2)).estimate(120) is None
    assert folded(*landings(3)).estimate(180) == (540, 4.5, 6)
    assert folded(*landings(3, cost=None)).estimate(180).cost_usd is None


def test_a_pause_delays_the_finish_and_does_not_slow_the_pace():
    pause = RunEvent("paused", 180, until=1180)
    assert folded(*landings(3), pause).estimate(200).finish == 1540
    later = (RunEvent("resumed", 1180), began("T4", 1180), RunEvent("landed", 1240, ("T4",)))
    assert folded(*landings(3), pause, *later).estimate(1240).finish == 1540


def test_plain_lines():
    stream = io.StringIO()
    held = RunEvent("held", 12, ("T1",), text="It deletes test_a.py.")
    shown(stream, began("T1"), FAILED, began("T1", 10, "run-2", role="repair"), held).close()
    assert stream.getvalue().splitlines() == [
        "run-1  began   T1  Make T1",
        "run-1  failed  T1  The check exited with 1.",
        "    | secret",
        "    | 1 failed",
        "    Next: powerplan logs T1",
        "run-2  repair  T1  Make T1",
        "run-2  held    T1  It deletes test_a.py.",
        "    Next: powerplan diff T1, then powerplan approve T1",
    ]


def test_plain_lines_give_the_estimate_now_and_then():
    stream = io.StringIO()
    shown(stream, *landings(6))
    lines = stream.getvalue().splitlines()
    assert lines[5] == "run-1  landed  T3"
    assert re.fullmatch(r"At this pace: 6 min more, until \d\d:\d\d, and \$4.50 in all.", lines[6])
    assert stream.getvalue().count("At this pace") == 1


def test_live_lines_are_redrawn_and_leave_no_trace():
    screen, now = Screen(), time.time()
    terminal = shown(
        screen,
        RunEvent("queued", now, ("T2",), text="Left by the last run"),
        RunEvent("queued", now, ("T3",)),
        RunEvent("checking", now - 300, ("T2",), log="a.log"),
        began("T1", now - 600),
        RunEvent("active", now, agent="run-1", text="Bash: pytest", cost_usd=0.25),
    )
    assert screen.lines()[:-1] == [
        "run-1  began   T1  Make T1",
        "> run-1  T1  working  10 min  $0.25  Bash: pytest",
        "> check  T2  5 min",
        "> queued  T3",
    ]
    terminal.close()
    assert screen.lines() == ["run-1  began   T1  Make T1"]


def test_live_lines_fit_the_screen():
    screen = Screen()
    agents = [began(f"T{n}", agent=f"run-{n}")._replace(text="long " * 99) for n in range(64)]
    shown(screen, *agents)
    live = [line for line in screen.lines() if line.startswith(">")]
    assert len(live) < 24
    assert max(map(len, live)) < 100


def test_output_cannot_move_the_cursor():
    text = "a\x1b[2Jb\x1b]0;title\x07c\x1bMd\x9b1Ae\x08\rf\x0b\ng\r\n"
    events = [
        began("T1")._replace(text=text),
        RunEvent("active", 2, agent="run-1", text=text),
        FAILED._replace(text=text, output=text),
        RunEvent("asked", 10, ("T1",), text=text),
    ]
    screen = Screen()
    shown(screen, *events)
    assert "".join(screen.lines()).isprintable()


def notices(folder, command, *events):
    notifier = Notifier(command, folder)
    for event in (STARTED, *events):
        notifier.show(event)
    return notifier.close()


def python_command(code):
    return f'"{sys.executable}" -c "{code}"'


def test_the_notify_command_hears_what_needs_a_person_and_no_output(tmp_path):
    events = [
        began("T1"),
        FAILED,
        RunEvent("held", 10, ("T1",), text="It deletes test_a.py.", output="secret"),
        RunEvent("given up", 10, ("T2",), text="It was taken away."),
        RunEvent("paused", 11, text="the usage limit", until=99),
        RunEvent("ended", 12, text="main fails the check.", output="secret"),
    ]
    keep = python_command("import sys; open('heard', 'a').write(sys.stdin.read())")
    assert notices(tmp_path, keep, *events) is None
    heard = (tmp_path / "heard").read_text()
    held, paused, ended = map(json.loads, heard.splitlines())
    assert held["message"] == "T1 is held: It deletes test_a.py."
    assert held["title"] == "Make T1"
    assert paused["until"] == 99
    assert ended["message"] == "The run has stopped. Landed 0 of 9 in 12 s. main fails the check."
    assert "secret" not in heard


def test_a_notify_command_that_fails_or_hangs_is_only_reported(tmp_path, monkeypatch):
    end = RunEvent("ended", 1)
    assert notices(tmp_path, "exit 3", end) == "The command in powerplan.notify exited with 3."
    assert "could not be started" in notices(tmp_path / "gone", "exit 0", end)
    monkeypatch.setattr(notify, "SECONDS", 0.2)
    hang = python_command("import time; time.sleep(600)")
    assert "took too long" in notices(tmp_path, hang, *[RunEvent("paused", 1)] * 1000)


@pytest.fixture
def plan(tmp_path):
    return plan_file(tmp_path, iteration("- [ ] Cart [id: T1]", "- [ ] Tax [id: T1-b]"))


@contextmanager
def running(plan, *events):
    """Yields a function that adds events."""
    folder = plan.state()
    folder.create()

    def log(*more):
        for event in more:
            append_run_event(folder, event)

    with locked(Path(folder.file(LOCK_NAME))):
        begin_run_log(folder)
        log(STARTED._replace(time=time.time()), *events)
        yield log


def command(plan, *arguments):
    return run(script("powerplan"), *arguments, cwd=plan.path.parent, check=False)


def test_status_tells_a_live_run_from_one_that_has_died_or_ended(plan):
    assert command(plan, "status").stdout.startswith("No run has been started")
    with running(plan, began("T1", time.time())):
        assert "is running.\n  run-1  T1  working" in command(plan, "status").stdout
    assert "has died" in command(plan, "status").stdout
    (work,) = json.loads(command(plan, "status", "--json").stdout)["work"]
    assert work["stage"] == "interrupted"
    with running(plan, began("T1"), FAILED, RunEvent("ended", time.time(), text="No credit.")):
        said = command(plan, "status").stdout
    assert re.match(r"The run on main stopped \d+ s ago. No credit.", said)
    assert said.endswith("    | 1 failed\n    Next: powerplan logs T1\n")


def test_a_watcher_follows_one_run_after_another(plan):
    watcher = RunWatcher()
    with running(plan, began("T1")) as log:
        assert list(watcher.look(plan.state()).work) == ["T1"]
        with open(plan.state().file(LOG_NAME), "ab") as file:
            file.write(b'{"kind": "lan')
        log(began("T2"))
        assert list(watcher.look(plan.state()).work) == ["T1", "T2"]
    with running(plan, began("T3"), began("T4"), began("T5")):
        assert list(watcher.look(plan.state()).work) == ["T3", "T4", "T5"]


def test_a_late_watcher_sees_each_agents_latest_activity(plan):
    def active(agent, text, cost):
        return RunEvent("active", 2, agent=agent, text=text, cost_usd=cost)

    ended = (
        began("T1"),
        active("run-1", "earlier task", 3),
        RunEvent("spent", 3, ("T1",), "run-1", cost_usd=4),
    )
    chatter = [active("run-1", f'step {n}, "agent":"run-2"', n) for n in range(3)]
    with running(plan, *ended, began("T2", agent="run-2"), active("run-2", "slow", 1), began("T3"), *chatter):
        state = RunWatcher().look(plan.state())
    assert state.sessions["run-2"].latest.text == "slow"
    assert state.sessions["run-1"].latest == chatter[-1]
    assert state.cost_usd == 4 + 1 + 2


def test_a_damaged_event_that_is_still_json_is_passed_over(plan):
    with running(plan, began("T1"), began("T2")):
        log = Path(plan.state().file(LOG_NAME))
        log.write_bytes(log.read_bytes().replace(b'["T1"]', b"[]"))
        assert list(RunWatcher().look(plan.state()).work) == ["T2"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_other_users_cannot_read_the_runs_log(plan):
    with running(plan):
        assert stat.S_IMODE(os.stat(plan.state().file(LOG_NAME)).st_mode) == 0o600


def written(plan, task, kind, data):
    log = new_log(Path(plan.state().file("logs")), task, kind)
    log.write_bytes(data)
    return log


def test_logs_prints_a_tasks_own_and_shared_logs_as_text(plan):
    assert "no log of T1" in command(plan, "logs", "Cart").stderr
    assert "No task" in command(plan, "logs", "T404").stderr
    with running(plan) as log:
        work = written(plan, "T1", "work", b"\x1b[1mhello\x1b[0m\r\n10%\r100%\n\xff\x07")
        os.utime(work, (0, 0))
        written(plan, "T1-b", "work", b"another task\n")
        check = written(plan, "T2", "check", b"1 failed\n")
        log(FAILED._replace(log=check.name))
    assert command(plan, "logs", "Cart").stdout.splitlines() == [
        *(f"==> {work.name} <==", "hello", "100%", "\ufffd\ufffd", ""),
        *(f"==> {check.name} <==", "1 failed"),
    ]


def test_logs_follows_until_the_task_has_landed(plan):
    follow = [script("powerplan"), "logs", "T1", "--follow"]
    with running(plan) as log:
        work = written(plan, "T1", "work", b"first\nhal")
        with subprocess.Popen(follow, cwd=plan.path.parent, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            assert process.stdout.readline() == b"first\n"
            with work.open("ab") as file:
                file.write(b"f a line\n")
            log(began("T1"), RunEvent("landed", 2, ("T1",)))
            assert process.stdout.read() == b"half a line\n"
