"""Answering an operation on the command line."""

from __future__ import annotations

import sys
from typing import Any

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from planwork_core.tools import Tool
from taskman.dispatch import call_operation
from taskman.operations import OPERATIONS
from taskman.paths import PROJECT_VARIABLE


def operation_named(command: str) -> Tool | None:
    """Hints name tools, so `wt_list` works as well as `wt-list`."""
    return next((tool for tool in OPERATIONS if tool.name == command.replace("-", "_")), None)


def run(tool: Tool, arguments: dict[str, Any], as_json: bool = False) -> None:
    answer = call_operation(tool, Surroundings.of_process(PROJECT_VARIABLE), arguments)
    if answer.notice:
        print(f"note: {answer.notice}", file=sys.stderr)
    if as_json:
        print_json(answer.as_json())
    else:
        print(answer.text())
