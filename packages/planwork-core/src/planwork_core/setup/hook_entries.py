"""A tool's hooks in a client's settings."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import PureWindowsPath
from typing import Any

from planwork_core.errors import InvalidArgument
from planwork_core.setup.clients import Client
from planwork_core.setup.configs import BadConfig, ConfigFile, Data
from planwork_core.setup.product import Product

TIMEOUT_SECONDS = 20


def hook_groups(product: Product, command: str) -> dict[str, Data]:
    hook = {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}
    return {event: {"matcher": matcher, "hooks": [hook]} for event, matcher in product.hooks.items()}


def hook_command(product: Product, client: Client, python: list[str]) -> str:
    if os.name == "nt":
        program = windows_program(python[0], client.hook_path_separator)
    else:
        program = shlex.quote(python[0])
    return " ".join([program, *python[1:], f"{product.package}.hook"])


def windows_program(path: str, separator: str) -> str:
    """The path as a word that Git Bash, PowerShell and cmd all run, since a client may use any of them.

    PowerShell takes a word that begins with a quote for text, so only the names inside it are quoted.
    """
    parsed = PureWindowsPath(path)
    if re.search(r"[$`%]", path) or not parsed.drive.endswith(":"):
        raise InvalidArgument(
            f"No hook can name {path} for all of Windows' shells.",
            "Install this tool on a drive with a letter, in a folder whose path has no $, % or backtick.",
        )
    names = [name if re.fullmatch(r"[\w.~-]+", name) else f'"{name}"' for name in parsed.parts[1:]]
    return separator.join([parsed.drive, *names])


def add_hooks(product: Product, config: ConfigFile, command: str) -> bool:
    def add(data: Data) -> None:
        events = config.section(data, "hooks")
        for event, group in hook_groups(product, command).items():
            groups = events.setdefault(event, [])
            if not isinstance(groups, list):
                raise BadConfig(
                    f"hooks.{event} in {config.path} is not a list.", "Correct it and run this again."
                )
            if group not in groups:
                events[event] = [*_without_ours(product, groups), group]

    def installed(data: Data) -> bool:
        return f"-m {product.package}.hook" in repr(data)

    return config.install(f"{product.name}-hooks", add, installed)


def remove_hooks(product: Product, config: ConfigFile) -> bool:
    def restore(data: Data, original: Data) -> None:
        events = config.existing_section(data, "hooks")
        for event, groups in list(events.items()):
            if not isinstance(groups, list):
                continue
            others = _without_ours(product, groups)
            if others == groups:
                continue
            events[event] = others
            # An empty list or table goes too, unless it was there before the install.
            if not others and config.existing_section(original, "hooks").get(event) != []:
                del events[event]
            if not events and original.get("hooks") != {}:
                del data["hooks"]

    return config.uninstall(f"{product.name}-hooks", restore)


def _without_ours(product: Product, groups: list[Any]) -> list[Any]:
    """A user's own hook stays, even in a group that we made."""
    kept = []
    for group in groups:
        hooks = group.get("hooks") if isinstance(group, dict) else None
        if not isinstance(hooks, list):
            kept.append(group)
            continue
        others = [hook for hook in hooks if not _is_ours(product, hook)]
        if others or not hooks:
            kept.append({**group, "hooks": others})
    return kept


def _is_ours(product: Product, hook: object) -> bool:
    return isinstance(hook, dict) and str(hook.get("command")).endswith(f" -m {product.package}.hook")
