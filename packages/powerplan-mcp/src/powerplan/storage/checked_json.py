"""JSON objects that carry a checksum, so that a damaged file is never taken at its word."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any
from zlib import crc32

_HEAD = b'{"crc":"%08x",'
_HEAD_LENGTH = len(_HEAD % 0)


def checked_bytes(fields: Mapping[str, object]) -> bytes:
    """The fields as one line of JSON. There must be at least one."""
    body = json.dumps(fields, separators=(",", ":")).encode()
    return _HEAD % crc32(body) + body[1:]


def checked_fields(data: bytes) -> dict[str, Any] | None:
    """None if they are damaged or missing."""
    body = b"{" + data[_HEAD_LENGTH:]
    return dict(json.loads(body)) if data[:_HEAD_LENGTH] == _HEAD % crc32(body) else None
