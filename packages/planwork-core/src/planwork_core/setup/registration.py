"""A tool's server entry in a client's config."""

from __future__ import annotations

from planwork_core.agents import AGENT_VARIABLE
from planwork_core.discovery import WORKSPACE_VARIABLE
from planwork_core.setup.clients import Client
from planwork_core.setup.configs import ConfigFile, Data
from planwork_core.setup.launching import search_path
from planwork_core.setup.product import Product

Flags = dict[str, str]
"""Such as {"--tools": "worker"}."""

_REMOTE_KEYS = ("type", "url", "httpUrl", "headers")
_PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_GIT_VARIABLES = (
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "SSH_AUTH_SOCK",
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "GIT_SSL_CAINFO",
    "SSL_CERT_FILE",
    "GNUPGHOME",
    "DBUS_SESSION_BUS_ADDRESS",
    *_PROXY_VARIABLES,
    *map(str.lower, _PROXY_VARIABLES),
)
"""How git finds the user's settings, keys, key ring and network. No tokens."""


def server_entry(
    product: Product, client: Client, python: list[str], flags: Flags, present: Data | None = None
) -> Data:
    """The entry that starts this installation with `flags`. It keeps what else the user set in `present`."""
    kept = {key: value for key, value in (present or {}).items() if key not in _REMOTE_KEYS}
    arguments = [*python[1:], *product.server, *_with_flags(_added_arguments(product, kept) or [], flags)]
    entry = {**client.entry_defaults, **kept, "command": python[0], "args": arguments}
    environment = dict(kept["env"]) if isinstance(kept.get("env"), dict) else {}
    if product.programs:
        given = environment.get("PATH")
        environment["PATH"] = search_path(product.programs, given if isinstance(given, str) else None)
    if product.setting and client.workspace_placeholder:
        environment.setdefault(WORKSPACE_VARIABLE, client.workspace_placeholder)
    if environment:
        entry["env"] = environment
    if missing := unforwarded_variables(product, client, kept):
        entry[client.forwarding_key] = _forwarded(client, kept) + missing
    return entry


def _with_flags(arguments: list[object], flags: Flags) -> list[object]:
    """Each in place of any earlier use of it, as two words or as one with `=`."""
    others = [
        word
        for before, word in zip([None, *arguments], arguments, strict=False)
        if str(before) not in flags and str(word).partition("=")[0] not in flags
    ]
    return [*others, *(word for flag in flags.items() for word in flag)]


def unforwarded_variables(product: Product, client: Client, entry: Data) -> list[str]:
    """What the server needs from the environment, and would not get with this entry."""
    if not client.forwarding_key:
        return []
    needed = list(product.variables)
    if product.setting:  # It works in a project, as an agent, and may reach the project's remote.
        needed = [AGENT_VARIABLE, product.setting, *needed, *_GIT_VARIABLES]
    return [name for name in needed if name not in _forwarded(client, entry)]


def _forwarded(client: Client, entry: Data) -> list[object]:
    names = entry.get(client.forwarding_key)
    return names if isinstance(names, list) else []


def registered_entry(product: Product, client: Client, config: ConfigFile, data: Data) -> Data | None:
    if not config.existing_section(data, client.servers_key).get(product.name):
        return None
    return config.existing_section(data, client.servers_key, product.name)


def register(product: Product, client: Client, config: ConfigFile, python: list[str], flags: Flags) -> bool:
    def add(data: Data) -> None:
        entry = server_entry(product, client, python, flags, registered_entry(product, client, config, data))
        config.section(data, client.servers_key)[product.name] = entry

    def installed(data: Data) -> bool:
        return _is_ours(product, registered_entry(product, client, config, data) or {})

    return config.install(product.name, add, installed)


def unregister(product: Product, client: Client, config: ConfigFile) -> bool:
    def restore(data: Data, original: Data) -> None:
        entry = registered_entry(product, client, config, data)
        if not entry:
            return
        # After an install, an entry that is not ours was put back or made since, and is the user's.
        if config.restore_point(product.name).exists() and not _is_ours(product, entry):
            return
        servers = data[client.servers_key]
        if earlier := registered_entry(product, client, config, original):
            servers[product.name] = earlier
        else:
            del servers[product.name]
        if not servers and original.get(client.servers_key) != {}:
            del data[client.servers_key]

    return config.uninstall(product.name, restore)


def _is_ours(product: Product, entry: Data) -> bool:
    return _added_arguments(product, entry) is not None


def _added_arguments(product: Product, entry: Data) -> list[object] | None:
    """Those that the user put after ours. None if the entry does not start our server."""
    given, ours = entry.get("args"), ["-m", *product.server]
    if not isinstance(given, list) or "-m" not in given:
        return None
    from_the_module = given[given.index("-m") :]
    return from_the_module[len(ours) :] if from_the_module[: len(ours)] == ours else None
