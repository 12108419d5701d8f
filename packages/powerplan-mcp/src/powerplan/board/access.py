"""Keeping other users of the computer, who can also reach 127.0.0.1, from reading the plans."""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

Address = tuple[str, int]

CAN_TELL_USERS = os.path.exists("/proc/net/tcp")
"""Linux lists who owns each connection. Elsewhere only a key in the address lets a reader in."""

_READINGS = 3
"""The list can pass over a connection while others come and go."""


def is_from_own_user(client: Address, server: Address) -> bool:
    """Whether the connection is ours or root's. Root can read the files anyway, and often runs tunnels."""
    if sys.platform != "win32" and CAN_TELL_USERS:
        for _ in range(_READINGS):
            for owner in _owners(client, server):
                return owner in (0, os.geteuid())
    return False


def _owners(client: Address, server: Address) -> Iterator[int]:
    source, target = _as_listed(client), _as_listed(server)
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path("/proc/net", table).read_text().splitlines()[1:]:
                _, local, remote, _, _, _, _, owner, _, inode, *_ = line.split()
                # A connection that its program has closed has no inode, and is listed as root's.
                if local.endswith(source) and remote.endswith(target) and inode != "0":
                    yield int(owner)


def _as_listed(address: Address) -> str:
    return f"{int.from_bytes(socket.inet_aton(address[0]), sys.byteorder):08X}:{address[1]:04X}"
