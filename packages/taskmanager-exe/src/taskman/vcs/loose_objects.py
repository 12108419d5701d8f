"""git's one-file-an-object storage. Reading or writing one here takes a fraction of starting git."""

from __future__ import annotations

import os
import zlib
from contextlib import suppress
from pathlib import Path

try:  # `hashlib` loads OpenSSL, which takes longer than all that a command hashes.
    from _sha1 import sha1  # type: ignore[import-not-found,unused-ignore]
except ImportError:
    from hashlib import sha1

_READ_ONLY = 0o444


def is_object_id(text: str) -> bool:
    return len(text) == 40 and not text.strip("0123456789abcdef")


def read_loose(objects: Path, name: str) -> bytes | None:
    """None if git must be asked: the name is no id, or the object is packed, missing or damaged."""
    if is_object_id(name):
        with suppress(OSError, zlib.error), open(os.path.join(objects, name[:2], name[2:]), "rb") as file:
            return zlib.decompress(file.read()).partition(b"\0")[2]
    return None


def write_loose(objects: Path, kind: str, content: bytes) -> str:
    """Gives the object's id. It appears whole or not at all."""
    stored = b"%b %d\0%b" % (kind.encode(), len(content), content)
    name: str = sha1(stored, usedforsecurity=False).hexdigest()
    target = objects / name[:2] / name[2:]
    try:
        os.utime(target)  # As git does, so that pruning spares an old object that is wanted again.
    except OSError:
        target.parent.mkdir(exist_ok=True)
        staged = target.with_name(f"tmp_obj_{os.urandom(6).hex()}")  # git knows this name as a leftover.
        staged.write_bytes(zlib.compress(stored, 1))
        staged.chmod(_READ_ONLY)
        os.replace(staged, target)
    return name


def has_about(objects: Path, count: int) -> bool:
    """Whether there are that many or more. Ids are spread evenly over 256 folders, so a few of them tell."""
    sampled = max(1024 // count, 1)
    folders = (objects / f"{number:02x}" for number in range(sampled))
    found = sum(len(os.listdir(folder)) for folder in folders if folder.is_dir())
    return found * 256 >= count * sampled


def link_objects(source: Path, target: Path) -> None:
    """Give `target` all objects of `source` by hard links, as `git clone` does on one machine."""
    for folder in os.listdir(source):
        if folder == "info":
            continue
        (target / folder).mkdir(exist_ok=True)
        # git finds a pack by its index, so that comes last.
        for name in sorted(os.listdir(source / folder), key=lambda name: name.endswith(".idx")):
            if not name.startswith(("tmp_", ".", "multi-pack-index")):
                with suppress(FileExistsError):
                    os.link(os.path.join(source, folder, name), os.path.join(target, folder, name))
