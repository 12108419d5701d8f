"""Answering an operation on the command line."""

import sys
from collections.abc import Sequence
from typing import Any

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from planwork_core.tools import Tool
from taskman.dispatch import call_operation
from taskman.operations import OPERATIONS
from taskman.paths import PROJECT_VARIABLE

_BARE = {
    "history_search": ("pattern", "file", "limit"),
    "history_diffs": ("file", "start", "end"),
    "history_batch": ("file", "start", "end"),
    "remember": ("text",),
    "resume": ("task",),
    "wt": ("name",),
}
"""Where optional parameters may stand without their flags too."""


def operation_named(command: str) -> Tool | None:
    """Hints name tools, so `wt_list` works as well as `wt-list`."""
    return next((tool for tool in OPERATIONS if tool.name == command.replace("-", "_")), None)


def bare_parameters(tool: Tool) -> Sequence[str]:
    """Those that may stand without their flags, in order."""
    return _BARE.get(tool.name) or [each.name for each in tool.parameters if each.is_required]


def takes_a_sentence(tool: Tool) -> bool:
    """Then it needs no quotes, as in `taskman recall failing cookies`."""
    return any(map(tool.takes, ("reason", "query", "text")))


def plain_arguments(tool: Tool, words: list[str]) -> dict[str, Any] | None:
    """Most calls give just some text. None for any other, which needs argparse and the time to load it."""
    arguments = dict(zip(bare_parameters(tool), words, strict=False))
    if len(arguments) < len(words) or any(word.startswith("-") for word in words):
        return None
    for parameter in tool.parameters:
        is_given = parameter.name in arguments
        if (is_given and parameter.kind is not str) or (not is_given and parameter.is_required):
            return None
    return arguments


def run(tool: Tool, arguments: dict[str, Any], as_json: bool = False) -> None:
    answer = call_operation(tool, Surroundings.of_process(PROJECT_VARIABLE), arguments)
    if answer.notice:
        print(f"note: {answer.notice}", file=sys.stderr)
    if as_json:
        print_json(answer.as_json())
    else:
        print(answer.text())
