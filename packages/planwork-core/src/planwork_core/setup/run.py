"""Running a set-up command and printing what it did."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from planwork_core.errors import InvalidArgument
from planwork_core.setup import hook_entries, registration, skills
from planwork_core.setup.clients import Client, known_clients
from planwork_core.setup.configs import ConfigFile, Data
from planwork_core.setup.configs.editing import rewritten
from planwork_core.setup.doctor import client_checks
from planwork_core.setup.launching import python_command
from planwork_core.setup.product import Check, Product


def run(product: Product, args: Namespace) -> int:
    clients = known_clients(Path.cwd(), Path.home(), os.environ)
    flags = {f"--{name}": value for name in product.server_flags if (value := getattr(args, name, None))}
    named = flags.pop(f"--{product.setting_flag}", None) if args.setup_command == "doctor" else None
    if flags and args.setup_command != "install-mcp":
        raise InvalidArgument(
            f"{args.setup_command} has no use for {' or '.join(flags)}.",
            "Leave that out. Of the set-up commands, install-mcp passes it on to the server.",
        )
    if args.setup_command == "doctor":
        return _doctor(product, clients, Surroundings.of_process(product.setting, named), args.json)
    client = clients[args.client]
    verb, _, part = args.setup_command.partition("-")
    if part == "mcp":
        _server(product, client, verb, flags, args)
    elif part == "hooks":
        _hooks(product, client, verb, args)
    else:
        _skills(product, client.skills_folder(args.scope), verb, args.json)
    return 0


def _server(product: Product, client: Client, verb: str, flags: registration.Flags, args: Namespace) -> None:
    config = client.server_config(args.scope)
    if verb == "uninstall":
        changed = registration.unregister(product, client, config)
    elif args.print:
        entry = registration.server_entry(product, client, python_command(product), flags)
        _print_entry(config, {client.servers_key: {product.name: entry}}, args.json)
        return
    else:
        changed = registration.register(product, client, config, python_command(product), flags)
    _report(f"the {product.name} server", client, config, verb, changed=changed, as_json=args.json)


def _hooks(product: Product, client: Client, verb: str, args: Namespace) -> None:
    config = client.hook_config(args.scope)
    if verb == "uninstall":
        changed = hook_entries.remove_hooks(product, config)
    else:
        command = hook_entries.hook_command(product, client, python_command(product))
        if args.print:
            groups = hook_entries.hook_groups(product, command)
            _print_entry(config, {"hooks": {event: [group] for event, group in groups.items()}}, args.json)
            return
        changed = hook_entries.add_hooks(product, config, command)
    _report(f"the {product.name} hooks", client, config, verb, changed=changed, as_json=args.json)


def _report(
    what: str, client: Client, config: ConfigFile, verb: str, *, changed: bool, as_json: bool
) -> None:
    if as_json:
        print_json({"success": True, "path": config.path, "changed": changed})
    elif changed:
        done = f"Added {what} to" if verb == "install" else f"Took {what} out of"
        print(f"{done} {config.path}. Restart {client.name}.\nBackups are in {config.backups}.")
        if verb == "install" and client.is_for_the_project(config):
            print("That names this machine's Python, so it will not work for others if you commit it.")
    else:
        state = "already has" if verb == "install" else "is without"
        print(f"Nothing to change: {config.path} {state} {what}.")


def _print_entry(config: ConfigFile, entry: Data, as_json: bool) -> None:
    if as_json:
        print_json(entry)
    else:
        print(rewritten(config.syntax, "", entry), end="")


def _skills(product: Product, folder: Path, verb: str, as_json: bool) -> None:
    assert product.skills, "only a tool with skills has these commands"
    change = skills.install_skills if verb == "install" else skills.uninstall_skills
    outcomes = change(product.skills, folder)
    if as_json:
        rows = [{"path": path, "outcome": outcome} for path, outcome in outcomes.items()]
        print_json({"success": True, "skills": rows})
    else:
        for path, outcome in outcomes.items():
            print(f"{path}: {outcome}")


def _doctor(product: Product, clients: dict[str, Client], surroundings: Surroundings, as_json: bool) -> int:
    entries = client_checks(product, clients.values(), surroundings.cwd)
    if not entries:
        advice = f"Run `{product.name} install-mcp CLIENT` ({', '.join(clients)}), or use the plugin."
        entries = [Check("clients", True, "no entry yet", advice)]
    checks = product.checks(surroundings) + entries
    healthy = all(check.ok for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [check._asdict() for check in checks]})
    else:
        for check in checks:
            print(f"{'ok  ' if check.ok else 'FAIL'} {check.name}: {check.detail}")
            if check.fix:
                print(f"     {'next' if check.ok else 'fix'}: {check.fix}")
    return 0 if healthy else 1
