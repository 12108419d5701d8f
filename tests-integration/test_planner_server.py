"""The planner's server, over real stdio."""

import json
import sys

import pytest

from benchmarks.planner_problems import selection_problem
from harness.programs import ROOT, run, script
from harness.stdio import StdioClient

EXAMPLE = json.loads((ROOT / "docs/examples/request.json").read_text(encoding="utf-8"))
HARD = selection_problem("dense conflicts", "uncorrelated", 1000) | {"time_limit_seconds": 3000}


@pytest.fixture(scope="module")
def server():
    with StdioClient(
        script("agent-task-planner-mcp"), env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ) as client:
        yield client


def test_the_selecting_tools_do_their_jobs(server):
    plan = server.call("plan_tasks", **EXAMPLE).data
    assert (plan["execution_order"], plan["total_utility"], plan["optimal"]) == (
        ["retrieve", "verify"],
        8,
        True,
    )
    assert server.call("check_plan", **EXAMPLE, selected=plan["selected"]).data["feasible"]
    rest = {name: value for name, value in EXAMPLE.items() if name != "budget"}
    assert (
        server.call("plan_next_action", **rest, remaining_budget=6, succeeded=["retrieve"]).data["action"]
        == "verify"
    )
    assert (
        server.call("plan_next_action", **rest, remaining_budget=6, failed=["retrieve"]).data["action"]
        is None
    )


def test_a_loop_with_a_fallback_a_retry_and_a_second_budget(server):
    tasks = [
        {"id": "cache", "utility": 0, "cost": 1, "success_probability": 0.6},
        {"id": "api", "utility": 0, "cost": 2, "success_probability": 0.7, "max_attempts": 2},
        {"id": "report", "utility": 10, "cost": 1},
    ]
    rules = {
        "tasks": tasks,
        "alternatives": [["cache", "api"]],
        "prerequisites": [{"task": "report", "requires_any": ["cache", "api"]}],
        "other_budgets": [{"id": "calls", "capacity": 2, "tasks": ["api"]}],
    }
    assert server.call("plan_next_action", **rules, budget=6).data["action"] == "cache"
    retry = server.call("plan_next_action", **rules, remaining_budget=3, failed=["cache", "api"]).data
    assert retry["execution_order"] == ["api", "report"]
    assert retry["other_budgets"] == [{"id": "calls", "used": 1, "capacity": 2}]


def test_a_schedule_has_decimals_milestones_and_titles(server):
    tasks = [{"id": "a", "cost": 0.1, "title": "Café"}, {"id": "b", "cost": 0.2}, {"id": "done", "cost": 0}]
    needs = [{"task": "b", "requires": "a"}, {"task": "done", "requires": "b"}]
    assert server.call("plan_schedule", tasks=tasks, prerequisites=needs, agents=2).data == {
        "finish": 0.3,
        "lower_bound": 0.3,
        "optimal": True,
        "schedule": [
            {"id": "a", "agent": 1, "start": 0, "title": "Café"},
            {"id": "b", "agent": 1, "start": 0.1},
            {"id": "done", "agent": None, "start": 0.3},
        ],
        "critical_path": ["a", "b", "done"],
    }


def test_any_text_survives_an_ascii_locale(server):
    tasks = [{"id": "计划 🚀", "utility": 1, "cost": 1}]
    assert server.call("plan_tasks", tasks=tasks, budget=1).data["selected"] == ["计划 🚀"]


def test_the_listing_is_small_flat_and_read_only(server):
    tools = server.tools()
    listing = json.dumps({"tools": tools}, separators=(",", ":"))
    assert len(listing.encode()) <= 9_000
    assert not any(word in listing for word in ("$ref", "prefixItems", "anyOf", '"title":"'))
    assert all(tool["annotations"]["readOnlyHint"] for tool in tools)
    assert len(server.greeting["instructions"].encode()) < 1_000


def test_refusals_name_the_cause_and_lists_may_come_as_text(server):
    reply = server.attempt("plan_tasks", **EXAMPLE | {"budget": -2.5})
    assert reply.refused
    assert "a number from 0" in reply.data["hint"]
    assert "Did you mean 'budget'" in server.attempt("plan_tasks", **EXAMPLE, budgt=1).text
    as_text = {name: json.dumps(value) for name, value in EXAMPLE.items()}
    assert server.call("plan_tasks", **as_text).data["total_utility"] == 8


def test_the_tool_list_waits_for_neither_the_sdk_nor_a_solver():
    code = "import sys, agent_task_planner.server as s; s.serve = lambda *_: print(*sys.modules); s.main()"
    loaded = run(sys.executable, "-c", code).stdout.split()
    assert "agent_task_planner.planner" in loaded
    assert {"mcp", "numpy", "ortools"}.isdisjoint(loaded)


def test_the_pages_of_a_time_limited_plan_make_one_plan(server):
    request = selection_problem("many conflicts", "subset sum", 10_000) | {"time_limit_seconds": 0.3}
    assert server.attempt("plan_tasks", **request, offset=5).refused
    selected, totals = [], set()
    while True:
        reply = server.call("plan_tasks", **request, offset=len(selected))
        assert len(reply.text.encode()) <= 10_000
        selected += reply.data["selected"]
        totals.add(reply.data["total_utility"])
        if "truncated" not in reply.data:
            break
    del request["time_limit_seconds"]
    verdict = server.call("check_plan", **request, selected=selected).data
    assert len(selected) > 1_000
    assert (verdict["feasible"], {verdict["total_utility"]}) == (True, totals)


def test_a_long_solve_reports_progress_lets_others_through_and_stops_when_cancelled():
    with StdioClient(script("agent-task-planner-mcp")) as client:
        slow = client.send("tools/call", name="plan_tasks", arguments=HARD, _meta={"progressToken": "slow"})
        while not client.notifications:
            assert client.call("plan_tasks", **EXAMPLE).data["total_utility"] == 8
        assert client.notifications[0]["params"]["progressToken"] == "slow"
        client.notify("notifications/cancelled", requestId=slow)
        assert client.call("plan_tasks", **EXAMPLE).data["optimal"]
    # A solve that was still running would have kept the process from exiting.
    assert client.process.returncode == 0
