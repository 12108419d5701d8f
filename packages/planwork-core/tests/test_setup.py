"""The set-up commands, run for a product of this module's making."""

import argparse
import json
import subprocess
import sys
import venv
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomlkit

from harness.programs import git, git_project, script
from planwork_core.console import run_command
from planwork_core.errors import InvalidArgument
from planwork_core.setup.cli import MCP_CLIENTS, add_commands
from planwork_core.setup.hook_entries import windows_program
from planwork_core.setup.product import AFTER_EDIT, SESSION_START, Product

SAMPLE = Product(
    "one", "planwork-core", "one", ("one", "stdio"), lambda _: [], hooks=SESSION_START | AFTER_EDIT
)

CODEX = '# mine\r\nmodel = "x"\r\n\r\n[projects."/a b"]\r\ntrust_level = "trusted" # really\r\n'
VSCODE = (
    '\ufeff{\n\t// mine\n\t"servers": {\n\t\t"other": {"command": "x"}, // keep\n\t},\n\t"inputs": [],\n}'
)
CLAUDE = '{"z":1.50,"mcpServers":{"one":{"command":"theirs","args":["stdio"],"env":{"KEY":"secret"}}}}'


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return Path.cwd()


@pytest.fixture
def cli(project, tmp_path, monkeypatch, capsys):
    for name in ("first", "second"):
        write(tmp_path / "shipped" / name / "SKILL.md", name)

    def cli(line, status=0, **changes):
        product = replace(SAMPLE, skills=tmp_path / "shipped", **changes)
        monkeypatch.setitem(sys.modules, "sample_product", SimpleNamespace(PRODUCT=product))
        parser = argparse.ArgumentParser()
        add_commands(parser.add_subparsers(), "sample_product", skills=True)
        args = parser.parse_args(line.split())
        assert run_command(lambda: args.run(args)) == status
        return "".join(capsys.readouterr())

    return cli


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize("client", MCP_CLIENTS)
def test_every_client_gets_what_print_shows_and_loses_it_again(cli, home, client):
    printed = cli(f"install-mcp {client} --print")
    assert not any(home.iterdir())
    path = Path(json.loads(cli(f"install-mcp {client} --json"))["path"])
    assert path.is_relative_to(home)
    assert path.read_text() == printed
    ((key, servers),) = (tomlkit.parse if path.suffix == ".toml" else json.loads)(printed).items()
    assert key == {"vscode": "servers", "codex": "mcp_servers", "grok": "mcp_servers"}.get(
        client, "mcpServers"
    )
    assert (servers["one"]["command"], servers["one"]["args"]) == (
        sys.executable,
        ["-I", "-m", "one", "stdio"],
    )
    assert ("startup_timeout_sec" in servers["one"]) == (path.suffix == ".toml")
    cli(f"uninstall-mcp {client}")
    assert not path.exists()


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("codex", ".codex/config.toml", CODEX),
        ("vscode", ".vscode/mcp.json", VSCODE),
        ("claude", ".mcp.json", CLAUDE),
    ],
)
def test_install_is_idempotent_and_uninstall_gives_the_same_bytes(cli, project, client, name, text):
    path = write(git_project(project) / name, text)
    path.chmod(0o640)
    mode = path.stat().st_mode
    cli(f"install-mcp {client} --scope project")
    installed = path.read_bytes()
    assert json.dumps(sys.executable).encode() in installed
    assert all(
        word.encode() in installed for word in ("mine", "really", "keep", "1.50", "secret") if word in text
    )
    assert (path.parent / ".planwork-backups" / f"{path.name}.bak").read_bytes() == text.encode()
    assert "backups" not in git(project, "status", "--porcelain", "-uall")
    assert "Nothing to change" in cli(f"install-mcp {client} --scope project")
    assert path.read_bytes() == installed
    for _ in range(2):
        cli(f"uninstall-mcp {client} --scope project")
        assert (path.read_bytes(), path.stat().st_mode) == (text.encode(), mode)


def test_tools_come_and_go_in_any_order(cli, project):
    path = write(project / ".vscode/mcp.json", VSCODE)
    two = {"name": "two", "server": ("two",)}
    cli("install-mcp vscode")
    cli("install-mcp vscode", **two)
    cli("uninstall-mcp vscode")
    assert '"two"' in path.read_text("utf-8")
    cli("uninstall-mcp vscode", **two)
    assert path.read_bytes() == VSCODE.encode()


@pytest.mark.parametrize("order", list(permutations(["one", "two", "three"])), ids="-".join)
def test_tools_leave_a_toml_file_in_any_order(cli, home, order):
    path = write(home / ".codex/config.toml", CODEX)
    for upgrade in ({}, {"setting": "WHERE"}):
        for name in ("one", "two", "three"):
            cli("install-mcp codex", name=name, server=(name,), programs=("git",), **upgrade)
    for name in order:
        cli("uninstall-mcp codex", name=name, server=(name,))
    assert path.read_bytes() == CODEX.encode()


def test_uninstall_keeps_later_edits_and_restores_the_latest_foreign_entry(cli, project):
    path = write(project / ".mcp.json", CLAUDE)
    cli("install-mcp claude")
    cli("uninstall-mcp claude")
    write(path, CLAUDE.replace("theirs", "newer"))
    cli("install-mcp claude")
    write(path, path.read_text().replace("1.50", "2"))
    cli("uninstall-mcp claude")
    assert json.loads(path.read_text()) == json.loads(CLAUDE.replace("theirs", "newer").replace("1.50", "2"))


def test_a_users_additions_to_our_entry_survive_an_install(cli, home):
    cli("install-mcp claude")
    path = home / ".claude.json"
    write(path, path.read_text().replace('"stdio"\n', '"stdio", "--tools", "worker"\n'))
    assert "Nothing to change" in cli("install-mcp claude")
    cli("install-mcp claude", programs=("git",))
    entry = json.loads(path.read_text())["mcpServers"]["one"]
    assert entry["args"][-1] == "worker"
    assert entry["env"]["PATH"]


@pytest.mark.parametrize(
    ("client", "name", "content", "cause"),
    [
        ("claude", ".claude.json", b'{"a": }', "line 1 column 7"),
        ("claude", ".claude.json", b"{} // mine", "a comment"),
        ("gemini", ".gemini/settings.json", b'{"a": 1,} // mine', "a trailing comma"),
        ("claude", ".claude.json", b"[]", "not an object"),
        ("claude", ".claude.json", b'{"mcpServers": [1]}', "mcpServers should hold"),
        ("claude", ".claude.json", "{}".encode("utf-16"), "UTF-8"),
        ("claude", ".claude.json", b"[" * 200_000, "nested too deeply"),
        ("cursor", ".cursor/mcp.json", b'{"a": 1 /* open', "line 1"),
        ("codex", ".codex/config.toml", b"a = 1\na = 2\n", "already exists"),
    ],
    ids=range(9),
)
def test_a_broken_file_is_refused_untouched(cli, home, client, name, content, cause):
    path = write(home / name, content)
    for verb in ("install", "uninstall"):
        assert cause in cli(f"{verb}-mcp {client}", status=1)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], content)


def test_the_default_file_and_its_overrides(cli, project, home, monkeypatch):
    def target(line):
        return Path(json.loads(cli(f"install-mcp {line} --json"))["path"])

    assert target("cursor") == home / ".cursor/mcp.json"
    for name in (".cursor/mcp.json", ".codex/config.toml"):
        write(project / name, "")
    assert target("cursor") == project / ".cursor/mcp.json"
    assert target("codex") == home / ".codex/config.toml"
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    assert target("codex") == home / "elsewhere/config.toml"
    assert "no project settings" in cli("install-mcp claude-desktop --scope project", status=1)


def test_hooks_join_the_users_own_and_leave_them(cli, home):
    own = {"matcher": "startup", "hooks": [{"type": "command", "command": "echo hi"}]}
    text = json.dumps({"hooks": {"SessionStart": [own]}}, indent=2)
    path = write(home / ".claude/settings.json", text)
    cli("install-hooks")
    assert "Nothing to change" in cli("install-hooks claude")
    hooks = json.loads(path.read_text())["hooks"]
    assert [group["matcher"] for group in hooks["SessionStart"]] == [
        "startup",
        "startup|resume|clear|compact|fork",
    ]
    assert hooks["PostToolUse"][0]["hooks"][0]["command"].endswith(" -m one.hook")
    cli("install-hooks", name="two", package="two")
    cli("uninstall-hooks")
    assert "one.hook" not in path.read_text()
    cli("uninstall-hooks", name="two", package="two")
    assert path.read_text() == text


def test_skills_never_touch_a_users_files(cli, home, tmp_path):
    own = write(home / ".claude/skills/first/SKILL.md", "my own")
    assert "first: kept" in cli("install-skills")
    write(tmp_path / "shipped/second/SKILL.md", "upgraded")
    cli("install-skills")
    assert (home / ".claude/skills/second/SKILL.md").read_text() == "upgraded"
    note = write(home / ".claude/skills/second/note.md", "mine")
    cli("uninstall-skills")
    assert {path for path in home.rglob("*") if path.is_file()} == {own, note}
    assert own.read_text() == "my own"


def test_an_edited_skill_becomes_the_users(cli, home):
    cli("install-skills codex")
    edited = write(home / ".codex/skills/first/SKILL.md", "edited")
    cli("install-skills codex")
    cli("uninstall-skills codex")
    assert [path.name for path in (home / ".codex/skills").iterdir()] == ["first"]
    assert edited.read_text() == "edited"


def test_doctor_names_an_entry_that_does_not_start(cli):
    assert "no entry yet" in cli("doctor")
    cli("install-mcp codex")
    report = cli("doctor", status=1)
    assert "No module named one" in report
    assert "fix: one install-mcp codex --scope user" in report


def test_doctor_does_not_run_a_program_that_came_with_the_project(cli, project):
    entry = {"command": sys.executable, "args": ["-c", "open('ran', 'w')"]}
    write(project / ".mcp.json", json.dumps({"mcpServers": {"one": entry}}))
    assert "was not run" in cli("doctor", status=1)
    assert not (project / "ran").exists()


def test_codex_forwards_what_a_project_tool_needs_and_what_the_user_named(cli, home):
    earlier = '[mcp_servers.one]\ncommand = "x"\nargs = ["-m", "one"]\nenv_vars = ["MINE"] # keep\n'
    path = write(home / ".codex/config.toml", earlier)
    cli("install-mcp codex", setting="ONE_PATH", variables=("ONE_MORE",))
    assert "Nothing to change" in cli("install-mcp codex", setting="ONE_PATH")
    names = tomlkit.parse(path.read_text())["mcp_servers"]["one"]["env_vars"]
    assert names[:4] == ["MINE", "PLANWORK_AGENT", "ONE_PATH", "ONE_MORE"]
    assert {"SSH_AUTH_SOCK", "XDG_CONFIG_HOME", "https_proxy"} <= set(names)
    assert "# keep" in path.read_text()


@pytest.mark.parametrize(
    ("client", "environment"), [("cursor", {"PLANWORK_WORKSPACE": "${workspaceFolder}"}), ("vscode", None)]
)
def test_an_entry_names_the_open_folder_only_where_none_need_be_open(cli, client, environment):
    (servers,) = json.loads(cli(f"install-mcp {client} --print", setting="ONE_PATH")).values()
    assert servers["one"].get("env") == environment


def test_an_earlier_entry_without_isolation_keeps_the_users_arguments(cli, home):
    entry = {"command": "python", "args": ["-m", "one", "stdio", "--tools", "worker"]}
    path = write(home / ".claude.json", json.dumps({"mcpServers": {"one": entry}}))
    cli("install-mcp claude")
    assert json.loads(path.read_text())["mcpServers"]["one"]["args"] == ["-I", *entry["args"]]


def test_a_path_that_is_not_text_is_replaced(cli, home):
    path = write(home / ".claude.json", '{"mcpServers": {"one": {"env": {"PATH": ["/bin"]}}}}')
    cli("install-mcp claude", programs=("git",))
    assert isinstance(json.loads(path.read_text())["mcpServers"]["one"]["env"]["PATH"], str)


def test_only_a_projects_file_gets_the_advice_not_to_commit_it(cli):
    for command in ("install-mcp cursor", "install-hooks"):
        assert "commit" not in cli(command)
        assert "commit" in cli(f"{command} --scope project")


@pytest.mark.parametrize("name", [".gitignore", ".mcp.json.bak", ".mcp.json.before-one"])
def test_a_link_among_a_projects_backups_is_not_written_through(cli, project, home, name):
    precious = write(home / "precious", "mine")
    write(project / ".mcp.json", "{}")
    (project / ".planwork-backups").mkdir()
    (project / ".planwork-backups" / name).symlink_to(precious)
    assert "is a link" in cli("install-mcp claude", status=1)
    assert precious.read_text() == "mine"


def test_a_link_among_a_projects_skills_is_not_written_through(cli, project, home):
    precious = write(home / "precious", "mine")
    (project / ".claude/skills/first").mkdir(parents=True)
    (project / ".claude/skills/first/.planwork-sha256").symlink_to(precious)
    assert "first: kept" in cli("install-skills --scope project")
    assert precious.read_text() == "mine"


def test_installing_again_brings_earlier_hooks_up_to_date(cli, home):
    hook = {"type": "command", "command": "'C:/My Tools/python.exe' -I -m one.hook", "timeout": 20}
    earlier = {"hooks": {"SessionStart": [{"matcher": "startup|resume|clear|compact", "hooks": [hook]}]}}
    path = write(home / ".claude/settings.json", json.dumps(earlier))
    cli("install-hooks")
    assert json.loads(path.read_text()) == json.loads(cli("install-hooks --print"))


def test_a_windows_hook_never_begins_with_a_quote():
    path = r"C:\Users\Zoë O'Neil\tools (x86)\python.exe"
    assert windows_program(path, for_cmd=False) == """C:/Users/"Zoë O'Neil"/"tools (x86)"/python.exe"""
    assert windows_program(path, for_cmd=True) == f'cmd /d /c call "{path}"'
    assert windows_program(r"C:\tools\python.exe", for_cmd=True) == r"C:\tools\python.exe"
    for unsafe in (r"C:\$ada\python.exe", r"\\host\share\python.exe"):
        with pytest.raises(InvalidArgument, match="No hook"):
            windows_program(unsafe, for_cmd=False)


def test_a_hooks_command_starts_from_a_folder_with_spaces(cli, tmp_path, monkeypatch):
    environment = tmp_path / "Ada's tools"
    venv.create(environment)
    monkeypatch.setattr(sys, "executable", script("python", environment))
    (group,) = json.loads(cli("install-hooks codex --print"))["hooks"]["SessionStart"]
    result = subprocess.run(group["hooks"][0]["command"], shell=True, input=b"", capture_output=True)
    assert b"No module named 'one'" in result.stderr


def test_doctor_sees_a_server_that_greets_and_then_cannot_load(cli, home):
    sample = Path(__file__).with_name("sample_server.py")
    program = (
        f"import sys, runpy; sys.modules['mcp'] = None; runpy.run_path({str(sample)!r}, {{}}, '__main__')"
    )
    entry = {"command": sys.executable, "args": ["-c", program]}
    write(home / ".claude.json", json.dumps({"mcpServers": {"sample": entry}}))
    assert "ModuleNotFoundError" in cli("doctor", status=1, name="sample")
