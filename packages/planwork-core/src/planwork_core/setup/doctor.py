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
from planwork_core.setup.registration import registered_entry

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
        for scope, path in (("user", client.user_file), ("project", client.project_file)):
            if path is None or (scope == "project" and path == client.user_file):
                continue
            name, config = f"{client.name} ({scope})", client.server_config(scope)
            try:
                entry = registered_entry(product, client, config, config.read())
            except (PlanworkError, OSError) as error:
                yield Check(name, False, as_refusal(error).message, "Correct the file, for the client too.")
                continue
            if not entry:
                continue
            if scope == "user":
                fault = _fault(product, entry, project)
            elif _is_this_installation(product, entry):
                fault = _fault(product, {**entry, "env": {}}, project)
            else:
                fault = "is not for this installation, so it was not run"
            fix = f"{product.name} install-mcp {client.name} --scope {scope}" if fault else ""
            yield Check(name, not fault, f"the entry in {path} {fault or 'starts the server'}", fix)


def _is_this_installation(product: Product, entry: Data) -> bool:
    """A cloned project's entry could name any program, and a client would ask before running it."""
    start, arguments = [*python_command(product), *product.server], entry.get("args")
    return isinstance(arguments, list) and [entry.get("command"), *arguments][: len(start)] == start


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
    try:
        name = json.loads(result.stdout.partition("\n")[0])["result"]["serverInfo"]["name"]
    except (ValueError, LookupError, TypeError):
        return "did not answer as an MCP server: " + (
            result.stderr.strip().rpartition("\n")[2] or "no message"
        )
    return None if name == product.name else f"starts another server, {name!r}"
