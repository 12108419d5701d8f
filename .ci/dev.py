"""Development commands. They need only Python, and fetch the rest into ignored folders."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import fetching
import wine
from fetching import ROOT, SCRIPTS, TOOLS, run

PYTHON = ROOT / ".venv" / SCRIPTS / "python"
MEMBERS = sorted(folder.name for folder in (ROOT / "packages").iterdir() if folder.is_dir())


def demo(options, rest):
    """Watch three scripted agents finish a small plan, in a scratch repository."""
    run("uv", "run", "-q", "--only-group", "members", "python", Path("docs", "examples", "demo.py"))


def test(options, rest):
    """Run all tests. Other arguments go to pytest."""
    if options.jj != "none":
        fetching.jj(options.jj)
    run("uv", "sync", "-q", "--compile-bytecode")
    _prepare_tests(PYTHON)
    fetching.clients()
    fetching.sandboxes()
    fetching.gh()
    fetching.gits()
    os.environ["FIREFOX"] = fetching.firefox()
    os.environ["OLDEST_PYTHON"] = fetching.oldest_python()
    if options.jj == "none":
        _hide_jj()
        rest = ["-m", "not jj", *rest]
    run(PYTHON, "-m", "pytest", "-q", "-n", "auto", "--dist", "loadfile", *rest)


def _hide_jj():
    folders = os.environ["PATH"].split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(each for each in folders if not shutil.which("jj", path=each))
    if not shutil.which("git"):
        sys.exit("jj lies in the same folder as git, so the tests cannot run without it.")


def presets(options, rest):
    """Take the real Gemini CLI, opencode and Copilot CLI through a run. Other arguments go to pytest."""
    run("uv", "sync", "-q")
    os.environ["PATH"] = os.pathsep.join([str(fetching.other_clients()), os.environ["PATH"]])
    run(PYTHON, "-m", "pytest", "-q", "tests-integration/other_presets.py", *rest)


def lint(options, rest):
    """Run ruff, strict mypy and the import contracts."""
    for command in ("ruff check", "ruff format --check", "mypy", "lint-imports"):
        run("uv", "run", "-q", *command.split())
    for member in MEMBERS:
        run("uv", "run", "-q", "lint-imports", f"packages/{member}/pyproject.toml")


def workflows(options, rest):
    """Check the GitHub workflows with actionlint."""
    fetching.actionlint()
    run("actionlint")


def bench(options, rest):
    """Time every tool beside its peers. Other arguments go to the benchmarks."""
    fetching.jj()
    os.environ["PYTHONPATH"] = str(ROOT / "tests-integration")
    run("uv", "run", "-q", "--project", ROOT, "python", "-m", "benchmarks", *rest, cwd=Path.cwd())


def isolated(options, rest):
    """Build the named packages (default: all) into dist/, and test each wheel alone."""
    fetching.jj()
    for member in rest or MEMBERS:
        with tempfile.TemporaryDirectory() as scratch:
            python = _isolated_environment(member, Path(scratch), options)
            _prepare_tests(python)
            run(python, "-m", "pytest", "-q", "-n", "auto", f"packages/{member}")


def _isolated_environment(member, scratch, options):
    """The Python of an environment with the member's wheel, the core and the test tools."""
    wheels = [_build(member, ROOT / "dist" / member)]
    if member != "planwork-core" and not options.released_core:
        wheels.append(_build("planwork-core", scratch / "core"))
    python = scratch / "environment" / SCRIPTS / "python"
    oldest = options.lowest and member in ("planwork-core", "powerplan-mcp")
    version = fetching.oldest_python() if oldest else ">=3.11,<3.15"
    run("uv", "venv", "-q", "-p", version, python.parents[1])
    install = ["uv", "pip", "install", "-q", "--no-sources", "-p", python, "--group", "test", *wheels]
    if options.lowest:
        # A wheel's own dependencies count as indirect, and would stay at their newest.
        install += ["--resolution", "lowest-direct"]
        install += [f"-rpackages/{name}/pyproject.toml" for name in {member, "planwork-core"}]
    run(*install)
    return python


def windows(options, rest):
    """Run the tests that need no git with Windows Python under Wine. Other arguments go to pytest."""
    members = ("planwork-core", "powerplan-mcp", "agent-task-planner")
    wine.prepare([_build(member, TOOLS / "windows-wheels" / member) for member in members])
    tests = [*(f"packages/{member}" for member in members), "tests-integration/test_platforms.py"]
    if any(Path(argument.partition("::")[0]).exists() for argument in rest):
        tests = []
    wine.python("-m", "pytest", "-q", "-p", "harness.under_wine", "-p", "no:cacheprovider", *tests, *rest)


def _build(member, folder):
    flags = ("--no-sources", "--clear", "--no-create-gitignore")
    run("uv", "build", "-q", *flags, "--package", member, "-o", folder)
    return next(folder.glob("*.whl"))


def _prepare_tests(python):
    os.environ["CHROMIUM"] = fetching.chromium(python)
    # Tests start hundreds of processes, which would each compile our source again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PIP_CACHE_DIR"] = str(TOOLS / "pip-cache")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    parsers = {}
    for command in (demo, test, presets, lint, workflows, bench, isolated, windows):
        parsers[command] = commands.add_parser(command.__name__, help=command.__doc__, allow_abbrev=False)
        parsers[command].set_defaults(command=command)
    parsers[test].add_argument(
        "--jj", metavar="VERSION", help="fetch and use this jj, not the one on PATH; or none"
    )
    parsers[isolated].add_argument(
        "--lowest", action="store_true", help="with the lowest declared dependencies"
    )
    parsers[isolated].add_argument(
        "--released-core", action="store_true", help="with the core from the index"
    )
    options, rest = parser.parse_known_args()
    fetching.uv()
    options.command(options, rest)


if __name__ == "__main__":
    main()
