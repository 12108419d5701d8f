"""Checking that each registered entry really starts the server."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.setup.clients import Client
from planwork_core.setup.configs import Data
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


def entry_checks(product: Product, clients: Iterable[Client], project: Path) -> Iterator[Check]:
    for client in clients:
        scopes = ["user"]
        if client.project_file not in (None, client.user_file):
            scopes.append("project")
        for scope in scopes:
            if check := _entry_check(product, client, scope, project):
                yield check


def _entry_check(product: Product, client: Client, scope: str, project: Path) -> Check | None:
    name = f"{client.name} ({scope})"
    config = client.server_config(scope)
    try:
        entry = registered_entry(product, client, config, config.read())
    except (PlanworkError, OSError) as error:
        return Check(name, False, as_refusal(error).message, "Correct the file, for the client too.")
    if not entry:
        return None
    if scope == "user":
        fault = _fault(product, entry, project)
    elif _is_this_installation(product, entry):
        fault = _fault(product, {**entry, "env": {}}, project)
    else:
        fault = "is not for this installation, so it was not run"
    fix = f"{product.name} install-mcp {client.name} --scope {scope}"
    if fault:
        return Check(name, False, f"the entry in {config.path} {fault}", fix)
    if missing := unforwarded_variables(product, client, entry):
        return Check(name, True, f"the entry in {config.path} starts the server, without {missing[0]}", fix)
    return Check(name, True, f"the entry in {config.path} starts the server")


def _is_this_installation(product: Product, entry: Data) -> bool:
    """A cloned project's entry could name any program, and a client would ask before running it."""
    arguments = entry.get("args")
    if not isinstance(arguments, list):
        return False
    ours = [*python_command(product), *product.server]
    return [entry.get("command"), *arguments][: len(ours)] == ours


def _fault(product: Product, entry: Data, project: Path) -> str | None:
    """Why the entry does not start our server with a bare PATH, which is all that some clients give it."""
    try:
        result = subprocess.run(
            [entry.get("command", ""), *entry.get("args", [])],
            input=json.dumps(_GREETING) + "\n",
            env={**os.environ, "PATH": os.defpath, **entry.get("env", {})},
            cwd=project,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=START_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"gave no answer in {START_SECONDS} s"
    except (OSError, TypeError) as error:
        return f"cannot be started: {error}"
    last_line = result.stderr.strip().rpartition("\n")[2] or "no message"
    try:
        name = json.loads(result.stdout.partition("\n")[0])["result"]["serverInfo"]["name"]
    except (ValueError, LookupError, TypeError):
        return f"did not answer as an MCP server: {last_line}"
    if name != product.name:
        return f"starts another server, {name!r}"
    # The greeting is answered before the SDK loads, so it does not prove that.
    return f"failed after its greeting: {last_line}" if result.returncode else None
