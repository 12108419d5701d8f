"""Declaring an operation whose arguments are one JSON request, and deriving its tool and its subcommand.

The request's model is loaded only when it is needed, so that `--help` and the tool list do not wait for
pydantic.
"""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from planwork_core.tools import Tool

if TYPE_CHECKING:
    from argparse import _SubParsersAction
    from pathlib import Path

    from pydantic import BaseModel


class Flag(NamedTuple):
    """A field of the request that the command line may also set. The flag wins over the file."""

    spelling: str
    field: str
    kind: type
    note: str


class RequestOperation(NamedTuple):
    tool: Tool
    """Its function takes the checked request."""
    model: Callable[[], type[BaseModel]]
    command: str
    summary: str
    example: str
    flags: tuple[Flag, ...] = ()


def served_tools(operations: Sequence[RequestOperation], package: Path) -> list[Tool]:
    """The tools of a server. Their models lie in `package`, and are loaded only if that has changed."""
    from planwork_core.derived import derived_from_source

    def from_the_models() -> dict[str, Any]:
        return {each.tool.name: each.model().model_json_schema() for each in operations}

    schemas = derived_from_source(package, "request_schemas", from_the_models)
    return [each.tool._replace(request_schema=schemas[each.tool.name]) for each in operations]


Run = Callable[[RequestOperation, dict[str, Any], Namespace], int | None]
"""How a product answers a command, given the fields that flags set and all that was parsed."""


def add_request_command(
    subparsers: _SubParsersAction[ArgumentParser], operation: RequestOperation, run: Run
) -> None:
    """Add the command, with FILE, its flags and `--json`. Sets `run(args)`."""
    parser = subparsers.add_parser(
        operation.command,
        help=operation.summary,
        description=operation.tool.description,
        epilog=f"A request: {operation.example}",
    )
    parser.add_argument("file", metavar="FILE", help="the request, as JSON; - for standard input")
    for flag in operation.flags:
        options: dict[str, Any] = (
            {"action": "store_true"} if flag.kind is bool else {"type": flag.kind, "metavar": "N"}
        )
        parser.add_argument(flag.spelling, dest=flag.field, default=SUPPRESS, help=flag.note, **options)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def run_with_flags(args: Namespace) -> int | None:
        fields = {flag.field: getattr(args, flag.field) for flag in operation.flags if flag.field in args}
        return run(operation, fields, args)

    parser.set_defaults(run=run_with_flags)
