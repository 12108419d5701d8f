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
        program = windows_program(python[0], for_cmd=client.uses_cmd)
    else:
        program = shlex.quote(python[0])
    return " ".join([program, *python[1:], f"{product.package}.hook"])


def windows_program(path: str, *, for_cmd: bool) -> str:
    """The start of a command that runs it in PowerShell, and in either cmd or Git Bash.

    PowerShell takes a command that begins with a quote for mere text.
    """
    parsed = PureWindowsPath(path)
    if re.search(r"[$`%&^]", path) or not parsed.drive.endswith(":"):
        raise InvalidArgument(
            f"No hook can name {path} for all of Windows' shells.",
            "Install this tool on a drive with a letter, in a folder whose path has none of $ ` % & ^.",
        )
    names = parsed.parts[1:]
    if for_cmd:
        # cmd would hand quotes inside the path on to Python's launcher, which misreads them.
        return path if all(map(_is_plain, names)) else f'cmd /d /c call "{path}"'
    return "/".join([parsed.drive, *(name if _is_plain(name) else f'"{name}"' for name in names)])


def _is_plain(name: str) -> bool:
    return re.fullmatch(r"[\w.~-]+", name) is not None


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
        return bool(_our_commands(product, config.existing_section(data, "hooks")))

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


def installed_commands(product: Product, config: ConfigFile) -> list[str]:
    return _our_commands(product, config.existing_section(config.read(), "hooks"))


def _our_commands(product: Product, events: Data) -> list[str]:
    commands = set()
    for groups in events.values():
        for group in groups if isinstance(groups, list) else ():
            commands |= {hook["command"] for hook in _hooks_in(group) if _is_ours(product, hook)}
    return sorted(commands)


def _without_ours(product: Product, groups: list[Any]) -> list[Any]:
    """A user's own hook stays, even in a group that we made."""
    kept = []
    for group in groups:
        hooks = _hooks_in(group)
        others = [hook for hook in hooks if not _is_ours(product, hook)]
        if others == hooks:
            kept.append(group)
        elif others:
            kept.append({**group, "hooks": others})
    return kept


def _hooks_in(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(product: Product, hook: object) -> bool:
    return isinstance(hook, dict) and str(hook.get("command")).endswith(f" -m {product.package}.hook")
