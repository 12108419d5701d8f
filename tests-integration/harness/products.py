"""The three tools as a user meets them, and each one's main job."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness.programs import ROOT, git, git_project

PYTHON = sys._base_executable

PLAN = (
    "# Shop\r\n\r\n### v0.1.0 — Café (current)\r\n**Goal:** sell  \r\n"
    "* [ ] Pay 💳\r\n  + [X] nested\r\n\r\n```\r\n- [ ] not a task\r\n```\r\n"
)
REQUEST = {
    "budget": 10,
    "tasks": [
        {"id": "retrieve", "utility": 5, "cost": 4},
        {"id": "verify", "utility": 3, "cost": 3},
        {"id": "deep_dive", "utility": 4, "cost": 5},
    ],
    "conflicts": [["retrieve", "deep_dive"]],
    "prerequisites": [{"task": "verify", "requires": "retrieve"}],
}


def keep_a_plan(client, project):
    client.call("create_plan", title="Shop")
    client.call("add_task", version="v0.1.0", text="Take cards")
    client.call("complete_task", version="v0.1.0", task="Take cards", agent="ada")
    assert "- [x] Take cards [agent: ada]\n" in client.call("show_miniplan").text
    (project / "PLAN.md").write_bytes(PLAN.encode())
    assert "2 change(s) are missing" in client.call("show_miniplan").text
    client.call("recover", dismiss=True)
    assert client.call("show_miniplan").text == PLAN[PLAN.index("###") :]


def choose_tasks(client, project):
    plan = client.call("plan_tasks", **REQUEST).data
    assert (plan["execution_order"], plan["total_utility"], plan["optimal"]) == (
        ["retrieve", "verify"],
        8,
        True,
    )


def share_notes(client, project):
    client.call("init")
    (project / ".agent-files/STATUS.md").write_text("The zeppelin is moored.\n")
    client.call("sync", reason="status")
    client.call("wt", name="one")
    worktree = project / "worktrees/one"
    assert (worktree / ".agent-files/STATUS.md").read_text() == "The zeppelin is moored.\n"
    assert "is moored" in client.call("history_search", pattern="Zeppelin", path=str(worktree)).text


class Product(NamedTuple):
    name: str
    distribution: str
    package: str
    server: tuple[str, ...]
    main_job: Callable[..., None]


PRODUCTS = (
    Product("powerplan", "powerplan-mcp", "powerplan", ("powerplan-mcp",), keep_a_plan),
    Product(
        "agent-task-planner",
        "agent-task-planner",
        "agent_task_planner",
        ("agent-task-planner-mcp",),
        choose_tasks,
    ),
    Product("taskman", "taskmanager-exe", "taskman", ("taskman", "stdio"), share_notes),
)


def fresh_checkout(folder: Path) -> Path:
    """A repository of the present source, without anything that is ignored."""
    for name in git(ROOT, "-c", "safe.directory=*", "ls-files", "-zco", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return git_project(folder)
