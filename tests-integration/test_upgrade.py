"""Each release is installed and used, then upgraded in place. All that it left still works.

The commands that are started afterwards are the very ones that it wrote into the clients' settings.
"""

import json
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.hooks import fire, hooks_in
from harness.installing import RELEASES, build_wheels, install, released_source, uvx
from harness.products import PRODUCTS
from harness.programs import git, git_project, run, script
from harness.sealed import seal
from harness.stdio import StdioClient

# Those of the first release.
CLIENTS = ("claude", "claude-desktop", "cursor", "codex", "grok", "vscode", "gemini")
PLACES = [
    (client, scope)
    for client in CLIENTS
    for scope in ("user", "project")
    if (client, scope) != ("claude-desktop", "project")
]
HOOK_PLACES = [place for place in PLACES if place[0] in ("claude", "codex")]

PLAN = """\
# Shop

## v0.2 — Checkout
### v0.2.0 — Payments (current) (ACTIVE)
**Goal:** take cards
- [x] Pick a provider [id: provider] [agent: ada]
- [ ] Charge a card [id: charge] [needs: provider] [value: 8] [cost: 5] [chance: 70%]
  - tried (cy, 2027-01-02): the hosted form breaks our content policy
- [ ] Invoice by post [id: invoice] [excludes: charge] [value: 3] [cost: 2]
- [ ] Redesign the basket [status: failed]
- [ ] Write the parser for dates
- [ ] Store the orders [id: orders]
- [ ] Count the stock [id: stock]
- [ ] Sweep up
- [ ] Sweep up
- [x] Open the café 💳
  - [x] Buy cups
- [ ] T012 Print labels

## Backlog
- Gift cards
- [ ] Wrap presents (deferred from v0.2.0)
"""


def replace(file, old, new):
    text = file.read_bytes().decode()
    assert old in text
    file.write_bytes(text.replace(old, new).encode())


def append(file, line):
    file.write_bytes(file.read_bytes() + f"{line}\n".encode())


def status(worktree):
    return worktree / ".agent-files/STATUS.md"


def project_with_a_plan(folder):
    folder.mkdir()
    (folder / "PLAN.md").write_bytes(PLAN.encode())
    return git_project(folder)


class Installation:
    """One environment's commands."""

    def __init__(self, environment):
        self.environment = environment

    def __call__(self, folder, program, *arguments, check=True):
        result = run(script(program, self.environment), *arguments, "--json", cwd=folder, check=check)
        return json.loads(result.stdout)


def work_on_the_plan(command, main, ada, bo):
    command(ada, "powerplan", "claim-task", "parser", "--agent", "ada")
    replace(ada / "PLAN.md", "parser for dates", "parser for all dates")
    command(ada, "powerplan", "complete-task", "--tasks", "orders", "stock", "--agent", "ada")
    git(ada, "commit", "-qam", "Orders and stock")
    command(main, "powerplan", "reopen-task", "stock", "--agent", "lead")
    git(main, "commit", "-qam", "Count again")
    command(bo, "powerplan", "claim-task", "charge", "--agent", "bo")
    command(bo, "powerplan", "add-task", "v0.2.0", "Regretted", "--agent", "bo")


def work_on_the_notes(command, main, ada, bo):
    """It ends with a version that only a snapshot has, unsynced work in ada's clone and a conflict in
    bo's."""
    append(status(main), "- tried cookies\nowner: nobody")
    command(main, "taskman", "sync", "Start")
    replace(status(main), "- tried cookies\n", "")
    command(main, "taskman", "sync", "Cookies failed")
    for worktree in (ada, bo):
        command(worktree, "taskman", "resume")
    (ada / ".agent-files/scratch.md").write_bytes(b"a fleeting thought\n")
    command(ada, "taskman", "snapshot")
    (ada / ".agent-files/scratch.md").unlink()
    (ada / ".agent-files/tasks/TASK_parser.md").write_bytes(b"# TASK: The parser\n")
    command(ada, "taskman", "describe", "Begin the parser")
    append(ada / ".agent-files/tasks/TASK_parser.md", "- not even described")
    replace(status(main), "owner: nobody", "owner: lead")
    command(main, "taskman", "sync", "Take it")
    replace(status(bo), "owner: nobody", "owner: bo")
    reply = command(bo, "taskman", "sync", "Take it too", "--stale", "meant", check=False)
    assert reply["error_type"] == "Conflict"


def set_up_the_clients(command, project):
    """The settings files that were written: those with servers, and those with hooks."""
    servers, hooks = {}, {}
    for product in PRODUCTS:
        for client, scope in PLACES:
            written = command(project, product.name, "install-mcp", client, "--scope", scope)
            servers[client, scope] = Path(written["path"])
    for client, scope in HOOK_PLACES:
        for name in ("powerplan", "taskman"):
            written = command(project, name, "install-hooks", client, "--scope", scope)
            hooks[client, scope] = Path(written["path"])
        command(project, "taskman", "install-skills", client, "--scope", scope)
    return servers, hooks


@pytest.fixture(scope="module", params=RELEASES)
def wheels(request, tmp_path_factory, checkout):
    source = released_source(tmp_path_factory.mktemp("release"), RELEASES[request.param])
    return SimpleNamespace(
        version=request.param,
        released=build_wheels(source, tmp_path_factory.mktemp("wheels"), "--wheel"),
        present=build_wheels(checkout, tmp_path_factory.mktemp("wheels"), "--wheel"),
    )


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, wheels):
    """A user's home and project, as the release left them, and the environment after its upgrade."""
    folder, home = tmp_path_factory.mktemp("upgrade").resolve(), tmp_path_factory.mktemp("home")
    command = Installation(install(folder / "environment", *wheels.released.values()))
    with pytest.MonkeyPatch.context() as patch:
        seal(patch, home)
        main = project_with_a_plan(folder / "my shop")
        command(main, "taskman", "init")
        ada, bo = (Path(command(main, "taskman", "wt", name)["path"]) for name in ("ada", "bo"))
        command(main, "powerplan", "install-merge-driver")
        servers, hooks = set_up_the_clients(command, main)
        work_on_the_plan(command, main, ada, bo)
        work_on_the_notes(command, main, ada, bo)
        before = SimpleNamespace(
            tasks=command(bo, "powerplan", "export")["tasks"],
            backlog=command(bo, "powerplan", "get-backlog"),
            log=command(bo, "powerplan", "log"),
            hits=command(main, "taskman", "history-search", "cookies")["hits"],
        )
    install(command.environment, *wheels.present.values())
    return SimpleNamespace(
        command=command, home=home, main=main, ada=ada, bo=bo, servers=servers, hooks=hooks, before=before
    )


@pytest.fixture
def user(upgraded, monkeypatch):
    seal(monkeypatch, upgraded.home)
    return upgraded


def entries(file):
    """A settings file's servers, by name."""
    if file.suffix == ".toml":
        return tomllib.loads(file.read_text("utf-8"))["mcp_servers"]
    (servers,) = json.loads(file.read_bytes()).values()
    return servers


def start(entry, folder):
    written = entry.get("env", {})
    env = {name: value.replace("${workspaceFolder}", str(folder)) for name, value in written.items()}
    return StdioClient(entry["command"], *entry["args"], cwd=folder, env=env)


def server(user, name, folder):
    return start(entries(user.servers["claude", "user"])[name], folder)


def test_every_clients_entry_does_its_tools_main_job(user, wheels, product, project):
    written = {place: entries(user.servers[place])[product.name] for place in PLACES}
    fullest = written["cursor", "user"]
    for entry in written.values():
        assert (entry["command"], entry["args"]) == (fullest["command"], fullest["args"])
        assert entry.get("env", {}).items() <= fullest.get("env", {}).items()
    with start(fullest, project) as client:
        assert client.greeting["serverInfo"]["version"] != wheels.version
        product.main_job(client, project)


def test_the_plan_keeps_its_ids_claims_history_and_merge_driver(user):
    main, ada, bo = user.main, user.ada, user.bo
    with server(user, "powerplan", bo) as client:
        for old, new in zip(user.before.tasks, client.call("export").data["tasks"], strict=True):
            assert old.items() <= new.items()
        assert client.call("get_backlog").data == user.before.backlog
        assert client.call("log").data == user.before.log
        assert client.call("check_plan").data["ok"]

        for task, holder in (("parser", "ada"), ("charge", "bo")):
            assert f"claimed by {holder}" in client.attempt("claim_task", task=task, agent="cy").text
        client.call("undo", agent="bo")
        assert (bo / "PLAN.md").read_bytes() == PLAN.encode()
        offer = client.call("next_task", agent="bo", limit=30).data
        assert offer["you_hold"] == ["charge"]
        assert [row["text"] for row in offer["ready"]] == [
            "Count the stock",
            "Sweep up",
            "Sweep up",
            "T012 Print labels",
        ]

        client.call("complete_task", task="charge", agent="bo")
        client.call("update_task", task="orders", text="[cost: 3]", agent="bo")
        client.call("complete_task", task="parser", agent="ada", plan_path=str(ada))

    # Both branches have changed one line, which git alone cannot merge.
    for worktree in (ada, bo):
        git(worktree, "commit", "-qam", "Work")
        git(main, "merge", "-q", "--no-edit", worktree.name)
    merged = (main / "PLAN.md").read_text("utf-8")
    for done in (
        "Charge a card",
        "Write the parser for all dates",
        "Store the orders [id: orders] [cost: 3]",
    ):
        assert f"- [x] {done}" in merged
    assert "stock" in [row["id"] for row in user.command(main, "powerplan", "next-task")["ready"]]


def test_the_store_keeps_its_history_unsynced_work_and_conflict(user):
    main, ada, bo = (str(each) for each in (user.main, user.ada, user.bo))
    assert user.command(main, "taskman", "history-search", "cookies")["hits"] == user.before.hits
    with server(user, "taskman", main) as client:
        assert "+a fleeting thought" in client.call("history_search", pattern="fleeting", path=ada).text
        assert client.attempt("sync", reason="Too soon", path=bo).data["error_type"] == "Conflict"
        text = status(user.bo).read_bytes()
        assert b"owner: bo\n=======\nowner: lead\n" in text
        status(user.bo).write_bytes(text[: text.index(b"<<<<<<<")] + b"owner: lead and bo\n")
        for path in (bo, ada, main, bo):
            client.call("sync", reason="After the upgrade", path=path)
        assert "Begin the parser" in client.call("history_diffs", file="tasks", start="root()").text
    for worktree in (user.main, user.ada, user.bo):
        assert status(worktree).read_text("utf-8").endswith("\nowner: lead and bo\n")
        assert "nobody" not in status(worktree).read_text("utf-8")
        task = worktree / ".agent-files/tasks/TASK_parser.md"
        assert task.read_bytes() == b"# TASK: The parser\n- not even described\n"


@pytest.mark.parametrize("place", HOOK_PLACES, ids="-".join)
def test_the_hooks_brief_and_take_snapshots(user, place):
    hooks = hooks_in(user.hooks[place])
    shown = fire(hooks, "SessionStart", user.main, source="startup")
    assert "Redesign the basket" in shown
    assert "Agent files:" in shown
    note, words = user.main / ".agent-files/note.md", " ".join(("kept for", *place))
    note.write_text(words)
    fire(hooks, "PostToolUse", user.main, tool_input={"file_path": str(note)})
    note.unlink()
    assert user.command(user.main, "taskman", "history-search", words)["hits"]


def test_the_releases_settings_can_be_renewed_and_taken_out_again(wheels, tmp_path, project, home):
    own_settings = {
        home / ".codex/config.toml": b'# mine\nmodel = "x"\n',
        home / ".codex/hooks.json": b'{"hooks": {}}',
    }
    (home / ".codex").mkdir()
    for file, content in own_settings.items():
        file.write_bytes(content)
    names = ("planwork-core", "taskmanager-exe")
    command = Installation(tmp_path / "environment")
    for version in (wheels.released, wheels.present):
        install(command.environment, *(version[name] for name in names))
        is_outdated = version is wheels.released or wheels.version == "0.1.0"
        for part in ("mcp", "hooks"):
            assert command(project, "taskman", f"install-{part}", "codex")["changed"] == is_outdated
        skills = command(project, "taskman", "install-skills", "codex")["skills"]
        assert {skill["outcome"] for skill in skills} <= {"installed", "unchanged"}
    assert "PLANWORK_AGENT" in entries(home / ".codex/config.toml")["taskman"]["env_vars"]
    (renewed,) = hooks_in(home / ".codex/hooks.json")["SessionStart"]
    assert "fork" in renewed["matcher"]
    for part in ("mcp", "hooks", "skills"):
        command(project, "taskman", f"uninstall-{part}", "codex")
    assert {file: file.read_bytes() for file in own_settings} == own_settings
    assert not any((home / ".codex/skills").iterdir())


def test_doctor_names_what_uvx_left_on_the_release_and_its_fixes_upgrade_it(wheels, tmp_path, home):
    project = project_with_a_plan(tmp_path / "shop")

    def powerplan(version, *arguments, check=True):
        command = uvx(version["powerplan-mcp"], "--with", version["planwork-core"], "powerplan")
        return run(*command, *arguments, cwd=project, check=check).stdout

    for command in ("install-mcp", "install-hooks"):
        powerplan(wheels.released, command, "claude")
    with start(entries(home / ".claude.json")["powerplan"], project) as client:
        client.call("claim_task", task="charge", agent="bo")

    checks = json.loads(powerplan(wheels.present, "doctor", "--json", check=False))["checks"]
    failed = [check for check in checks if not check["ok"]]
    assert [f"starts version {wheels.version}" in check["detail"] for check in failed] == [True, True]
    for check in failed:
        powerplan(wheels.present, *check["fix"].split()[1:])
    with start(entries(home / ".claude.json")["powerplan"], project) as client:
        assert client.greeting["serverInfo"]["version"] != wheels.version
        assert client.call("next_task", agent="bo").data["you_hold"] == ["charge"]
    shown = fire(hooks_in(home / ".claude/settings.json"), "SessionStart", project)
    assert "bo" in shown.partition("\n")[0]
