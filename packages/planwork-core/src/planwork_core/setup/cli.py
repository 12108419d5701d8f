"""The commands that connect a tool to its clients. Only their parsers load until one is run."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction

MCP_CLIENTS = ("claude", "claude-desktop", "cursor", "codex", "grok", "vscode", "gemini")
EXTENSIBLE_CLIENTS = ("claude", "codex")


def add_commands(
    subparsers: _SubParsersAction[ArgumentParser],
    product_module: str,
    *,
    skills: bool = False,
    hooks: bool = True,
) -> None:
    """Add the set-up commands for the `PRODUCT` in that module. Each sets `run(args)` and has `--json`.

    `install-mcp` passes those of the product's `server_flags` that `args` has on to the server.
    """

    def run(args: Namespace) -> int:
        from planwork_core.setup.run import run as run_setup

        return run_setup(import_module(product_module).PRODUCT, args)

    def command(name: str, summary: str) -> ArgumentParser:
        parser = subparsers.add_parser(name, help=summary, description=summary)
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        parser.set_defaults(run=run, setup_command=name)
        return parser

    def install_commands(part: str, what: str) -> None:
        install = command(f"install-{part}", f"add {what} to a client")
        uninstall = command(f"uninstall-{part}", f"take {what} out of a client")
        for parser in (install, uninstall):
            if part == "mcp":
                parser.add_argument("client", choices=MCP_CLIENTS)
            else:
                parser.add_argument("client", nargs="?", choices=EXTENSIBLE_CLIENTS, default="claude")
            parser.add_argument(
                "--scope", choices=("project", "user"), help="this folder only, or everywhere"
            )
        if part != "skills":
            install.add_argument("--print", action="store_true", help="print the entry instead of adding it")

    install_commands("mcp", "this server")
    if skills:
        install_commands("skills", "the skills")
    if hooks:
        install_commands("hooks", "the hooks")
    command("doctor", "check what this tool needs, and print the fixes")
