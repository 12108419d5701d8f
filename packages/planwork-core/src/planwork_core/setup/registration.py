"""A tool's server entry in a client's config."""

from __future__ import annotations

from itertools import pairwise

from planwork_core.setup.clients import Client
from planwork_core.setup.configs import ConfigFile, Data
from planwork_core.setup.launching import search_path
from planwork_core.setup.product import Product

_REMOTE_KEYS = ("type", "url", "httpUrl", "headers")


def server_entry(product: Product, client: Client, python: list[str], present: Data | None = None) -> Data:
    """The entry that starts this installation. It keeps what the user set in the `present` one."""
    kept = {key: value for key, value in (present or {}).items() if key not in _REMOTE_KEYS}
    arguments = [*python[1:], *product.server]
    given = kept.get("args")
    if isinstance(given, list) and given[: len(arguments)] == arguments:
        arguments = given  # With the user's own after ours.
    entry = {**client.entry_defaults, **kept, "command": python[0], "args": arguments}
    if product.programs:
        environment = kept["env"] if isinstance(kept.get("env"), dict) else {}
        entry["env"] = {**environment, "PATH": search_path(product.programs, environment.get("PATH"))}
    return entry


def registered_entry(product: Product, client: Client, config: ConfigFile, data: Data) -> Data | None:
    if not config.existing_section(data, client.servers_key).get(product.name):
        return None
    return config.existing_section(data, client.servers_key, product.name)


def register(product: Product, client: Client, config: ConfigFile, python: list[str]) -> bool:
    def add(data: Data) -> None:
        entry = server_entry(product, client, python, registered_entry(product, client, config, data))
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
    arguments = entry.get("args")
    return isinstance(arguments, list) and ("-m", product.server[0]) in pairwise(arguments)
