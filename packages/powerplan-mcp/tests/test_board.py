"""The board's data, its server and its command."""

import json
import re
import subprocess
from contextlib import closing
from graphlib import TopologicalSorter
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread
from urllib.parse import quote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

import powerplan
from harness.programs import git, git_project, run, script
from plan_testing import Clock, iteration, plan_file, plans
from powerplan.board import access
from powerplan.board.as_written import without_emphasis
from powerplan.board.links import Links
from powerplan.board.reasons import Reasons
from powerplan.board.server import BoardServer, PortUnavailable
from powerplan.board.snapshot import glance, take_snapshot
from powerplan.board.worktrees import Worktrees
from powerplan.errors import UnsafeEdit
from powerplan.plan.order.solved import order_of
from powerplan.plan.parse import parse
from powerplan.team.reasons import _CLAUSES
from powerplan.team.standing import Obstacle, Standing
from powerplan.team.timeline import Workload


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
def server(plan):
    with BoardServer(plan, 0) as server:
        assert server.server_address[0] == "127.0.0.1"
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def port(server, monkeypatch):
    """Of a server that admits us without a key on every system."""
    if not access.CAN_TELL_USERS:
        monkeypatch.setattr(access, "is_from_own_user", lambda *_: True)
    return server.server_address[1]


def news(port, revision=""):
    return json.loads(request(port, f"/news?known={revision}")[1])


def reached(start, onward):
    found = [start]
    for node in found:
        found += [each for each in dict.fromkeys(onward(node)) if each not in found]
    return found


@st.composite
def ordered_plans(draw):
    shapes = [
        "## Phase {n}: Part",
        "### Tests",
        "- [ ] Plain {n}",
        "- [x] T{n:03} Over",
        "  - [ ] Inner {n} [cost: 1]",
    ]
    shapes += ["- [ ] T{n:03} Step", "- [ ] T{n:03} Late [needs: T{m:03}]", *["- [ ] T{n:03} [P] Side"] * 4]
    lines = draw(st.lists(st.tuples(st.sampled_from(shapes), st.integers(1, 30)), min_size=8, max_size=40))
    return "".join(shape.format(n=n, m=m) + "\n" for n, (shape, m) in enumerate(lines, 1))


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
    assert beta["reason"] == "Finished in cards on the branch cards, not merged here yet"
    assert tmp_path.name not in json.dumps(snapshot)


def test_faults_that_would_mislead_are_named(tmp_path):
    cycle = "- [ ] One [id: one] [needs: one]"
    (warning,) = take_snapshot(plan_file(tmp_path, iteration(cycle)))["warnings"]
    assert warning.startswith("Line 2")
    with pytest.raises(UnsafeEdit, match="Line 3 starts an unresolved merge conflict"):
        take_snapshot(plan_file(tmp_path, iteration(cycle, "<<<<<<< ours")))


def test_a_damaged_record_is_named(plan):
    powerplan.claim_task(plan.as_agent("ada"), "Alpha")
    assert take_snapshot(plan)["warnings"] == []
    log = Path(plan.state().file("record.jsonl"))
    log.write_bytes(log.read_bytes().replace(b"{", b"?"))
    (warning,) = take_snapshot(powerplan.PlanFile(plan.path))["warnings"]
    assert "cannot be read" in warning


def test_a_file_that_is_half_saved_leaves_no_trace_in_the_record(plan, port):
    powerplan.claim_task(plan.as_agent("ada"), "Alpha")
    powerplan.complete_task(plan.as_agent("ada"), "Beta")
    whole = plan.path.read_bytes()
    before = {path: path.read_bytes() for path in Path(plan.state().path).iterdir()}
    for part in (b"", whole[:60], whole.replace(b"[x]", b"[ ]"), whole):
        plan.path.write_bytes(part)
        latest = news(port)
    assert {path: path.read_bytes() for path in Path(plan.state().path).iterdir()} == before
    assert states(latest["snapshot"])["Alpha"] == "claimed"


def test_a_task_that_was_added_and_finished_elsewhere_says_so(tmp_path):
    (main := tmp_path / "main").mkdir()
    plan = plan_file(main)
    git(git_project(main), "worktree", "add", "-q", tmp_path / "cards")
    ada = powerplan.PlanFile(tmp_path / "cards", "ada")
    powerplan.add_task(ada, text="Wrap gifts [id: wrap]")
    powerplan.complete_task(ada, "wrap")
    card = take_snapshot(plan)["tasks"][-1]
    assert card["id"] == "wrap"
    assert card["reason"] == "Finished, not merged yet"


def test_no_reason_names_a_tool_or_a_hashed_id(plan):
    readiness = glance(plan)
    reasons, alpha = Reasons(readiness, Worktrees(readiness.record), {}), readiness.plan.entries[0]
    for kind in {*_CLAUSES, "need", "after", "nested"} - {"cycle"}:
        obstacle = Obstacle(kind, alpha.id, detail="main", cause=Obstacle("failed"))
        reason = reasons.of(alpha, Standing("waiting", (obstacle,)))
        assert not re.search(f"_|{alpha.id}|claim it|recover", reason), reason


def test_a_cycle_is_told_by_titles(tmp_path):
    plan = plan_file(tmp_path, iteration("- [ ] Hen [id: h] [needs: e]", "- [ ] Egg [id: e] [needs: h]"))
    assert take_snapshot(plan)["tasks"][0]["reason"].startswith("In a cycle: “Hen” → “Egg” → “Hen”")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("**Step 1:** write *the* ~~old~~ ***test***", "Step 1: write the old test"),
        ("**T001**: **Use `a**b` and *c* here**", "T001: Use `a**b` and c here"),
        ("__Set up__ the _new shop_, **.env** too", "Set up the new shop, .env too"),
        ("Lint src/**/*.py, **/*.js and lib/**", None),
        ("Export from __init__ and __main__.py with *args, **kwargs", None),
        ("Find *.py and *.js; 2 * 3 * 4; a_b c_d; `**x**`", None),
    ],
)
def test_emphasis_is_dropped_and_other_stars_stay(written, shown):
    assert without_emphasis(written) == (shown or written)


@given(st.one_of(plans(), ordered_plans()))
def test_the_thinned_order_has_just_the_paths_that_the_order_has(text):
    order = order_of(parse(text.encode()))
    links = Links(order)
    drawn = {each["id"]: each["after"] for each in links.junctions()}
    drawn |= {order.name(position): links.after(position) for position in order.boxes.at}
    for position in filter(order.holds_up, order.boxes.at):
        real = reached(
            position,
            lambda node: (each.target for each in order.graph.links[node] if order.holds_up(each.target)),
        )
        shown = reached(order.name(position), lambda id: (each for each, _ in drawn[id]))
        assert {each for each in shown if " " not in each} == {
            order.name(each) for each in real if each in order.boxes.at
        }


@given(st.one_of(plans(), ordered_plans()))
def test_turns_make_no_cycle(tmp_path_factory, text):
    readiness = glance(plan_file(tmp_path_factory.mktemp("plan"), text))
    sorter = TopologicalSorter()
    for pair in Workload(readiness, readiness.scope("all"), by_iteration=True).request(1)["prerequisites"]:
        sorter.add(pair["task"], pair["requires"])
    sorter.prepare()


def test_only_the_projects_plans_can_be_chosen(plan, port):
    (plan.path.parent / "notes.md").write_bytes(b"- [ ] Private\n")
    for key in ("notes.md", "../notes.md", quote(str(plan.path.parent / "notes.md"))):
        assert list(json.loads(request(port, f"/news?plan={key}")[1])) == ["problem"]


def test_export_lists_archived_tasks_last_and_each_once(tmp_path):
    old = "### v0.0.1 — Old\n- [x] One\n- [x] Two\n\n"
    plan = plan_file(tmp_path, old + iteration("- [ ] Three"))
    powerplan.archive(plan)

    def exported(**arguments):
        result = powerplan.export(plan, **arguments)
        return [(row["text"], row.get("archive")) for row in result["tasks"]], result["total"]

    one, two, three = ("One", "PLAN.archive.md"), ("Two", "PLAN.archive.md"), ("Three", None)
    assert exported() == ([three, one, two], 3)
    assert exported(offset=1, limit=1) == ([one], 3)
    assert exported(version="v0.0.1") == ([one, two], 2)
    assert exported(version="v0.1.0") == ([three], 1)
    plan.path.write_bytes(old.encode() + plan.path.read_bytes())
    assert exported() == ([("One", None), ("Two", None), three], 3)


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


@pytest.mark.parametrize("can_tell", [True, False])
def test_another_user_needs_the_key(server, monkeypatch, capsys, can_tell):
    monkeypatch.setattr(access, "CAN_TELL_USERS", can_tell)
    monkeypatch.setattr(access, "_owners", lambda *_: [54321])
    port = server.server_address[1]
    assert (server.key in server.url) is not can_tell
    for path in ("/", "/news", "/plans", "/forecast", f"/{'0' * 32}/news"):
        status, text, _ = request(port, path)
        assert (status, "Alpha" in text, server.key in text) == (403, False, False)
    assert server.key not in request(port, host="other.example")[1]
    assert server.url_with_key in capsys.readouterr().err
    for path in ("", "news"):
        assert "Alpha" in request(port, f"/{server.key}/{path}")[1]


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
            address = urlsplit(url)
            assert address.hostname == "127.0.0.1"
            assert "Alpha" in request(address.port, address.path)[1]
        finally:
            process.terminate()


def test_output_writes_one_file_and_never_over_a_plan(plan):
    folder, before = plan.path.parent, plan.path.read_bytes()
    run(script("powerplan"), "board", "--output", "site/board.html", cwd=folder)
    assert [each.name for each in (folder / "site").iterdir()] == ["board.html"]
    refused = run(script("powerplan"), "board", "--output", "PLAN.md", cwd=folder, check=False)
    assert (refused.returncode, plan.path.read_bytes()) == (1, before)
    assert "board.html" in refused.stderr
