"""Real runs as a person sees them: on the board, on a terminal, and through status, logs and notify."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

import powerplan
from harness.browser import PHONE, cards, findings
from harness.programs import git, git_project, run, script
from plan_testing import iteration

pytest_plugins = ["harness.browser"]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for claude is a POSIX script")

# Each session prints Claude Code's events, and does what the test has put in the file named after its role.
CLAUDE = """\
import json, os, subprocess, sys, time

def say(**event):
    print(json.dumps(event), flush=True)

sys.stdin.read()
role, orders = os.environ["POWERPLAN_ROLE"], os.environ["ORDERS"]
say(type="system", subtype="init", session_id=f"s{os.getpid()}")
call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": f"make {role}"}}
say(type="assistant", message={"id": "m", "content": [call]})
while not os.path.exists(f"{orders}/{role}"):
    time.sleep(0.05)
result = {"type": "result", "subtype": "success", "total_cost_usd": 0.25, "modelUsage": {}}
if subprocess.run(["sh", f"{orders}/{role}"]).returncode:
    say(type="rate_limit_event", rate_limit_info={"status": "rejected", "resetsAt": int(time.time()) + 3600})
    say(**result, is_error=True, api_error_status=429, result="You've hit your limit")
else:
    say(**result, is_error=False)
"""
CHECK = """
if [ -e cart.py ]; then until [ -e "$ORDERS/check" ]; do sleep 0.05; done; fi
if [ -e broken ]; then printf '\\033[31mFAILED with the key hunter2\\033[0m\\n'; exit 1; fi
"""


class Shop:
    def __init__(self, top, stack):
        self.folder, self.orders, self._stack = top / "shop", top / "orders", stack
        self.folder.mkdir()
        (self.folder / "PLAN.md").write_text(iteration("- [ ] Build the cart [id: cart]"))
        (self.folder / "test_tax.py").write_text("def test_tax():\n    assert True\n")
        git_project(self.folder)
        settings = {
            "user.name": "test",
            "user.email": "test@example.invalid",
            "powerplan.check": CHECK,
            "powerplan.notify": 'cat >> "$ORDERS/notices"',
        }
        for name, value in settings.items():
            git(self.folder, "config", name, value)
        self.plan = powerplan.PlanFile(self.folder / "PLAN.md")

    def start(self, *options, stdout=subprocess.DEVNULL):
        command = [script("powerplan"), "run", "--with", "claude", "--no-sandbox", *options]
        process = self._stack.enter_context(subprocess.Popen(command, cwd=self.folder, stdout=stdout))
        self._stack.callback(process.kill)
        return process

    def allow(self, step, commands=""):
        (self.orders / "next").write_text(commands)
        (self.orders / "next").replace(self.orders / step)

    def type(self, line):
        return run(script("powerplan"), *shlex.split(line)[1:], cwd=self.folder).stdout

    def notices(self):
        return [json.loads(line) for line in (self.orders / "notices").read_text().splitlines()]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    orders = tmp_path / "orders"
    orders.mkdir()
    (orders / "claude").write_text(f"#!{sys.executable}\n{CLAUDE}")
    (orders / "claude").chmod(0o755)
    monkeypatch.setenv("ORDERS", str(orders))
    monkeypatch.setenv("PATH", str(orders), prepend=os.pathsep)
    with ExitStack() as stack:
        yield Shop(tmp_path, stack)


def stage(page):
    return expect(page.locator(".work .stage"))


def test_a_failure_and_its_repair(shop, visit):
    page = visit(shop.plan)
    expect(page.locator("#run")).to_be_hidden()
    process = shop.start(stdout=subprocess.PIPE)
    stage(page).to_have_text("Working")
    expect(page.locator(".work .why")).to_contain_text("make work")
    expect(page.locator(".work .agent")).to_have_text("run-1")
    assert "run-1  cart  working" in shop.type("powerplan status")

    shop.allow("work", "echo 1 > cart.py; echo 1 > broken")
    stage(page).to_have_text("Being checked")
    cards(page, "claimed").to_have_text(["Build the cart"])
    expect(page.locator("#run .toolbar")).to_contain_text("$0.25 so far")

    shop.allow("check")
    stage(page).to_have_text("Repairing")
    page.click(".work")
    expect(page.locator(".attempt p")).to_contain_text("check")
    expect(page.locator(".attempt .output")).to_contain_text("FAILED with the key hunter2")
    assert findings(page) == []
    logs = shop.type(page.locator("#details .command").last.inner_text())
    assert "make work" in logs
    assert "\nFAILED with the key hunter2\n" in logs

    shop.type("powerplan board --output ../saved.html")
    saved = shop.folder.parent / "saved.html"
    assert "hunter2" not in saved.read_text("utf-8")
    assert "make repair" not in saved.read_text("utf-8")
    stage(visit(saved.as_uri(), offline=True)).to_have_text("Repairing")

    shop.allow("repair", "rm broken")
    expect(page.locator("#run .condition")).to_have_text("Ended")
    expect(page.locator("#run .toolbar")).to_contain_text("1 of 1 landed$0.50")
    expect(page.locator("#details dl")).to_contain_text("$0.50")
    cards(page, "done").to_have_text(["Build the cart"])
    printed = process.communicate()[0].decode()
    assert "    | FAILED with the key hunter2\n" in printed
    assert (
        "    Next: powerplan logs cart\nrun-1  repair  cart  Build the cart\nrun-1  landed  cart\n" in printed
    )


def test_a_hold_and_its_approval(shop, visit):
    for step, commands in {"work": "echo 1 > cart.py; rm test_tax.py", "repair": "", "check": ""}.items():
        shop.allow(step, commands)
    shop.start().wait()
    page = visit(shop.plan, viewport=PHONE, color_scheme="dark")
    stage(page).to_have_text("Held")
    expect(page.locator(".held .asked")).to_contain_text("test_tax.py")
    assert findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert [notice["event"] for notice in shop.notices()] == ["held", "ended"]

    see, approve = page.locator(".held .command").all_inner_texts()
    assert "-def test_tax" in shop.type(see)
    shop.type(approve)
    shop.start().wait()
    cards(page, "done").to_have_text(["Build the cart"])
    expect(page.locator("#attention")).to_be_hidden()


def test_a_pause_and_a_death(shop, visit):
    shop.allow("work", "false")
    process, page = shop.start(), visit(shop.plan)
    expect(page.locator("#run .condition")).to_have_text("Paused")
    expect(page.locator("#run .cause")).to_contain_text("Until")
    stage(page).to_have_text("Paused")
    status = json.loads(shop.type("powerplan status --json"))
    assert status["until"] == pytest.approx(status["started"] + 3600, abs=300)
    assert shop.notices()[0]["until"] == status["until"]

    process.kill()
    expect(page.locator("#run .condition")).to_have_text("Died")
    assert "has died" in shop.type("powerplan status")


def test_a_task_that_was_given_up_has_its_attempts_and_its_cure(shop, visit):
    for step, commands in {"work": "echo 1 > broken", "repair": "echo 2 > broken"}.items():
        shop.allow(step, commands)
    shop.start().wait()
    page = visit(shop.plan, "#task=cart")
    stage(page).to_have_text("Failed")
    expect(page.locator(".attempt .output")).to_have_count(2)
    shop.type(page.locator("#details .command").first.inner_text())
    expect(page.locator(".column.ready .why")).to_contain_text("The last attempt did not land")
    expect(page.locator(".work")).to_have_count(0)


def test_the_forecast_counts_on_the_runs_agents_and_on_its_queue(shop, visit):
    tasks = ("- [ ] Cart [id: cart]", "- [ ] Tax [id: tax]", "- [ ] Bill [needs: cart, tax]")
    shop.plan.path.write_text(iteration(*tasks))
    shop.allow("work", "echo 1 > cart.py; echo 1 > $POWERPLAN_TASK.txt")
    shop.start("--agents", "2", "--ahead", "0")
    page = visit(shop.plan)
    expect(page.locator(".work .stage", has_text=re.compile("Queued|Being checked"))).to_have_count(2)
    expect(page.locator(".finish")).to_have_text("Done in 1 round with 2 agents")


def test_why_a_run_stopped(shop, visit):
    (shop.folder / "broken").write_text("1")
    git(shop.folder, "add", "-A")
    git(shop.folder, "commit", "-qm", "Break it")
    shop.start().wait()
    page = visit(shop.plan)
    expect(page.locator("#run .condition")).to_have_text("Stopped")
    expect(page.locator("#run .cause p").first).to_contain_text("main")
    expect(page.locator("#run .output")).to_contain_text("hunter2")
    assert "hunter2" not in json.dumps(shop.notices())
    shop.type("powerplan board --output ../saved.html")
    assert "hunter2" not in (shop.folder.parent / "saved.html").read_text("utf-8")


def test_what_a_remote_prints_stays_out_of_notices_and_saved_pages(shop):
    origin = shop.folder.parent / "origin.git"
    git(shop.folder, "clone", "-q", "--bare", ".", origin)
    (origin / "hooks" / "pre-receive").write_text("#!/bin/sh\necho hunter2\nexit 1\n")
    (origin / "hooks" / "pre-receive").chmod(0o755)
    git(shop.folder, "remote", "add", "origin", origin)
    git(shop.folder, "config", "powerplan.push", "true")
    shop.allow("work", "echo 1 > shop.py")
    shop.start().wait()
    assert "hunter2" in shop.type("powerplan status")
    assert "hunter2" not in json.dumps(shop.notices())
    shop.type("powerplan board --output ../saved.html")
    assert "hunter2" not in (shop.folder.parent / "saved.html").read_text("utf-8")


def test_a_failed_land_task_shows_too(shop, visit):
    git(shop.folder, "worktree", "add", "-q", "-b", "ada", "../ada")
    ada = powerplan.PlanFile(shop.folder.parent / "ada" / "PLAN.md", "ada")
    powerplan.claim_task(ada, "cart")
    (ada.path.parent / "broken").write_text("1")
    with pytest.raises(powerplan.CheckFailed):
        powerplan.land_task(ada, message="Build the cart")
    page = visit(shop.plan, "#task=cart")
    expect(page.locator(".attempt .agent")).to_have_text("ada")
    expect(page.locator(".attempt .output")).to_contain_text("hunter2")


def test_a_terminal_gets_live_lines(shop, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = os.openpty()
    shop.start(stdout=terminal)
    os.close(terminal)
    with open(screen, encoding="utf-8") as lines:
        assert "> run-1  cart  working" in next(line for line in lines if "make work" in line)
