"""powerplan as an MCP client sees it, over real stdio."""

import json
import re
import sys

import pytest

import powerplan
from benchmarks.powerplan_plans import history
from harness.programs import ROOT, git, git_project, script
from harness.stdio import StdioClient
from plan_testing import SHOP

SERVER = script("powerplan-mcp")
SELECTORS = "version index indexes task tasks expect"
PLAIN = "success path iterations message"
ROWS = "success path version updated tasks message"
ITERATION = "version title goal status is_complete progress tasks"

# Each tool of powerplan-mcp 0.9.0: its parameters, a call, and the keys of its result, or None for text.
CONTRACT = {
    "create_plan": (
        "title goal philosophy force seed_major",
        {"title": "T"},
        "success path created title iterations",
    ),
    "create_major": ("version title description", {"version": "v0.2", "title": "M"}, PLAIN),
    "create_iteration": (
        "version title major goal status description agent",
        {"version": "v0.2.0", "title": "I"},
        PLAIN,
    ),
    "set_iteration_goal": ("version goal", {"version": "v0.2.0", "goal": "G"}, PLAIN),
    "add_task": ("version text done agent", {"version": "v0.2.0", "text": "A"}, PLAIN),
    "add_tasks": (
        "version tasks done agent",
        {"version": "v0.2.0", "tasks": ["B", "C"]},
        "success path version added tasks message",
    ),
    "complete_task": (f"{SELECTORS} agent", {"version": "v0.2.0", "indexes": [1, 2], "agent": "ada"}, ROWS),
    "reopen_task": (f"{SELECTORS} agent", {"version": "v0.2.0", "task": "B"}, ROWS),
    "update_task": (
        "version text index task expect changes agent",
        {"version": "v0.2.0", "changes": [{"index": 1, "text": "A2", "expect": "A"}]},
        ROWS,
    ),
    "remove_task": (SELECTORS, {"version": "v0.2.0", "index": 2}, ROWS),
    "defer_task": (f"{SELECTORS} reason agent", {"version": "v0.2.0", "index": 2}, f"{ROWS} backlog"),
    "add_to_backlog": ("text texts checkbox agent", {"text": "L"}, "success path added backlog message"),
    "append_prose": ("text", {"text": "P"}, PLAIN),
    "start_iteration": ("version", {"version": "v0.2.0"}, PLAIN),
    "close_iteration": ("version force stamp", {"version": "v0.2.0"}, PLAIN),
    "get_current_iteration": ("", {}, "current"),
    "get_iteration": ("version", {"version": "v0.2.0"}, ITERATION),
    "list_iterations": ("filter", {"filter": "open"}, "filter count iterations"),
    "find_task": ("text", {"text": "a2"}, "query count matches"),
    "get_backlog": ("", {}, "sections items count"),
    "check_plan": ("", {}, "ok issue_count issues iteration_count current task_progress path success"),
    "show_miniplan": ("version before after", {}, None),
    "show_current_iteration": ("", {}, None),
    "show_plan": ("", {}, None),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Started in an empty folder, as desktop clients do."""
    folder = tmp_path_factory.mktemp("elsewhere")
    with StdioClient(SERVER, cwd=folder) as client:
        yield client
    assert list(folder.iterdir()) == []


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "PLAN.md").write_bytes(SHOP.encode())
    return tmp_path / "PLAN.md"


def size(tools):
    return len(json.dumps({"tools": tools}, separators=(",", ":")).encode())


def test_every_tool_of_the_original_takes_its_parameters_and_gives_its_keys(client, tmp_path):
    schemas = {tool["name"]: tool["inputSchema"] for tool in client.tools()}
    for name, (parameters, arguments, keys) in CONTRACT.items():
        assert {"plan_path", *parameters.split()} <= schemas[name]["properties"].keys(), name
        reply = client.call(name, plan_path=str(tmp_path / "PLAN.md"), **arguments)
        assert set(keys.split()) <= reply.data.keys() if keys else "v0.1.0" in reply.text, name
    text = (tmp_path / "PLAN.md").read_text(encoding="utf-8")
    assert re.sub(r" \[id: \w+\]", "", text[text.index("## v0.2") :]) == (
        "## v0.2 — M\n\n### v0.2.0 — I (COMPLETE)\n**Goal:** G\n- [x] A2 [agent: ada]\n\nP\n\n"
        "## Future (Backlog)\n- C (deferred from v0.2.0)\n- L\n"
    )


def test_the_tool_lists_and_instructions_are_small(client):
    assert size(client.tools()) <= 16_500
    assert len(client.greeting["instructions"].encode()) < 1000
    with StdioClient(SERVER, "--tools", "worker") as worker:
        assert size(worker.tools()) <= 5_500
        assert {"claim_task", "complete_task", "release_task"} <= {tool["name"] for tool in worker.tools()}


@pytest.mark.parametrize(("count", "most"), [(10, 845), (700, 1200)])
def test_the_default_next_task_is_short(client, tmp_path, count, most):
    lines = (f"- [ ] Write the handler for case {n}" for n in range(count))
    (tmp_path / "PLAN.md").write_text("\n".join(("### v0.1.0 - Work", *lines)))
    reply = client.call("next_task", plan_path=str(tmp_path))
    assert len(reply.text.encode()) <= most
    assert (reply.data["ready_count"], len(reply.data["ready"])) == (count, 10)
    assert client.call("next_task", budget=3, plan_path=str(tmp_path)).data["plan"]["total_cost"] == 3


def test_the_manual_lists_every_tool_with_its_parameters(client):
    manual = (ROOT / "docs" / "powerplan.md").read_text(encoding="utf-8")
    documented = {
        name: re.findall(r"`(\w+)`", parameters)
        for name, parameters in re.findall(r"^\| `(\w+)`[^|]*\|([^|]*)\|[^|]*\|$", manual, re.MULTILINE)
    }
    shared = ("plan_path", "agent", "offset")
    assert documented == {
        tool["name"]: [name for name in tool["inputSchema"]["properties"] if name not in shared]
        for tool in client.tools()
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("remove_task", {"task": "Alpha", "dry_run": True}, "dry_run"),
        ("update_task", {"changes": [{"task": "Alpha", "text": "x", "done": True}]}, "done"),
        ("add_task", {"version": "v0.1.0"}, "text"),
        ("complete_task", {"version": "v0.1.0", "index": 0}, "index 0"),
        ("complete_task", {"tasks": []}, "at least one"),
        ("get_iteration", {"version": "v0.1.9"}, "v0.1.9"),
        ("claim_task", {"agent": "a]b"}, "agent id"),
    ],
)
def test_a_refusal_is_flagged_names_its_cause_and_writes_nothing(client, plan, tool, arguments, cause):
    reply = client.attempt(tool, plan_path=str(plan), **arguments)
    assert reply.refused
    assert cause in reply.data["error"]
    assert plan.read_bytes() == SHOP.encode()


def test_source_code_is_never_a_plan(client, tmp_path):
    (tmp_path / "app.py").write_text("print()\n")
    assert client.attempt("create_plan", title="T", force=True, plan_path=str(tmp_path / "app.py")).refused
    assert (tmp_path / "app.py").read_text() == "print()\n"


def test_without_a_plan_the_refusal_says_how_to_get_one(client):
    hint = client.attempt("add_task", version="v0.1.0", text="x").data["hint"]
    assert all(way in hint for way in ("create_plan", "plan_path", "--plan", "POWERPLAN_PLAN"))


@pytest.mark.parametrize("way", ["--plan", "POWERPLAN_PLAN", "CLAUDE_PROJECT_DIR"])
def test_each_way_to_start_it_finds_the_plan_from_elsewhere(plan, home, way):
    command, env = {
        "--plan": ([script("powerplan"), "--plan", plan], {}),
        "POWERPLAN_PLAN": ([sys.executable, "-m", "powerplan"], {way: str(plan)}),
        "CLAUDE_PROJECT_DIR": (
            [sys.executable, ROOT / "packages" / "powerplan-mcp" / "powerplan_server.py"],
            {way: str(plan.parent)},
        ),
    }[way]
    with StdioClient(*command, cwd=home, env={**env, "PLANWORK_AGENT": "ada"}) as client:
        assert client.call("complete_task", task="Alpha").data["path"] == str(plan)
    assert b"- [x] Alpha [agent: ada]\n" in plan.read_bytes()


def test_a_forced_create_in_a_subfolder_spares_the_parents_plan(plan):
    (plan.parent / "sub").mkdir()
    with StdioClient(SERVER, cwd=plan.parent / "sub") as client:
        assert client.attempt("create_plan", title="Sub").refused
        assert client.call("create_plan", title="Sub", force=True).data["path"] == str(
            plan.parent / "sub" / "PLAN.md"
        )
    assert plan.read_bytes() == SHOP.encode()


def test_a_worktrees_path_in_the_call_changes_only_that_tree(client, plan, home):
    git(git_project(plan.parent), "worktree", "add", "-q", home / "tree")
    assert client.call("complete_task", task="Beta", plan_path=str(home / "tree")).data["path"] == str(
        home / "tree" / "PLAN.md"
    )
    assert git(plan.parent, "status", "--porcelain") == ""
    assert git(home / "tree", "status", "--porcelain") == " M PLAN.md\n"


def test_leaving_a_worktree_for_the_checkout_around_it_is_said(tmp_path):
    git(git_project(tmp_path), "worktree", "add", "-q", "tree")
    (tmp_path / "PLAN.md").write_bytes(SHOP.encode())
    with StdioClient(SERVER, cwd=tmp_path / "tree") as client:
        assert "outside it" in client.call("show_miniplan").text
        assert "outside it" in client.call("complete_task", task="Beta").data["notice"]


def test_no_reply_is_long_and_pages_give_all_of_it(client, plan):
    items = [f"Item {n}" for n in range(1500)]
    plan.write_bytes(history(100_000) + "".join(f"- {item}\n" for item in items).encode())
    where = {"plan_path": str(plan)}
    replies = [
        client.call("add_tasks", version="v0.0.1", tasks=json.dumps(items), **where),
        client.attempt("close_iteration", version="v0.0.1", **where),
        client.call("find_task", text="e", **where),
        *(
            client.call(tool["name"], **where)
            for tool in client.tools()
            if tool["annotations"].get("readOnlyHint") and "required" not in tool["inputSchema"]
            if tool["name"] != "find_task"
        ),
    ]
    assert max(len(reply.text.encode()) for reply in replies) < 10_000
    for tool, key, arguments in (("export", "tasks", {}), ("find_task", "matches", {"text": "item"})):
        everything = getattr(powerplan, tool)(powerplan.PlanFile(plan), **arguments)[key]
        rows = []
        while len(rows) < len(everything):
            rows += client.call(tool, offset=len(rows), **arguments, **where).data[key]
        assert rows == everything
    backlog = []
    while len(backlog) < 1502:
        backlog += client.call("get_backlog", offset=len(backlog), **where).data["items"]
    assert backlog[2:] == items
