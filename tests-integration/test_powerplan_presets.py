"""`powerplan run --with`: the real Claude Code and Codex, in their sandboxes, against the scripted model."""

import json
import shlex

import pytest

from harness.programs import git, run, script
from harness.real_runs import SANDBOXED, EveryClient, RealRun
from harness.scripted_model import TOKENS_IN, TOKENS_OUT

in_a_sandbox = pytest.mark.skipif(not SANDBOXED, reason="powerplan has no sandbox on Windows")


@pytest.fixture(params=["claude", "codex"])
def team(request, tmp_path):
    return RealRun(tmp_path, request.param)


class TestSandboxedClients(EveryClient):
    pass


def test_a_repair_resumes_the_session_and_its_tokens_count_once(team):
    summary = team([team.shell("echo 1 | tee broken cards.py"), "Done.", team.shell("rm broken"), "Mended."])
    assert len(team.session.results) == 2
    assert team.landed_files == ["PLAN.md", "cards.py"]
    assert summary["tokens"] == 4 * (TOKENS_IN + TOKENS_OUT)
    assert (summary["cost_usd"] is not None) == (team.client == "claude")
    assert "Mended." in run(script("powerplan"), "logs", "cards", cwd=team.main).stdout


def test_a_usage_limit_is_waited_out_in_the_same_session_and_is_no_attempt(team):
    steps = [team.shell("echo 1 > cards.py"), {"limit": 10}, team.shell("echo 1 > more.py"), "Done."]
    team(steps, "--attempts", "1")
    assert team.landed_files == ["PLAN.md", "cards.py", "more.py"]
    # The second is refused, and no other comes before the limit is over.
    assert [len(request["results"]) for request in team.session.requests] == [0, 1, 1, 2]


def test_a_new_dependency_comes_over_the_network_and_the_check_has_it(team, tmp_path):
    package = tmp_path / "luhn"
    package.mkdir()
    (package / "package.json").write_text('{"name": "luhn", "version": "1.0.0"}')
    (package / "index.js").write_text("exports.digits = 16")
    run("npm", "pack", cwd=package)
    files = {"package.json": '{"name": "shop"}', ".gitignore": "node_modules/\n", "cards.js": ""}
    for name, text in files.items():
        (team.main / name).write_text(text)
    run("npm", "install", "--package-lock-only", "--offline", cwd=team.main)
    git(team.main, "add", "-A")
    git(team.main, "commit", "-qm", "Node")
    # Claude Code's sandbox has a loopback of its own, so this goes through its proxy as any host would.
    install = 'no_proxy= NO_PROXY= npm install --no-audit "$ANTHROPIC_BASE_URL/luhn-1.0.0.tgz"'
    steps = [team.shell(f"{install} && echo 'require(\"luhn\")' > cards.js"), "Done."]
    team(steps, "--check", "node -e \"require('./cards')\"", env={"SCRIPTED_DOWNLOADS": str(package)})
    assert "luhn" in json.loads(git(team.main, "show", "main:package.json"))["dependencies"]
    assert "luhn" in git(team.main, "show", "main:cards.js")


@in_a_sandbox
def test_cargos_home_is_writable_and_has_the_persons_settings(team, home):
    (home / ".cargo").mkdir()
    (home / ".cargo/config.toml").write_text("[net]\n")
    fetching = 'cd "$CARGO_HOME" && mkdir registry && cp config.toml "$POWERPLAN_WORKSPACE/seen"'
    steps = [team.shell(f"{fetching}; echo spoilt > config.toml"), "Done."]
    team(steps, env={"CARGO_HOME": str(home / ".cargo")})
    assert git(team.main, "show", "main:seen") == "[net]\n"
    assert {each.name: each.read_text() for each in (home / ".cargo").iterdir()} == {"config.toml": "[net]\n"}


@in_a_sandbox
def test_a_write_outside_the_workspace_fails(team, home, tmp_path):
    outside = [team.main / "stray", team.main / ".git/stray", home / "stray", tmp_path / "stray"]
    # In a file, since Claude Code would refuse such a command before its sandbox could.
    commands = f"touch cards.py ../stray {shlex.join(map(str, outside))}; git branch stray"
    (tmp_path / "commands.sh").write_text(commands)
    steps = [team.shell(f"sh {tmp_path / 'commands.sh'}")]
    if team.client == "claude":
        steps.append(("Write", {"file_path": str(outside[0]), "content": "x"}))
    else:
        steps.append(
            team.shell(
                f"apply_patch <<'E'\n*** Begin Patch\n*** Add File: {outside[0]}\n+x\n*** End Patch\nE"
            )
        )
    team([*steps, "Done."])
    assert team.landed_files == ["PLAN.md", "cards.py"]
    assert [*tmp_path.rglob("stray"), *home.rglob("stray")] == []
    assert git(team.main, "branch", "--list", "stray") == ""


def test_claude_is_held_to_the_money(tmp_path):
    team = RealRun(tmp_path, "claude")
    summary = team([team.shell("echo 1 >> cards.py")] * 50, "--max-cost", "0.02")
    assert 0.02 <= summary["cost_usd"] < 0.04
    assert "failed" not in team.plan


def test_a_claude_that_runs_out_of_time_still_says_what_it_has_cost(tmp_path):
    team = RealRun(tmp_path, "claude")
    summary = team([team.shell("echo 1 > cards.py; sleep 100")], "--timeout", "20", "--attempts", "1")
    assert summary["cost_usd"] > 0
