"""The board's data, its server and its command."""

import json
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from threading import Thread

import pytest

import powerplan
from harness.programs import git, git_project, run, script
from plan_testing import Clock, iteration, plan_file
from powerplan.board.server import BoardServer, PortUnavailable
from powerplan.board.snapshot import take_snapshot


def request(port, path="/", method="GET", host=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(method, path, headers={"Host": host} if host is not None else {})
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def plan(tmp_path, clock):
    return plan_file(tmp_path, clock=clock)


@pytest.fixture
def port(plan):
    with BoardServer(plan, 0) as server:
        assert server.server_address[0] == "127.0.0.1"
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.server_address[1]
        server.shutdown()


def news(port, revision=""):
    return json.loads(request(port, f"/news?{revision}")[1])


def states(snapshot):
    return {task["text"]: task["state"] for task in snapshot["tasks"]}


def test_a_snapshot_shows_other_worktrees_by_name_alone(tmp_path):
    main = tmp_path / "shop"
    main.mkdir()
    plan = plan_file(main)
    git(git_project(main), "worktree", "add", "-q", tmp_path / "cards")
    ada = powerplan.PlanFile(tmp_path / "cards", "ada")
    powerplan.claim_task(ada, "Alpha")
    powerplan.complete_task(ada, "Beta")
    snapshot = take_snapshot(plan)
    alpha, beta, *_ = snapshot["tasks"]
    assert (alpha["claim"]["agent"], alpha["claim"]["worktree"]) == ("ada", "cards")
    assert (
        beta["reason"] == "finished in cards on the branch cards, not merged here yet: "
        "merge it (complete_task if that brings no tick), or reopen_task"
    )
    assert tmp_path.name not in json.dumps(snapshot)


def test_faults_that_would_mislead_are_named(tmp_path):
    cycle = "- [ ] One [id: one] [needs: one]"
    for lines, named in (([cycle], ["Line 2"]), ([cycle, "<<<<<<< ours"], ["Line 3"])):
        warnings = take_snapshot(plan_file(tmp_path, iteration(*lines)))["warnings"]
        assert [each.partition(":")[0] for each in warnings] == named


def test_looking_writes_nothing_and_renews_no_claim(plan, port, clock):
    request(port)
    assert list(plan.path.parent.iterdir()) == [plan.path]
    ada = plan.as_agent("ada")
    powerplan.claim_task(ada, "Alpha", minutes=10)
    clock.now += 9 * 60
    assert states(take_snapshot(ada))["Alpha"] == states(news(port)["snapshot"])["Alpha"] == "claimed"
    clock.now += 2 * 60
    assert states(news(port)["snapshot"])["Alpha"] == "ready"


def test_there_is_news_only_after_a_change(plan, port):
    revision = news(port)["revision"]
    assert news(port, revision) == {}
    powerplan.complete_task(plan, "Beta")
    assert states(news(port, revision)["snapshot"])["Beta"] == "done"


@pytest.mark.parametrize("path", ["/", "/news"])
def test_only_loopback_names_are_answered(port, path):
    for host in ("example.invalid", f"localhost.example.invalid:{port}", "127.0.0.1@example.invalid", ""):
        status, body, _ = request(port, path, host=host)
        assert status == 403
        assert "Alpha" not in body
    for host in (f"127.0.0.1:{port}", f"localhost:{port}", "localhost:9000"):
        assert "Alpha" in request(port, path, host=host)[1]


def test_nothing_else_is_served_or_accepted(port):
    assert [request(port, path)[0] for path in ("/PLAN.md", "/../PLAN.md")] == [404, 404]
    assert {request(port, method=method)[0] for method in ("POST", "PUT", "DELETE")} == {501}
    status, body, headers = request(port, method="HEAD")
    assert (status, body) == (200, "")
    assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'sha256-")


def test_a_busy_port_is_refused_if_it_was_asked_for_and_else_avoided(plan, port, monkeypatch):
    for unusable in (port, 70_000):
        with pytest.raises(PortUnavailable, match=str(unusable)):
            BoardServer(plan, unusable)
    monkeypatch.setattr("powerplan.board.server.USUAL_PORT", port)
    with BoardServer(plan) as second:
        assert second.server_address[1] != port


def test_the_command_prints_its_address_and_serves(plan):
    command = [script("powerplan"), "board", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=plan.path.parent, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert "Alpha" in request(int(url.removeprefix("http://127.0.0.1:").rstrip("/")))[1]
        finally:
            process.terminate()


def test_output_writes_one_file_and_never_over_a_plan(plan):
    folder, before = plan.path.parent, plan.path.read_bytes()
    run(script("powerplan"), "board", "--output", "site/board.html", cwd=folder)
    assert [each.name for each in (folder / "site").iterdir()] == ["board.html"]
    refused = run(script("powerplan"), "board", "--output", "PLAN.md", cwd=folder, check=False)
    assert (refused.returncode, plan.path.read_bytes()) == (1, before)
    assert "board.html" in refused.stderr
