"""Each line with which a README installs a tool, as typed: from git, and by name once it is published."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from harness.installing import build_wheels
from harness.products import PRODUCTS, PYTHON, fresh_checkout
from harness.programs import ROOT, run, script
from harness.stdio import StdioClient
from harness.transcripts import blocks
from powerplan import __version__

OURS = {folder.name for folder in (ROOT / "packages").iterdir()}


def install_lines(source, product):
    (block,) = blocks(source / "packages" / product.distribution / "README.md", "shell")
    return [shlex.split(line.partition("  # ")[0]) for line in block.splitlines()]


LINES = [
    pytest.param(product, number, id=f"{product.name}-{number}-{words[0]}")
    for product in PRODUCTS
    for number, words in enumerate(install_lines(ROOT, product))
]
# By name, the tools' lines differ in nothing else. So one tool tries them all, and each tool uvx and pip.
LINES_BY_NAME = [
    each for each in LINES if each.id.startswith("powerplan") or each.id.endswith(("uvx", "pip"))
]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A checkout after the release step, with its wheels in `wheels`."""
    source = fresh_checkout(tmp_path_factory.mktemp("released"))
    for name in OURS:
        run(
            sys.executable, source / ".ci/release.py", f"{name}-v{__version__}", "https://example.invalid/a/b"
        )
    build_wheels(source, source / "wheels")
    return source


def server_after(words, product, folder):
    """Run an install line in a new folder, and give the command that then starts the server."""
    folder.mkdir()
    program, *arguments = product.server
    if words[0] == "uvx":
        run(*words, cwd=folder)
        return [*words[:-2], *product.server]
    if words[:2] == ["uv", "add"]:
        run("uv", "init", "--bare", "-p", PYTHON, cwd=folder)
    elif words[0] == "pip":
        run("uv", "venv", "--seed", "-p", PYTHON, cwd=folder)
        words[0] = script("pip", folder / ".venv")
    elif words[0] == "pipx":
        words[0] = script("pipx")
    commands = str(Path(script("python")).parent.relative_to(sys.prefix))
    settings = dict.fromkeys(("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"), str(folder / ".venv" / commands))
    run(*words, cwd=folder, env={**settings, "PIPX_DEFAULT_BACKEND": "pip", "PIP_COMPILE": "0"})
    return [script(program, folder / ".venv"), *arguments]


def assert_it_works(words, product, project):
    with StdioClient(*server_after(words, product, project.with_name("user")), cwd=project) as client:
        assert client.greeting["serverInfo"]["version"] == __version__
        product.main_job(client, project)


@pytest.mark.parametrize(("product", "number"), LINES)
def test_from_git(product, number, project, checkout):
    words = [word.replace("URL", checkout.as_uri()) for word in install_lines(checkout, product)[number]]
    assert_it_works(words, product, project)


@pytest.mark.parametrize(("product", "number"), LINES_BY_NAME)
def test_by_name_once_published(product, number, project, released, monkeypatch):
    for variable in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(variable, (released / "wheels").as_uri())
    assert_it_works(install_lines(released, product)[number], product, project)


@pytest.mark.parametrize("line", ["uv add git+URL", "uvx --from git+URL agent-task-planner doctor"])
def test_the_repositorys_own_url_brings_the_planner(line, project, checkout):
    words = [word.replace("URL", checkout.as_uri()) for word in line.split()]
    assert_it_works(words, PRODUCTS[1], project)


def test_the_whole_repository_brings_all_three_tools_to_a_client(project, checkout, home):
    commands = home / "commands"
    source = f"git+{checkout.as_uri()}"
    run("uv", "tool", "install", "-p", PYTHON, source, cwd=home, env={"UV_TOOL_BIN_DIR": str(commands)})
    for product in PRODUCTS:
        run(commands / product.name, "install-mcp", "claude", cwd=project)
        entry = json.loads((home / ".claude.json").read_text())["mcpServers"][product.name]
        with StdioClient(entry["command"], *entry["args"], cwd=project) as client:
            product.main_job(client, project)
