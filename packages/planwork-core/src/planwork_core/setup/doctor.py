"""Checking that each registered entry and hook really starts this version of the tool."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.processes import Exit, run_child
from planwork_core.setup.clients import Client
from planwork_core.setup.configs import ConfigFile, Data
from planwork_core.setup.hook_entries import hook_command, installed_commands
from planwork_core.setup.launching import python_command
from planwork_core.setup.product import Check, Product
from planwork_core.setup.registration import registered_entry, unforwarded_variables

START_SECONDS = 30

_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "doctor", "version": "1"},
    },
}
# A cloned project's settings could name any program, and a client would ask before running it.
_NOT_RUN = "is not for this installation, so it was not run"


class _Fault(Exception):
    """What is wrong with an entry or a hook, as the rest of a sentence about it."""


def client_checks(product: Product, clients: Iterable[Client], project: Path) -> list[Check]:
    """A line for each entry and each file of hooks that this tool has."""
    checks = []
    for client in clients:
        for scope, config in client.server_configs().items():
            checks.append(_server_check(product, client, scope, config, project))
        if product.hooks:
            for scope, config in client.hook_configs().items():
                checks.append(_hook_check(product, client, scope, config, project))
    return [check for check in checks if check]


def _server_check(
    product: Product, client: Client, scope: str, config: ConfigFile, project: Path
) -> Check | None:
    name = f"{client.name} ({scope})"
    fix = f"{product.name} install-mcp {client.name} --scope {scope}"
    try:
        entry = registered_entry(product, client, config, config.read())
        if entry is None:
            return None
        _greet(product, entry if scope == "user" else _safe_part(product, entry), project)
    except _Fault as fault:
        return Check(name, False, f"the entry in {config.path} {fault}", fix)
    except (PlanworkError, OSError) as error:
        return _unreadable(name, error)
    if missing := unforwarded_variables(product, client, entry):
        return Check(name, True, f"the entry in {config.path} starts the server, without {missing[0]}", fix)
    return Check(name, True, f"the entry in {config.path} starts the server")


def _hook_check(
    product: Product, client: Client, scope: str, config: ConfigFile, project: Path
) -> Check | None:
    name = f"{client.name} hooks ({scope})"
    try:
        commands = installed_commands(product, config)
        for command in commands:
            if scope == "project" and command != hook_command(product, client, python_command(product)):
                raise _Fault(_NOT_RUN)
            _ask_for_version(product, client, command, project)
    except _Fault as fault:
        fix = f"{product.name} install-hooks {client.name} --scope {scope}"
        return Check(name, False, f"the hook in {config.path} {fault}", fix)
    except (PlanworkError, OSError) as error:
        return _unreadable(name, error)
    return Check(name, True, f"the hook in {config.path} starts {product.name}") if commands else None


def _unreadable(name: str, error: PlanworkError | OSError) -> Check:
    return Check(name, False, as_refusal(error).message, "Correct the file, for the client too.")


def _safe_part(product: Product, entry: Data) -> Data:
    """Of a project's entry. Further arguments could be any subcommand, and `env` could load any library."""
    python, *arguments = [*python_command(product), *product.server]
    given = entry.get("args")
    if entry.get("command") != python or not isinstance(given, list) or given[: len(arguments)] != arguments:
        raise _Fault(_NOT_RUN)
    return {"command": python, "args": arguments}


def _greet(product: Product, entry: Data, project: Path) -> None:
    try:
        command = [entry.get("command", ""), *entry.get("args", [])]
        result = _start(command, project, json.dumps(_GREETING) + "\n", entry.get("env", {}))
    except TypeError:
        raise _Fault("cannot be started: its command, args and env must hold text") from None
    try:
        server = json.loads(result.output.partition(b"\n")[0])["result"]["serverInfo"]
        name, version = server["name"], server["version"]
    except (ValueError, LookupError, TypeError):
        raise _Fault(f"did not answer as an MCP server: {_last_words(result)}") from None
    if name != product.name:
        raise _Fault(f"starts another server, {name!r}")
    # The greeting is answered before the SDK loads, so it does not prove that.
    if result.status:
        raise _Fault(f"failed after its greeting: {_last_words(result)}")
    _compare_version(product, version)


def _ask_for_version(product: Product, client: Client, command: str, project: Path) -> None:
    """The hook itself would pull and take snapshots, so its Python is given the tool's `--version`."""
    asking = f"{command.removesuffix('.hook')} --version"
    is_for_git_bash = os.name == "nt" and not client.uses_cmd
    result = _start(shlex.split(asking) if is_for_git_bash else asking, project, "", {})
    if result.status:
        raise _Fault(f"cannot be started: {_last_words(result)}")
    _compare_version(product, result.output.decode(errors="replace").strip().rpartition(" ")[2])


def _compare_version(product: Product, version: str) -> None:
    """An earlier version refuses what a later one has stored."""
    ours = import_module(product.package).__version__
    if version != ours:
        raise _Fault(f"starts version {version}, and this is {ours}")


def _start(command: str | list[str], project: Path, sent: str, environment: dict[str, str]) -> Exit:
    """With a bare PATH, which is all that some clients give."""
    variables = {**os.environ, "PATH": os.defpath, **environment}
    try:
        result = run_child(
            command, cwd=project, env=variables, seconds=START_SECONDS, feed=sent.encode(), contained=True
        )
    except (OSError, ValueError) as error:
        raise _Fault(f"cannot be started: {error}") from None
    if result.status is None:
        raise _Fault(f"gave no answer in {START_SECONDS} s")
    return result


def _last_words(result: Exit) -> str:
    return result.errors.decode(errors="replace").strip().rpartition("\n")[2] or "no message"
