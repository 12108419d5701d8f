"""The programs that the powerplan benchmarks run, each in a project of its own."""

import itertools
import tempfile
from pathlib import Path

from benchmarks.measuring import installed, ours
from harness.programs import git_project, script
from harness.stdio import StdioClient

ORIGINAL = "powerplan-mcp 0.9.0"


def our_command(name="powerplan"):
    return script(name, ours("powerplan-mcp", "agent-task-planner"))


def original_command():
    return script("powerplan-mcp", installed("powerplan-original", "powerplan-mcp==0.9.0"))


def project(options, data):
    """The path of a plan in a new git repository."""
    folder = Path(tempfile.mkdtemp(dir=options.scratch))
    (folder / "PLAN.md").write_bytes(data)
    return git_project(folder) / "PLAN.md"


def server(command, plan):
    return StdioClient(command, cwd=plan.parent)


def toggler(client, **task):
    """Each call is a write that changes the file."""
    tools = itertools.cycle(("complete_task", "reopen_task"))
    return lambda: client.call(next(tools), **task)


def verdict(met):
    return "met" if met else "MISSED"
