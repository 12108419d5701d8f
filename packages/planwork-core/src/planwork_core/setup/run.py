"""Running a set-up command and printing what it did."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from planwork_core.setup import hook_entries, registration, skills
from planwork_core.setup.clients import Client, known_clients
from planwork_core.setup.configs import ConfigFile, Data
from planwork_core.setup.configs.editing import rewritten
from planwork_core.setup.doctor import entry_checks
from planwork_core.setup.launching import python_command
from planwork_core.setup.product import Check, Product


def run(product: Product, args: Namespace) -> int:
    clients = known_clients(Path.cwd(), Path.home(), os.environ)
    if args.setup_command == "doctor":
        return _doctor(product, clients, args.json)
    client = clients[args.client]
    verb, _, part = args.setup_command.partition("-")
    if part == "skills":
        return _skills(product, client.skills_folder(args.scope), verb, args.json)
    config = client.server_config(args.scope) if part == "mcp" else client.hook_config(args.scope)
    if verb == "uninstall":
        changed = (
            registration.unregister(product, client, config)
            if part == "mcp"
            else hook_entries.remove_hooks(product, config)
        )
    else:
        python = python_command(product)
        if args.print:
            return _print_entry(config, _entry(product, client, part, python), args.json)
        changed = (
            registration.register(product, client, config, python)
            if part == "mcp"
            else hook_entries.add_hooks(product, config, python)
        )
    what = f"the {product.name} {'server' if part == 'mcp' else part}"
    if args.json:
        print_json({"success": True, "path": config.path, "changed": changed})
    elif not changed:
        print(
            f"Nothing to change: {config.path} {'already has' if verb == 'install' else 'is without'} {what}."
        )
    else:
        done = f"Added {what} to" if verb == "install" else f"Took {what} out of"
        print(f"{done} {config.path}. Restart {client.name}.\nBackups are in {config.backups}.")
    return 0


def _entry(product: Product, client: Client, part: str, python: list[str]) -> Data:
    if part == "mcp":
        return {client.servers_key: {product.name: registration.server_entry(product, client, python)}}
    groups = hook_entries.hook_groups(product, hook_entries.hook_command(product, python))
    return {"hooks": {event: [group] for event, group in groups.items()}}


def _print_entry(config: ConfigFile, entry: Data, as_json: bool) -> int:
    if as_json:
        print_json(entry)
    else:
        print(rewritten(config.syntax, "", entry), end="")
    return 0


def _skills(product: Product, folder: Path, verb: str, as_json: bool) -> int:
    assert product.skills, "only a tool with skills has these commands"
    change = skills.install_skills if verb == "install" else skills.uninstall_skills
    outcomes = change(product.skills, folder)
    if as_json:
        print_json(
            {"success": True, "skills": [{"path": path, "outcome": each} for path, each in outcomes.items()]}
        )
    else:
        print("\n".join(f"{path}: {outcome}" for path, outcome in outcomes.items()))
    return 0


def _doctor(product: Product, clients: dict[str, Client], as_json: bool) -> int:
    surroundings = Surroundings.of_process(product.setting)
    entries = list(entry_checks(product, clients.values(), surroundings.cwd))
    none = Check(
        "clients", True, f"no entry yet; `{product.name} install-mcp CLIENT` adds one, or use the plugin"
    )
    checks = [*product.checks(surroundings), *(entries or [none])]
    healthy = all(check.ok for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [check._asdict() for check in checks]})
    else:
        for check in checks:
            print(f"{'ok  ' if check.ok else 'FAIL'} {check.name}: {check.detail}")
            if check.fix:
                print(f"     fix: {check.fix}")
    return 0 if healthy else 1
